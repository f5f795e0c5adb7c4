/* Allocations, copies and fills past 4 GiB. With an argument it moves every byte, which takes
 * 9 GiB of memory and, on simgpu, minutes. */
#include "tests/api/support.h"

#define SIZE (4 * GIB + 2 * MIB + 3)

static bool moves_everything;

static uint8_t *allocate(void)
{
    void *memory = NULL;
    size_t size = 0;
    OK(hipMalloc(&memory, SIZE));
    OK(hipMemGetAddressRange(NULL, &size, (uint8_t *)memory + SIZE - 1));
    assert_int_equal(size, SIZE);
    return memory;
}

/* An offset that wrapped at 32 bits would land on the first row. */
TEST(rows_and_offsets_beyond_32_bits_arrive)
{
    enum {
        ROWS = 5,
        WIDTH = 32
    };
    uint8_t *first = allocate();
    uint8_t *second = allocate();
    uint8_t expected[ROWS][WIDTH];
    uint8_t actual[ROWS][WIDTH];
    random_fill(&(uint64_t){1}, expected, sizeof(expected));
    OK(hipMemcpy2D(first, GIB, expected, WIDTH, WIDTH, ROWS, hipMemcpyHostToDevice));
    OK(hipMemcpy2D(second, GIB, first, GIB, WIDTH, ROWS, hipMemcpyDeviceToDevice));
    OK(hipMemset2D(second + 1, 4 * GIB, 7, 1, 2));
    OK(hipMemset(second + 4 * GIB + 2, 8, 1));
    expected[0][1] = expected[4][1] = 7;
    expected[4][2] = 8;
    for (size_t row = 0; row < ROWS; row++)
        OK(hipMemcpy(actual[row], second + row * GIB, WIDTH, hipMemcpyDeviceToHost));
    assert_memory_equal(actual, expected, sizeof(expected));
    EXPECT(hipErrorInvalidValue, hipMemset(first + 4 * GIB, 0, 4 * GIB + 1));
    OK(hipFree(first));
    OK(hipFree(second));
}

static void check_all(const uint8_t *bytes, uint8_t value)
{
    assert_true(bytes[0] == value && memcmp(bytes, bytes + 1, SIZE - 1) == 0);
}

TEST(every_byte_of_a_fill_and_of_each_kind_of_copy_arrives)
{
    if (!moves_everything)
        skip();
    uint8_t *device = allocate();
    uint8_t *host = pinned_alloc(SIZE, hipHostMallocDefault);
    OK(hipMemset(device, 1, SIZE));
    OK(hipMemcpy(host, device, SIZE, hipMemcpyDeviceToHost));
    check_all(host, 1);
    OK(hipHostFree(host));

    host = memset(heap_alloc(SIZE), 2, SIZE);
    OK(hipMemcpy(device, host, SIZE, hipMemcpyHostToDevice));
    OK(hipMemcpy(memset(host, 0, SIZE), device, SIZE, hipMemcpyDeviceToHost));
    check_all(host, 2);
    free(host);

    uint8_t *copy = allocate();
    OK(hipMemcpy(copy, device, SIZE, hipMemcpyDeviceToDevice));
    OK(hipFree(device));
    host = heap_alloc(SIZE);
    OK(hipMemcpy(host, copy, SIZE, hipMemcpyDeviceToHost));
    check_all(host, 2);
    free(host);
    OK(hipFree(copy));
}

int main(int argc, char **argv)
{
    (void)argv;
    moves_everything = argc > 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_and_offsets_beyond_32_bits_arrive),
        cmocka_unit_test(every_byte_of_a_fill_and_of_each_kind_of_copy_arrives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
