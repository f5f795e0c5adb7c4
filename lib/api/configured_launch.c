/* ABI 7's launches with a list of attributes. */
#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/checks.h"
#include "lib/launch/cooperative.h"

_Static_assert(sizeof(hipLaunchAttribute) == 72 && offsetof(hipLaunchAttribute, val) == 8,
               "ABI 7's layout");

static hipError_t check_cluster(const unsigned int blocks[3])
{
    if (blocks[0] == 1 && blocks[1] == 1 && blocks[2] == 1)
        return hipSuccess;
    return fail_loudly(hipErrorInvalidConfiguration,
                       "cannot launch clusters of %u x %u x %u blocks: MI GPUs have no clusters, "
                       "so each count must be 1",
                       blocks[0], blocks[1], blocks[2]);
}

static hipError_t read_attribute(const hipLaunchAttribute *attribute, bool *is_cooperative)
{
    switch ((uint32_t)attribute->id) {
    case hipLaunchAttributeCooperative:
        *is_cooperative = attribute->val.cooperative != 0;
        return hipSuccess;
    case hipLaunchAttributeClusterDimension:
        return check_cluster(attribute->words);
    /* These only steer hardware that MI GPUs lack, and cannot change a result. */
    case hipLaunchAttributeIgnore:
    case hipLaunchAttributeAccessPolicyWindow:
    case hipLaunchAttributeClusterSchedulingPolicyPreference:
    case hipLaunchAttributePriority:
    case hipLaunchAttributeMemSyncDomainMap:
    case hipLaunchAttributeMemSyncDomain:
        return hipSuccess;
    default:
        return fail_loudly(hipErrorInvalidValue,
                           "cannot launch with attribute %d, which is unknown or not for launches",
                           (int)attribute->id);
    }
}

static hipError_t read_attributes(const hipLaunchAttribute *attributes, uint32_t count,
                                  bool *is_cooperative)
{
    hipError_t error = attributes || count == 0 ? hipSuccess : fail_null(attributes);
    for (uint32_t i = 0; i < count && !error; i++)
        error = read_attribute(&attributes[i], is_cooperative);
    return error;
}

hipError_t api_hipLaunchKernelExC(const hipLaunchConfig_t *config, const void *stub,
                                  void **arguments)
{
    bool is_cooperative = false;
    hipError_t error = config ? read_attributes(config->attrs, config->numAttrs, &is_cooperative)
                              : fail(hipErrorInvalidConfiguration, "`config` is null");
    if (error)
        return error;
    if (is_cooperative)
        return api_hipLaunchCooperativeKernel(
            stub, config->gridDim, config->blockDim, arguments,
            (uint32_t)min_u64(config->dynamicSmemBytes, UINT32_MAX), config->stream);
    return api_hipLaunchKernel(stub, config->gridDim, config->blockDim, arguments,
                               config->dynamicSmemBytes, config->stream);
}

hipError_t api_hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG *config, hipFunction_t function,
                                    void **arguments, void **extra)
{
    bool is_cooperative = false;
    hipError_t error = config ? read_attributes(config->attrs, config->numAttrs, &is_cooperative)
                              : fail_null(config);
    if (error)
        return error;
    struct launch launch = launch_of_grid(
        (dim3){config->gridDimX, config->gridDimY, config->gridDimZ},
        (dim3){config->blockDimX, config->blockDimY, config->blockDimZ}, config->sharedMemBytes);
    struct grid_sync sync = grid_sync_of(&launch);
    launch.pointers = arguments;
    launch.extra = extra;
    launch.sync = is_cooperative ? &sync : NULL;
    return enqueue_function(function, config->hStream, &launch);
}
