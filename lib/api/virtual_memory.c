#include "aql/fault.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/checks.h"
#include "lib/device/location.h"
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
    return check_no_flags(flags);
}

static hipError_t check_pages(const void *pointer, size_t size)
{
    return size > 0 && ((uintptr_t)pointer | size) % VMEM_GRANULE == 0
               ? hipSuccess
               : fail(hipErrorInvalidValue, "%zu bytes at %p are not one or more pages of %d", size,
                      pointer, VMEM_GRANULE);
}

static hipError_t check_properties(const hipMemAllocationProp *properties, hipError_t missing_error,
                                   struct location *home)
{
    if (!properties)
        return fail_null(properties);
    if (properties->type != hipMemAllocationTypePinned &&
        properties->type != ALLOCATION_TYPE_UNCACHED)
        return fail(hipErrorInvalidValue, "%d is not a hipMemAllocationType",
                    (int)properties->type);
    return location_resolve(properties->location, missing_error, home);
}

hipError_t api_hipMemGetAllocationGranularity(size_t *granularity,
                                              const hipMemAllocationProp *properties,
                                              hipMemAllocationGranularity_flags option)
{
    struct location home;
    hipError_t error = check_call(0);
    if (!error)
        error = granularity ? check_properties(properties, hipErrorInvalidValue, &home)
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

/* ROCr's virtual memory calls refuse the host's pools. So memory for the host is a GPU's, as in
 * stock HIP, and is fine-grained so that both can use it at once. */
static enum memory_kind kind_for(hipMemAllocationType type, struct location home)
{
    if (type == ALLOCATION_TYPE_UNCACHED)
        return memory_nearest_kind(home.device->agent, MEMORY_DEVICE_UNCACHED);
    return home.is_host ? memory_nearest_kind(home.device->agent, MEMORY_DEVICE_FINE)
                        : MEMORY_DEVICE;
}

hipError_t api_hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size,
                            const hipMemAllocationProp *properties, unsigned long long flags)
{
    struct location home;
    hipError_t error = handle ? check_call(flags) : fail_null(handle);
    if (!error)
        error = check_properties(properties, abi.missing_device_error, &home);
    if (!error)
        error = check_pages(NULL, size);
    if (!error)
        error = fault_check();
    if (error)
        return error;
    if (properties->requestedHandleType != hipMemHandleTypeNone &&
        properties->requestedHandleType != hipMemHandleTypePosixFileDescriptor)
        return fail(hipErrorNotSupported, "memory can be shared only as a file descriptor");
    return physical_create(properties, home.device, kind_for(properties->type, home), size, handle);
}

hipError_t api_hipMemRelease(hipMemGenericAllocationHandle_t handle)
{
    return physical_release(handle);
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
    hipError_t error = physical_use(handle, &physical);
    if (error)
        return error;
    *properties = physical->properties;
    physical_end_use(physical);
    return hipSuccess;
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

static hipError_t add_access(const hipMemAccessDesc *access, struct accessors *named,
                             struct permissions *wanted)
{
    struct location accessor;
    hipError_t error = location_resolve(access->location, hipErrorInvalidValue, &accessor);
    if (!error)
        error = check_access_flags(access->flags);
    if (error)
        return error;
    if (accessor.is_host) {
        named->host = true;
        wanted->host = access->flags;
        return hipSuccess;
    }
    uint64_t bit = agent_bit(accessor.device->agent);
    named->gpus |= bit;
    wanted->readers = (wanted->readers & ~bit) | (access->flags ? bit : 0);
    wanted->writers =
        (wanted->writers & ~bit) | (access->flags == hipMemAccessFlagsProtReadWrite ? bit : 0);
    return hipSuccess;
}

hipError_t api_hipMemSetAccess(void *pointer, size_t size, const hipMemAccessDesc *list,
                               size_t count)
{
    if (!list || count == 0)
        return fail(hipErrorInvalidValue, "the list is null or empty");
    struct accessors named = {0};
    struct permissions wanted = {0};
    hipError_t error = check_pages(pointer, size);
    for (size_t i = 0; i < count && !error; i++)
        error = add_access(&list[i], &named, &wanted);
    return error ? error : reservation_permit((uintptr_t)pointer, size, named, wanted);
}

hipError_t api_hipMemGetAccess(unsigned long long *flags, const hipMemLocation *location,
                               void *pointer)
{
    if (!flags || !location)
        return flags ? fail_null(location) : fail_null(flags);
    struct allocation allocation = {0};
    struct permissions permissions;
    struct location accessor;
    hipError_t error = location_resolve(*location, hipErrorInvalidValue, &accessor);
    if (!error)
        error = reservation_describe((uintptr_t)pointer, 1, &allocation, &permissions);
    if (error)
        return error;
    uint64_t bit = agent_bit(accessor.device->agent);
    if (accessor.is_host)
        *flags = permissions.host;
    else if (permissions.writers & bit)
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
    error = physical_use(handle, &physical);
    if (error)
        return error;
    if (type != hipMemHandleTypePosixFileDescriptor ||
        physical->properties.requestedHandleType != type)
        error =
            fail(hipErrorInvalidValue,
                 "memory is exported as a file descriptor, and must have been created for that");
    else
        error = vmem_export(physical->memory, descriptor);
    physical_end_use(physical);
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
