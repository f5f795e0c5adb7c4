#include "base/hsa/address_map.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/api/checks.h"

enum {
    NO_DEVICE = -2
};

hipError_t api_hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    if (!attributes || !pointer)
        return attributes ? fail_null(pointer) : fail_null(attributes);
    struct allocation allocation;
    if (!address_map_find((uintptr_t)pointer, &allocation)) {
        if (!abi.describes_unregistered)
            return fail(hipErrorInvalidValue, "%p was not allocated by HIP", pointer);
        *attributes =
            (hipPointerAttribute_t){.type = hipMemoryTypeUnregistered, .device = NO_DEVICE};
        return hipSuccess;
    }
    bool is_host = memory_is_host((enum memory_kind)allocation.kind);
    *attributes = (hipPointerAttribute_t){
        .type = (hipMemoryType)(is_host ? abi.host_memory_type : abi.device_memory_type),
        .device = allocation.device,
        .devicePointer = (void *)pointer,
        .hostPointer = is_host ? (void *)pointer : NULL,
        .allocationFlags = allocation.flags,
    };
    return hipSuccess;
}

hipError_t api_hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t pointer)
{
    struct allocation allocation;
    if (!address_map_find((uintptr_t)pointer, &allocation))
        return fail(hipErrorNotFound, "%p was not allocated by HIP, or it has been freed", pointer);
    if (base)
        *base = (void *)allocation.base;
    if (size)
        *size = allocation.size;
    return hipSuccess;
}

static hipError_t find_pinned(const void *pointer, struct allocation *allocation)
{
    bool pinned = address_map_find((uintptr_t)pointer, allocation) &&
                  memory_is_host((enum memory_kind)allocation->kind);
    return pinned ? hipSuccess
                  : fail(hipErrorInvalidValue, "%p is not pinned host memory", pointer);
}

hipError_t api_hipHostGetDevicePointer(void **device_pointer, void *host_pointer,
                                       unsigned int flags)
{
    struct allocation allocation;
    hipError_t error = device_pointer ? check_flags(flags, 0) : fail_null(device_pointer);
    if (!error)
        error = find_pinned(host_pointer, &allocation);
    if (!error)
        *device_pointer = host_pointer;
    return error;
}

hipError_t api_hipHostGetFlags(unsigned int *flags, void *host_pointer)
{
    struct allocation allocation;
    hipError_t error = flags ? find_pinned(host_pointer, &allocation) : fail_null(flags);
    if (!error)
        *flags = allocation.flags;
    return error;
}
