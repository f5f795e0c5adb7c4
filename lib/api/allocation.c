#include "lib/api.h"
#include "lib/api/checks.h"
#include "lib/memory.h"

hipError_t api_hipMalloc(void **pointer, size_t size)
{
    return memory_allocate(device_current(), MEMORY_DEVICE, size, 0, pointer);
}

hipError_t api_hipHostMalloc(void **pointer, size_t size, unsigned int flags)
{
    const uint32_t coherence = hipHostMallocCoherent | hipHostMallocNonCoherent;
    hipError_t error =
        check_flags(flags, hipHostMallocPortable | hipHostMallocMapped |
                               hipHostMallocWriteCombined | hipHostMallocNumaUser | coherence);
    if (!error && (flags & coherence) == coherence)
        error = fail(hipErrorInvalidValue, "memory cannot be both coherent and non-coherent");
    if (error && pointer)
        *pointer = NULL;
    return error ? error
                 : memory_allocate(device_current(),
                                   flags & hipHostMallocNonCoherent ? MEMORY_HOST_COARSE
                                                                    : MEMORY_HOST,
                                   size, flags, pointer);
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
    hipError_t error = memory_find_freeable(pointer, &allocation);
    return error ? error : memory_free(&allocation);
}

hipError_t api_hipHostFree(void *pointer)
{
    struct allocation allocation;
    if (address_map_find((uintptr_t)pointer, &allocation) &&
        !memory_is_host((enum memory_kind)allocation.kind))
        return fail(hipErrorInvalidValue, "%p is device memory; free it with hipFree", pointer);
    return api_hipFree(pointer);
}

/* Arrays are not supported, but static texture references call this before main. */
hipChannelFormatDesc api_hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind)
{
    return (hipChannelFormatDesc){x, y, z, w, kind};
}
