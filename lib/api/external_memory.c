#include "lib/api.h"
#include "lib/checks.h"
#include "lib/memory/external.h"

hipError_t api_hipImportExternalMemory(hipExternalMemory_t *memory,
                                       const hipExternalMemoryHandleDesc *description)
{
    if (!memory || !description)
        return memory ? fail_null(description) : fail_null(memory);
    if (description->size == 0 || description->flags > hipExternalMemoryDedicated)
        return fail(hipErrorInvalidValue, "the size is zero, or the flags are unknown");
    /* Stock HIP takes the handle for a descriptor under each of these types. */
    if (description->type < hipExternalMemoryHandleTypeOpaqueFd ||
        description->type > hipExternalMemoryHandleTypeD3D11ResourceKmt)
        return fail(hipErrorInvalidValue,
                    "the type of handle is %d; use hipExternalMemoryHandleTypeOpaqueFd",
                    (int)description->type);
    return external_import(description->handle.fd, description->size, device_current(), memory);
}

hipError_t api_hipExternalMemoryGetMappedBuffer(void **pointer, hipExternalMemory_t memory,
                                                const hipExternalMemoryBufferDesc *description)
{
    if (!pointer || !description)
        return pointer ? fail_null(description) : fail_null(pointer);
    hipError_t error = check_no_flags(description->flags);
    return error ? error
                 : external_add_buffer(memory, description->offset, description->size, pointer);
}

hipError_t api_hipDestroyExternalMemory(hipExternalMemory_t memory)
{
    return external_destroy(memory);
}
