#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/checks.h"
#include "lib/memory/allocate.h"
#include "lib/memory/ipc_mem.h"

/* The handle of any pointer into an allocation opens as the allocation's start. */
hipError_t api_hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *pointer)
{
    if (!handle)
        return fail_null(handle);
    struct allocation allocation;
    if (!address_map_find((uintptr_t)pointer, &allocation) || !allocation_is_in_slab(&allocation) ||
        memory_is_host((enum memory_kind)allocation.kind))
        return fail(hipErrorInvalidValue,
                    "%p is not device memory that this process got from hipMalloc or a pool",
                    pointer);
    return ipc_mem_export(&allocation, handle->reserved);
}

hipError_t api_hipIpcOpenMemHandle(void **pointer, hipIpcMemHandle_t handle, unsigned int flags)
{
    if (!pointer)
        return fail_null(pointer);
    if (flags != hipIpcMemLazyEnablePeerAccess && !(flags == 0 && abi.has_early_flags))
        return fail(hipErrorInvalidValue, "the flags must be hipIpcMemLazyEnablePeerAccess");
    if (ipc_mem_is_own(handle.reserved))
        return fail(hipErrorInvalidContext, "a process cannot open its own handle");
    return ipc_mem_open(handle.reserved, device_current(), 0, pointer);
}

hipError_t api_hipIpcCloseMemHandle(void *pointer)
{
    struct allocation allocation;
    if (!address_map_find((uintptr_t)pointer, &allocation) ||
        allocation.origin != ORIGIN_IMPORTED || allocation.base != (uintptr_t)pointer)
        return fail(hipErrorInvalidValue, "%p is not from hipIpcOpenMemHandle, or it was closed",
                    pointer);
    return memory_free(&allocation);
}
