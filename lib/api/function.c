#include "lib/api.h"
#include "lib/checks.h"
#include "lib/module/fat_binary.h"
#include "lib/module/library.h"

static hipFuncAttributes describe(const struct kernel *kernel)
{
    const hipDeviceProp_tR0600 *properties = &devices[kernel->device].properties;
    int version = properties->major * 10 + properties->minor;
    return (hipFuncAttributes){
        .binaryVersion = version,
        .ptxVersion = version,
        .localSizeBytes = kernel->private_bytes,
        .sharedSizeBytes = kernel->group_bytes,
        .maxDynamicSharedSizeBytes =
            (int)atomic_load_explicit(&kernel->dynamic_bytes_limit, memory_order_relaxed),
        .maxThreadsPerBlock =
            (int)min_u64(kernel->group_item_limit, (uint64_t)properties->maxThreadsPerBlock),
        .numRegs = (int)kernel->vector_registers,
    };
}

hipError_t api_hipFuncGetAttributes(hipFuncAttributes *attributes, const void *stub)
{
    const struct kernel *kernel = NULL;
    hipError_t error = attributes ? fat_binary_find_kernel(stub, device_current(), &kernel)
                                  : fail_null(attributes);
    if (!error)
        *attributes = describe(kernel);
    return error;
}

hipError_t api_hipFuncGetAttribute(int *value, hipFunction_attribute attribute,
                                   hipFunction_t function)
{
    const struct kernel *kernel = NULL;
    hipError_t error =
        value ? function_resolve(function, device_current(), &kernel) : fail_null(value);
    if (error)
        return error;
    if ((uint32_t)attribute >= HIP_FUNC_ATTRIBUTE_MAX)
        return fail(hipErrorInvalidValue, "%d is not a function attribute", (int)attribute);
    hipFuncAttributes all = describe(kernel);
    const int values[HIP_FUNC_ATTRIBUTE_MAX] = {
        [HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.maxThreadsPerBlock,
        [HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)all.sharedSizeBytes,
        [HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)all.constSizeBytes,
        [HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)all.localSizeBytes,
        [HIP_FUNC_ATTRIBUTE_NUM_REGS] = all.numRegs,
        [HIP_FUNC_ATTRIBUTE_PTX_VERSION] = all.ptxVersion,
        [HIP_FUNC_ATTRIBUTE_BINARY_VERSION] = all.binaryVersion,
        [HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA] = all.cacheModeCA,
        [HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.maxDynamicSharedSizeBytes,
        [HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = all.preferredShmemCarveout,
    };
    *value = values[attribute];
    return hipSuccess;
}

static hipError_t limit_dynamic_bytes(const struct kernel *kernel, int bytes)
{
    uint32_t spare = kernel_spare_shared_bytes(kernel);
    if ((uint32_t)bytes > spare)
        return fail(hipErrorInvalidValue,
                    "%s has room for %u bytes of dynamic shared memory, not %d",
                    kernel_demangled(kernel), spare, bytes);
    /* A kernel is `const` to those who launch it, but this member is atomic and may change. */
    atomic_store_explicit(&((struct kernel *)kernel)->dynamic_bytes_limit, (uint32_t)bytes,
                          memory_order_relaxed);
    return hipSuccess;
}

hipError_t api_hipFuncSetAttribute(const void *stub, hipFuncAttribute attribute, int value)
{
    const struct kernel *kernel = NULL;
    hipError_t error = fat_binary_find_kernel(stub, device_current(), &kernel);
    if (error)
        return error;
    if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize)
        return limit_dynamic_bytes(kernel, value);
    if (attribute != hipFuncAttributePreferredSharedMemoryCarveout)
        return fail(hipErrorInvalidValue, "function attribute %d cannot be set", (int)attribute);
    return value >= -1 && value <= 100
               ? hipSuccess
               : fail(hipErrorInvalidValue, "a carve-out is a percentage or -1, not %d", value);
}

/* Does not load the kernel, as programs set preferences for hundreds that they never launch. */
static hipError_t check_stub(const void *stub)
{
    return fat_binary_kernel_name(stub) || function_name(stub)
               ? hipSuccess
               : fail(hipErrorInvalidDeviceFunction, "%p is not a __global__ function", stub);
}

hipError_t api_hipFuncSetCacheConfig(const void *stub, hipFuncCache_t config)
{
    hipError_t error = check_stub(stub);
    return error ? error : check_cache_config(config);
}

hipError_t api_hipFuncSetSharedMemConfig(const void *stub, hipSharedMemConfig config)
{
    hipError_t error = check_stub(stub);
    return error ? error : check_bank_config(config);
}

const char *api_hipKernelNameRef(hipFunction_t function)
{
    return function_name(function);
}

const char *api_hipKernelNameRefByPtr(const void *stub, hipStream_t stream)
{
    (void)stream;
    return fat_binary_kernel_name(stub);
}
