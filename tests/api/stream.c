#include "support.h"

#include <pthread.h>
#include <unistd.h>

KERNEL_TEST(a_stream_reports_how_it_was_made)
{
    int least = 0;
    int greatest = 0;
    int priority = 0;
    uint32_t flags = 0;
    hipStream_t stream = NULL;
    hipStreamCaptureStatus status = hipStreamCaptureStatusActive;
    uint32_t *word = device_alloc(sizeof(*word));
    OK(hipDeviceGetStreamPriorityRange(&least, &greatest));
    assert_true(greatest < least);
    for (int wanted = greatest - 1; wanted <= least + 1; wanted += 2) {
        OK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, wanted));
        OK(hipStreamGetPriority(stream, &priority));
        OK(hipStreamGetFlags(stream, &flags));
        OK(hipStreamIsCapturing(stream, &status));
        assert_int_equal(priority, wanted / 2);
        assert_int_equal(flags, hipStreamNonBlocking);
        assert_int_equal(status, hipStreamCaptureStatusNone);
        assert_int_equal(hipGetStreamDeviceId(stream), test_device());
        launch_store(stream, word, (uint32_t)wanted);
        OK(hipStreamDestroy(stream));
        assert_int_equal(read_word(word), (uint32_t)wanted);
    }
    OK(hipStreamCreate(&stream));
    OK(hipStreamGetPriority(stream, &priority));
    OK(hipStreamGetFlags(stream, &flags));
    assert_int_equal(priority, 0);
    assert_int_equal(flags, hipStreamDefault);
    OK(hipStreamDestroy(stream));
    OK(hipFree(word));
}

TEST(bad_streams_are_refused)
{
    hipStream_t stream = NULL;
    EXPECT(hipErrorInvalidValue, hipStreamCreate(NULL));
    EXPECT(hipErrorInvalidValue, hipStreamCreateWithFlags(&stream, 0x80));
    EXPECT(hipErrorInvalidHandle, hipStreamDestroy(NULL));
    EXPECT(hipErrorInvalidHandle, hipStreamDestroy(hipStreamPerThread));
}

TEST(stale_and_foreign_handles_are_refused)
{
    only_on_aquila();
    hipStream_t stream = new_stream(0);
    OK(hipStreamDestroy(stream));
    hipStream_t successor = new_stream(0);
    hipEvent_t event = new_event(0);
    EXPECT(hipErrorContextIsDestroyed, hipStreamSynchronize(stream));
    EXPECT(hipErrorContextIsDestroyed, hipStreamDestroy(stream));
    EXPECT(hipErrorContextIsDestroyed, hipStreamQuery((hipStream_t)event));
    EXPECT(hipErrorContextIsDestroyed, hipStreamQuery((hipStream_t)&event));
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(successor));
}

TEST(a_query_is_not_ready_until_the_work_is_done)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    struct latch *latch = latch_create();
    (void)hipGetLastError();
    OK(hipStreamQuery(stream));
    latch_hold(latch, stream);
    EXPECT(hipErrorNotReady, hipStreamQuery(stream));
    EXPECT(hipErrorNotReady, hipStreamQuery(NULL));
    if (on_aquila() || TEST_ABI >= 7)
        OK(hipGetLastError());
    latch_open(latch);
    while (hipStreamQuery(stream) == hipErrorNotReady)
        continue;
    OK(hipStreamQuery(stream));
    assert_int_equal(latch->arrived, 1);
    latch_destroy(latch);
    OK(hipStreamDestroy(stream));
}

KERNEL_TEST(the_null_stream_and_blocking_streams_take_turns)
{
    enum {
        STREAMS = 12
    };
    hipStream_t streams[STREAMS];
    uint32_t *words = device_alloc(STREAMS * sizeof(*words));
    uint32_t expected = 0;
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = new_stream(hipStreamDefault);
    for (uint32_t round = 0; round < 3; round++) {
        for (size_t i = 0; i < STREAMS; i++)
            launch_step(streams[i], words + i, words + i, 1, 1);
        launch_step(NULL, words, words, STREAMS, 2);
        expected = stepped(stepped(expected, 1), 2);
    }
    for (size_t i = 0; i < STREAMS; i++) {
        assert_int_equal(read_word(words + i), expected);
        OK(hipStreamDestroy(streams[i]));
    }
    OK(hipFree(words));
}

TEST(the_null_stream_does_not_wait_for_a_non_blocking_one)
{
    uint32_t *word = device_alloc(sizeof(*word));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct latch *latch = latch_create();
    latch_hold(latch, stream);
    launch_store(NULL, word, 3);
    assert_int_equal(read_word(word), 3);
    latch_open(latch);
    latch_destroy(latch);
    OK(hipStreamDestroy(stream));
    OK(hipFree(word));
}

/* Each kernel ends only when all four have started. Idle streams take no queue from them. */
KERNEL_TEST(kernels_on_four_streams_overlap)
{
    only_on_aquila();
    enum {
        STREAMS = 20,
        BUSY = 4
    };
    hipStream_t streams[STREAMS];
    uint32_t *arrived = pinned_alloc(sizeof(*arrived), hipHostMallocCoherent);
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = new_stream(hipStreamDefault);
    for (size_t i = 0; i < BUSY; i++)
        OK(LAUNCH(hold, 1, 1, streams[4 * i], &arrived, &arrived, &(uint32_t){BUSY}));
    OK(hipDeviceSynchronize());
    assert_int_equal(*arrived, BUSY);
    for (size_t i = 0; i < STREAMS; i++)
        OK(hipStreamDestroy(streams[i]));
    OK(hipHostFree(arrived));
}

enum {
    THREADS = 6,
    THREAD_LAUNCHES = 100
};

struct work {
    hipStream_t stream;
    uint32_t *word;
    hipError_t error;
};

static void *launch_many(void *argument)
{
    struct work *work = argument;
    use_test_device();
    for (uint32_t i = 0; i < THREAD_LAUNCHES && !work->error; i++)
        work->error = LAUNCH(step, 1, 1, work->stream, &work->word, &work->word, &(uint32_t){1},
                             &(uint32_t){1});
    if (!work->error)
        work->error = hipStreamSynchronize(work->stream);
    return NULL;
}

static void check_threads(hipStream_t stream, bool share_a_word)
{
    uint32_t *words = device_alloc(THREADS * sizeof(*words));
    pthread_t threads[THREADS];
    struct work work[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        work[i] = (struct work){stream, share_a_word ? words : words + i, hipSuccess};
        require(pthread_create(&threads[i], NULL, launch_many, &work[i]) == 0);
    }
    uint32_t expected = 0;
    for (uint32_t i = 0; i < THREAD_LAUNCHES * (share_a_word ? THREADS : 1); i++)
        expected = stepped(expected, 1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < THREADS; i++) {
        OK(work[i].error);
        assert_int_equal(read_word(work[i].word), expected);
    }
    OK(hipFree(words));
}

KERNEL_TEST(threads_that_share_a_stream_are_serialised)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    check_threads(stream, true);
    OK(hipStreamDestroy(stream));
}

KERNEL_TEST(more_busy_threads_than_queues_each_keep_their_order)
{
    check_threads(hipStreamPerThread, false);
}

static void step_on_host(hipStream_t stream, hipError_t status, void *word)
{
    (void)stream;
    *(uint32_t *)word = status == hipSuccess ? stepped(*(uint32_t *)word, 5) : 0;
}

KERNEL_TEST(callbacks_and_kernels_take_turns)
{
    uint32_t *word = pinned_alloc(sizeof(*word), on_aquila() ? hipHostMallocNonCoherent : 0);
    hipStream_t stream = new_stream(hipStreamDefault);
    uint32_t expected = 0;
    for (uint32_t round = 0; round < 20; round++) {
        launch_step(stream, word, word, 1, round);
        OK(hipStreamAddCallback(stream, step_on_host, word, 0));
        expected = stepped(stepped(expected, round), 5);
    }
    OK(hipStreamSynchronize(stream));
    assert_int_equal(*word, expected);
    OK(hipStreamDestroy(stream));
    OK(hipHostFree(word));
}

/* With more streams than queues, anything published too early would block one of the others. */
TEST(a_slow_callback_holds_its_own_dependants_and_no_other_stream)
{
    only_on_aquila();
    enum {
        OTHERS = 8
    };
    uint32_t *words = pinned_alloc((OTHERS + 1) * sizeof(*words), 0);
    struct latch *latch = latch_create();
    hipStream_t slow = new_stream(hipStreamNonBlocking);
    hipStream_t dependant = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(0);
    OK(hipStreamAddCallback(slow, hold_on_host, latch, 0));
    launch_step(slow, words, words, 1, 1);
    OK(hipEventRecord(event, slow));
    OK(hipStreamWaitEvent(dependant, event, 0));
    launch_step(dependant, words, words, 1, 2);

    for (uint32_t i = 1; i <= OTHERS; i++) {
        hipStream_t other = new_stream(hipStreamNonBlocking);
        launch_store(other, words + i, i);
        OK(hipStreamAddCallback(other, step_on_host, words + i, 0));
        OK(hipStreamDestroy(other));
        assert_int_equal(words[i], stepped(i, 5));
    }
    EXPECT(hipErrorNotReady, hipEventQuery(event));
    EXPECT(hipErrorNotReady, hipStreamQuery(dependant));
    assert_int_equal(words[0], 0);
    latch_open(latch);
    OK(hipStreamSynchronize(dependant));
    assert_int_equal(words[0], stepped(1, 2));

    latch_destroy(latch);
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(slow));
    OK(hipStreamDestroy(dependant));
    OK(hipHostFree(words));
}

TEST(a_slow_callback_holds_the_null_stream_and_is_held_by_it)
{
    uint32_t *word = pinned_alloc(sizeof(*word), 0);
    hipStream_t blocking = new_stream(hipStreamDefault);
    for (uint32_t round = 0; round < 2; round++) {
        hipStream_t follower = round ? blocking : NULL;
        struct latch *latch = latch_create();
        OK(hipStreamAddCallback(round ? NULL : blocking, hold_on_host, latch, 0));
        launch_store(follower, word, round + 1);
        wait_until_at_least(&latch->arrived, 1);
        usleep(10000);
        EXPECT(hipErrorNotReady, hipStreamQuery(follower));
        assert_int_equal(*word, round);
        latch_open(latch);
        OK(hipStreamSynchronize(follower));
        assert_int_equal(*word, round + 1);
        latch_destroy(latch);
    }
    OK(hipStreamDestroy(blocking));
    OK(hipHostFree(word));
}

static void synchronize_itself(hipStream_t stream, hipError_t status, void *result)
{
    (void)status;
    *(hipError_t *)result = hipStreamSynchronize(stream);
}

TEST(a_callback_that_waits_for_its_own_stream_gets_an_error)
{
    only_on_aquila();
    hipError_t result = hipSuccess;
    hipStream_t stream = new_stream(hipStreamDefault);
    OK(hipStreamAddCallback(stream, synchronize_itself, &result, 0));
    OK(hipStreamDestroy(stream));
    EXPECT(hipErrorNotSupported, result);
}

static int units_of(hipStream_t stream)
{
    uint32_t mask[16] = {0};
    int count = 0;
    OK(hipExtStreamGetCUMask(stream, LENGTH(mask), mask));
    for (size_t i = 0; i < LENGTH(mask); i++)
        count += __builtin_popcount(mask[i]);
    return count;
}

KERNEL_TEST(a_stream_with_a_mask_keeps_it_and_its_order)
{
    uint32_t *word = device_alloc(sizeof(*word));
    uint32_t expected = 0;
    hipStream_t stream = NULL;
    for (uint32_t round = 1; round <= 3; round++) {
        OK(hipExtStreamCreateWithCUMask(&stream, 1, &(uint32_t){(1U << 8 * round) - 1}));
        assert_int_equal(units_of(stream), 8 * round);
        launch_step(NULL, word, word, 1, 1);
        launch_step(stream, word, word, 1, 2);
        expected = stepped(stepped(expected, 1), 2);
        assert_int_equal(read_word(word), expected);
        OK(hipStreamDestroy(stream));
    }
    stream = new_stream(0);
    assert_true(units_of(stream) >= device_attribute(hipDeviceAttributeMultiprocessorCount));
    EXPECT(hipErrorInvalidValue, hipExtStreamGetCUMask(stream, 0, &expected));
    EXPECT(hipErrorInvalidValue, hipExtStreamCreateWithCUMask(&stream, 0, &expected));
    OK(hipStreamDestroy(stream));
    OK(hipFree(word));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_reports_how_it_was_made),
        cmocka_unit_test(bad_streams_are_refused),
        cmocka_unit_test(stale_and_foreign_handles_are_refused),
        cmocka_unit_test(a_query_is_not_ready_until_the_work_is_done),
        cmocka_unit_test(the_null_stream_and_blocking_streams_take_turns),
        cmocka_unit_test(the_null_stream_does_not_wait_for_a_non_blocking_one),
        cmocka_unit_test(kernels_on_four_streams_overlap),
        cmocka_unit_test(threads_that_share_a_stream_are_serialised),
        cmocka_unit_test(more_busy_threads_than_queues_each_keep_their_order),
        cmocka_unit_test(callbacks_and_kernels_take_turns),
        cmocka_unit_test(a_slow_callback_holds_its_own_dependants_and_no_other_stream),
        cmocka_unit_test(a_callback_that_waits_for_its_own_stream_gets_an_error),
        cmocka_unit_test(a_stream_with_a_mask_keeps_it_and_its_order),
        cmocka_unit_test(a_slow_callback_holds_the_null_stream_and_is_held_by_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
