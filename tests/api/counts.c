/* What the GPU pays for each operation while earlier work is still running. Every budget is checked
 * from both sides: Aquila spends no more, and stock HIP no less. Needs simgpu for its counters. */
#include "counting.h"
#include "support.h"

enum {
    /* Even uploads then fill a chunk of kernargs. */
    REPEATS = 300,
    CHAIN_LENGTH = 10,
    BYTES = 4096,
    /* The kernel that holds the stream, a checkpoint or two, and the host's wait for each stream.
     */
    OVERHEAD = 10,
};

struct budget {
    uint64_t packets;
    uint64_t signals;
    uint64_t system_fences;
};

static hipStream_t stream;
static hipStream_t other;
static hipEvent_t timed;
static hipEvent_t untimed;
static hipGraphExec_t chain;
static uint32_t *words;
static uint32_t *pinned;

static void check_count(uint64_t total, uint64_t each)
{
    assert_true(on_aquila() ? total <= REPEATS * each + OVERHEAD
                            : total + OVERHEAD >= REPEATS * each);
}

static void check_budget(void (*operation)(void), struct budget budget)
{
    struct latch *latch = latch_create();
    operation();
    OK(hipDeviceSynchronize());
    struct simgpu_counters before = counters();
    latch_hold(latch, stream);
    for (uint32_t i = 0; i < REPEATS; i++)
        operation();
    latch_open(latch);
    OK(hipDeviceSynchronize());

    check_count(SINCE(before, packets), budget.packets);
    check_count(SINCE(before, completion_signals), budget.signals);
    check_count(SINCE(before, system_acquires) + SINCE(before, system_releases),
                budget.system_fences);
    latch_destroy(latch);
}

static void launch(void)
{
    launch_store(stream, words, 1);
}

static void record(void)
{
    launch();
    OK(hipEventRecord(untimed, stream));
}

static void record_timed(void)
{
    launch();
    OK(hipEventRecord(timed, stream));
}

static void record_and_wait(void)
{
    record();
    OK(hipStreamWaitEvent(other, untimed, 0));
}

static void fill(void)
{
    OK(hipMemsetAsync(words, 0, BYTES, stream));
}

static void copy(void)
{
    OK(hipMemcpyAsync(words, (char *)words + BYTES, BYTES, hipMemcpyDeviceToDevice, stream));
}

static void upload(void)
{
    static const char pageable[BYTES];
    OK(hipMemcpyAsync(words, pageable, BYTES, hipMemcpyHostToDevice, stream));
}

static void download(void)
{
    OK(hipMemcpyAsync(pinned, words, BYTES, hipMemcpyDeviceToHost, stream));
}

static void replay(void)
{
    OK(hipGraphLaunch(chain, stream));
}

TEST(a_launch_is_one_packet)
{
    check_budget(launch, (struct budget){1, 0, 0});
}

TEST(a_record_adds_a_marker)
{
    check_budget(record, (struct budget){2, 1, 2});
    check_budget(record_timed, (struct budget){2, 1, 2});
}

TEST(a_wait_by_another_stream_adds_a_barrier)
{
    check_budget(record_and_wait, (struct budget){3, 1, 2});
}

TEST(a_small_fill_or_copy_is_one_packet)
{
    check_budget(fill, (struct budget){1, 0, 0});
    check_budget(copy, (struct budget){1, 0, 0});
    check_budget(upload, (struct budget){1, 0, 0});
    check_budget(download, (struct budget){1, 0, 0});
}

TEST(a_chain_is_a_packet_for_each_kernel)
{
    hipGraph_t graph = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (uint32_t i = 0; i < CHAIN_LENGTH; i++)
        launch();
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&chain, graph, NULL, NULL, 0));
    check_budget(replay, (struct budget){CHAIN_LENGTH, 0, 0});
    OK(hipGraphExecDestroy(chain));
    OK(hipGraphDestroy(graph));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_is_one_packet),
        cmocka_unit_test(a_record_adds_a_marker),
        cmocka_unit_test(a_wait_by_another_stream_adds_a_barrier),
        cmocka_unit_test(a_small_fill_or_copy_is_one_packet),
        cmocka_unit_test(a_chain_is_a_packet_for_each_kernel),
    };
    stream = new_stream(hipStreamNonBlocking);
    other = new_stream(hipStreamNonBlocking);
    timed = new_event(0);
    untimed = new_event(hipEventDisableTiming);
    words = device_alloc(2 * (size_t)BYTES);
    pinned = pinned_alloc(BYTES, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
