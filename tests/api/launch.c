#include "support.h"

KERNEL_TEST(chevrons_launch_a_kernel)
{
    uint32_t *word = device_alloc(sizeof(*word));
    launch_store(NULL, word, 0xfeedface);
    OK(hipGetLastError());
    assert_int_equal(read_word(word), 0xfeedface);
    OK(hipFree(word));
}

KERNEL_TEST(each_kernel_reads_what_the_one_before_wrote)
{
    enum {
        COUNT = 2000,
        ROUNDS = 20
    };
    uint32_t *buffers[2] = {device_alloc(COUNT * sizeof(uint32_t)),
                            device_alloc(COUNT * sizeof(uint32_t))};
    uint32_t expected = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        launch_step(NULL, buffers[(round + 1) % 2], buffers[round % 2], COUNT, round + 1);
        expected = stepped(expected, round + 1);
    }
    assert_int_equal(read_word(&buffers[0][0]), expected);
    assert_int_equal(read_word(&buffers[0][COUNT - 1]), expected);
    OK(hipFree(buffers[0]));
    OK(hipFree(buffers[1]));
}

KERNEL_TEST(the_host_and_kernels_take_turns_on_non_coherent_memory)
{
    uint32_t *word = pinned_alloc(sizeof(*word), hipHostMallocNonCoherent);
    hipStream_t stream = new_stream(hipStreamDefault);
    for (uint32_t round = 0; round < 5; round++) {
        *word = round;
        launch_step(stream, word, word, 1, 7);
        OK(hipStreamSynchronize(stream));
        assert_int_equal(*word, stepped(round, 7));
    }
    OK(hipStreamDestroy(stream));
    OK(hipHostFree(word));
}

KERNEL_TEST(arguments_are_placed_by_their_offsets)
{
    uint64_t *out = pinned_alloc(6 * sizeof(*out), 0);
    struct padded fields = {0x22, 0x3333333344444444, 0x5555};
    OK(LAUNCH(echo, 1, 1, NULL, &out, &(uint8_t){0x11}, &fields, &(uint16_t){0x6666},
              &(double){1e12}));
    OK(hipDeviceSynchronize());
    const uint64_t expected[] = {0x11, 0x22, 0x3333333344444444, 0x5555, 0x6666, 1000000000000};
    assert_memory_equal(out, expected, sizeof(expected));
    OK(hipHostFree(out));
}

KERNEL_TEST(arguments_may_exceed_4_kib)
{
    struct large values;
    random_fill(&(uint64_t){1}, &values, sizeof(values));
    uint32_t *out = pinned_alloc(sizeof(values), 0);
    OK(LAUNCH(echo_large, 1, 64, NULL, &out, &values));
    OK(hipDeviceSynchronize());
    assert_memory_equal(out, values.words, sizeof(values));
    OK(hipHostFree(out));
}

/* More than fit the runtime's memory for arguments, all queued before the first has run. */
TEST(a_backlog_of_launches_keeps_its_arguments)
{
    enum {
        LAUNCHES = 500
    };
    struct large values = {{0}};
    uint32_t *out = device_alloc(LAUNCHES * sizeof(values));
    struct latch *latch = latch_create();
    latch_hold(latch, NULL);
    latch_open_soon(latch);
    for (size_t i = 0; i < LAUNCHES; i++) {
        values.words[LARGE_WORDS - 1] = (uint32_t)i + 1;
        OK(LAUNCH(echo_large, 1, 256, NULL, &(uint32_t *){out + i * LARGE_WORDS}, &values));
    }
    for (size_t i = 0; i < LAUNCHES; i += 7)
        assert_int_equal(read_word(out + (i + 1) * LARGE_WORDS - 1), i + 1);
    latch_destroy(latch);
    OK(hipFree(out));
}

KERNEL_TEST(a_kernel_sees_its_geometry_in_three_dimensions)
{
    struct geometry *seen = device_alloc(sizeof(*seen));
    OK(hipLaunchKernel(kernels.measure, (dim3){3, 2, 4}, (dim3){5, 7, 2}, (void *[]){&seen}, 0,
                       NULL));
    const uint32_t items = 3 * 2 * 4 * 5 * 7 * 2;
    struct geometry expected = {{3, 2, 4}, {5, 7, 2}, items, items * (items - 1) / 2};
    struct geometry actual;
    OK(hipMemcpy(&actual, seen, sizeof(actual), hipMemcpyDeviceToHost));
    assert_memory_equal(&actual, &expected, sizeof(expected));
    OK(hipFree(seen));
}

KERNEL_TEST(dynamic_shared_memory_holds_a_block)
{
    enum {
        THREADS = 1024
    };
    uint32_t *data = pinned_alloc(THREADS * sizeof(*data), 0);
    for (uint32_t i = 0; i < THREADS; i++)
        data[i] = i;
    OK(hipLaunchKernel(kernels.reverse, DIM(1), DIM(THREADS), (void *[]){&data},
                       THREADS * sizeof(*data), NULL));
    OK(hipDeviceSynchronize());
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(data[i], THREADS - 1 - i);
    OK(hipHostFree(data));
}

KERNEL_TEST(a_kernel_gets_scratch)
{
    uint32_t *out = device_alloc(128 * sizeof(*out));
    OK(LAUNCH(square_from_stack, 1, 128, NULL, &out, &(uint32_t){99}));
    assert_int_equal(read_word(out + 127), 99 * 99 + 127);
    OK(hipFree(out));
}

KERNEL_TEST(kernels_and_copies_share_a_device_variable)
{
    uint32_t values[TABLE_LENGTH] = {0};
    void *address = NULL;
    size_t size = 0;
    OK(hipGetSymbolAddress(&address, kernels.table));
    OK(hipGetSymbolSize(&size, kernels.table));
    assert_int_equal(size, sizeof(values));
    assert_int_equal(read_word((uint32_t *)address + 2), 3);

    OK(hipMemcpyToSymbol(kernels.table, &(uint32_t){50}, 4, 4, hipMemcpyHostToDevice));
    OK(hipMemcpyToSymbolAsync(kernels.table, &(uint32_t){60}, 4, 8, hipMemcpyHostToDevice, NULL));
    OK(hipLaunchKernel(kernels.double_table, DIM(1), DIM(TABLE_LENGTH), NULL, 0, NULL));
    OK(hipMemcpyFromSymbolAsync(values, kernels.table, 16, 0, hipMemcpyDeviceToHost, NULL));
    OK(hipMemcpyFromSymbol(values + 4, kernels.table, 16, 16, hipMemcpyDeviceToHost));
    const uint32_t expected[] = {2, 100, 120, 8, 10, 12, 14, 16};
    assert_memory_equal(values, expected, sizeof(expected));

    EXPECT(hipErrorInvalidValue,
           hipMemcpyFromSymbol(values, kernels.table, 8, 28, hipMemcpyDeviceToHost));
    EXPECT(hipErrorInvalidSymbol, hipGetSymbolSize(&size, values));
}

KERNEL_TEST(a_launch_records_its_start_and_stop_events)
{
    uint32_t *word = pinned_alloc(sizeof(*word), 0);
    hipEvent_t start = new_event(0);
    hipEvent_t stop = new_event(0);
    float milliseconds = -1;
    OK(hipExtLaunchKernel(kernels.store, DIM(1), DIM(1), (void *[]){&word, &(uint32_t){9}}, 0, NULL,
                          start, stop, 0));
    OK(hipEventSynchronize(stop));
    assert_int_equal(*word, 9);
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    assert_true(milliseconds >= 0);
    OK(hipEventDestroy(start));
    OK(hipEventDestroy(stop));
    OK(hipHostFree(word));
}

#define BAD_SHAPE (TEST_ABI >= 7 ? hipErrorInvalidConfiguration : hipErrorInvalidValue)

TEST(impossible_launches_are_refused_and_run_nothing)
{
    uint32_t *word = device_alloc(sizeof(*word));
    void *arguments[] = {&word, &(uint32_t){1}};
    EXPECT(hipErrorInvalidConfiguration,
           hipLaunchKernel(kernels.store, DIM(1U << 24), DIM(256), arguments, 0, NULL));
    if (on_aquila())
        assert_contains(last_message(), "the limit is 4294967295");
    EXPECT(BAD_SHAPE, hipLaunchKernel(kernels.store, DIM(0), DIM(1), arguments, 0, NULL));
    EXPECT(BAD_SHAPE, hipLaunchKernel(kernels.store, DIM(1), DIM(0), arguments, 0, NULL));
    EXPECT(BAD_SHAPE,
           hipLaunchKernel(kernels.store, DIM(1), (dim3){32, 32, 2}, arguments, 0, NULL));
    EXPECT(hipErrorInvalidValue,
           hipLaunchKernel(kernels.store, DIM(1), DIM(1), arguments, MIB, NULL));
    EXPECT(hipErrorInvalidValue, hipLaunchKernel(kernels.store, DIM(1), DIM(1), NULL, 0, NULL));
    EXPECT(hipErrorLaunchFailure,
           hipLaunchKernel(kernels.bounded, DIM(1), DIM(128), arguments, 0, NULL));
    if (!ON_STOCK_7)
        EXPECT(hipErrorInvalidDeviceFunction,
               hipLaunchKernel(arguments, DIM(1), DIM(1), arguments, 0, NULL));
    assert_int_equal(read_word(word), 0);
    OK(hipFree(word));
}

TEST(sizes_that_wrap_are_refused)
{
    only_on_aquila();
    void *arguments[] = {&(void *){NULL}, &(uint32_t){1}};
    EXPECT(BAD_SHAPE,
           hipLaunchKernel(kernels.store, DIM(1), (dim3){65536, 65536, 1}, arguments, 0, NULL));
    EXPECT(hipErrorInvalidValue,
           hipLaunchKernel(kernels.store, DIM(1), DIM(1), arguments, (size_t)1 << 32, NULL));
    EXPECT(hipErrorInvalidValue,
           hipLaunchKernel(kernels.store, DIM(1), DIM(1), (void *[]){arguments[0], NULL}, 0, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chevrons_launch_a_kernel),
        cmocka_unit_test(each_kernel_reads_what_the_one_before_wrote),
        cmocka_unit_test(the_host_and_kernels_take_turns_on_non_coherent_memory),
        cmocka_unit_test(arguments_are_placed_by_their_offsets),
        cmocka_unit_test(arguments_may_exceed_4_kib),
        cmocka_unit_test(a_backlog_of_launches_keeps_its_arguments),
        cmocka_unit_test(a_kernel_sees_its_geometry_in_three_dimensions),
        cmocka_unit_test(dynamic_shared_memory_holds_a_block),
        cmocka_unit_test(a_kernel_gets_scratch),
        cmocka_unit_test(kernels_and_copies_share_a_device_variable),
        cmocka_unit_test(a_launch_records_its_start_and_stop_events),
        cmocka_unit_test(impossible_launches_are_refused_and_run_nothing),
        cmocka_unit_test(sizes_that_wrap_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
