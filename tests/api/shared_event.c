/* Interprocess events. Their exporters are children, forked before the first HIP call. */
#include "support.h"
#include "tests/channel.h"

#include <sys/mman.h>

enum {
    RECORDS = 1000,
    HELD_EVERY = 20
};

static struct channel holder;
static struct channel recorder;
static struct channel trapper;

/* Holds its first record back until it is told, and then records once for each byte that it gets.
 */
static void export_event(struct channel importer)
{
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    struct latch *latch = latch_create();
    hipIpcEventHandle_t handle;
    char word = 0;
    OK(hipIpcGetEventHandle(&handle, event));
    latch_hold(latch, NULL);
    OK(hipEventRecord(event, NULL));
    channel_send(importer, &handle, sizeof(handle));
    channel_receive(importer, &word, 1);
    latch_open(latch);
    for (uint32_t i = 0; i < RECORDS; i++) {
        channel_receive(importer, &word, 1);
        OK(hipEventRecord(event, NULL));
        channel_send(importer, &word, 1);
    }
    OK(hipEventDestroy(event));
    OK(hipDeviceSynchronize());
}

TEST(an_event_orders_work_across_processes)
{
    hipIpcEventHandle_t handle;
    hipEvent_t event = NULL;
    uint32_t *word = pinned_alloc(sizeof(*word), hipHostMallocCoherent);
    channel_receive(holder, &handle, sizeof(handle));
    OK(hipIpcOpenEventHandle(&event, handle));
    OK(hipStreamWaitEvent(NULL, event, 0));
    launch_store(NULL, word, 1);
    usleep(20000);
    EXPECT(hipErrorNotReady, hipEventQuery(event));
    assert_int_equal(*word, 0);
    channel_send(holder, "", 1);
    OK(hipEventSynchronize(event));
    for (uint32_t i = 0; i < RECORDS; i++) {
        channel_send(holder, "", 1);
        channel_receive(holder, &(char){0}, 1);
        OK(hipStreamWaitEvent(NULL, event, 0));
    }
    OK(hipEventDestroy(event));
    OK(hipDeviceSynchronize());
    assert_int_equal(*word, 1);
    OK(hipHostFree(word));
    channel_await_exit(holder);

    event = new_event(hipEventDisableTiming);
    EXPECT(hipErrorInvalidConfiguration, hipIpcGetEventHandle(&handle, event));
    OK(hipEventDestroy(event));
    EXPECT(hipErrorInvalidValue, hipIpcOpenEventHandle(&event, (hipIpcEventHandle_t){{0}}));
}

/* Each counts rounds. */
static struct {
    hipIpcEventHandle_t handle;
    uint32_t queried;
    uint32_t finished; /* by the work that precedes the record */
} *shared;

static void publish(uint32_t *counter, uint32_t round)
{
    /* Release pairs with the acquire in wait_until_at_least. */
    __atomic_store_n(counter, round, __ATOMIC_RELEASE);
}

static void finish_round(hipStream_t stream, hipError_t status, void *unused)
{
    (void)stream;
    (void)status;
    (void)unused;
    uint32_t round = shared->finished + 1;
    if (round % HELD_EVERY == 0)
        wait_until_at_least(&shared->queried, round);
    publish(&shared->finished, round);
}

/* The last record is still pending when the other process destroys its event. */
static void export_and_record(struct channel importer)
{
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    OK(hipIpcGetEventHandle(&shared->handle, event));
    for (uint32_t round = 1; round <= RECORDS; round++) {
        OK(hipStreamAddCallback(NULL, finish_round, NULL, 0));
        OK(hipEventRecord(event, NULL));
        channel_send(importer, "", 1);
        channel_receive(importer, &(char){0}, 1);
    }
    OK(hipEventSynchronize(event));
    OK(hipEventDestroy(event));
}

TEST(each_of_a_thousand_records_is_told_truthfully_and_destroying_waits_for_none)
{
    hipEvent_t event = NULL;
    channel_receive(recorder, &(char){0}, 1);
    OK(hipIpcOpenEventHandle(&event, shared->handle));
    for (uint32_t round = 1; round < RECORDS; round++) {
        OK(hipStreamWaitEvent(NULL, event, 0));
        if (round % HELD_EVERY == 0) {
            EXPECT(hipErrorNotReady, hipEventQuery(event));
            EXPECT(hipErrorNotReady, hipStreamQuery(NULL));
            publish(&shared->queried, round);
        }
        OK(hipStreamSynchronize(NULL));
        assert_int_equal(__atomic_load_n(&shared->finished, __ATOMIC_RELAXED), round);
        OK(hipEventQuery(event));
        channel_send(recorder, "", 1);
        channel_receive(recorder, &(char){0}, 1);
    }
    EXPECT(hipErrorNotReady, hipEventQuery(event));
    OK(hipEventDestroy(event));
    publish(&shared->queried, RECORDS);
    channel_send(recorder, "", 1);
    channel_await_exit(recorder);
}

/* Its record is behind a kernel that traps, and it stays alive until the importer is done. */
static void export_and_trap(struct channel importer)
{
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    struct latch *latch = latch_create();
    hipIpcEventHandle_t handle;
    OK(hipIpcGetEventHandle(&handle, event));
    latch_hold(latch, NULL);
    OK(hipLaunchKernel(kernels.trap, DIM(1), DIM(1), NULL, 0, NULL));
    OK(hipEventRecord(event, NULL));
    channel_send(importer, &handle, sizeof(handle));
    channel_receive(importer, &(char){0}, 1);
    latch_open(latch);
    EXPECT(hipErrorLaunchFailure, hipDeviceSynchronize());
    channel_receive(importer, &(char){0}, 1);
    _exit(0);
}

TEST(a_fault_in_the_recording_process_releases_the_others)
{
    hipIpcEventHandle_t handle;
    hipEvent_t event = NULL;
    channel_receive(trapper, &handle, sizeof(handle));
    OK(hipIpcOpenEventHandle(&event, handle));
    OK(hipStreamWaitEvent(NULL, event, 0));
    EXPECT(hipErrorNotReady, hipEventQuery(event));
    channel_send(trapper, "", 1);
    OK(hipDeviceSynchronize());
    OK(hipEventDestroy(event));
    channel_send(trapper, "", 1);
    channel_await_exit(trapper);
}

int main(void)
{
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED);
    holder = channel_open(export_event);
    recorder = channel_open(export_and_record);
    trapper = channel_open(export_and_trap);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_orders_work_across_processes),
        cmocka_unit_test(
            each_of_a_thousand_records_is_told_truthfully_and_destroying_waits_for_none),
        cmocka_unit_test(a_fault_in_the_recording_process_releases_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
