/* Calls that ABI 5 lacks, and the forms for the per-thread default stream. */
#include "support.h"

#include <dlfcn.h>
#include <hip/hip_deprecated.h>
#include <pthread.h>

TEST(both_layouts_of_the_properties_agree)
{
    hipDeviceProp_tR0000 old;
    hipDeviceProp_tR0600 properties;
    OK(hipGetDevicePropertiesR0000(&old, 0));
    OK(hipGetDevicePropertiesR0600(&properties, 0));
    assert_string_equal(old.gcnArchName, properties.gcnArchName);
    assert_int_equal(old.totalGlobalMem, properties.totalGlobalMem);
    assert_int_equal(old.asicRevision, properties.asicRevision);
    assert_int_equal(old.gcnArch / 10, properties.minor ? 90 + properties.minor : 91);

    int chosen[2] = {-1, -2};
    OK(hipChooseDeviceR0000(&chosen[0], &old));
    OK(hipChooseDeviceR0600(&chosen[1], &properties));
    assert_int_equal(chosen[0], chosen[1]);
}

/* The headers make these names macros, so only a program built for ROCm 5 calls them. */
TEST(the_names_without_a_revision_take_the_old_properties)
{
    only_on_aquila();
    __typeof__(hipGetDevicePropertiesR0000) *get = dlsym(RTLD_DEFAULT, "hipGetDeviceProperties");
    __typeof__(hipChooseDeviceR0000) *choose = dlsym(RTLD_DEFAULT, "hipChooseDevice");
    hipDeviceProp_tR0000 expected;
    hipDeviceProp_tR0000 properties;
    int chosen = -1;
    OK(hipGetDevicePropertiesR0000(&expected, 0));
    OK(get(&properties, 0));
    assert_string_equal(properties.gcnArchName, expected.gcnArchName);
    OK(choose(&chosen, &properties));
    assert_int_equal(chosen, 0);
}

/* They are found by version, since the compiler's runtime has functions of the same names. */
TEST(the_exported_conversions_of_halves_invert_each_other)
{
    only_on_aquila();
    float (*widen)(uint16_t) = dlvsym(RTLD_DEFAULT, "__gnu_h2f_ieee", "hip_4.2");
    uint16_t (*narrow)(float) = dlvsym(RTLD_DEFAULT, "__gnu_f2h_ieee", "hip_4.2");
    assert_true(widen(0xc100) == -2.5F);
    assert_int_equal(narrow(-2.5F), 0xc100);
}

TEST(the_driver_spellings_name_errors)
{
    const char *text = NULL;
    OK(hipDrvGetErrorName(hipErrorNotReady, &text));
    assert_string_equal(text, "hipErrorNotReady");
    OK(hipDrvGetErrorString(hipErrorOutOfMemory, &text));
    assert_string_equal(text, "out of memory");
    EXPECT(hipErrorInvalidValue, hipDrvGetErrorName((hipError_t)1000, &text));
    EXPECT(hipErrorInvalidDevice, hipSetDevice(-1));
    EXPECT(hipErrorInvalidDevice, hipExtGetLastError());
}

KERNEL_TEST(a_stub_gives_a_function_and_a_host_function_follows_it)
{
    uint32_t *word = pinned_alloc(sizeof(*word), 0);
    hipFunction_t function = NULL;
    hipEvent_t event = new_event(0);
    hipDevice_t device = -1;
    OK(hipGetFuncBySymbol(&function, kernels.store));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, hipStreamLegacy,
                             (void *[]){&word, &(uint32_t){10}}, NULL));
    OK(hipLaunchHostFunc(NULL, count_call, word));
    OK(hipEventRecordWithFlags(event, NULL, hipEventRecordDefault));
    OK(hipEventSynchronize(event));
    assert_int_equal(*word, 11);
    OK(hipStreamGetDevice(NULL, &device));
    assert_int_equal(device, 0);
    OK(hipEventDestroy(event));
    OK(hipHostFree(word));
}

/* The legacy null stream would wait for the held stream, so each call that returns did not use it.
 */
TEST(the_spt_forms_use_the_per_thread_stream)
{
    only_on_aquila();
    uint32_t *device = device_alloc(3 * sizeof(*device));
    uint32_t *host = pinned_alloc(4 * sizeof(*host), 0);
    hipStream_t blocking = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(0);
    struct latch *latch = latch_create();
    latch_hold(latch, blocking);

    OK(hipMemset_spt(device, 1, sizeof(*device)));
    OK(hipMemsetAsync_spt(device + 1, 2, sizeof(*device), NULL));
    OK(hipLaunchKernel_spt(kernels.store, DIM(1), DIM(1),
                           (void *[]){&(uint32_t *){device + 2}, &(uint32_t){3}}, 0, NULL));
    OK(hipMemcpyToSymbol_spt(kernels.table, device, 4, 0, hipMemcpyDeviceToDevice));
    OK(hipMemcpyToSymbolAsync_spt(kernels.table, device + 1, 4, 4, hipMemcpyDeviceToDevice, NULL));
    OK(hipMemcpyFromSymbol_spt(host, kernels.table, 4, 0, hipMemcpyDeviceToHost));
    OK(hipMemcpyFromSymbolAsync_spt(host + 1, kernels.table, 4, 4, hipMemcpyDeviceToHost, NULL));
    OK(hipMemcpy_spt(host + 2, device + 2, sizeof(*host), hipMemcpyDeviceToHost));
    OK(hipMemcpyAsync_spt(host + 3, device + 2, sizeof(*host), hipMemcpyDeviceToHost, NULL));
    hipPitchedPtr volume = {device, 4, 4, 1};
    hipMemcpy3DParms copy = {.srcPtr = {device + 2, 4, 4, 1},
                             .dstPtr = volume,
                             .extent = {4, 1, 1},
                             .kind = hipMemcpyDefault};
    OK(hipMemset2D_spt(device, 4, 0, 4, 1));
    OK(hipMemset2DAsync_spt(device, 4, 0, 4, 1, NULL));
    OK(hipMemset3D_spt(volume, 0, copy.extent));
    OK(hipMemset3DAsync_spt(volume, 0, copy.extent, NULL));
    OK(hipMemcpy3D_spt(&copy));
    OK(hipMemcpy3DAsync_spt(&copy, NULL));
    OK(hipMemcpy2DAsync_spt(device + 1, 4, device, 4, 4, 1, hipMemcpyDefault, NULL));
    OK(hipMemcpy2D_spt(host + 2, 4, device + 1, 4, 4, 1, hipMemcpyDefault));
    OK(hipLaunchHostFunc_spt(NULL, count_call, host + 3));
    OK(hipStreamAddCallback_spt(NULL, count_success, host + 3, 0));
    OK(hipEventRecord_spt(event, NULL));
    OK(hipStreamWaitEvent_spt(NULL, event, 0));
    OK(hipStreamSynchronize_spt(NULL));
    OK(hipStreamQuery_spt(NULL));
    const uint32_t expected[] = {0x01010101, 0x02020202, 3, 5};
    assert_memory_equal(host, expected, sizeof(expected));

    uint32_t flags = 1;
    int priority = 1;
    hipStreamCaptureStatus status = hipStreamCaptureStatusActive;
    OK(hipStreamGetFlags_spt(NULL, &flags));
    OK(hipStreamGetPriority_spt(NULL, &priority));
    OK(hipStreamIsCapturing_spt(NULL, &status));
    assert_true(flags == 0 && priority == 0 && status == hipStreamCaptureStatusNone);
    EXPECT(hipErrorNotReady, hipStreamQuery(NULL));

    latch_open(latch);
    latch_destroy(latch);
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(blocking));
    OK(hipFree(device));
    OK(hipHostFree(host));
}

TEST(a_fill_of_memory_marked_synchronous_waits)
{
    only_on_aquila();
    void *device = device_alloc(100);
    struct latch *latch = latch_create();
    bool marked = false;
    OK(hipPointerSetAttribute(&(uint32_t){1}, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, device));
    OK(hipPointerGetAttribute(&marked, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, device));
    assert_true(marked);
    EXPECT(hipErrorInvalidDevicePointer,
           hipPointerSetAttribute(&(uint32_t){1}, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, &marked));
    latch_hold(latch, NULL);
    latch_open_soon(latch);
    OK(hipMemset(device, 1, 100));
    assert_true(__atomic_load_n(&latch->open, __ATOMIC_RELAXED));
    latch_destroy(latch);
    OK(hipFree(device));
}

static void *entry_point(const char *name, int version, uint64_t flags)
{
    void *function = NULL;
    OK(hipGetProcAddress(name, &function, version, flags, NULL));
    return function;
}

TEST(entry_points_are_found_by_name_and_version)
{
    assert_ptr_equal(entry_point("hipMalloc", HIP_VERSION, 0), dlsym(RTLD_DEFAULT, "hipMalloc"));
    assert_ptr_equal(entry_point("hipGetDeviceProperties", 600, 0),
                     dlsym(RTLD_DEFAULT, "hipGetDevicePropertiesR0600"));
    assert_ptr_equal(entry_point("hipGetDeviceProperties", 507, 0),
                     dlsym(RTLD_DEFAULT, "hipGetDeviceProperties"));
    if (on_aquila())
        assert_ptr_equal(entry_point("hipMemcpy", HIP_VERSION, 2),
                         dlsym(RTLD_DEFAULT, "hipMemcpy_spt"));

    void *function = &function;
    hipDriverProcAddressQueryResult status = HIP_GET_PROC_ADDRESS_SUCCESS;
    EXPECT(hipErrorInvalidValue,
           hipGetProcAddress("hipNothing", &function, HIP_VERSION, 0, &status));
    assert_true(!function && status == HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

static int current_device(void)
{
    int device = -1;
    return hipGetDevice(&device) ? -1 : device;
}

/* On a new thread, which has chosen no device yet. */
static void *list_devices(void *argument)
{
    int *seen = argument;
    int last = seen[0];
    seen[0] = hipSetValidDevices((int[]){last, 0}, last ? 2 : 1) ? -1 : current_device();
    seen[1] = hipSetValidDevices(NULL, 0) ? -1 : current_device();
    seen[2] = hipSetDevice(0) || hipSetValidDevices(&last, 1) ? -1 : current_device();
    return NULL;
}

TEST(the_first_valid_device_serves_until_the_thread_chooses)
{
    only_on_aquila();
    pthread_t thread;
    int seen[3] = {last_device()};
    require(pthread_create(&thread, NULL, list_devices, seen) == 0);
    pthread_join(thread, NULL);
    assert_memory_equal(seen, ((int[]){last_device(), 0, 0}), sizeof(seen));
}

KERNEL_TEST(a_packed_buffer_of_arguments_may_exceed_4_kib)
{
    struct {
        uint32_t *out;
        struct large values;
    } packed = {pinned_alloc(sizeof(struct large), 0)};
    random_fill(&(uint64_t){2}, &packed.values, sizeof(packed.values));
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &(size_t){sizeof(packed)}, HIP_LAUNCH_PARAM_END};
    hipFunction_t function = NULL;
    OK(hipGetFuncBySymbol(&function, kernels.echo_large));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, NULL, NULL, extra));
    OK(hipDeviceSynchronize());
    assert_memory_equal(packed.out, packed.values.words, sizeof(packed.values));
    OK(hipHostFree(packed.out));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_layouts_of_the_properties_agree),
        cmocka_unit_test(the_names_without_a_revision_take_the_old_properties),
        cmocka_unit_test(the_exported_conversions_of_halves_invert_each_other),
        cmocka_unit_test(the_driver_spellings_name_errors),
        cmocka_unit_test(a_stub_gives_a_function_and_a_host_function_follows_it),
        cmocka_unit_test(the_spt_forms_use_the_per_thread_stream),
        cmocka_unit_test(a_fill_of_memory_marked_synchronous_waits),
        cmocka_unit_test(entry_points_are_found_by_name_and_version),
        cmocka_unit_test(the_first_valid_device_serves_until_the_thread_chooses),
        cmocka_unit_test(a_packed_buffer_of_arguments_may_exceed_4_kib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
