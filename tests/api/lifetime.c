/* Streams, events and threads that end while their work is pending. */
#include "support.h"

#include <pthread.h>
#include <semaphore.h>

TEST(a_destroyed_streams_work_completes_and_its_event_still_tells)
{
    uint32_t *word = pinned_alloc(sizeof(*word), 0);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(0);
    struct latch *latch = latch_create();
    latch_hold(latch, stream);
    launch_store(stream, word, 1);
    OK(hipEventRecord(event, stream));
    latch_open_soon(latch);
    OK(hipStreamDestroy(stream));

    stream = new_stream(hipStreamNonBlocking);
    OK(hipStreamWaitEvent(stream, event, 0));
    launch_step(stream, word, word, 1, 2);
    OK(hipEventSynchronize(event));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(*word, stepped(1, 2));
    latch_destroy(latch);
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(stream));
    OK(hipHostFree(word));
}

/* The successors would take over whatever the destroyed event let go of too early. */
TEST(an_event_destroyed_while_pending_still_orders_its_waiter)
{
    only_on_aquila();
    uint32_t *word = pinned_alloc(sizeof(*word), 0);
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking),
                             new_stream(hipStreamNonBlocking)};
    hipEvent_t event = new_event(0);
    struct latch *latch = latch_create();
    latch_hold(latch, streams[0]);
    launch_store(streams[0], word, 1);
    OK(hipEventRecord(event, streams[0]));
    OK(hipStreamWaitEvent(streams[1], event, 0));
    OK(hipEventDestroy(event));
    launch_step(streams[1], word, word, 1, 2);
    for (uint32_t i = 0; i < 20; i++) {
        event = new_event(0);
        OK(hipEventRecord(event, streams[2]));
        OK(hipEventSynchronize(event));
        OK(hipEventDestroy(event));
    }
    EXPECT(hipErrorNotReady, hipStreamQuery(streams[1]));
    latch_open(latch);
    for (size_t i = 0; i < LENGTH(streams); i++)
        OK(hipStreamDestroy(streams[i]));
    assert_int_equal(*word, stepped(1, 2));
    latch_destroy(latch);
    OK(hipHostFree(word));
}

struct visitor {
    pthread_t thread;
    sem_t has_launched;
    sem_t may_leave;
    struct latch *latch; /* holds its stream, if set */
    uint32_t *word;
    hipError_t error;
};

static void *visit(void *argument)
{
    struct visitor *visitor = argument;
    use_test_device();
    if (visitor->latch)
        latch_hold(visitor->latch, hipStreamPerThread);
    visitor->error = LAUNCH(store, 1, 1, hipStreamPerThread, &visitor->word, &(uint32_t){7});
    sem_post(&visitor->has_launched);
    sem_wait(&visitor->may_leave);
    return NULL;
}

static void invite(struct visitor *visitor, struct latch *latch, uint32_t *word)
{
    *visitor = (struct visitor){.latch = latch, .word = word};
    sem_init(&visitor->has_launched, 0, 0);
    sem_init(&visitor->may_leave, 0, 0);
    require(pthread_create(&visitor->thread, NULL, visit, visitor) == 0);
    sem_wait(&visitor->has_launched);
    OK(visitor->error);
}

static void dismiss(struct visitor *visitor)
{
    sem_post(&visitor->may_leave);
    pthread_join(visitor->thread, NULL);
}

TEST(a_wait_for_the_per_thread_stream_is_for_that_stream_alone)
{
    only_on_aquila();
    uint32_t *words = pinned_alloc(2 * sizeof(*words), 0);
    hipStream_t blocking = new_stream(hipStreamDefault);
    struct latch *latch = latch_create();
    struct visitor visitor;
    latch_hold(latch, blocking);
    invite(&visitor, latch, words);
    launch_store(hipStreamPerThread, words + 1, 1);
    OK(hipStreamSynchronize(hipStreamPerThread));
    assert_true(words[0] == 0 && words[1] == 1);

    latch_open(latch);
    dismiss(&visitor);
    latch_destroy(latch);
    OK(hipStreamDestroy(blocking));
    OK(hipHostFree(words));
}

TEST(the_work_of_a_thread_that_has_ended_completes)
{
    uint32_t *word = pinned_alloc(sizeof(*word), 0);
    struct latch *latch = latch_create();
    struct visitor visitor;
    invite(&visitor, latch, word);
    latch_open_soon(latch);
    dismiss(&visitor);
    OK(hipDeviceSynchronize());
    assert_int_equal(*word, 7);
    latch_destroy(latch);
    OK(hipHostFree(word));
}

KERNEL_TEST(a_thread_that_ends_after_a_reset_touches_no_newer_stream)
{
    only_on_aquila();
    enum {
        STREAMS = 8
    };
    uint32_t *words = pinned_alloc(STREAMS * sizeof(*words), 0);
    hipStream_t streams[STREAMS];
    struct visitor visitor;
    invite(&visitor, NULL, words);
    OK(hipDeviceReset());
    assert_int_equal(words[0], 7);
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = new_stream(hipStreamDefault);
    dismiss(&visitor);
    for (uint32_t i = 0; i < STREAMS; i++) {
        launch_store(streams[i], words + i, 100 + i);
        OK(hipStreamDestroy(streams[i]));
        assert_int_equal(words[i], 100 + i);
    }
    OK(hipHostFree(words));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_destroyed_streams_work_completes_and_its_event_still_tells),
        cmocka_unit_test(an_event_destroyed_while_pending_still_orders_its_waiter),
        cmocka_unit_test(a_wait_for_the_per_thread_stream_is_for_that_stream_alone),
        cmocka_unit_test(the_work_of_a_thread_that_has_ended_completes),
        cmocka_unit_test(a_thread_that_ends_after_a_reset_touches_no_newer_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
