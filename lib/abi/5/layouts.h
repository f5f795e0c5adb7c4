/* The structures that ABI 6 changed, as they were before. */
#ifndef LIB_ABI_5_LAYOUTS_H
#define LIB_ABI_5_LAYOUTS_H

#include <aquila/hip/strided.h>

typedef struct HIP_MEMCPY3D_ABI5 {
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
} HIP_MEMCPY3D_ABI5;

#endif
