/* What ABI 7 changes in the calls on memory. */
#include "tests/api/support.h"

#include <dlfcn.h>
#include <unistd.h>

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

#define DMABUF hipMemRangeHandleTypeDmaBufFd

static void require_dmabufs(void)
{
    if (!dlsym(RTLD_DEFAULT, "hsa_amd_portable_export_dmabuf"))
        skip();
}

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
                                       .location.type = hipMemLocationTypeDevice};
    hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t memory = NULL;
    uint32_t *ranges[] = {device_alloc(2 * MIB), NULL};
    int descriptor = -1;
    OK(hipMemCreate(&memory, 2 * MIB, &properties, 0));
    OK(hipMemAddressReserve((void **)&ranges[1], 4 * MIB, 0, NULL, 0));
    OK(hipMemMap(ranges[1], 2 * MIB, 0, memory, 0));
    OK(hipMemSetAccess(ranges[1], 2 * MIB, &access, 1));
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
        cmocka_unit_test(a_dmabuf_starts_with_its_block_or_its_mapping),
        cmocka_unit_test(no_dmabuf_is_given_for_what_it_would_not_describe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
