/* The exporter is a child, forked before the first HIP call. */
#include "support.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Two that share a slab, one with a block to itself, and one that ROCr carves from a block. */
static const size_t sizes[] = {4, 1000, 2097275, MIB + 8};

enum {
    BLOCKS = LENGTH(sizes),
    INTERIOR = 1, /* this one is exported by a pointer to its second word */
};

static int channel;
static pid_t exporter;

static void send_bytes(const void *data, size_t size)
{
    require(write(channel, data, size) == (ssize_t)size);
}

static void receive_bytes(void *data, size_t size)
{
    require(recv(channel, data, size, MSG_WAITALL) == (ssize_t)size);
}

static int last_device(void)
{
    int count = 0;
    OK(hipGetDeviceCount(&count));
    return count - 1;
}

/* Gives each block its index, and once told, sends back what they hold. With two GPUs they are on
 * the second, and the importer opens them on the first. */
static void export_blocks(void)
{
    uint32_t *blocks[BLOCKS];
    hipIpcMemHandle_t handles[BLOCKS];
    uint32_t words[BLOCKS];
    OK(hipSetDevice(last_device()));
    for (uint32_t i = 0; i < BLOCKS; i++) {
        OK(hipMalloc((void **)&blocks[i], sizes[i]));
        launch_store(NULL, blocks[i], i + 1);
        OK(hipIpcGetMemHandle(&handles[i], blocks[i] + (i == INTERIOR)));
    }
    OK(hipDeviceSynchronize());
    send_bytes(handles, sizeof(handles));
    receive_bytes(words, 1);
    for (uint32_t i = 0; i < BLOCKS; i++)
        words[i] = read_word(blocks[i]);
    send_bytes(words, sizeof(words));
}

enum {
    RECORDS = 1000
};

/* Holds its first record back until it is told, and then records once for each byte that it gets.
 */
static void export_event(void)
{
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    struct latch *latch = latch_create();
    hipIpcEventHandle_t handle;
    char word = 0;
    OK(hipIpcGetEventHandle(&handle, event));
    latch_hold(latch, NULL);
    OK(hipEventRecord(event, NULL));
    send_bytes(&handle, sizeof(handle));
    receive_bytes(&word, 1);
    latch_open(latch);
    for (uint32_t i = 0; i < RECORDS; i++) {
        receive_bytes(&word, 1);
        OK(hipEventRecord(event, NULL));
        send_bytes(&word, 1);
    }
    OK(hipEventDestroy(event));
    OK(hipDeviceSynchronize());
}

static void start_exporter(void)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    exporter = fork();
    require(exporter >= 0);
    channel = ends[exporter == 0];
    close(ends[exporter != 0]);
    if (exporter == 0) {
        if (on_aquila())
            export_event();
        export_blocks();
        _exit(EXIT_SUCCESS);
    }
}

TEST(an_event_orders_work_across_processes)
{
    only_on_aquila();
    hipIpcEventHandle_t handle;
    hipEvent_t event = NULL;
    uint32_t *word = pinned_alloc(sizeof(*word), hipHostMallocCoherent);
    receive_bytes(&handle, sizeof(handle));
    OK(hipIpcOpenEventHandle(&event, handle));
    OK(hipStreamWaitEvent(NULL, event, 0));
    launch_store(NULL, word, 1);
    usleep(20000);
    EXPECT(hipErrorNotReady, hipEventQuery(event));
    assert_int_equal(*word, 0);
    send_bytes("", 1);
    OK(hipEventSynchronize(event));
    for (uint32_t i = 0; i < RECORDS; i++) {
        send_bytes("", 1);
        receive_bytes(&(char){0}, 1);
        OK(hipStreamWaitEvent(NULL, event, 0));
    }
    OK(hipEventDestroy(event));
    OK(hipDeviceSynchronize());
    assert_int_equal(*word, 1);
    OK(hipHostFree(word));

    event = new_event(hipEventDisableTiming);
    EXPECT(hipErrorInvalidConfiguration, hipIpcGetEventHandle(&handle, event));
    OK(hipEventDestroy(event));
    EXPECT(hipErrorInvalidValue, hipIpcOpenEventHandle(&event, (hipIpcEventHandle_t){{0}}));
}

TEST(blocks_of_any_size_are_shared_and_outlive_their_exporter)
{
    uint32_t *blocks[BLOCKS];
    hipIpcMemHandle_t handles[BLOCKS];
    uint32_t words[BLOCKS];
    receive_bytes(handles, sizeof(handles));
    for (uint32_t i = 0; i < BLOCKS; i++) {
        OK(hipIpcOpenMemHandle((void **)&blocks[i], handles[i], hipIpcMemLazyEnablePeerAccess));
        launch_step(NULL, blocks[i], blocks[i], 1, 9);
    }
    OK(hipDeviceSynchronize());
    send_bytes("", 1);
    receive_bytes(words, sizeof(words));
    int status = -1;
    require(waitpid(exporter, &status, 0) == exporter && status == 0);

    for (uint32_t i = 0; i < BLOCKS; i++) {
        assert_int_equal(words[i], stepped(i + 1, 9));
        assert_int_equal(read_word(blocks[i]), words[i]);
        OK(hipSetDevice(last_device()));
        assert_int_equal(read_word(blocks[i]), words[i]);
        OK(hipSetDevice(0));
        if (on_aquila()) {
            EXPECT(hipErrorInvalidValue, hipMemset(blocks[i], 0, sizes[i] + 1));
            EXPECT(hipErrorInvalidValue, hipFree(blocks[i]));
        }
        OK(hipIpcCloseMemHandle(blocks[i]));
    }
}

TEST(only_anothers_handle_of_device_memory_opens)
{
    hipIpcMemHandle_t handle = {{0}};
    void *device = device_alloc(100);
    void *opened = NULL;
    EXPECT(hipErrorInvalidValue,
           hipIpcOpenMemHandle(&opened, handle, hipIpcMemLazyEnablePeerAccess));
    EXPECT(hipErrorInvalidValue, hipIpcGetMemHandle(&handle, &handle));
    OK(hipIpcGetMemHandle(&handle, device));
    EXPECT(hipErrorInvalidValue, hipIpcOpenMemHandle(&opened, handle, 2));
    EXPECT(hipErrorInvalidContext,
           hipIpcOpenMemHandle(&opened, handle, hipIpcMemLazyEnablePeerAccess));
    if (on_aquila())
        EXPECT(hipErrorInvalidValue, hipIpcCloseMemHandle(device));
    OK(hipFree(device));
}

int main(void)
{
    start_exporter();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_orders_work_across_processes),
        cmocka_unit_test(blocks_of_any_size_are_shared_and_outlive_their_exporter),
        cmocka_unit_test(only_anothers_handle_of_device_memory_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
