#include "aql/fault.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/checks.h"
#include "lib/memory/allocate.h"
#include "lib/memory/reservation.h"

/* HIP 7's hipMemAllocationTypeUncached, which RCCL asks for. */
#define ALLOCATION_TYPE_UNCACHED ((hipMemAllocationType)0x40000000)

/* No program has data below this address, and no process has so many descriptors. */
#define LOWEST_DATA_ADDRESS (4 * MIB)

static hipError_t check_call(unsigned long long flags)
{
    if (!memory_can_be_virtual())
        return fail_loudly(
            hipErrorNotSupported,
            "virtual memory management needs ABI 6 or later, and a ROCr and a kernel "
            "driver that have it");
    return flags ? fail(hipErrorInvalidValue, "the flags must be 0") : hipSuccess;
}

static hipError_t check_pages(const void *pointer, size_t size)
{
    return size > 0 && ((uintptr_t)pointer | size) % VMEM_GRANULE == 0
               ? hipSuccess
               : fail(hipErrorInvalidValue, "%zu bytes at %p are not one or more pages of %d", size,
                      pointer, VMEM_GRANULE);
}

static hipError_t check_properties(const hipMemAllocationProp *properties, hipError_t missing_error)
{
    if (!properties)
        return fail_null(properties);
    if (properties->type != hipMemAllocationTypePinned &&
        properties->type != ALLOCATION_TYPE_UNCACHED)
        return fail(hipErrorInvalidValue, "%d is not a hipMemAllocationType",
                    (int)properties->type);
    return device_check_location(properties->location, missing_error);
}

hipError_t api_hipMemGetAllocationGranularity(size_t *granularity,
                                              const hipMemAllocationProp *properties,
                                              hipMemAllocationGranularity_flags option)
{
    hipError_t error = check_call(0);
    if (!error)
        error = granularity ? check_properties(properties, hipErrorInvalidValue)
                            : fail_null(granularity);
    if (error)
        return error;
    if ((uint32_t)option > hipMemAllocationGranularityRecommended)
        return fail(hipErrorInvalidValue, "%d is not a kind of granularity", (int)option);
    *granularity = option == hipMemAllocationGranularityMinimum ? VMEM_GRANULE : VMEM_LARGE_GRANULE;
    return hipSuccess;
}

/* Stock HIP calls a bad size or alignment a lack of memory, and its tests expect that. */
hipError_t api_hipMemAddressReserve(void **pointer, size_t size, size_t alignment, void *hint,
                                    unsigned long long flags)
{
    hipError_t error = pointer ? check_call(flags) : fail_null(pointer);
    if (error)
        return error;
    if (check_pages(NULL, size) || alignment & (alignment - 1) ||
        max_u64(size, alignment) > TLSF_SIZE_LIMIT)
        return fail(
            abi.bad_reservation_error,
            "the size must be a multiple of %d and the alignment a power of two, both within "
            "the address space; they are %zu and %zu",
            VMEM_GRANULE, size, alignment);
    /* Large pages need aligned addresses, but a hint asks for one place. */
    alignment =
        max_u64(alignment, size >= VMEM_LARGE_GRANULE && !hint ? VMEM_LARGE_GRANULE : VMEM_GRANULE);
    return reservation_create(size, alignment, (uintptr_t)hint % alignment ? 0 : (uintptr_t)hint,
                              pointer);
}

hipError_t api_hipMemAddressFree(void *pointer, size_t size)
{
    hipError_t error = check_call(0);
    return error ? error : reservation_destroy((uintptr_t)pointer, size);
}

hipError_t api_hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size,
                            const hipMemAllocationProp *properties, unsigned long long flags)
{
    hipError_t error = handle ? check_call(flags) : fail_null(handle);
    if (!error)
        error = check_properties(properties, abi.missing_device_error);
    if (!error)
        error = check_pages(NULL, size);
    if (!error)
        error = fault_check();
    if (error)
        return error;
    if (properties->requestedHandleType != hipMemHandleTypeNone &&
        properties->requestedHandleType != hipMemHandleTypePosixFileDescriptor)
        return fail(hipErrorNotSupported, "memory can be shared only as a file descriptor");
    enum memory_kind kind =
        properties->type == ALLOCATION_TYPE_UNCACHED
            ? memory_nearest_kind(&agents[properties->location.id], MEMORY_DEVICE_UNCACHED)
            : MEMORY_DEVICE;
    return physical_create(properties, kind, size, handle);
}

hipError_t api_hipMemRelease(hipMemGenericAllocationHandle_t handle)
{
    struct physical *physical = NULL;
    lock_acquire(&virtual_lock);
    hipError_t error = physical_resolve(handle, &physical);
    if (!error && physical->references == 0)
        error =
            fail(hipErrorInvalidValue, "the handle was already released; only a mapping is left");
    if (!error) {
        physical->references--;
        physical_collect(physical);
    }
    lock_release(&virtual_lock);
    return error;
}

hipError_t api_hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t *handle, void *pointer)
{
    return handle ? reservation_retain((uintptr_t)pointer, handle) : fail_null(handle);
}

hipError_t api_hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp *properties,
                                                       hipMemGenericAllocationHandle_t handle)
{
    if (!properties)
        return fail_null(properties);
    struct physical *physical = NULL;
    lock_acquire(&virtual_lock);
    hipError_t error = physical_resolve(handle, &physical);
    if (!error)
        *properties = physical->properties;
    lock_release(&virtual_lock);
    return error;
}

hipError_t api_hipMemMap(void *pointer, size_t size, size_t offset,
                         hipMemGenericAllocationHandle_t handle, unsigned long long flags)
{
    hipError_t error = check_call(flags);
    if (!error)
        error = check_pages(pointer, size);
    if (!error && offset != 0)
        error = fail(hipErrorInvalidValue, "ROCr can map memory only from its start, not from %zu",
                     offset);
    return error ? error : reservation_map((uintptr_t)pointer, size, handle);
}

hipError_t api_hipMemUnmap(void *pointer, size_t size)
{
    hipError_t error = check_pages(pointer, size);
    return error ? error : reservation_unmap((uintptr_t)pointer, size);
}

hipError_t api_hipMemSetAccess(void *pointer, size_t size, const hipMemAccessDesc *list,
                               size_t count)
{
    if (!list || count == 0)
        return fail(hipErrorInvalidValue, "the list is null or empty");
    uint64_t named = 0;
    struct permissions wanted = {0};
    hipError_t error = check_pages(pointer, size);
    for (size_t i = 0; i < count && !error; i++) {
        error = device_check_location(list[i].location, hipErrorInvalidValue);
        if (!error)
            error = check_access_flags(list[i].flags);
        uint64_t bit = error ? 0 : agent_bit(&agents[list[i].location.id]);
        named |= bit;
        wanted.readers = (wanted.readers & ~bit) | (list[i].flags ? bit : 0);
        wanted.writers =
            (wanted.writers & ~bit) | (list[i].flags == hipMemAccessFlagsProtReadWrite ? bit : 0);
    }
    return error ? error : reservation_permit((uintptr_t)pointer, size, named, wanted);
}

hipError_t api_hipMemGetAccess(unsigned long long *flags, const hipMemLocation *location,
                               void *pointer)
{
    if (!flags || !location)
        return flags ? fail_null(location) : fail_null(flags);
    struct allocation allocation = {0};
    struct permissions permissions;
    hipError_t error = device_check_location(*location, hipErrorInvalidValue);
    if (!error)
        error = reservation_describe((uintptr_t)pointer, 1, &allocation, &permissions);
    if (error)
        return error;
    uint64_t bit = agent_bit(&agents[location->id]);
    if (permissions.writers & bit)
        *flags = hipMemAccessFlagsProtReadWrite;
    else
        *flags = permissions.readers & bit ? hipMemAccessFlagsProtRead : hipMemAccessFlagsProtNone;
    return hipSuccess;
}

hipError_t api_hipMemExportToShareableHandle(void *descriptor,
                                             hipMemGenericAllocationHandle_t handle,
                                             hipMemAllocationHandleType type,
                                             unsigned long long flags)
{
    hipError_t error = descriptor ? check_call(flags) : fail_null(descriptor);
    if (error)
        return error;
    struct physical *physical = NULL;
    lock_acquire(&virtual_lock);
    error = physical_resolve(handle, &physical);
    if (!error && (type != hipMemHandleTypePosixFileDescriptor ||
                   physical->properties.requestedHandleType != type))
        error =
            fail(hipErrorInvalidValue,
                 "memory is exported as a file descriptor, and must have been created for that");
    if (!error)
        error = vmem_export(physical->memory, descriptor);
    lock_release(&virtual_lock);
    return error;
}

/* Stock HIP 6 takes the descriptor's address. CUDA, and programs that follow it, pass its value. */
hipError_t api_hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t *handle,
                                               void *descriptor, hipMemAllocationHandleType type)
{
    if (!handle || !descriptor)
        return handle ? fail_null(descriptor) : fail_null(handle);
    hipError_t error = check_call(0);
    if (error)
        return error;
    if (type != hipMemHandleTypePosixFileDescriptor)
        return fail(hipErrorNotSupported, "memory can be shared only as a file descriptor");
    intptr_t value = (intptr_t)descriptor;
    return physical_import(
        value < (intptr_t)LOWEST_DATA_ADDRESS ? (int)value : *(const int *)descriptor, handle);
}
