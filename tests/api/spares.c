/* Freed large blocks that are kept for the next hipMalloc. */
#include "dmabuf.h"
#include "interpose.h"
#include "support.h"

#include <hsa/hsa_ext_amd.h>
#include <unistd.h>

#define BLOCK (4 * MIB)

static _Atomic size_t frees;

EXPORTED hsa_status_t hsa_amd_memory_pool_free(void *memory)
{
    frees++;
    return NEXT(hsa_amd_memory_pool_free)(memory);
}

/* Each test starts without spares. */
static void begin(void)
{
    (void)free_memory();
    frees = 0;
}

static void *allocate(size_t size)
{
    void *block = NULL;
    OK(hipMalloc(&block, size));
    return block;
}

static void allocate_and_free(size_t count, size_t size)
{
    void *blocks[16];
    for (size_t i = 0; i < count; i++)
        blocks[i] = allocate(size);
    for (size_t i = 0; i < count; i++)
        OK(hipFree(blocks[i]));
}

TEST(a_loop_asks_rocr_only_once_for_each_size)
{
    begin();
    void *first[2] = {NULL};
    for (size_t turn = 0; turn < 6; turn++) {
        void *block = allocate(turn % 2 ? 64 * MIB : BLOCK);
        first[turn % 2] = turn < 2 ? block : first[turn % 2];
        assert_ptr_equal(block, first[turn % 2]);
        OK(hipFree(block));
        EXPECT(hipErrorInvalidValue, hipFree(block));
    }
    assert_int_equal(frees, 0);
}

TEST(spares_are_bounded_in_size_in_bytes_and_in_number)
{
    begin();
    allocate_and_free(1, 64 * MIB + 1);
    assert_int_equal(frees, 1);
    allocate_and_free(3, 64 * MIB);
    assert_int_equal(frees, 2);
    begin();
    allocate_and_free(11, BLOCK);
    assert_int_equal(frees, 3);
}

TEST(spares_count_as_free)
{
    begin();
    size_t before = free_memory();
    allocate_and_free(2, 64 * MIB);
    assert_int_equal(free_memory(), before);
    assert_int_equal(frees, 2);
}

TEST(spares_make_way_for_every_kind_of_allocation)
{
    begin();
    size_t most = (free_memory() - 32 * MIB) / BLOCK * BLOCK;
    allocate_and_free(2, 64 * MIB);
    OK(hipFree(allocate(most)));

    void *block = NULL;
    allocate_and_free(2, 64 * MIB);
    OK(hipMallocAsync(&block, most, NULL));
    OK(hipFreeAsync(block, NULL));
    OK(hipDeviceSynchronize());

    hipMemGenericAllocationHandle_t memory = NULL;
    const hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned,
                                             .location.type = hipMemLocationTypeDevice};
    allocate_and_free(2, 64 * MIB);
    if (device_attribute(hipDeviceAttributeVirtualMemoryManagementSupported)) {
        OK(hipMemCreate(&memory, most, &properties, 0));
        OK(hipMemRelease(memory));
    }
}

TEST(a_nearly_full_gpu_keeps_none)
{
    begin();
    size_t most = (free_memory() - 64 * MIB) / BLOCK * BLOCK;
    void *earlier = allocate(BLOCK);
    allocate_and_free(2, 2 * BLOCK);
    void *filling = allocate(most);
    assert_int_equal(frees, 2);
    OK(hipFree(earlier));
    assert_int_equal(frees, 3);
    OK(hipFree(filling));
}

TEST(small_allocations_that_fill_the_gpu_end_the_spares)
{
    begin();
    size_t total = 0;
    OK(hipMemGetInfo(&(size_t){0}, &total));
    void *filling = allocate((free_memory() - total / 8) / BLOCK * BLOCK - 10 * BLOCK);
    allocate_and_free(1, 2 * BLOCK);
    /* Seven blocks still leave an eighth of the GPU free, and twelve do not. */
    void *blocks[12];
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        blocks[i] = allocate(BLOCK);
        if (i == 6)
            assert_int_equal(frees, 0);
    }
    assert_int_equal(frees, 1);
    for (size_t i = 0; i < LENGTH(blocks); i++)
        OK(hipFree(blocks[i]));
    OK(hipFree(filling));
}

TEST(an_exported_block_is_not_kept)
{
    begin();
    void *block = allocate(BLOCK);
    OK(hipIpcGetMemHandle(&(hipIpcMemHandle_t){0}, block));
    OK(hipFree(block));
    assert_int_equal(frees, 1);

    int descriptor = -1;
    if (!find_dmabuf_export())
        return;
    block = allocate(BLOCK);
    OK(hipMemGetHandleForAddressRange(&descriptor, block, BLOCK, hipMemRangeHandleTypeDmaBufFd, 0));
    OK(hipFree(block));
    assert_int_equal(frees, 2);
    assert_int_equal(close(descriptor), 0);
}

TEST(a_spare_serves_a_peer_that_was_enabled_since)
{
    begin();
    uint32_t *block = allocate(BLOCK);
    OK(hipSetDevice(1));
    OK(hipFree(device_alloc(1)));
    OK(hipFree(block));
    OK(hipDeviceEnablePeerAccess(0, 0));
    OK(hipSetDevice(0));
    assert_ptr_equal(allocate(BLOCK), block);
    OK(hipMemset(block, 0, sizeof(*block)));
    OK(hipDeviceSynchronize());
    OK(hipSetDevice(1));
    launch_step(NULL, block, block, 1, 5);
    OK(hipDeviceSynchronize());
    assert_int_equal(read_word(block), stepped(0, 5));
    OK(hipFree(block));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_asks_rocr_only_once_for_each_size),
        cmocka_unit_test(spares_are_bounded_in_size_in_bytes_and_in_number),
        cmocka_unit_test(spares_count_as_free),
        cmocka_unit_test(spares_make_way_for_every_kind_of_allocation),
        cmocka_unit_test(a_nearly_full_gpu_keeps_none),
        cmocka_unit_test(small_allocations_that_fill_the_gpu_end_the_spares),
        cmocka_unit_test(an_exported_block_is_not_kept),
        cmocka_unit_test(a_spare_serves_a_peer_that_was_enabled_since),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
