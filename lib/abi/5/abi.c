#include "lib/abi/abi.h"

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
};

struct narrow_copy_3d {
    uint32_t srcXInBytes;
    uint32_t srcY;
    uint32_t srcZ;
    uint32_t srcLOD;
    hipMemoryType srcMemoryType;
    const void *srcHost;
    hipDeviceptr_t srcDevice;
    hipArray_t srcArray;
    uint32_t srcPitch;
    uint32_t srcHeight;
    uint32_t dstXInBytes;
    uint32_t dstY;
    uint32_t dstZ;
    uint32_t dstLOD;
    hipMemoryType dstMemoryType;
    void *dstHost;
    hipDeviceptr_t dstDevice;
    hipArray_t dstArray;
    uint32_t dstPitch;
    uint32_t dstHeight;
    uint32_t WidthInBytes;
    uint32_t Height;
    uint32_t Depth;
};

HIP_MEMCPY3D abi_read_copy_3d(const void *copy)
{
    const struct narrow_copy_3d *old = copy;
    return (HIP_MEMCPY3D){old->srcXInBytes,   old->srcY,      old->srcZ,          old->srcLOD,
                          old->srcMemoryType, old->srcHost,   old->srcDevice,     old->srcArray,
                          old->srcPitch,      old->srcHeight, old->dstXInBytes,   old->dstY,
                          old->dstZ,          old->dstLOD,    old->dstMemoryType, old->dstHost,
                          old->dstDevice,     old->dstArray,  old->dstPitch,      old->dstHeight,
                          old->WidthInBytes,  old->Height,    old->Depth};
}
