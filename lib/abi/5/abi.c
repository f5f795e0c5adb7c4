#include "lib/abi/abi.h"

#include "lib/abi/5/layouts.h"

const struct abi abi = {
    .major = 5,
    .version = 50221153,
    .host_memory_type = 0,
    .device_memory_type = 1,
    .managed_memory_type = 0,
    .array_memory_type = 2,
    .unified_memory_type = 3,
    .describes_unregistered = false,
    .bad_shape_error = hipErrorInvalidValue,
    .missing_device_error = hipErrorInvalidValue,
    .limit_range = 3,
    .bad_reservation_error = hipErrorOutOfMemory,
    .first_node_type = 1,
    .registers_per_block = 65536,
    .has_early_flags = true,
    .has_driver_memset_params = true,
};

HIP_MEMCPY3D abi_read_copy_3d(const void *copy)
{
    const HIP_MEMCPY3D_ABI5 *old = copy;
    return (HIP_MEMCPY3D){old->srcXInBytes,   old->srcY,      old->srcZ,          old->srcLOD,
                          old->srcMemoryType, old->srcHost,   old->srcDevice,     old->srcArray,
                          old->srcPitch,      old->srcHeight, old->dstXInBytes,   old->dstY,
                          old->dstZ,          old->dstLOD,    old->dstMemoryType, old->dstHost,
                          old->dstDevice,     old->dstArray,  old->dstPitch,      old->dstHeight,
                          old->WidthInBytes,  old->Height,    old->Depth};
}
