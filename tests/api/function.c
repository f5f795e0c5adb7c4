#include "support.h"

static const char *module_file;

static int blocks_of(const void *stub, int threads, size_t shared_bytes)
{
    int blocks = -1;
    int with_flags = -2;
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, stub, threads, shared_bytes));
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&with_flags, stub, threads,
                                                             shared_bytes, hipOccupancyDefault));
    assert_int_equal(blocks, with_flags);
    return blocks;
}

TEST(attributes_come_from_the_kernel)
{
    hipFuncAttributes attributes;
    OK(hipFuncGetAttributes(&attributes, kernels.bounded));
    assert_int_equal(attributes.maxThreadsPerBlock, 64);
    assert_true(attributes.localSizeBytes == 0 && attributes.numRegs > 0);
    assert_int_equal(attributes.binaryVersion,
                     90 + device_attribute(hipDeviceAttributeComputeCapabilityMinor));
    OK(hipFuncGetAttributes(&attributes, kernels.square_from_stack));
    assert_true(attributes.localSizeBytes >= 400 && attributes.maxThreadsPerBlock == 1024);
    EXPECT(hipErrorInvalidValue, hipFuncGetAttributes(NULL, kernels.store));
    EXPECT(hipErrorInvalidDeviceFunction, hipFuncGetAttributes(&attributes, NULL));
    assert_contains(hipKernelNameRefByPtr(kernels.bounded, NULL), "bounded");
}

TEST(preferences_are_checked_and_the_shared_limit_is_kept)
{
    const hipFuncAttribute limit = hipFuncAttributeMaxDynamicSharedMemorySize;
    const hipFuncAttribute carve_out = hipFuncAttributePreferredSharedMemoryCarveout;
    int most = device_attribute(hipDeviceAttributeMaxSharedMemoryPerBlock);
    hipFuncAttributes attributes;
    OK(hipFuncSetAttribute(kernels.reverse, limit, 1000));
    EXPECT(hipErrorInvalidValue, hipFuncSetAttribute(kernels.reverse, limit, most + 1));
    EXPECT(hipErrorInvalidValue, hipFuncSetAttribute(kernels.reverse, limit, -1));
    OK(hipFuncGetAttributes(&attributes, kernels.reverse));
    assert_int_equal(attributes.maxDynamicSharedSizeBytes, 1000);

    OK(hipFuncSetAttribute(kernels.reverse, carve_out, 100));
    EXPECT(hipErrorInvalidValue, hipFuncSetAttribute(kernels.reverse, carve_out, 101));
    OK(hipFuncSetCacheConfig(kernels.reverse, hipFuncCachePreferL1));
    EXPECT(hipErrorInvalidValue, hipFuncSetCacheConfig(kernels.reverse, (hipFuncCache_t)4));
    OK(hipFuncSetSharedMemConfig(kernels.reverse, hipSharedMemBankSizeEightByte));
    EXPECT(hipErrorInvalidDeviceFunction,
           hipFuncSetSharedMemConfig(NULL, hipSharedMemBankSizeDefault));
}

TEST(occupancy_is_bound_by_waves_and_by_shared_memory)
{
    size_t shared = (size_t)device_attribute(hipDeviceAttributeMaxSharedMemoryPerBlock);
    assert_int_equal(blocks_of(kernels.reverse, 1, 0), 32);
    assert_int_equal(blocks_of(kernels.reverse, 65, 0), 16);
    assert_int_equal(blocks_of(kernels.reverse, 1024, 0), 2);
    assert_int_equal(blocks_of(kernels.reverse, 1025, 0), 0);
    assert_int_equal(blocks_of(kernels.reverse, 64, shared / 4), 4);
    assert_int_equal(blocks_of(kernels.reverse, 64, shared + 1), 0);

    int grid = 0;
    int block = 0;
    EXPECT(hipErrorInvalidValue,
           hipOccupancyMaxActiveBlocksPerMultiprocessor(&grid, kernels.reverse, 0, 0));
    OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, kernels.reverse, 0, 256));
    assert_int_equal(block, 256);
    assert_int_equal(grid, 8 * device_attribute(hipDeviceAttributeMultiprocessorCount));
}

/* Stock HIP leaves out the trap handler's registers and the rounding of LDS, and so accepts a
 * cooperative grid that can never be resident. */
TEST(occupancy_counts_what_the_hardware_adds)
{
    only_on_aquila();
    size_t shared = (size_t)device_attribute(hipDeviceAttributeMaxSharedMemoryPerBlock);
    assert_int_equal(blocks_of(kernels.reverse, 64, shared / 3), 2);
    assert_int_equal(blocks_of(kernels.reverse, 64, shared / 128 * 42), 3);
    assert_int_equal(blocks_of(kernels.many_scalars, 64, 0), 28);

    uint32_t too_many = 28 * (uint32_t)device_attribute(hipDeviceAttributeMultiprocessorCount) + 1;
    EXPECT(device_attribute(hipDeviceAttributeCooperativeLaunch) ? hipErrorCooperativeLaunchTooLarge
                                                                 : hipErrorNotSupported,
           hipLaunchCooperativeKernel(kernels.many_scalars, DIM(too_many), DIM(64),
                                      (void *[]){NULL}, 0, NULL));
}

TEST(a_suggested_block_can_be_launched)
{
    only_on_aquila();
    int grid = 0;
    int block = 0;
    OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, kernels.bounded, 0, 0));
    assert_int_equal(block, 64);
    OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, kernels.reverse, 0, 100));
    assert_int_equal(block, 100);
}

TEST(a_modules_function_answers_the_same_questions)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    int answers[6] = {0};
    OK(hipModuleLoad(&module, module_file));
    OK(hipModuleGetFunction(&function, module, "combine"));
    assert_string_equal(hipKernelNameRef(function), "combine");
    OK(hipFuncGetAttribute(&answers[0], HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    assert_int_equal(answers[0], 1024);
    EXPECT(hipErrorInvalidValue, hipFuncGetAttribute(answers, HIP_FUNC_ATTRIBUTE_MAX, function));

    OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&answers[0], function, 512, 0));
    OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&answers[1], function, 256, 0,
                                                                   0));
    OK(hipModuleOccupancyMaxPotentialBlockSize(&answers[2], &answers[3], function, 0, 0));
    OK(hipModuleOccupancyMaxPotentialBlockSizeWithFlags(&answers[4], &answers[5], function, 0, 512,
                                                        0));
    int units = device_attribute(hipDeviceAttributeMultiprocessorCount);
    const int expected[] = {4, 8, 2 * units, 1024, 4 * units, 512};
    assert_memory_equal(answers, expected, sizeof(expected));
    EXPECT(hipErrorInvalidValue, hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
                                     answers, function, 256, 0, 2));
    OK(hipModuleUnload(module));
    if (on_aquila()) {
        assert_null(hipKernelNameRef(function));
        EXPECT(hipErrorInvalidHandle,
               hipFuncGetAttribute(answers, HIP_FUNC_ATTRIBUTE_NUM_REGS, function));
    }
}

KERNEL_TEST(a_launch_in_three_steps_runs)
{
    uint32_t *word = device_alloc(sizeof(*word));
    OK(hipConfigureCall(DIM(1), DIM(1), 0, NULL));
    OK(hipSetupArgument(&(uint32_t){31}, sizeof(uint32_t), sizeof(word)));
    OK(hipSetupArgument(&word, sizeof(word), 0));
    if (on_aquila())
        EXPECT(hipErrorInvalidValue, hipSetupArgument(&word, sizeof(word), SIZE_MAX));
    OK(hipLaunchByPtr(kernels.store));
    assert_int_equal(read_word(word), 31);
    if (on_aquila())
        EXPECT(hipErrorMissingConfiguration, hipLaunchByPtr(kernels.store));
    OK(hipFree(word));
}

int main(int count, char **arguments)
{
    require(count == 2);
    module_file = arguments[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_come_from_the_kernel),
        cmocka_unit_test(preferences_are_checked_and_the_shared_limit_is_kept),
        cmocka_unit_test(occupancy_is_bound_by_waves_and_by_shared_memory),
        cmocka_unit_test(occupancy_counts_what_the_hardware_adds),
        cmocka_unit_test(a_suggested_block_can_be_launched),
        cmocka_unit_test(a_modules_function_answers_the_same_questions),
        cmocka_unit_test(a_launch_in_three_steps_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
