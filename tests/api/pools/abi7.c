/* What ABI 7 changes in the calls on memory. */
#include "tests/api/support.h"

static hipStream_t stream;

static void begin(void)
{
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
}

static void end_invalidated(void)
{
    hipGraph_t graph = NULL;
    EXPECT(hipErrorStreamCaptureInvalidated, hipStreamEndCapture(stream, &graph));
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

TEST(host_memory_may_be_uncached_and_is_registered_only_once)
{
    const uint32_t allocate_uncached = 0x10000000;
    const uint32_t register_uncached = 0x80000000;
    uint32_t *pinned = pinned_alloc(sizeof(*pinned), allocate_uncached);
    uint32_t *plain = heap_alloc(sizeof(*plain));
    OK(hipHostRegister(plain, sizeof(*plain), register_uncached));
    EXPECT(hipErrorHostMemoryAlreadyRegistered, hipHostRegister(plain, sizeof(*plain), 0));
    launch_store(NULL, pinned, 4);
    OK(hipMemcpy(plain, pinned, sizeof(*plain), hipMemcpyDefault));
    assert_int_equal(*plain, 4);
    OK(hipHostUnregister(plain));
    OK(hipHostFree(pinned));
    free(plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_calls_invalidate_a_capture),
        cmocka_unit_test(a_null_pointer_may_be_freed_in_a_stream),
        cmocka_unit_test(host_memory_may_be_uncached_and_is_registered_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
