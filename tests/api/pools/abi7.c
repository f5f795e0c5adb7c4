/* What ABI 7 changes in the calls on memory. */
#include "pools.h"
#include "tests/api/dmabuf.h"

#include <unistd.h>

/* These came after ROCm 7.2, whose library the program may be linked with. */
#pragma weak hipMemGetDefaultMemPool
#pragma weak hipMemGetMemPool
#pragma weak hipMemSetMemPool

static hipStream_t stream;

static void begin(void)
{
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
}

/* Stock HIP lets the capture go on after some of the calls that it refuses. */
static void end_invalidated(void)
{
    hipGraph_t graph = NULL;
    hipError_t result = hipStreamEndCapture(stream, &graph);
    if (on_aquila() || result != hipSuccess)
        EXPECT(hipErrorStreamCaptureInvalidated, result);
}

#define FORBIDDEN(call) (begin(), EXPECT(hipErrorStreamCaptureUnsupported, call), end_invalidated())

TEST(more_calls_invalidate_a_capture)
{
    hipMemPoolProps properties = {.allocType = hipMemAllocationTypePinned,
                                  .location.type = hipMemLocationTypeDevice};
    hipMemPool_t pool = NULL;
    void *managed = NULL;
    stream = new_stream(hipStreamNonBlocking);
    FORBIDDEN(hipMemPoolCreate(&pool, &properties));
    FORBIDDEN(hipMallocManaged(&managed, 1, hipMemAttachGlobal));
    OK(hipMemPoolCreate(&pool, &properties));
    OK(hipMallocManaged(&managed, 1, hipMemAttachGlobal));
    FORBIDDEN(hipMemAdvise(managed, 1, hipMemAdviseSetReadMostly, 0));
    FORBIDDEN(hipDeviceSetMemPool(0, pool));
    FORBIDDEN(hipMemPoolDestroy(pool));
    FORBIDDEN(hipDeviceSetCacheConfig(hipFuncCachePreferL1));
    FORBIDDEN(hipDeviceSetSharedMemConfig(hipSharedMemBankSizeFourByte));
    OK(hipMemPoolDestroy(pool));
    OK(hipFree(managed));
    OK(hipStreamDestroy(stream));
}

TEST(a_null_pointer_may_be_freed_in_a_stream)
{
    OK(hipFreeAsync(NULL, NULL));
}

KERNEL_TEST(host_memory_may_be_uncached_and_registered_twice)
{
    const uint32_t allocate_uncached = 0x10000000;
    const uint32_t register_uncached = 0x80000000;
    uint32_t *pinned = pinned_alloc(sizeof(*pinned), allocate_uncached);
    uint32_t *plain = heap_alloc(sizeof(*plain));
    OK(hipHostRegister(plain, sizeof(*plain), register_uncached));
    OK(hipHostRegister(plain, sizeof(*plain), 0));
    launch_store(NULL, pinned, 4);
    OK(hipMemcpy(plain, pinned, sizeof(*plain), hipMemcpyDefault));
    assert_int_equal(*plain, 4);
    OK(hipHostUnregister(plain));
    OK(hipHostFree(pinned));
    free(plain);
}

static void *free_block(void *block)
{
    OK(hipFree(block));
    return NULL;
}

/* With one busy stream the block is pending on it, and with more the pool holds it. */
static void check_free_beside(size_t busy_count, size_t size)
{
    hipMemPool_t pool = new_pool(0);
    hipStream_t busy[2];
    struct latch *latches[2];
    stream = new_stream(hipStreamNonBlocking);
    uint32_t *block = pool_alloc(pool, size, stream);
    for (size_t i = 0; i < busy_count; i++)
        latches[i] = latch_create();
    for (size_t i = 0; i < busy_count; i++) {
        latch_hold(latches[i], busy[i] = new_stream(hipStreamNonBlocking));
        launch_store(busy[i], block + i, 1);
    }
    pthread_t thread;
    require(pthread_create(&thread, NULL, free_block, block) == 0);
    assert_true(ends_before_latch_opens(thread, latches[0]));
    assert_int_equal(statistic(pool, hipMemPoolAttrUsedMemCurrent), 0);
    EXPECT(hipErrorInvalidValue, hipFree(block));

    for (size_t i = busy_count; i-- > 0;) {
        uint32_t *other = pool_alloc(pool, size, stream);
        assert_ptr_not_equal(other, block);
        OK(hipFreeAsync(other, stream));
        OK(hipMemPoolTrimTo(pool, 0));
        assert_true(reserved(pool) >= size);
        latch_open(latches[i]);
        OK(hipStreamSynchronize(busy[i]));
    }
    OK(hipDeviceSynchronize());
    assert_int_equal(reserved(pool), 0);
    for (size_t i = 0; i < busy_count; i++) {
        latch_destroy(latches[i]);
        OK(hipStreamDestroy(busy[i]));
    }
    OK(hipStreamDestroy(stream));
    OK(hipMemPoolDestroy(pool));
}

TEST(a_pools_block_is_freed_at_once_and_reused_only_after_the_work_in_flight)
{
    only_on_aquila();
    check_free_beside(1, 256);
    check_free_beside(2, 256);
    check_free_beside(2, 4 * MIB);
}

TEST(a_full_pool_waits_for_a_block_that_it_holds)
{
    only_on_aquila();
    hipMemPool_t pool = new_pool(4 * MIB);
    hipStream_t busy[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    struct latch *latch = latch_create();
    uint32_t *block = pool_alloc(pool, 4 * MIB, NULL);
    latch_hold(latch, busy[0]);
    latch_hold(latch, busy[1]);
    OK(hipFree(block));
    latch_open_soon(latch);
    OK(hipFree(pool_alloc(pool, 4 * MIB, NULL)));
    assert_true(__atomic_load_n(&latch->open, __ATOMIC_RELAXED));
    latch_destroy(latch);
    OK(hipStreamDestroy(busy[0]));
    OK(hipStreamDestroy(busy[1]));
    OK(hipMemPoolDestroy(pool));
}

TEST(a_device_has_a_current_pool_of_each_type)
{
    only_on_aquila();
    const hipMemAllocationType types[] = {hipMemAllocationTypePinned, AQUILA_ALLOCATION_MANAGED};
    hipMemPoolProps properties = pool_properties(last_device(), 0);
    hipMemLocation *place = &properties.location;
    hipMemPool_t standard[2];
    hipMemPool_t answer = NULL;
    for (size_t i = 0; i < 2; i++)
        OK(hipMemGetDefaultMemPool(&standard[i], place, types[i]));
    OK(hipDeviceGetDefaultMemPool(&answer, last_device()));
    assert_true(answer == standard[0] && answer != standard[1]);
    for (size_t i = 0; i < 2; i++) {
        hipMemPool_t pool = NULL;
        properties.allocType = types[i];
        OK(hipMemPoolCreate(&pool, &properties));
        EXPECT(hipErrorInvalidValue, hipMemSetMemPool(place, types[1 - i], pool));
        EXPECT(last_device() ? hipErrorInvalidValue : hipSuccess,
               hipMemSetMemPool(&(hipMemLocation){hipMemLocationTypeDevice, 0}, types[i], pool));
        OK(hipMemSetMemPool(place, types[i], pool));
        OK(hipMemGetMemPool(&answer, place, types[i]));
        assert_ptr_equal(answer, pool);
        OK(hipDeviceGetMemPool(&answer, last_device()));
        assert_ptr_equal(answer, i == 0 ? pool : standard[0]);
        OK(hipMemPoolDestroy(pool));
        OK(hipMemGetMemPool(&answer, place, types[i]));
        assert_ptr_equal(answer, standard[i]);
        EXPECT(hipErrorInvalidValue, hipMemPoolDestroy(standard[i]));
    }
}

KERNEL_TEST(a_managed_pool_gives_managed_memory)
{
    only_on_aquila();
    hipMemPool_t pool = NULL;
    OK(hipMemGetMemPool(&pool, &(hipMemLocation){hipMemLocationTypeDevice, 0},
                        AQUILA_ALLOCATION_MANAGED));
    for (size_t size = 4; size <= 4 * MIB; size *= MIB) {
        uint32_t *block = pool_alloc(pool, size, NULL);
        hipPointerAttribute_t attributes;
        int location = 99;
        OK(hipPointerGetAttributes(&attributes, block));
        assert_true(attributes.type == hipMemoryTypeManaged && attributes.isManaged);
        *block = 5;
        OK(hipMemPrefetchAsync(block, 4, 0, NULL));
        launch_step(NULL, block, block, 1, 6);
        OK(hipStreamSynchronize(NULL));
        assert_int_equal(*block, stepped(5, 6));
        OK(hipMemRangeGetAttribute(&location, 4, hipMemRangeAttributeLastPrefetchLocation, block,
                                   4));
        assert_int_equal(
            location, device_attribute(hipDeviceAttributeManagedMemory) ? 0 : hipInvalidDeviceId);
        OK(hipFreeAsync(block, NULL));
    }
    OK(hipDeviceSynchronize());
    assert_int_equal(reserved(pool), 0);
}

static void expect_attributes(void *pointer, hipMemPool_t pool, int is_for_ipc, int handle_types,
                              int is_for_rdma)
{
    hipPointer_attribute asked[] = {
        HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE, HIP_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES,
        HIP_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE, HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
        HIP_POINTER_ATTRIBUTE_CONTEXT};
    int numbers[] = {-1, -1, -1};
    void *handles[] = {asked, asked};
    void *places[] = {&numbers[0], &numbers[1], &numbers[2], (void *)&handles[0],
                      (void *)&handles[1]};
    hipCtx_t context = NULL;
    for (size_t i = 0; i < LENGTH(asked); i++)
        OK(hipPointerGetAttribute(places[i], asked[i], pointer));
    OK(hipCtxGetCurrent(&context));
    assert_memory_equal(numbers, ((int[]){is_for_ipc, handle_types, is_for_rdma}), sizeof(numbers));
    assert_true(handles[0] == pool && handles[1] == context);
}

TEST(a_pointer_tells_how_it_can_be_shared)
{
    only_on_aquila();
    OK(hipSetDevice(last_device()));
    const int large_bar = device_attribute(hipDeviceAttributeIsLargeBar);
    hipMemPoolProps properties = pool_properties(last_device(), 0);
    hipMemPool_t pool = NULL;
    properties.handleTypes = hipMemHandleTypePosixFileDescriptor;
    OK(hipMemPoolCreate(&pool, &properties));
    void *blocks[] = {device_alloc(1), pinned_alloc(1, 0), pool_alloc(pool, 1, NULL)};
    expect_attributes(blocks[0], NULL, 1, hipMemHandleTypeNone, large_bar);
    expect_attributes(blocks[1], NULL, 0, hipMemHandleTypeNone, 0);
    expect_attributes(blocks[2], pool, 0, hipMemHandleTypePosixFileDescriptor, large_bar);
    for (size_t i = 0; i < LENGTH(blocks); i++)
        OK(hipFree(blocks[i]));
    OK(hipMemPoolDestroy(pool));
    OK(hipSetDevice(0));
}

#define DMABUF hipMemRangeHandleTypeDmaBufFd

/* Maps a dma-buf of 2 MiB again, reads its word at `index`, and closes it. */
static uint32_t word_in_dmabuf(int descriptor, size_t index)
{
    hipMemGenericAllocationHandle_t memory = NULL;
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};
    uint32_t *words = NULL;
    OK(hipMemImportFromShareableHandle(&memory, (void *)(uintptr_t)descriptor,
                                       hipMemHandleTypePosixFileDescriptor));
    OK(hipMemAddressReserve((void **)&words, 2 * MIB, 0, NULL, 0));
    OK(hipMemMap(words, 2 * MIB, 0, memory, 0));
    OK(hipMemSetAccess(words, 2 * MIB, &access, 1));
    uint32_t word = read_word(words + index);
    OK(hipMemUnmap(words, 2 * MIB));
    OK(hipMemAddressFree(words, 2 * MIB));
    OK(hipMemRelease(memory));
    close(descriptor);
    return word;
}

TEST(a_dmabuf_starts_with_its_block_or_its_mapping)
{
    only_on_aquila();
    require_dmabufs();
    hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned,
                                       .requestedHandleType = hipMemHandleTypePosixFileDescriptor,
                                       .location.type = hipMemLocationTypeDevice};
    hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t memory = NULL;
    uint32_t *ranges[] = {device_alloc(2 * MIB), NULL};
    int descriptor = -1;
    OK(hipMemCreate(&memory, 2 * MIB, &properties, 0));
    OK(hipMemAddressReserve((void **)&ranges[1], 4 * MIB, 0, NULL, 0));
    OK(hipMemMap(ranges[1], 2 * MIB, 0, memory, 0));
    OK(hipMemSetAccess(ranges[1], 2 * MIB, &access, 1));
    expect_attributes(ranges[1], NULL, 0, hipMemHandleTypePosixFileDescriptor,
                      device_attribute(hipDeviceAttributeIsLargeBar));
    for (uint32_t i = 0; i < LENGTH(ranges); i++) {
        launch_store(NULL, ranges[i] + 5000, 7 + i);
        OK(hipDeviceSynchronize());
        OK(hipMemGetHandleForAddressRange(&descriptor, ranges[i] + 1024, MIB, DMABUF, 0));
        assert_int_equal(word_in_dmabuf(descriptor, 5000), 7 + i);
        EXPECT(hipErrorInvalidValue,
               hipMemGetHandleForAddressRange(&descriptor, ranges[i], 2 * MIB + 1, DMABUF, 0));
    }
    OK(hipMemUnmap(ranges[1], 2 * MIB));
    OK(hipMemAddressFree(ranges[1], 4 * MIB));
    OK(hipMemRelease(memory));
    OK(hipFree(ranges[0]));
}

TEST(no_dmabuf_is_given_for_what_it_would_not_describe)
{
    only_on_aquila();
    require_dmabufs();
    void *blocks[] = {device_alloc(100), device_alloc(100), pinned_alloc(100, 0)};
    int descriptor = -1;
    EXPECT(hipErrorNotSupported,
           hipMemGetHandleForAddressRange(&descriptor, blocks[1], 100, DMABUF, 0));
    EXPECT(hipErrorInvalidValue,
           hipMemGetHandleForAddressRange(&descriptor, blocks[2], 100, DMABUF, 0));
    EXPECT(hipErrorInvalidValue, hipMemGetHandleForAddressRange(&descriptor, NULL, 100, DMABUF, 0));
    EXPECT(hipErrorInvalidValue,
           hipMemGetHandleForAddressRange(&descriptor, blocks[0], 0, DMABUF, 0));
    EXPECT(hipErrorInvalidValue,
           hipMemGetHandleForAddressRange(&descriptor, blocks[0], 100, DMABUF, 2));
    EXPECT(hipErrorInvalidValue, hipMemGetHandleForAddressRange(NULL, blocks[0], 100, DMABUF, 0));
    assert_int_equal(descriptor, -1);
    for (size_t i = 0; i < LENGTH(blocks); i++)
        OK(hipFree(blocks[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_calls_invalidate_a_capture),
        cmocka_unit_test(a_null_pointer_may_be_freed_in_a_stream),
        cmocka_unit_test(host_memory_may_be_uncached_and_registered_twice),
        cmocka_unit_test(a_pools_block_is_freed_at_once_and_reused_only_after_the_work_in_flight),
        cmocka_unit_test(a_full_pool_waits_for_a_block_that_it_holds),
        cmocka_unit_test(a_device_has_a_current_pool_of_each_type),
        cmocka_unit_test(a_managed_pool_gives_managed_memory),
        cmocka_unit_test(a_pointer_tells_how_it_can_be_shared),
        cmocka_unit_test(a_dmabuf_starts_with_its_block_or_its_mapping),
        cmocka_unit_test(no_dmabuf_is_given_for_what_it_would_not_describe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
