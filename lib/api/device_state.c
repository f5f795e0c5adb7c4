#include "base/hsa/scratch.h"
#include "graph/memory/graph_alloc.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/checks.h"
#include "lib/code/kernel.h"
#include "lib/memory/allocate.h"
#include "lib/memory/peer.h"
#include "lib/memory/reclaim.h"

enum {
    STACK_GRANULE = 16
};

/* Host memory, arrays, events and modules stay, since programs go on using them with stock HIP. */
hipError_t api_hipDeviceReset(void)
{
    struct device *device = device_current();
    hipError_t error = devices_synchronize(agent_bit(device->agent));
    if (!error)
        error = stream_destroy_adopted(&device->streams);
    if (!error) {
        graph_allocs_free_all(device->agent->ordinal);
        error = memory_free_all(device);
    }
    if (error)
        return error;
    peer_disable_all(device);
    device_restore_defaults(device);
    return hipSuccess;
}

hipError_t api_hipGetDeviceFlags(unsigned int *flags)
{
    if (!flags)
        return fail_null(flags);
    *flags = atomic_load_explicit(&device_current()->flags, memory_order_relaxed);
    return hipSuccess;
}

hipError_t api_hipSetDeviceFlags(unsigned int flags)
{
    return device_set_flags(device_current(), flags);
}

/* The runtime has started by now, and a device takes its queues and memory as it needs them. */
hipError_t api_hipInitDevice(int device, unsigned int device_flags, unsigned int flags)
{
    struct device *found = NULL;
    hipError_t error = device_resolve(device, &found);
    if (!error)
        error = check_flags(flags, hipInitDeviceFlagsAreValid);
    if (!error && flags)
        error = device_set_flags(found, device_flags);
    if (!error)
        device_note_use(found);
    return error;
}

/* Writes from PCIe reach VRAM through the host data path. Reading its register back waits for the
 * flush, as in stock HIP. */
hipError_t api_hipDeviceFlushGPUDirectRDMAWrites(hipFlushGPUDirectRDMAWritesTarget target,
                                                 hipFlushGPUDirectRDMAWritesScope scope)
{
    if (target != hipFlushGPUDirectRDMAWritesTargetCurrentDevice)
        return fail(hipErrorInvalidValue, "%d is not a target of a flush", (int)target);
    if (scope != hipFlushGPUDirectRDMAWritesToOwner &&
        scope != hipFlushGPUDirectRDMAWritesToAllDevices)
        return fail(hipErrorInvalidValue, "%d is not a scope of a flush", (int)scope);
    volatile unsigned int *flush = device_current()->properties.hdpMemFlushCntl;
    if (!flush)
        return fail(hipErrorNotSupported, "the driver has not mapped this GPU's flush register");
    *flush = 1;
    (void)*flush;
    return hipSuccess;
}

static bool is_scratch_limit(hipLimit_t limit)
{
    return limit >= hipExtLimitScratchMin && limit <= hipExtLimitScratchCurrent &&
           (int)limit < abi.limit_range;
}

static hipError_t get_scratch_limit(size_t *value, hipLimit_t limit)
{
    const struct agent *agent = device_current()->agent;
    size_t bytes = 0;
    hipError_t error = limit == hipExtLimitScratchCurrent ? scratch_limit(agent, &bytes)
                                                          : scratch_greatest_limit(agent, &bytes);
    if (!error)
        *value = limit == hipExtLimitScratchMin ? 0 : bytes;
    return error;
}

static hipError_t refuse_limit(hipLimit_t limit)
{
    if (limit == hipLimitPrintfFifoSize)
        return fail(hipErrorUnsupportedLimit, "printf has no buffer whose size could be chosen");
    return fail((int)limit < abi.limit_range ? hipErrorUnsupportedLimit : hipErrorInvalidValue,
                "limit %d is unknown or not supported", (int)limit);
}

hipError_t api_hipDeviceGetLimit(size_t *value, hipLimit_t limit)
{
    if (!value)
        return fail_null(value);
    if (is_scratch_limit(limit))
        return get_scratch_limit(value, limit);
    if (limit == hipLimitStackSize)
        *value = atomic_load_explicit(&device_current()->stack_bytes, memory_order_relaxed);
    else if (limit == hipLimitMallocHeapSize)
        *value = atomic_load_explicit(&device_current()->heap_bytes, memory_order_relaxed);
    else
        return refuse_limit(limit);
    return hipSuccess;
}

hipError_t api_hipDeviceSetLimit(hipLimit_t limit, size_t value)
{
    struct device *device = device_current();
    if (is_scratch_limit(limit))
        return limit == hipExtLimitScratchCurrent
                   ? scratch_set_limit(device->agent, value)
                   : fail(hipErrorUnsupportedLimit,
                          "only hipExtLimitScratchCurrent can be set, and not its bounds");
    if (limit != hipLimitStackSize && limit != hipLimitMallocHeapSize)
        return refuse_limit(limit);
    size_t most =
        limit == hipLimitStackSize ? PRIVATE_BYTES_LIMIT : device->properties.totalGlobalMem - 1;
    if (value > most)
        return fail(hipErrorInvalidValue, "that limit can be at most %zu bytes, not %zu", most,
                    value);
    if (limit == hipLimitStackSize)
        atomic_store_explicit(&device->stack_bytes, (uint32_t)align_up(value, STACK_GRANULE),
                              memory_order_relaxed);
    else
        atomic_store_explicit(&device->heap_bytes, value, memory_order_relaxed);
    return hipSuccess;
}

hipError_t api_hipDeviceGetCacheConfig(hipFuncCache_t *config)
{
    if (!config)
        return fail_null(config);
    *config = hipFuncCachePreferNone;
    return hipSuccess;
}

hipError_t api_hipDeviceSetCacheConfig(hipFuncCache_t config)
{
    hipError_t error = check_cache_config(config);
    return error ? error : check_no_capture_since_7("hipDeviceSetCacheConfig");
}

hipError_t api_hipDeviceGetSharedMemConfig(hipSharedMemConfig *config)
{
    if (!config)
        return fail_null(config);
    *config = hipSharedMemBankSizeFourByte;
    return hipSuccess;
}

hipError_t api_hipDeviceSetSharedMemConfig(hipSharedMemConfig config)
{
    hipError_t error = check_bank_config(config);
    return error ? error : check_no_capture_since_7("hipDeviceSetSharedMemConfig");
}
