/* ABI 7's libraries. Its arguments are bundles built from module_kernels.hip and
 * from managed_kernels.hip. */
#include "interpose.h"
#include "support.h"
#include "tests/bundles.h"

#include <hsa/hsa.h>

/* These came after ROCm 7.2, whose library the program may be linked with. */
#pragma weak hipKernelGetAttribute
#pragma weak hipKernelGetFunction
#pragma weak hipKernelGetParamInfo
#pragma weak hipKernelSetAttribute
#pragma weak hipKernelSetAttributeForDevice
#pragma weak hipKernelSetCacheConfig
#pragma weak hipLibraryGetGlobal
#pragma weak hipLibraryGetManaged
#pragma weak hipLibraryGetModule

#define COMBINE_ARGUMENTS(out) ((void *[]){&(out), &(uint8_t){7}, &(uint64_t){0}})

static const char *module_file;
static const char *managed_file;
static uint32_t loads;

/* This stands in front of ROCr's function, to count the code objects that reach a GPU. */
EXPORTED hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
    __atomic_fetch_add(&loads, 1, __ATOMIC_RELAXED);
    return NEXT(hsa_executable_freeze)(executable, options);
}

static hipKernel_t open_kernel(const char *path, const char *name, hipLibrary_t *library)
{
    hipKernel_t kernel = NULL;
    OK(hipSetDevice(0));
    OK(hipLibraryLoadFromFile(library, path, NULL, NULL, 0, NULL, NULL, 0));
    OK(hipLibraryGetKernel(&kernel, *library, name));
    return kernel;
}

/* Runs the kernel or function on the current device. */
static uint32_t combined(const void *kernel)
{
    uint32_t *out = device_alloc(sizeof(*out));
    OK(hipLaunchKernel(kernel, DIM(1), DIM(1), COMBINE_ARGUMENTS(out), 0, NULL));
    uint32_t result = read_word(out);
    OK(hipFree(out));
    return result;
}

static void check_and_unload(hipLibrary_t library)
{
    hipKernel_t kernel = NULL;
    hipKernel_t listed[2] = {NULL};
    hipLibrary_t owner = NULL;
    uint32_t count = 0;
    const char *name = NULL;
    OK(hipLibraryGetKernel(&kernel, library, "combine"));
    OK(hipLibraryGetKernelCount(&count, library));
    OK(hipLibraryEnumerateKernels(listed, LENGTH(listed), library));
    assert_true(count == 1 && listed[0] == kernel && !listed[1]);
    OK(hipKernelGetLibrary(&owner, kernel));
    assert_ptr_equal(owner, library);
    OK(hipKernelGetName(&name, kernel));
    assert_string_equal(name, "combine");
    assert_int_equal(combined(kernel), 1007);
    OK(hipLibraryUnload(library));
}

KERNEL_TEST(a_library_gives_its_kernels)
{
    struct blob image = blob_read(module_file);
    hipLibrary_t library = NULL;
    OK(hipLibraryLoadData(&library, image.data, NULL, NULL, 0, NULL, NULL, 0));
    /* Stock HIP reads the image only at the library's first use. */
    if (on_aquila())
        memset(image.data, 0, image.size);
    check_and_unload(library);
    free(image.data);
    OK(hipLibraryLoadFromFile(&library, module_file, NULL, NULL, 0,
                              &(hipLibraryOption){hipLibraryBinaryIsPreserved}, &(void *){NULL},
                              1));
    check_and_unload(library);
}

TEST(a_library_is_loaded_once_onto_each_device_that_needs_it)
{
    only_on_aquila();
    require_two_devices();
    hipLibrary_t library = NULL;
    uint32_t before = loads;
    hipKernel_t kernel = open_kernel(module_file, "combine", &library);
    OK(hipLibraryGetKernelCount(&(uint32_t){0}, library));
    OK(hipKernelGetName(&(const char *){NULL}, kernel));
    OK(hipKernelSetCacheConfig(kernel, hipFuncCachePreferShared, 1));
    OK(hipFuncSetCacheConfig(kernel, hipFuncCachePreferShared));
    assert_int_equal(loads, before);

    for (int device = 1; device >= 0; device--) {
        hipModule_t module = NULL;
        hipFunction_t functions[2] = {NULL};
        OK(hipSetDevice(device));
        OK(hipKernelGetFunction(&functions[0], kernel));
        OK(hipLibraryGetModule(&module, library));
        OK(hipModuleGetFunction(&functions[1], module, "combine"));
        assert_ptr_equal(functions[0], functions[1]);
        assert_int_equal(loads, ++before);
        EXPECT(hipErrorInvalidValue, hipModuleUnload(module));
    }
    OK(hipLibraryUnload(library));
}

KERNEL_TEST(each_device_has_its_own_variables)
{
    only_on_aquila();
    require_two_devices();
    hipLibrary_t library = NULL;
    hipKernel_t kernel = open_kernel(module_file, "combine", &library);
    void *variable = NULL;
    size_t size = 0;
    OK(hipSetDevice(1));
    OK(hipLibraryGetGlobal(&variable, &size, library, "offset"));
    OK(hipMemset(variable, 0, size));
    assert_int_equal(combined(kernel), 7);
    OK(hipSetDevice(0));
    assert_int_equal(combined(kernel), 1007);
    OK(hipLibraryUnload(library));
}

KERNEL_TEST(all_devices_share_a_managed_variable)
{
    only_on_aquila();
    require_two_devices();
    hipLibrary_t library = NULL;
    hipKernel_t kernel = open_kernel(managed_file, "add_up_tally", &library);
    for (int device = 1; device >= 0; device--) {
        void *tally = NULL;
        size_t size = 0;
        OK(hipSetDevice(device));
        OK(hipLaunchKernel(kernel, DIM(1), DIM(1), NULL, 0, NULL));
        OK(hipDeviceSynchronize());
        OK(hipLibraryGetManaged(&tally, &size, library, "tally"));
        assert_int_equal(size, 2 * sizeof(uint32_t));
        assert_int_equal(*(uint32_t *)tally, 44 - 2 * device);
    }
    OK(hipLibraryUnload(library));
}

KERNEL_TEST(a_kernel_runs_on_the_device_of_its_stream_or_node)
{
    only_on_aquila();
    require_two_devices();
    hipLibrary_t library = NULL;
    hipKernel_t kernel = open_kernel(module_file, "combine", &library);
    OK(hipSetDevice(1));
    hipStream_t stream = new_stream(0);
    uint32_t *out[3];
    for (size_t i = 0; i < LENGTH(out); i++)
        out[i] = device_alloc(sizeof(uint32_t));

    hipGraph_t graph = NULL;
    hipGraphNode_t node = NULL;
    hipGraphExec_t executable = NULL;
    hipKernelNodeParams params = {.func = kernel,
                                  .gridDim = DIM(1),
                                  .blockDim = DIM(1),
                                  .kernelParams = COMBINE_ARGUMENTS(out[0])};
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphAddKernelNode(&node, graph, NULL, 0, &params));
    OK(hipGraphKernelNodeGetParams(node, &params));
    assert_ptr_equal(params.func, kernel);
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));

    OK(hipSetDevice(0));
    OK(hipGraphLaunch(executable, stream));
    OK(hipLaunchKernel(kernel, DIM(1), DIM(1), COMBINE_ARGUMENTS(out[1]), 0, stream));
    OK(hipModuleLaunchKernel((hipFunction_t)kernel, 1, 1, 1, 1, 1, 1, 0, stream,
                             COMBINE_ARGUMENTS(out[2]), NULL));
    /* The kernels may not have run yet, and their code must stay until they have. */
    OK(hipLibraryUnload(library));
    OK(hipStreamDestroy(stream));
    OK(hipSetDevice(1));
    OK(hipDeviceSynchronize());
    for (size_t i = 0; i < LENGTH(out); i++) {
        assert_int_equal(read_word(out[i]), 1007);
        OK(hipFree(out[i]));
    }
    EXPECT(hipErrorInvalidDeviceFunction, hipLaunchKernel(kernel, DIM(1), DIM(1), NULL, 0, NULL));
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
}

TEST(a_kernel_has_attributes_for_each_device)
{
    only_on_aquila();
    require_two_devices();
    const hipFunction_attribute dynamic = HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    hipLibrary_t library = NULL;
    hipKernel_t kernel = open_kernel(module_file, "combine", &library);
    OK(hipKernelSetAttribute(dynamic, 512, kernel, 0));
    OK(hipKernelSetAttributeForDevice(kernel, hipFuncAttributeMaxDynamicSharedMemorySize, 1024, 1));
    EXPECT(hipErrorInvalidValue, hipKernelSetAttribute(dynamic, 1 << 20, kernel, 1));
    EXPECT(hipErrorInvalidValue, hipKernelSetAttribute(HIP_FUNC_ATTRIBUTE_NUM_REGS, 1, kernel, 1));
    EXPECT(hipErrorInvalidDevice, hipKernelSetAttribute(dynamic, 0, kernel, -1));
    for (int device = 0; device < 2; device++) {
        int bytes = 0;
        OK(hipKernelGetAttribute(&bytes, dynamic, kernel, device));
        assert_int_equal(bytes, 512 << device);
    }
    size_t offset = 0;
    size_t size = 0;
    OK(hipKernelGetParamInfo(kernel, 1, &offset, &size));
    assert_true(offset == 8 && size == 1);
    OK(hipLibraryUnload(library));
}

static void *find_function(void *kernel)
{
    hipFunction_t function = NULL;
    return hipKernelGetFunction(&function, kernel) ? NULL : function;
}

TEST(threads_that_race_to_the_first_use_get_one_function)
{
    only_on_aquila();
    hipLibrary_t library = NULL;
    hipKernel_t kernel = open_kernel(module_file, "combine", &library);
    pthread_t threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++)
        require(pthread_create(&threads[i], NULL, find_function, kernel) == 0);
    for (size_t i = 0; i < LENGTH(threads); i++) {
        void *function = NULL;
        require(pthread_join(threads[i], &function) == 0 && function);
        assert_ptr_equal(function, find_function(kernel));
    }
    OK(hipLibraryUnload(library));
}

int main(int count, char **arguments)
{
    require(count == 3);
    module_file = arguments[1];
    managed_file = arguments[2];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_gives_its_kernels),
        cmocka_unit_test(a_library_is_loaded_once_onto_each_device_that_needs_it),
        cmocka_unit_test(each_device_has_its_own_variables),
        cmocka_unit_test(all_devices_share_a_managed_variable),
        cmocka_unit_test(a_kernel_runs_on_the_device_of_its_stream_or_node),
        cmocka_unit_test(a_kernel_has_attributes_for_each_device),
        cmocka_unit_test(threads_that_race_to_the_first_use_get_one_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
