/* Scenarios of memory and events between processes. */
#include "scenario.h"
#include "tests/api/dmabuf.h"
#include "tests/channel.h"

#define DESCRIPTOR hipMemHandleTypePosixFileDescriptor

enum {
    SHARED_VALUE = 77
};

struct exports {
    struct bench bench;
    hipEvent_t event;
    hipMemPool_t pool;
    uint32_t *pool_block;
    int pool_descriptor;
    hipIpcMemHandle_t memory_handle;
    hipIpcEventHandle_t event_handle;
    hipMemPoolPtrExportData pool_block_handle;
};

static struct channel exporter;
static struct exports foreign;

static struct exports make_exports(void)
{
    struct exports own = {.bench = bench_open()};
    hipStream_t stream = own.bench.stream;
    DO(hipEventCreateWithFlags(&own.event, hipEventInterprocess | hipEventDisableTiming));
    DO(hipMemPoolCreate(&own.pool, &(hipMemPoolProps){hipMemAllocationTypePinned, DESCRIPTOR,
                                                      .location = {hipMemLocationTypeDevice, 0}}));
    DO(hipMallocFromPoolAsync((void **)&own.pool_block, 100, own.pool, stream));
    DO(LAUNCH(store, 1, 1, stream, &own.pool_block, &(uint32_t){SHARED_VALUE}));
    DO(STEP_IN(stream, own.bench.device, SHARED_VALUE));
    DO(hipEventRecord(own.event, stream));
    DO(hipEventSynchronize(own.event));
    DO(hipIpcGetMemHandle(&own.memory_handle, own.bench.device));
    DO(hipIpcGetEventHandle(&own.event_handle, own.event));
    DO(hipMemPoolExportToShareableHandle(&own.pool_descriptor, own.pool, DESCRIPTOR, 0));
    DO(hipMemPoolExportPointer(&own.pool_block_handle, own.pool_block));
    return own;
}

static void fetch_as_external_memory(const uint32_t *word)
{
    if (!find_dmabuf_export())
        return;
    uint64_t offset = 0;
    hipExternalMemoryHandleDesc whole = export_dmabuf(word, sizeof(*word), &offset);
    hipExternalMemoryBufferDesc part = {.offset = offset, .size = sizeof(*word)};
    hipExternalMemory_t memory = NULL;
    void *buffer = NULL;
    DO(hipImportExternalMemory(&memory, &whole));
    DO(hipExternalMemoryGetMappedBuffer(&buffer, memory, &part));
    assert_int_equal(fetch(NULL, buffer), SHARED_VALUE);
    DO(hipFree(buffer));
    DO(hipDestroyExternalMemory(memory));
    close(whole.handle.fd);
}

void use_exports(void)
{
    struct exports own = make_exports();
    assert_int_equal(fetch(own.bench.stream, own.bench.device), SHARED_VALUE);
    fetch_as_external_memory(own.bench.device);
    close(own.pool_descriptor);
    DO(hipFreeAsync(own.pool_block, own.bench.stream));
    DO(hipMemPoolDestroy(own.pool));
    DO(hipEventDestroy(own.event));
    bench_close(own.bench);
}

void use_imports(void)
{
    uint32_t *blocks[2];
    hipEvent_t event = NULL;
    hipMemPool_t pool = NULL;
    DO(hipIpcOpenEventHandle(&event, foreign.event_handle));
    DO(hipIpcOpenMemHandle((void **)&blocks[0], foreign.memory_handle,
                           hipIpcMemLazyEnablePeerAccess));
    DO(hipMemPoolImportFromShareableHandle(&pool, (void *)(intptr_t)foreign.pool_descriptor,
                                           DESCRIPTOR, 0));
    DO(hipMemPoolImportPointer((void **)&blocks[1], pool, &foreign.pool_block_handle));
    DO(hipStreamWaitEvent(NULL, event, 0));
    for (size_t i = 0; i < LENGTH(blocks); i++)
        assert_int_equal(fetch(NULL, blocks[i]), SHARED_VALUE);
    DO(hipIpcCloseMemHandle(blocks[0]));
    DO(hipFreeAsync(blocks[1], NULL));
    DO(hipMemPoolDestroy(pool));
    DO(hipEventDestroy(event));
}

static void export_until_told(struct channel importer)
{
    OK(hipInit(0));
    struct exports own = make_exports();
    channel_send(importer, &own, sizeof(own));
    channel_pass_descriptor(importer, own.pool_descriptor);
    (void)recv(importer.socket, &(char){0}, 1, 0);
}

void exporter_start(void)
{
    exporter = channel_open(export_until_told);
    channel_receive(exporter, &foreign, sizeof(foreign));
    foreign.pool_descriptor = channel_pass_descriptor(exporter, -1);
}

void exporter_stop(void)
{
    channel_send(exporter, "", 1);
    channel_await_exit(exporter);
}
