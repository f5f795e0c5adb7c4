/* Scenarios of memory within one process. */
#include "scenario.h"
#include "tests/api/array_support.h"

#include <unistd.h>

static void expect_usable(hipStream_t stream, uint32_t *word)
{
    static uint32_t value;
    value++;
    DO(LAUNCH(store, 1, 1, stream, &word, &value));
    assert_int_equal(fetch(stream, word), value);
}

void use_allocations(void)
{
    static _Alignas(4096) uint32_t pages[2 * KIB];
    void *blocks[5];
    void *host[2];
    void *registered = NULL;
    size_t pitch = 0;
    DO(hipMalloc(&blocks[0], 100));
    DO(hipMalloc(&blocks[1], MIB));
    DO(hipMalloc(&blocks[2], 3 * MIB));
    DO(hipMallocPitch(&blocks[3], &pitch, 100, 10));
    DO(hipExtMallocWithFlags(&blocks[4], 100, hipDeviceMallocFinegrained));
    DO(hipHostMalloc(&host[0], 100, hipHostMallocNonCoherent));
    DO(hipHostMalloc(&host[1], 3 * MIB, hipHostMallocDefault));
    DO(hipHostRegister(pages, sizeof(pages), hipHostRegisterDefault));
    DO(hipHostGetDevicePointer(&registered, pages, 0));
    expect_usable(NULL, registered);
    DO(hipHostUnregister(pages));
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        expect_usable(NULL, blocks[i]);
        DO(hipFree(blocks[i]));
    }
    for (size_t i = 0; i < LENGTH(host); i++) {
        expect_usable(NULL, host[i]);
        DO(hipHostFree(host[i]));
    }
}

/* Two staging buffers' worth, and enough in the second for an engine. */
static uint8_t sent[MIB + 20 * KIB];
static uint8_t received[sizeof(sent)];

static void make_new_bytes(size_t size)
{
    static uint64_t seed;
    random_fill(&seed, sent, 64);
    random_fill(&seed, sent + size - 64, 64);
}

void use_copies_and_fills(void)
{
    struct bench bench = bench_open();
    uint8_t *device = NULL;
    uint8_t *pinned = NULL;
    make_new_bytes(sizeof(sent));
    DO(hipMalloc((void **)&device, sizeof(sent)));
    DO(hipHostMalloc((void **)&pinned, 20 * KIB, 0));
    DO(hipMemcpyAsync(device, sent, sizeof(sent), hipMemcpyHostToDevice, bench.stream));
    DO(hipMemcpyAsync(pinned, device, 20 * KIB, hipMemcpyDeviceToHost, bench.stream));
    DO(hipMemsetAsync(device, 0, 64, bench.stream));
    DO(hipMemcpy(device, pinned, 20 * KIB, hipMemcpyHostToDevice));
    DO(hipMemcpy2D(device, 2 * KIB, pinned, 2 * KIB, 2 * KIB - 4, 10, hipMemcpyHostToDevice));
    DO(hipMemset2D(device + 64, 8, 1, 2, 2));
    DO(hipMemcpy2D(device + 64, 8, sent + 64, 8, 2, 2, hipMemcpyHostToDevice));
    DO(hipMemsetAsync(device, 0, 32, bench.stream));
    DO(hipMemcpyBatchAsync((void *[]){device, device + 8, device + 16, device + 24},
                           (void *[]){sent, sent + 8, pinned + 16, pinned + 24},
                           (size_t[]){8, 8, 8, 8}, 4, NULL, NULL, 0, NULL, bench.stream));
    DO(hipMemcpy(received, device, sizeof(sent), hipMemcpyDeviceToHost));
    assert_true(memcmp(received, sent, sizeof(sent)) == 0);
    DO(hipFree(device));
    DO(hipHostFree(pinned));
    bench_close(bench);
}

void use_arrays(void)
{
    require_arrays();
    struct bench bench = bench_open();
    const hipChannelFormatDesc format = {32, 32, 32, 32, hipChannelFormatKindUnsigned};
    const size_t row = KIB;
    const size_t rows = 20;
    hipArray_t array = NULL;
    hipGraph_t graph = NULL;
    hipGraphNode_t node = NULL;
    make_new_bytes(row * rows);
    DO(hipMallocArray(&array, &format, row / 16, rows, 0));
    DO(hipMemcpy2DToArrayAsync(array, 0, 0, sent, row, row, rows, hipMemcpyDefault, bench.stream));
    DO(hipStreamSynchronize(bench.stream));
    DO(hipMemcpy2DFromArray(received, row, array, 0, 0, row, rows, hipMemcpyDefault));
    assert_memory_equal(received, sent, row * rows);
    DO(hipGraphCreate(&graph, 0));
    DO(hipGraphAddMemcpyNode(&node, graph, NULL, 0,
                             &(hipMemcpy3DParms){array, .dstPtr = {bench.device, 16, 1, 1},
                                                 .extent = {1, 1, 1}, .kind = hipMemcpyDefault}));
    DO(hipFreeArray(array));
    DO(hipGraphDestroy(graph));
    bench_close(bench);
}

void use_managed_memory(void)
{
    struct bench bench = bench_open();
    uint32_t *words = NULL;
    int is_read_mostly = 0;
    DO(hipMallocManaged((void **)&words, 8 * KIB, hipMemAttachGlobal));
    require(words);
    words[0] = 4;
    DO(hipMemAdvise(words, 8 * KIB, hipMemAdviseSetReadMostly, 0));
    DO(hipMemRangeGetAttribute(&is_read_mostly, sizeof(int), hipMemRangeAttributeReadMostly, words,
                               8 * KIB));
    DO(hipMemPrefetchAsync(words, 8 * KIB, 0, bench.stream));
    DO(STEP_IN(bench.stream, words, 1));
    DO(hipMemPrefetchAsync(words, 8 * KIB, hipCpuDeviceId, bench.stream));
    DO(hipMemDiscardAndPrefetchBatchAsync(&(void *){words + KIB}, &(size_t){4 * KIB}, 1,
                                          &(hipMemLocation){hipMemLocationTypeDevice}, &(size_t){0},
                                          1, 0, bench.stream));
    DO(hipStreamSynchronize(bench.stream));
    assert_int_equal(words[0], stepped(4, 1));
    DO(hipFree(words));
    bench_close(bench);
}

static bool has_link(void)
{
    int can_access = 0;
    DO(hipDeviceCanAccessPeer(&can_access, 0, 1));
    return can_access;
}

void use_peers(void)
{
    struct bench bench = bench_open();
    uint32_t *far[2] = {NULL, NULL};
    DO(hipSetDevice(1));
    DO(hipMalloc((void **)&far[0], 100));
    DO(hipMalloc((void **)&far[1], 2 * MIB));
    DO(hipSetDevice(0));
    DO(STEP_IN(bench.stream, bench.device, 6));
    DO(hipMemcpyPeerAsync(far[0], 1, bench.device, 0, sizeof(uint32_t), bench.stream));
    assert_int_equal(fetch(bench.stream, far[0]), 6);
    if (has_link()) {
        DO(hipDeviceEnablePeerAccess(1, 0));
        expect_usable(bench.stream, far[1]);
        DO(hipDeviceDisablePeerAccess(1));
    }
    DO(hipFree(far[0]));
    DO(hipFree(far[1]));
    bench_close(bench);
}

static hipMemAccessDesc full_access(int device)
{
    return (hipMemAccessDesc){{hipMemLocationTypeDevice, device}, hipMemAccessFlagsProtReadWrite};
}

void use_virtual_memory(void)
{
    const size_t piece = 2 * MIB;
    const hipMemAllocationProp properties = {hipMemAllocationTypePinned,
                                             hipMemHandleTypePosixFileDescriptor,
                                             {hipMemLocationTypeDevice, 0}};
    if (!device_attribute(hipDeviceAttributeVirtualMemoryManagementSupported))
        skip();
    hipMemGenericAllocationHandle_t memory[2];
    uint8_t *base = NULL;
    int descriptor = -1;
    DO(hipMemAddressReserve((void **)&base, 2 * piece, 0, NULL, 0));
    DO(hipMemCreate(&memory[0], piece, &properties, 0));
    DO(hipMemExportToShareableHandle(&descriptor, memory[0], properties.requestedHandleType, 0));
    DO(hipMemImportFromShareableHandle(&memory[1], &descriptor, properties.requestedHandleType));
    close(descriptor);
    DO(hipMemRelease(memory[1]));
    DO(hipMemCreate(&memory[1], piece, &properties, 0));
    for (size_t i = 0; i < LENGTH(memory); i++) {
        DO(hipMemMap(base + i * piece, piece, 0, memory[i], 0));
        DO(hipMemRelease(memory[i]));
    }
    const hipMemAccessDesc both[] = {full_access(0), full_access(1)};
    size_t users = has_link() ? 2 : 1;
    DO(hipMemSetAccess(base, 2 * piece, both, users));
    expect_usable(NULL, (uint32_t *)base);
    expect_usable(NULL, (uint32_t *)(base + piece));
    DO(hipMemUnmap(base, 2 * piece));
    DO(hipMemAddressFree(base, 2 * piece));
}

static uint64_t pool_figure(hipMemPool_t pool, hipMemPoolAttr which)
{
    uint64_t bytes = 1;
    DO(hipMemPoolGetAttribute(pool, which, &bytes));
    return bytes;
}

void use_pools(void)
{
    struct bench bench = bench_open();
    hipStream_t other = NULL;
    hipMemPool_t pools[3];
    const hipMemAccessDesc peer = full_access(1);
    DO(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    DO(hipDeviceGetDefaultMemPool(&pools[0], 0));
    DO(hipMemPoolCreate(&pools[1], &(hipMemPoolProps){.allocType = hipMemAllocationTypePinned,
                                                      .location = {hipMemLocationTypeDevice, 0}}));
    DO(hipMemGetDefaultMemPool(&pools[2], &(hipMemLocation){hipMemLocationTypeDevice, 0},
                               AQUILA_ALLOCATION_MANAGED));
    for (size_t i = 0; i < LENGTH(pools); i++) {
        void *blocks[3];
        DO(hipMallocFromPoolAsync(&blocks[0], 100, pools[i], bench.stream));
        if (i == 1 && has_link())
            DO(hipMemPoolSetAccess(pools[i], &peer, 1));
        DO(hipMallocFromPoolAsync(&blocks[1], 5 * MIB, pools[i], bench.stream));
        DO(STEP_IN(bench.stream, blocks[1], 1));
        DO(hipFreeAsync(blocks[1], bench.stream));
        DO(hipMallocFromPoolAsync(&blocks[2], 5 * MIB, pools[i], other));
        expect_usable(other, blocks[2]);
        DO(hipFreeAsync(blocks[2], other));
        /* With work in two streams, the pool holds the block. */
        DO(STEP_IN(other, blocks[0], 1));
        DO(hipFree(blocks[0]));
        DO(hipDeviceSynchronize());
        DO(hipMemPoolTrimTo(pools[i], 0));
        assert_int_equal(pool_figure(pools[i], hipMemPoolAttrUsedMemCurrent), 0);
        assert_int_equal(pool_figure(pools[i], hipMemPoolAttrReservedMemCurrent), 0);
    }
    void *plain = NULL;
    void *orphan = NULL;
    DO(hipMalloc(&plain, 100));
    DO(hipMallocFromPoolAsync(&orphan, 100, pools[1], other));
    DO(hipMemPoolDestroy(pools[1]));
    DO(STEP_IN(other, plain, 1));
    DO(hipFreeAsync(plain, other));
    DO(hipFreeAsync(orphan, other));
    DO(hipStreamDestroy(other));
    bench_close(bench);
}
