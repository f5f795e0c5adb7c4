#include "lib/migration.h"

#include "base/hsa/svm.h"
#include "base/log.h"
#include "graph/gate.h"

#include <stdlib.h>

typedef hsa_amd_svm_attribute_pair_t svm_pair;

static bool can_move(const struct range *range)
{
    return !range->is_known || range->allocation.origin == ORIGIN_SHARED_VIRTUAL;
}

static hsa_agent_t agent_at(int location)
{
    return location == hipCpuDeviceId ? device_current()->agent->nearest_cpu : agents[location].gpu;
}

static int location_of(uint64_t handle)
{
    for (uint32_t i = 0; i < agent_count; i++) {
        if (agents[i].gpu.handle == handle)
            return (int)i;
    }
    hsa_device_type_t type = HSA_DEVICE_TYPE_GPU;
    if (handle)
        rocr.agent_get_info((hsa_agent_t){handle}, HSA_AGENT_INFO_DEVICE, &type);
    return type == HSA_DEVICE_TYPE_CPU ? hipCpuDeviceId : hipInvalidDeviceId;
}

hipError_t migration_advise(const struct range *range, size_t size, hipMemoryAdvise advice,
                            int location)
{
    svm_pair setting;
    switch (advice) {
    case hipMemAdviseSetReadMostly:
    case hipMemAdviseUnsetReadMostly:
        setting = (svm_pair){HSA_AMD_SVM_ATTRIB_READ_MOSTLY, advice == hipMemAdviseSetReadMostly};
        break;
    case hipMemAdviseSetPreferredLocation:
        setting = (svm_pair){HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION, agent_at(location).handle};
        break;
    case hipMemAdviseUnsetPreferredLocation:
        setting = (svm_pair){HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION, 0};
        break;
    case hipMemAdviseSetAccessedBy:
        setting =
            (svm_pair){HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE, agent_at(location).handle};
        break;
    case hipMemAdviseUnsetAccessedBy:
        setting = (svm_pair){HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, agent_at(location).handle};
        break;
    case hipMemAdviseSetCoarseGrain:
        setting =
            (svm_pair){HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG, HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED};
        break;
    case hipMemAdviseUnsetCoarseGrain:
        setting = (svm_pair){HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG, HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED};
        break;
    default:
        return fail(hipErrorInvalidValue, "%d is not a hipMemoryAdvise", (int)advice);
    }
    return can_move(range) ? svm_set(range->address, size, setting) : hipSuccess;
}

struct prefetch {
    void *address;
    size_t size;
    hsa_agent_t destination;
};

/* The driver migrates when the host asks, so a prefetch is a host call. */
static void run_prefetch(void *data, hipError_t status)
{
    struct prefetch prefetch = *(const struct prefetch *)data;
    free(data);
    struct signal *done = NULL;
    if (status || signal_acquire(&done))
        return;
    /* If the driver declines, the pages work where they are. */
    if (rocr.amd_svm_prefetch_async(prefetch.address, prefetch.size, prefetch.destination, 0, NULL,
                                    done->handle) == HSA_STATUS_SUCCESS)
        (void)signal_wait(done);
    signal_release(done);
}

hipError_t migration_prefetch(struct stream *stream, const struct range *range, size_t size,
                              int location)
{
    if (!can_move(range))
        return hipSuccess;
    struct prefetch prefetch = {(void *)range->address, size, agent_at(location)};
    return gate_submit_host_call(stream, run_prefetch, &prefetch, sizeof(prefetch));
}

/* The driver keeps no such record for the CPU. */
static hipError_t list_accessors(const struct range *range, size_t size, int *values, size_t count)
{
    size_t found = 0;
    for (uint32_t i = 0; can_move(range) && i < agent_count && found < count; i++) {
        svm_pair query = {HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, agents[i].gpu.handle};
        hipError_t error = svm_get(range->address, size, &query);
        if (error)
            return error;
        if (query.attribute == HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE)
            values[found++] = (int)i;
    }
    while (found < count)
        values[found++] = hipInvalidDeviceId;
    return hipSuccess;
}

static bool is_coarse(const struct range *range)
{
    return range->is_known && (range->allocation.kind == MEMORY_DEVICE ||
                               range->allocation.kind == MEMORY_HOST_COARSE);
}

hipError_t migration_query(const struct range *range, size_t size, hipMemRangeAttribute attribute,
                           int *values, size_t count)
{
    /* Each starts as the answer for memory that cannot move. */
    svm_pair query = {0};
    bool is_location = false;
    switch (attribute) {
    case hipMemRangeAttributeAccessedBy:
        return list_accessors(range, size, values, count);
    case hipMemRangeAttributeReadMostly:
        query.attribute = HSA_AMD_SVM_ATTRIB_READ_MOSTLY;
        break;
    case hipMemRangeAttributePreferredLocation:
        query.attribute = HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION;
        is_location = true;
        break;
    case hipMemRangeAttributeLastPrefetchLocation:
        query.attribute = HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION;
        is_location = true;
        break;
    case hipMemRangeAttributeCoherencyMode:
        /* HIP numbers the modes as ROCr does. */
        query = (svm_pair){HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG,
                           is_coarse(range) ? HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED
                                            : HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED};
        break;
    default:
        return fail(hipErrorInvalidValue, "%d is not a hipMemRangeAttribute", (int)attribute);
    }
    hipError_t error = can_move(range) ? svm_get(range->address, size, &query) : hipSuccess;
    if (error)
        return error;
    if (attribute == hipMemRangeAttributeReadMostly)
        query.value = query.value != 0;
    values[0] = is_location ? location_of(query.value) : (int)query.value;
    return hipSuccess;
}
