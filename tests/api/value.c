/* Waits for words in memory, and writes of them. */
#include "support.h"

#include <unistd.h>

TEST(each_condition_holds_a_stream_until_it_is_met)
{
    static const struct {
        uint32_t test;
        uint64_t value;
        uint64_t mask;
        uint64_t unmet;
        uint64_t met;
    } cases[] = {
        {hipStreamWaitValueGte, 5, 0xff, 0x104, 0x6},
        {hipStreamWaitValueGte, 1ULL << 40, UINT64_MAX, UINT32_MAX, 1ULL << 40},
        {hipStreamWaitValueEq, 5, 0xff, 0x6, 0x105},
        {hipStreamWaitValueAnd, 0x6, 0x3, 0x5, 0x2},
        {hipStreamWaitValueNor, 0x1, 0x3, 0x2, 0x5},
    };
    require(device_attribute(hipDeviceAttributeCanUseStreamWaitValue));
    uint64_t *word = pinned_alloc(sizeof(*word), hipHostMallocCoherent);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        *word = cases[i].unmet;
        OK(hipStreamWaitValue64(stream, word, cases[i].value, cases[i].test, cases[i].mask));
        usleep(10000);
        EXPECT(hipErrorNotReady, hipStreamQuery(stream));
        /* Release pairs with the runtime's poll. */
        __atomic_store_n(word, cases[i].met, __ATOMIC_RELEASE);
        OK(hipStreamSynchronize(stream));
    }
    OK(hipStreamDestroy(stream));
    OK(hipHostFree(word));
}

/* Each stream waits for the one that is filled after it, and there are more than queues. */
static void pass_a_baton(uint32_t *baton)
{
    enum {
        STREAMS = 10
    };
    hipStream_t streams[STREAMS];
    uint32_t *data = device_alloc(sizeof(*data));
    for (uint32_t turn = STREAMS; turn-- > 0;) {
        streams[turn] = new_stream(hipStreamNonBlocking);
        OK(hipStreamWaitValue32(streams[turn], baton, turn, hipStreamWaitValueEq, UINT32_MAX));
        launch_step(streams[turn], data, data, 1, turn);
        OK(hipStreamWriteValue32(streams[turn], baton, turn + 1, 0));
    }
    OK(hipDeviceSynchronize());
    uint32_t expected = 0;
    for (uint32_t turn = 0; turn < STREAMS; turn++) {
        expected = stepped(expected, turn);
        OK(hipStreamDestroy(streams[turn]));
    }
    assert_int_equal(read_word(data), expected);
    assert_int_equal(read_word(baton), STREAMS);
    OK(hipFree(data));
    OK(hipFree(baton));
}

TEST(waits_block_no_queue_that_their_writers_need)
{
    only_on_aquila();
    pass_a_baton(pinned_alloc(sizeof(uint32_t), hipHostMallocCoherent));
    pass_a_baton(device_alloc(sizeof(uint32_t)));
}

KERNEL_TEST(a_write_is_exactly_its_word)
{
    uint64_t *device = device_alloc(2 * sizeof(*device));
    uint64_t words[2];
    OK(hipMemset(device, 0xff, sizeof(words)));
    OK(hipStreamWriteValue32(NULL, device, 1, 0));
    OK(hipStreamWriteValue64(NULL, device + 1, 1ULL << 40, 0));
    OK(hipMemcpy(words, device, sizeof(words), hipMemcpyDeviceToHost));
    assert_true(words[0] == 0xffffffff00000001 && words[1] == 1ULL << 40);

    EXPECT(hipErrorInvalidValue, hipStreamWriteValue32(NULL, NULL, 1, 0));
    EXPECT(hipErrorInvalidValue, hipStreamWriteValue32(NULL, words, 1, 0));
    EXPECT(hipErrorInvalidValue, hipStreamWaitValue32(NULL, device, 1, 4, UINT32_MAX));
    if (on_aquila())
        EXPECT(hipErrorInvalidValue, hipStreamWriteValue64(NULL, (uint32_t *)device + 1, 1, 0));
    OK(hipFree(device));
}

/* Each follower would block a ring too, and there are more of them than rings. */
TEST(streams_that_follow_a_wait_block_no_queue_that_its_writer_needs)
{
    only_on_aquila();
    hipStream_t streams[12];
    for (size_t i = 0; i < LENGTH(streams); i++)
        streams[i] = new_stream(hipStreamNonBlocking);
    hipStream_t writer = streams[LENGTH(streams) - 1];
    hipEvent_t event = new_event(hipEventDisableTiming);
    uint32_t *flag = pinned_alloc(sizeof(*flag), hipHostMallocCoherent);
    uint32_t *word = device_alloc(sizeof(*word));
    OK(hipStreamWaitValue32(streams[0], flag, 1, hipStreamWaitValueEq, UINT32_MAX));
    for (size_t i = 1; streams[i] != writer; i++) {
        OK(hipEventRecord(event, streams[i - 1]));
        OK(hipStreamWaitEvent(streams[i], event, 0));
        launch_step(streams[i], word, word, 1, 1);
    }
    launch_store(writer, word, 5);
    OK(hipStreamWriteValue32(writer, flag, 1, 0));
    for (size_t i = 0; i < LENGTH(streams); i++)
        OK(hipStreamDestroy(streams[i]));
    assert_int_equal(read_word(word), stepped_times(5, 1, LENGTH(streams) - 2));
    OK(hipEventDestroy(event));
    OK(hipHostFree(flag));
    OK(hipFree(word));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_condition_holds_a_stream_until_it_is_met),
        cmocka_unit_test(waits_block_no_queue_that_their_writers_need),
        cmocka_unit_test(streams_that_follow_a_wait_block_no_queue_that_its_writer_needs),
        cmocka_unit_test(a_write_is_exactly_its_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
