#include "support.h"

#include <unistd.h>

TEST(an_event_never_recorded_is_complete_and_has_no_time)
{
    hipEvent_t event = NULL;
    float milliseconds = 0;
    OK(hipEventCreate(&event));
    OK(hipEventQuery(event));
    OK(hipEventSynchronize(event));
    OK(hipStreamWaitEvent(NULL, event, 0));
    EXPECT(hipErrorInvalidHandle, hipEventElapsedTime(&milliseconds, event, event));
    OK(hipEventDestroy(event));
}

TEST(bad_events_are_refused)
{
    hipEvent_t event = NULL;
    float milliseconds = 0;
    EXPECT(hipErrorInvalidValue, hipEventCreate(NULL));
    EXPECT(hipErrorInvalidValue, hipEventCreateWithFlags(&event, 0x100));
    EXPECT(hipErrorInvalidValue, hipEventCreateWithFlags(&event, hipEventInterprocess));
    EXPECT(hipErrorInvalidHandle, hipEventRecord(NULL, NULL));
    event = new_event(hipEventDisableTiming);
    OK(hipEventRecord(event, NULL));
    EXPECT(hipErrorInvalidHandle, hipEventElapsedTime(&milliseconds, event, event));
    OK(hipEventDestroy(event));
    EXPECT(hipErrorContextIsDestroyed, hipEventDestroy(event));
    if (on_aquila())
        EXPECT(hipErrorInvalidHandle, hipEventQuery(event));
}

/* Both records are enqueued at once, so the host's clock at enqueue would give almost nothing. */
TEST(elapsed_time_comes_from_the_device)
{
    hipEvent_t start = new_event(0);
    hipEvent_t stop = new_event(0);
    struct latch *latch = latch_create();
    float milliseconds = 0;
    float again = 0;
    OK(hipEventRecord(start, NULL));
    latch_hold(latch, NULL);
    OK(hipEventRecord(stop, NULL));
    wait_until_at_least(&latch->arrived, 1);
    EXPECT(hipErrorNotReady, hipEventElapsedTime(&milliseconds, start, stop));
    usleep(20000);
    latch_open(latch);
    OK(hipEventSynchronize(stop));
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    OK(hipEventElapsedTime(&again, start, stop));
    assert_true(milliseconds >= 15 && again >= 15);
    latch_destroy(latch);
    OK(hipEventDestroy(start));
    OK(hipEventDestroy(stop));
}

TEST(an_event_does_not_wait_for_later_work)
{
    uint32_t *word = pinned_alloc(sizeof(*word), hipHostMallocNonCoherent);
    hipEvent_t event = new_event(hipEventDisableTiming);
    struct latch *latch = latch_create();
    launch_store(NULL, word, 4);
    OK(hipEventRecord(event, NULL));
    latch_hold(latch, NULL);
    OK(hipEventSynchronize(event));
    assert_int_equal(*word, 4);
    latch_open(latch);
    latch_destroy(latch);
    OK(hipEventDestroy(event));
    OK(hipHostFree(word));
}

TEST(a_waiter_keeps_the_record_that_it_waited_for)
{
    uint32_t *word = device_alloc(sizeof(*word));
    hipStream_t producer = new_stream(hipStreamNonBlocking);
    hipStream_t consumer = new_stream(hipStreamNonBlocking);
    hipStream_t elsewhere = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDisableTiming);
    struct latch *latch = latch_create();
    latch_hold(latch, producer);
    launch_store(producer, word, 6);
    OK(hipEventRecord(event, producer));
    OK(hipStreamWaitEvent(consumer, event, 0));
    OK(hipEventRecord(event, elsewhere));
    OK(hipEventDestroy(event));
    launch_step(consumer, word, word, 1, 1);
    EXPECT(hipErrorNotReady, hipStreamQuery(consumer));
    latch_open(latch);
    OK(hipStreamSynchronize(consumer));
    assert_int_equal(read_word(word), stepped(6, 1));

    latch_destroy(latch);
    OK(hipStreamDestroy(producer));
    OK(hipStreamDestroy(consumer));
    OK(hipStreamDestroy(elsewhere));
    OK(hipFree(word));
}

/* The producer finishes and makes many more markers while the wait is still stuck in its queue. */
TEST(a_late_waiter_does_not_miss_an_event_that_is_long_past)
{
    uint32_t *word = device_alloc(sizeof(*word));
    hipStream_t producer = new_stream(hipStreamNonBlocking);
    hipStream_t consumer = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDisableTiming);
    struct latch *latches[3] = {latch_create(), latch_create(), latch_create()};
    latch_hold(latches[0], producer);
    latch_hold(latches[1], consumer);
    launch_store(producer, word, 8);
    OK(hipEventRecord(event, producer));
    OK(hipStreamWaitEvent(consumer, event, 0));
    launch_step(consumer, word, word, 1, 1);
    latch_open(latches[0]);
    OK(hipStreamSynchronize(producer));

    for (uint32_t i = 0; i < 20; i++) {
        latch_hold(latches[2], producer);
        OK(hipEventRecord(event, producer));
    }
    latch_open(latches[1]);
    OK(hipStreamSynchronize(consumer));
    assert_int_equal(read_word(word), stepped(8, 1));
    latch_open(latches[2]);

    for (size_t i = 0; i < LENGTH(latches); i++)
        latch_destroy(latches[i]);
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(producer));
    OK(hipStreamDestroy(consumer));
    OK(hipFree(word));
}

KERNEL_TEST(two_streams_take_turns_through_each_kind_of_event)
{
    enum {
        DISABLE_SYSTEM_FENCE = 0x20000000
    };
    static const uint32_t kinds[] = {hipEventDefault, hipEventDisableTiming, hipEventBlockingSync,
                                     DISABLE_SYSTEM_FENCE,
                                     DISABLE_SYSTEM_FENCE | hipEventDisableTiming};
    uint32_t *word = device_alloc(sizeof(*word));
    hipStream_t streams[2] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    uint32_t expected = 0;
    for (size_t kind = 0; kind < LENGTH(kinds); kind++) {
        hipEvent_t event = new_event(kinds[kind]);
        for (uint32_t turn = 0; turn < 200; turn++) {
            launch_step(streams[turn % 2], word, word, 1, turn);
            OK(hipEventRecord(event, streams[turn % 2]));
            OK(hipStreamWaitEvent(streams[(turn + 1) % 2], event, 0));
            expected = stepped(expected, turn);
        }
        OK(hipEventDestroy(event));
    }
    OK(hipDeviceSynchronize());
    assert_int_equal(read_word(word), expected);
    OK(hipStreamDestroy(streams[0]));
    OK(hipStreamDestroy(streams[1]));
    OK(hipFree(word));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_never_recorded_is_complete_and_has_no_time),
        cmocka_unit_test(bad_events_are_refused),
        cmocka_unit_test(elapsed_time_comes_from_the_device),
        cmocka_unit_test(an_event_does_not_wait_for_later_work),
        cmocka_unit_test(a_waiter_keeps_the_record_that_it_waited_for),
        cmocka_unit_test(a_late_waiter_does_not_miss_an_event_that_is_long_past),
        cmocka_unit_test(two_streams_take_turns_through_each_kind_of_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
