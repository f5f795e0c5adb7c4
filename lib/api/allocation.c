#include "base/settings.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/api/graph/nodes.h"
#include "lib/checks.h"
#include "lib/memory/allocate.h"
#include "lib/memory/host_register.h"

/* HIP 7's hipHostMallocUncached and hipExtHostRegisterUncached. */
#define HOST_MALLOC_UNCACHED 0x10000000U
#define HOST_REGISTER_UNCACHED 0x80000000U

static hipError_t allocate(enum memory_kind kind, size_t size, uint32_t flags, void **pointer)
{
    hipError_t error = capture_forbid(memory_is_host(kind) ? "hipHostMalloc" : "hipMalloc");
    if (error && pointer)
        *pointer = NULL;
    return error ? error : memory_allocate(device_current(), kind, size, flags, pointer);
}

hipError_t api_hipMalloc(void **pointer, size_t size)
{
    return allocate(MEMORY_DEVICE, size, 0, pointer);
}

static hipError_t kind_of_flags(uint32_t flags, size_t size, enum memory_kind *kind)
{
    switch (flags) {
    case hipDeviceMallocDefault:
        *kind = MEMORY_DEVICE;
        return hipSuccess;
    case hipDeviceMallocFinegrained:
        *kind = memory_nearest_kind(device_current()->agent, MEMORY_DEVICE_FINE);
        return hipSuccess;
    case hipDeviceMallocUncached:
        *kind = memory_nearest_kind(device_current()->agent, MEMORY_DEVICE_UNCACHED);
        return hipSuccess;
    case hipMallocSignalMemory:
        *kind = MEMORY_HOST;
        return size == sizeof(uint64_t)
                   ? hipSuccess
                   : fail(hipErrorInvalidValue, "signal memory is 8 bytes, not %zu", size);
    case hipDeviceMallocContiguous:
        /* It is meant for a NIC or a peer to write while a kernel runs. */
        *kind = device_current()->agent->pools[MEMORY_DEVICE_UNCACHED].handle
                    ? MEMORY_DEVICE_UNCACHED
                    : MEMORY_DEVICE;
        return raw_can_be_contiguous()
                   ? hipSuccess
                   : fail_loudly(
                         hipErrorNotSupported,
                         "physically contiguous memory needs the ROCr of ROCm 6.2 or later");
    default:
        return fail(hipErrorInvalidValue, "0x%x is not a kind of device memory", flags);
    }
}

hipError_t api_hipExtMallocWithFlags(void **pointer, size_t size, unsigned int flags)
{
    enum memory_kind kind = MEMORY_DEVICE;
    hipError_t error = kind_of_flags(flags, size, &kind);
    if (error && pointer)
        *pointer = NULL;
    return error ? error : allocate(kind, size, flags, pointer);
}

hipError_t api_hipMalloc3D(hipPitchedPtr *pointer, hipExtent extent)
{
    if (!pointer)
        return fail_null(pointer);
    struct device *device = device_current();
    size_t pitch = align_up(extent.width, device->properties.texturePitchAlignment);
    size_t size = 0;
    if (pitch < extent.width || __builtin_mul_overflow(pitch, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        return fail(hipErrorInvalidValue, "%zu x %zu x %zu bytes are more than the address space",
                    extent.width, extent.height, extent.depth);
    hipError_t error = allocate(MEMORY_DEVICE, size, 0, &pointer->ptr);
    if (!error)
        *pointer = (hipPitchedPtr){pointer->ptr, size ? pitch : 0, extent.width, extent.height};
    return error;
}

hipError_t api_hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    if (!pointer || !pitch)
        return pointer ? fail_null(pitch) : fail_null(pointer);
    hipPitchedPtr allocated = {0};
    hipError_t error = api_hipMalloc3D(&allocated, (hipExtent){width, height, 1});
    *pointer = allocated.ptr;
    if (!error)
        *pitch = allocated.pitch;
    return error;
}

hipError_t api_hipMemAllocPitch(hipDeviceptr_t *pointer, size_t *pitch, size_t width, size_t height,
                                unsigned int element_size)
{
    if (width == 0 || height == 0)
        return fail(hipErrorInvalidValue, "%zu x %zu bytes are empty", width, height);
    if (element_size != 4 && element_size != 8 && element_size != 16)
        return fail(hipErrorInvalidValue, "an element has 4, 8 or 16 bytes, not %u", element_size);
    return api_hipMallocPitch(pointer, pitch, width, height);
}

/* This is stock HIP's choice, in which hipHostMallocPortable alone gives coarse-grained memory. */
static enum memory_kind host_kind_of_flags(uint32_t flags)
{
    if (flags & HOST_MALLOC_UNCACHED)
        return MEMORY_HOST_UNCACHED;
    bool is_coherent =
        flags == hipHostMallocDefault ||
        flags & (hipHostMallocCoherent | hipHostMallocMapped | hipHostMallocNumaUser) ||
        setting_value(SETTING_HOST_COHERENT);
    return is_coherent && !(flags & hipHostMallocNonCoherent) ? MEMORY_HOST : MEMORY_HOST_COARSE;
}

hipError_t api_hipHostMalloc(void **pointer, size_t size, unsigned int flags)
{
    const uint32_t coherence = hipHostMallocCoherent | hipHostMallocNonCoherent;
    hipError_t error =
        check_flags(flags, hipHostMallocPortable | hipHostMallocMapped |
                               hipHostMallocWriteCombined | hipHostMallocNumaUser | coherence |
                               (abi.has_uncached_host_flags ? HOST_MALLOC_UNCACHED : 0));
    if (!error && flags & hipHostMallocNonCoherent &&
        flags & (hipHostMallocCoherent | HOST_MALLOC_UNCACHED))
        error =
            fail(hipErrorInvalidValue, "non-coherent memory cannot also be coherent or uncached");
    if (error && pointer)
        *pointer = NULL;
    return error ? error : allocate(host_kind_of_flags(flags), size, flags, pointer);
}

hipError_t api_hipMallocHost(void **pointer, size_t size)
{
    return api_hipHostMalloc(pointer, size, hipHostMallocDefault);
}

/* Like stock HIP's, this frees pinned memory too. */
hipError_t api_hipFree(void *pointer)
{
    if (!pointer)
        return hipSuccess;
    struct allocation allocation;
    hipError_t error = capture_forbid("hipFree");
    if (!error)
        error = memory_find_freeable(pointer, &allocation);
    if (error)
        return error;
    if (allocation.traits & TRAIT_GRAPH)
        return allocation_free(pointer, NULL);
    return allocation.origin == ORIGIN_POOL && abi.frees_pool_blocks_async
               ? memory_free_behind_work(&allocation)
               : memory_free(&allocation);
}

hipError_t api_hipHostFree(void *pointer)
{
    struct allocation allocation;
    if (address_map_find((uintptr_t)pointer, &allocation) && !allocation_is_on_host(&allocation))
        return fail(hipErrorInvalidValue, "%p is device memory; free it with hipFree", pointer);
    return api_hipFree(pointer);
}

/* hipExtHostRegisterCoarseGrained shares its bit with hipHostRegisterReadOnly. Fine-grained,
 * writable memory serves either request. */
hipError_t api_hipHostRegister(void *host_pointer, size_t size, unsigned int flags)
{
    if (!host_pointer || size == 0)
        return fail(hipErrorInvalidValue, "the range to register is null or empty");
    hipError_t error =
        check_flags(flags, hipHostRegisterPortable | hipHostRegisterMapped |
                               hipHostRegisterIoMemory | hipHostRegisterReadOnly |
                               (abi.has_uncached_host_flags ? HOST_REGISTER_UNCACHED : 0));
    if (!error)
        error = capture_forbid("hipHostRegister");
    enum memory_kind kind = flags & HOST_REGISTER_UNCACHED ? MEMORY_HOST_UNCACHED : MEMORY_HOST;
    return error ? error : host_register(device_current(), kind, host_pointer, size, flags);
}

hipError_t api_hipHostUnregister(void *host_pointer)
{
    hipError_t error = host_pointer ? capture_forbid("hipHostUnregister") : fail_null(host_pointer);
    return error ? error : host_unregister(host_pointer);
}

hipError_t api_hipMemGetInfo(size_t *available, size_t *total)
{
    hipError_t error = available ? memory_available(device_current(), available) : hipSuccess;
    if (!error && total)
        *total = device_current()->properties.totalGlobalMem;
    return error;
}
