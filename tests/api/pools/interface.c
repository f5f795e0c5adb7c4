/* The calls of the pool family, one by one. */
#include "pools.h"

#include <pthread.h>

KERNEL_TEST(a_block_serves_kernels_copies_and_queries)
{
    assert_int_equal(device_attribute(hipDeviceAttributeMemoryPoolsSupported), 1);
    hipStream_t stream = new_stream(hipStreamDefault);
    uint32_t *block = NULL;
    uint32_t word = 0;
    OK(hipMallocAsync((void **)&block, 1001, stream));
    assert_int_equal((uintptr_t)block % 256, 0);
    launch_store(stream, block + 249, 7);
    OK(hipMemcpyAsync(&word, block + 249, sizeof(word), hipMemcpyDeviceToHost, stream));

    void *base = NULL;
    size_t size = 0;
    OK(hipMemGetAddressRange(&base, &size, block + 100));
    assert_true(base == block && size == 1001);
    EXPECT(hipErrorInvalidValue, hipMemsetAsync(block, 0, 1002, stream));
    OK(hipFreeAsync(block, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(word, 7);
    OK(hipStreamDestroy(stream));
}

KERNEL_TEST(the_two_kinds_of_free_take_either_kind_of_block)
{
    uint32_t *result = pinned_alloc(sizeof(*result), hipHostMallocDefault);
    void *blocks[] = {device_alloc(100), device_alloc(4 * MIB), NULL};
    OK(hipMallocManaged(&blocks[2], 100, hipMemAttachGlobal));
    for (uint32_t i = 0; i < LENGTH(blocks); i++) {
        launch_store(NULL, blocks[i], i);
        launch_step(NULL, result, blocks[i], 1, 1);
        OK(hipFreeAsync(blocks[i], NULL));
        EXPECT(hipErrorInvalidValue, hipFree(blocks[i]));
        OK(hipStreamSynchronize(NULL));
        assert_int_equal(*result, stepped(i, 1));
    }

    hipMemPool_t pool = new_pool(0);
    OK(hipFree(pool_alloc(pool, 100, NULL)));
    assert_int_equal(statistic(pool, hipMemPoolAttrUsedMemCurrent), 0);
    OK(hipMemPoolDestroy(pool));
    OK(hipHostFree(result));
}

TEST(freeing_a_plain_block_in_a_stream_neither_waits_nor_reuses_it)
{
    only_on_aquila();
    only_without_margins();
    struct latch *latch = latch_create();
    void *block = device_alloc(100);
    void *next = NULL;
    latch_hold(latch, NULL);
    OK(hipFreeAsync(block, NULL));
    OK(hipMalloc(&next, 100));
    assert_ptr_not_equal(next, block);
    latch_open(latch);
    latch_destroy(latch);
    OK(hipFree(next));
    OK(hipMalloc(&next, 100));
    assert_ptr_equal(next, block);
    OK(hipFree(next));
}

TEST(zero_bytes_are_a_null_pointer)
{
    void *block = &block;
    OK(hipMallocAsync(&block, 0, NULL));
    assert_null(block);
}

TEST(each_device_has_a_default_pool_and_a_current_one)
{
    hipMemPool_t standard = NULL;
    hipMemPool_t current = NULL;
    hipMemPool_t own = new_pool(0);
    void *block = NULL;
    OK(hipDeviceGetDefaultMemPool(&standard, 0));
    OK(hipDeviceGetMemPool(&current, 0));
    assert_ptr_equal(current, standard);
    EXPECT(hipErrorInvalidValue, hipMemPoolDestroy(standard));

    OK(hipDeviceSetMemPool(0, own));
    OK(hipMallocAsync(&block, 100, NULL));
    assert_int_equal(statistic(own, hipMemPoolAttrUsedMemCurrent), 100);
    if (on_aquila()) {
        OK(hipPointerGetAttribute(&current, HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, block));
        assert_ptr_equal(current, own);
    }
    OK(hipFreeAsync(block, NULL));
    OK(hipMemPoolDestroy(own));
    OK(hipDeviceGetMemPool(&current, 0));
    assert_ptr_equal(current, standard);
}

static void *replace_the_current_pool(void *is_done)
{
    for (uint32_t turn = 0; turn < 5000; turn++) {
        hipMemPool_t pool = new_pool(0);
        OK(hipDeviceSetMemPool(0, pool));
        OK(hipMemPoolDestroy(pool));
        /* This pool is never current, and is too small for the other thread's blocks. */
        OK(hipMemPoolDestroy(new_pool(1)));
    }
    __atomic_store_n((bool *)is_done, true, __ATOMIC_RELAXED);
    return NULL;
}

TEST(the_current_pool_may_be_destroyed_while_another_thread_allocates)
{
    only_on_aquila();
    bool is_done = false;
    pthread_t thread;
    hipError_t error = hipSuccess;
    require(pthread_create(&thread, NULL, replace_the_current_pool, &is_done) == 0);
    while (!error && !__atomic_load_n(&is_done, __ATOMIC_RELAXED)) {
        void *block = NULL;
        error = hipMallocAsync(&block, 100, NULL);
        error = error ? error : hipFree(block);
    }
    pthread_join(thread, NULL);
    OK(error);
}

TEST(a_wait_releases_another_devices_pool_that_its_stream_freed_into)
{
    only_on_aquila();
    only_without_margins();
    require_two_devices();
    hipMemPool_t pool = new_pool(0);
    void *block = pool_alloc(pool, 4 * MIB, NULL);
    OK(hipSetDevice(1));
    OK(hipFreeAsync(block, NULL));
    OK(hipStreamSynchronize(NULL));
    OK(hipSetDevice(0));
    assert_int_equal(reserved(pool), 0);
    OK(hipMemPoolDestroy(pool));
}

TEST(blocks_outlive_their_pool)
{
    only_without_margins();
    OK(hipDeviceSynchronize());
    size_t before = free_memory();
    hipMemPool_t pool = new_pool(0);
    set_threshold(pool, UINT64_MAX);
    uint32_t *block = pool_alloc(pool, 64 * MIB, NULL);
    launch_store(NULL, block, 3);
    OK(hipMemPoolDestroy(pool));
    OK(hipDeviceSynchronize());

    pool = new_pool(0);
    launch_step(NULL, block, block, 1, 4);
    assert_int_equal(read_word(block), stepped(3, 4));
    OK(hipFreeAsync(block, NULL));
    OK(hipDeviceSynchronize());
    assert_int_equal(reserved(pool), 0);
    /* Stock sometimes still holds the memory at this point. */
    assert_true(!on_aquila() || free_memory() > before - 32 * MIB);
    OK(hipMemPoolDestroy(pool));
}

TEST(statistics_follow_the_blocks)
{
    only_without_margins();
    hipMemPool_t pool = new_pool(0);
    set_threshold(pool, UINT64_MAX);
    void *large = pool_alloc(pool, 8 * MIB, NULL);
    void *small = pool_alloc(pool, 1000, NULL);
    OK(hipFreeAsync(large, NULL));
    assert_int_equal(statistic(pool, hipMemPoolAttrUsedMemCurrent), 1000);
    assert_int_equal(statistic(pool, hipMemPoolAttrUsedMemHigh), 8 * MIB + 1000);
    OK(hipDeviceSynchronize());
    uint64_t most = reserved(pool);
    /* Stock HIP 7 has both blocks in one chunk of 32 MiB. */
    uint64_t kept = ON_STOCK_7 ? most : most - 8 * MIB;
    assert_true(most >= 8 * MIB + 1000 && most <= (ON_STOCK_7 ? 32 : 10) * MIB);

    OK(hipMemPoolTrimTo(pool, most));
    assert_int_equal(reserved(pool), most);
    OK(hipMemPoolTrimTo(pool, 0));
    assert_int_equal(reserved(pool), kept);
    assert_int_equal(statistic(pool, hipMemPoolAttrReservedMemHigh), most);

    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReservedMemHigh, &(uint64_t){0}));
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &(uint64_t){0}));
    if (on_aquila()) {
        assert_int_equal(statistic(pool, hipMemPoolAttrReservedMemHigh), kept);
        assert_int_equal(statistic(pool, hipMemPoolAttrUsedMemHigh), 1000);
    }
    OK(hipFreeAsync(small, NULL));
    OK(hipMemPoolDestroy(pool));
}

static void free_four_slabs(hipMemPool_t pool, hipStream_t stream)
{
    uint32_t *blocks[4];
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        blocks[i] = pool_alloc(pool, 4 * MIB, stream);
        launch_store(stream, blocks[i], 1);
    }
    for (size_t i = 0; i < LENGTH(blocks); i++)
        OK(hipFreeAsync(blocks[i], stream));
    assert_int_equal(reserved(pool), 16 * MIB);
}

TEST(every_kind_of_wait_releases_down_to_the_threshold)
{
    only_on_aquila();
    only_without_margins();
    hipMemPool_t pool = new_pool(0);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDisableTiming);
    assert_int_equal(statistic(pool, hipMemPoolAttrReleaseThreshold), 0);
    free_four_slabs(pool, stream);
    OK(hipDeviceSynchronize());
    assert_int_equal(reserved(pool), 0);

    set_threshold(pool, 8 * MIB);
    free_four_slabs(pool, stream);
    OK(hipStreamSynchronize(stream));
    assert_int_equal(reserved(pool), 8 * MIB);
    free_four_slabs(pool, stream);
    OK(hipEventRecord(event, stream));
    OK(hipEventSynchronize(event));
    assert_int_equal(reserved(pool), 8 * MIB);
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(stream));
    OK(hipMemPoolDestroy(pool));
}

TEST(a_size_limit_holds)
{
    only_on_aquila();
    only_without_margins();
    hipMemPool_t pool = new_pool(4 * MIB);
    void *extra = NULL;
    void *blocks[] = {pool_alloc(pool, 4 * KIB, NULL), pool_alloc(pool, 3 * MIB, NULL)};
    EXPECT(hipErrorOutOfMemory, hipMallocFromPoolAsync(&extra, MIB, pool, NULL));
    assert_contains(last_message(), "limit of 4194304");
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        launch_store(NULL, blocks[i], 1);
        OK(hipFreeAsync(blocks[i], NULL));
    }
    OK(hipFreeAsync(pool_alloc(pool, 4 * MIB, NULL), NULL));
    assert_int_equal(statistic(pool, hipMemPoolAttrReservedMemHigh), 4 * MIB);
    OK(hipMemPoolDestroy(pool));
}

KERNEL_TEST(host_memory_never_comes_from_a_device_pool)
{
    only_on_aquila();
    hipMemPool_t standard = NULL;
    OK(hipDeviceGetDefaultMemPool(&standard, 0));
    set_threshold(standard, UINT64_MAX);
    OK(hipFreeAsync(pool_alloc(standard, 4 * KIB, NULL), NULL));

    const hipMemLocationType types[] = {LOCATION_HOST, LOCATION_HOST_NUMA,
                                        LOCATION_HOST_NUMA_CURRENT};
    for (size_t i = 0; i < LENGTH(types); i++) {
        hipMemPoolProps properties = pool_properties(0, 0);
        hipMemPool_t pool = NULL;
        hipPointerAttribute_t attributes;
        properties.location.type = types[i];
        OK(hipMemPoolCreate(&pool, &properties));
        EXPECT(hipErrorInvalidValue, hipDeviceSetMemPool(0, pool));
        hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtNone};
        EXPECT(hipErrorInvalidValue, hipMemPoolSetAccess(pool, &access, 1));
        OK(hipMemPoolGetAccess(&access.flags, pool, &access.location));
        assert_int_equal(access.flags, hipMemAccessFlagsProtReadWrite);
        OK(hipMemPoolSetAccess(pool, &access, 1));
        EXPECT(hipErrorInvalidValue, hipMemPoolSetAccess(standard, &access, 1));
        OK(hipMemPoolGetAccess(&access.flags, standard, &access.location));
        assert_int_equal(access.flags, hipMemAccessFlagsProtNone);
        uint32_t *blocks[] = {pool_alloc(pool, 4 * KIB, NULL), pinned_alloc(4 * KIB, 0)};
        OK(hipStreamSynchronize(NULL));
        for (size_t j = 0; j < LENGTH(blocks); j++) {
            OK(hipPointerGetAttributes(&attributes, blocks[j]));
            assert_ptr_equal(attributes.hostPointer, blocks[j]);
            *blocks[j] = 5;
            launch_step(NULL, blocks[j], blocks[j], 1, 6);
            OK(hipStreamSynchronize(NULL));
            assert_int_equal(*blocks[j], stepped(5, 6));
            OK(hipFreeAsync(blocks[j], NULL));
        }
        assert_int_equal(statistic(standard, hipMemPoolAttrUsedMemCurrent), 0);
        OK(hipMemPoolDestroy(pool));
    }
    set_threshold(standard, 0);
}

TEST(bad_allocations_and_frees_change_nothing)
{
    only_on_aquila();
    hipMemPool_t pool = new_pool(0);
    hipStream_t gone = new_stream(hipStreamDefault);
    OK(hipStreamDestroy(gone));
    uint32_t *block = pool_alloc(pool, 1000, NULL);
    void *other = &other;
    EXPECT(hipErrorInvalidValue, hipMallocAsync(NULL, 1, NULL));
    EXPECT(hipErrorInvalidHandle, hipMallocAsync(&other, 1, gone));
    EXPECT(hipErrorInvalidValue, hipMallocFromPoolAsync(NULL, 1, pool, NULL));
    EXPECT(hipErrorInvalidValue, hipMallocFromPoolAsync(&other, 1, NULL, NULL));
    EXPECT(hipErrorInvalidValue, hipMallocFromPoolAsync(&other, 1, (hipMemPool_t)block, NULL));
    EXPECT(hipErrorInvalidHandle, hipMallocFromPoolAsync(&other, 1, pool, (hipStream_t)pool));
    EXPECT(hipErrorOutOfMemory, hipMallocFromPoolAsync(&other, SIZE_MAX, pool, NULL));
    EXPECT(hipErrorOutOfMemory, hipMallocFromPoolAsync(&other, (size_t)1 << 46, pool, NULL));
    assert_null(other);
    EXPECT(TEST_ABI >= 7 ? hipSuccess : hipErrorInvalidValue, hipFreeAsync(NULL, NULL));
    EXPECT(hipErrorInvalidValue, hipFreeAsync((void *)&other, NULL));
    EXPECT(hipErrorInvalidValue, hipFreeAsync(block + 64, NULL));
    EXPECT(hipErrorInvalidHandle, hipFreeAsync(block, gone));
    assert_int_equal(statistic(pool, hipMemPoolAttrUsedMemCurrent), 1000);
    OK(hipFreeAsync(block, NULL));
    EXPECT(hipErrorInvalidValue, hipFreeAsync(block, NULL));
    EXPECT(hipErrorInvalidValue, hipFree(block));
    OK(hipMemPoolDestroy(pool));
}

TEST(bad_pools_and_attributes_are_refused)
{
    only_on_aquila();
    hipMemPool_t pool = NULL;
    hipMemPoolProps wrong[5];
    for (size_t i = 0; i < LENGTH(wrong); i++)
        wrong[i] = pool_properties(0, 0);
    wrong[0].allocType = hipMemAllocationTypeInvalid;
    wrong[1].location.id = -1;
    wrong[2].location.type = hipMemLocationTypeInvalid;
    wrong[3].location.id = 99;
    wrong[4].location = (hipMemLocation){LOCATION_HOST_NUMA, 999};
    for (size_t i = 0; i < LENGTH(wrong); i++)
        EXPECT(hipErrorInvalidValue, hipMemPoolCreate(&pool, &wrong[i]));
    EXPECT(hipErrorInvalidValue, hipMemPoolCreate(&pool, NULL));
    EXPECT(hipErrorInvalidValue, hipMemPoolCreate(NULL, wrong));
    EXPECT(hipErrorInvalidValue, hipDeviceGetDefaultMemPool(NULL, 0));
    EXPECT(hipErrorInvalidDevice, hipDeviceGetDefaultMemPool(&pool, -1));
    EXPECT(hipErrorInvalidValue, hipDeviceGetMemPool(NULL, 0));
    EXPECT(hipErrorInvalidValue, hipDeviceGetMemPool(&pool, 99));
    assert_null(pool);

    hipMemPoolProps for_windows = pool_properties(0, 0);
    for_windows.handleTypes = hipMemHandleTypeWin32;
    OK(hipMemPoolCreate(&pool, &for_windows));
    EXPECT(hipErrorInvalidValue,
           hipMemPoolExportToShareableHandle(&(int){0}, pool, hipMemHandleTypeWin32, 0));
    uint64_t value = 1;
    hipMemAccessFlags flags = hipMemAccessFlagsProtNone;
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtNone};
    EXPECT(hipErrorInvalidValue, hipDeviceSetMemPool(99, pool));
    EXPECT(hipErrorInvalidValue, hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &value));
    EXPECT(hipErrorInvalidValue,
           hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &value));
    EXPECT(hipErrorInvalidValue, hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, NULL));
    EXPECT(hipErrorInvalidValue, hipMemPoolGetAttribute(pool, (hipMemPoolAttr)9, &value));
    EXPECT(hipErrorInvalidDevice, hipMemPoolSetAccess(pool, &access, 1));
    EXPECT(hipErrorInvalidDevice, hipMemPoolSetAccess(pool, &access, SIZE_MAX));
    EXPECT(hipErrorInvalidValue, hipMemPoolSetAccess(pool, NULL, 1));
    access.flags = (hipMemAccessFlags)2;
    EXPECT(hipErrorInvalidValue, hipMemPoolSetAccess(pool, &access, 1));
    EXPECT(hipErrorInvalidValue, hipMemPoolGetAccess(NULL, pool, &access.location));

    OK(hipMemPoolDestroy(pool));
    EXPECT(hipErrorInvalidValue, hipMemPoolDestroy(pool));
    EXPECT(hipErrorInvalidValue, hipMemPoolTrimTo(pool, 0));
    EXPECT(hipErrorInvalidValue, hipDeviceSetMemPool(0, pool));
    EXPECT(hipErrorInvalidValue, hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemHigh, &value));
    EXPECT(hipErrorInvalidValue, hipMemPoolGetAccess(&flags, pool, &access.location));
}

static hipMemAccessFlags access_of(hipMemPool_t pool, int device)
{
    hipMemAccessFlags flags = (hipMemAccessFlags)99;
    OK(hipMemPoolGetAccess(&flags, pool, &(hipMemLocation){hipMemLocationTypeDevice, device}));
    return flags;
}

TEST(a_peer_with_access_uses_and_frees_old_and_new_blocks)
{
    require_two_devices();
    int linked = 0;
    hipMemPool_t pool = new_pool(0);
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite};
    assert_int_equal(access_of(pool, 0), hipMemAccessFlagsProtReadWrite);
    assert_int_equal(access_of(pool, 1), hipMemAccessFlagsProtNone);
    EXPECT(hipErrorInvalidDevice, hipDeviceSetMemPool(1, pool));
    OK(hipDeviceCanAccessPeer(&linked, 1, 0));
    if (!linked) {
        EXPECT(hipErrorInvalidDevice, hipMemPoolSetAccess(pool, &access, 1));
        OK(hipMemPoolDestroy(pool));
        return;
    }

    uint32_t *earlier = pool_alloc(pool, 100, NULL);
    launch_store(NULL, earlier, 3);
    OK(hipStreamSynchronize(NULL));
    OK(hipMemPoolSetAccess(pool, &access, 1));
    assert_int_equal(access_of(pool, 1), hipMemAccessFlagsProtReadWrite);
    OK(hipSetDevice(1));
    uint32_t *later = pool_alloc(pool, 4 * MIB, NULL);
    launch_step(NULL, later, earlier, 1, 4);
    OK(hipFreeAsync(earlier, NULL));
    OK(hipStreamSynchronize(NULL));
    OK(hipSetDevice(0));
    assert_int_equal(read_word(later), stepped(3, 4));
    OK(hipFreeAsync(later, NULL));
    if (on_aquila()) {
        access.flags = hipMemAccessFlagsProtNone;
        OK(hipMemPoolSetAccess(pool, &access, 1));
        assert_int_equal(access_of(pool, 1), hipMemAccessFlagsProtNone);
    }
    OK(hipMemPoolDestroy(pool));
}

TEST(peer_access_and_peer_copies_cover_pools)
{
    only_on_aquila();
    require_two_devices();
    hipMemPool_t pool = new_pool(0);
    uint32_t *copied = pool_alloc(pool, 4 * MIB, NULL);
    uint32_t *earlier = pool_alloc(pool, 4 * MIB, NULL);
    OK(hipSetDevice(1));
    uint32_t *own = device_alloc(sizeof(*own));
    launch_store(NULL, own, 8);
    OK(hipMemcpy(copied, own, sizeof(*own), hipMemcpyDefault));
    int linked = 0;
    OK(hipDeviceCanAccessPeer(&linked, 1, 0));
    EXPECT(linked ? hipSuccess : hipErrorInvalidDevice, hipDeviceEnablePeerAccess(0, 0));
    if (linked) {
        uint32_t *later = pool_alloc(pool, 4 * MIB, NULL);
        launch_step(NULL, earlier, copied, 1, 0);
        launch_step(NULL, later, earlier, 1, 0);
        assert_int_equal(read_word(later), stepped(stepped(8, 0), 0));
        OK(hipFree(later));
    }
    OK(hipFree(own));
    OK(hipSetDevice(0));
    assert_int_equal(read_word(copied), 8);
    OK(hipFree(copied));
    OK(hipFree(earlier));
    OK(hipMemPoolDestroy(pool));
}

TEST(a_reset_frees_the_blocks_and_restores_the_default_pool)
{
    only_on_aquila();
    hipMemPool_t standard = NULL;
    hipMemPool_t current = NULL;
    hipMemPool_t own = new_pool(0);
    OK(hipDeviceGetDefaultMemPool(&standard, 0));
    set_threshold(standard, UINT64_MAX);
    void *block = pool_alloc(standard, 100, NULL);
    OK(hipDeviceSetMemPool(0, own));
    OK(hipDeviceReset());
    OK(hipDeviceGetMemPool(&current, 0));
    assert_ptr_equal(current, standard);
    assert_int_equal(reserved(standard), 0);
    assert_int_equal(statistic(standard, hipMemPoolAttrReleaseThreshold), 0);
    EXPECT(hipErrorInvalidValue, hipFreeAsync(block, NULL));
    OK(hipMemPoolDestroy(own));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_serves_kernels_copies_and_queries),
        cmocka_unit_test(the_two_kinds_of_free_take_either_kind_of_block),
        cmocka_unit_test(freeing_a_plain_block_in_a_stream_neither_waits_nor_reuses_it),
        cmocka_unit_test(zero_bytes_are_a_null_pointer),
        cmocka_unit_test(each_device_has_a_default_pool_and_a_current_one),
        cmocka_unit_test(the_current_pool_may_be_destroyed_while_another_thread_allocates),
        cmocka_unit_test(a_wait_releases_another_devices_pool_that_its_stream_freed_into),
        cmocka_unit_test(blocks_outlive_their_pool),
        cmocka_unit_test(statistics_follow_the_blocks),
        cmocka_unit_test(every_kind_of_wait_releases_down_to_the_threshold),
        cmocka_unit_test(a_size_limit_holds),
        cmocka_unit_test(host_memory_never_comes_from_a_device_pool),
        cmocka_unit_test(bad_allocations_and_frees_change_nothing),
        cmocka_unit_test(bad_pools_and_attributes_are_refused),
        cmocka_unit_test(a_peer_with_access_uses_and_frees_old_and_new_blocks),
        cmocka_unit_test(peer_access_and_peer_copies_cover_pools),
        cmocka_unit_test(a_reset_frees_the_blocks_and_restores_the_default_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
