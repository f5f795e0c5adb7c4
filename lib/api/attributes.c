/* hipDeviceGetAttribute's view of a device. */
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/checks.h"
#include "lib/memory/allocate.h"

#define PROPERTY(attribute, member)                                         \
    {hipDeviceAttribute##attribute, offsetof(hipDeviceProp_tR0600, member), \
     sizeof(((hipDeviceProp_tR0600 *)0)->member)}

/* The attributes that are members of the properties. */
static const struct {
    hipDeviceAttribute_t attribute;
    uint16_t offset;
    uint16_t size;
} mirrored[] = {
    PROPERTY(AccessPolicyMaxWindowSize, accessPolicyMaxWindowSize),
    PROPERTY(AsicRevision, asicRevision),
    PROPERTY(AsyncEngineCount, asyncEngineCount),
    PROPERTY(CanMapHostMemory, canMapHostMemory),
    PROPERTY(CanUseHostPointerForRegisteredMem, canUseHostPointerForRegisteredMem),
    PROPERTY(ClockInstructionRate, clockInstructionRate),
    PROPERTY(ClockRate, clockRate),
    PROPERTY(ComputeCapabilityMajor, major),
    PROPERTY(ComputeCapabilityMinor, minor),
    PROPERTY(ComputeMode, computeMode),
    PROPERTY(ComputePreemptionSupported, computePreemptionSupported),
    PROPERTY(ConcurrentKernels, concurrentKernels),
    PROPERTY(ConcurrentManagedAccess, concurrentManagedAccess),
    PROPERTY(CooperativeLaunch, cooperativeLaunch),
    PROPERTY(CooperativeMultiDeviceLaunch, cooperativeMultiDeviceLaunch),
    PROPERTY(CooperativeMultiDeviceUnmatchedBlockDim, cooperativeMultiDeviceUnmatchedBlockDim),
    PROPERTY(CooperativeMultiDeviceUnmatchedFunc, cooperativeMultiDeviceUnmatchedFunc),
    PROPERTY(CooperativeMultiDeviceUnmatchedGridDim, cooperativeMultiDeviceUnmatchedGridDim),
    PROPERTY(CooperativeMultiDeviceUnmatchedSharedMem, cooperativeMultiDeviceUnmatchedSharedMem),
    PROPERTY(DeviceOverlap, deviceOverlap),
    PROPERTY(DirectManagedMemAccessFromHost, directManagedMemAccessFromHost),
    PROPERTY(EccEnabled, ECCEnabled),
    PROPERTY(GlobalL1CacheSupported, globalL1CacheSupported),
    PROPERTY(HostNativeAtomicSupported, hostNativeAtomicSupported),
    PROPERTY(HostRegisterSupported, hostRegisterSupported),
    PROPERTY(Integrated, integrated),
    PROPERTY(IsLargeBar, isLargeBar),
    PROPERTY(IsMultiGpuBoard, isMultiGpuBoard),
    PROPERTY(KernelExecTimeout, kernelExecTimeoutEnabled),
    PROPERTY(L2CacheSize, l2CacheSize),
    PROPERTY(LocalL1CacheSupported, localL1CacheSupported),
    PROPERTY(LuidDeviceNodeMask, luidDeviceNodeMask),
    PROPERTY(ManagedMemory, managedMemory),
    PROPERTY(MaxBlockDimX, maxThreadsDim[0]),
    PROPERTY(MaxBlockDimY, maxThreadsDim[1]),
    PROPERTY(MaxBlockDimZ, maxThreadsDim[2]),
    PROPERTY(MaxBlocksPerMultiProcessor, maxBlocksPerMultiProcessor),
    PROPERTY(MaxGridDimX, maxGridSize[0]),
    PROPERTY(MaxGridDimY, maxGridSize[1]),
    PROPERTY(MaxGridDimZ, maxGridSize[2]),
    PROPERTY(MaxPitch, memPitch),
    PROPERTY(MaxRegistersPerBlock, regsPerBlock),
    PROPERTY(MaxRegistersPerMultiprocessor, regsPerMultiprocessor),
    PROPERTY(MaxSharedMemoryPerBlock, sharedMemPerBlock),
    PROPERTY(MaxSharedMemoryPerMultiprocessor, maxSharedMemoryPerMultiProcessor),
    PROPERTY(MaxSurface1D, maxSurface1D),
    PROPERTY(MaxTexture1DLinear, maxTexture1DLinear),
    PROPERTY(MaxTexture1DMipmap, maxTexture1DMipmap),
    PROPERTY(MaxTexture1DWidth, maxTexture1D),
    PROPERTY(MaxTexture2DHeight, maxTexture2D[1]),
    PROPERTY(MaxTexture2DWidth, maxTexture2D[0]),
    PROPERTY(MaxTexture3DDepth, maxTexture3D[2]),
    PROPERTY(MaxTexture3DHeight, maxTexture3D[1]),
    PROPERTY(MaxTexture3DWidth, maxTexture3D[0]),
    PROPERTY(MaxTextureCubemap, maxTextureCubemap),
    PROPERTY(MaxThreadsPerBlock, maxThreadsPerBlock),
    PROPERTY(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
    PROPERTY(MemoryBusWidth, memoryBusWidth),
    PROPERTY(MemoryClockRate, memoryClockRate),
    PROPERTY(MemoryPoolSupportedHandleTypes, memoryPoolSupportedHandleTypes),
    PROPERTY(MemoryPoolsSupported, memoryPoolsSupported),
    PROPERTY(MultiGpuBoardGroupID, multiGpuBoardGroupID),
    PROPERTY(MultiprocessorCount, multiProcessorCount),
    PROPERTY(PageableMemoryAccess, pageableMemoryAccess),
    PROPERTY(PageableMemoryAccessUsesHostPageTables, pageableMemoryAccessUsesHostPageTables),
    PROPERTY(PciBusId, pciBusID),
    PROPERTY(PciDeviceId, pciDeviceID),
    PROPERTY(PciDomainID, pciDomainID),
    PROPERTY(PersistingL2CacheMaxSize, persistingL2CacheMaxSize),
    PROPERTY(ReservedSharedMemPerBlock, reservedSharedMemPerBlock),
    PROPERTY(SharedMemPerBlockOptin, sharedMemPerBlockOptin),
    PROPERTY(SharedMemPerMultiprocessor, sharedMemPerMultiprocessor),
    PROPERTY(SingleToDoublePrecisionPerfRatio, singleToDoublePrecisionPerfRatio),
    PROPERTY(StreamPrioritiesSupported, streamPrioritiesSupported),
    PROPERTY(SurfaceAlignment, surfaceAlignment),
    PROPERTY(TccDriver, tccDriver),
    PROPERTY(TextureAlignment, textureAlignment),
    PROPERTY(TexturePitchAlignment, texturePitchAlignment),
    PROPERTY(TotalConstantMemory, totalConstMem),
    PROPERTY(TotalGlobalMem, totalGlobalMem),
    PROPERTY(UnifiedAddressing, unifiedAddressing),
    PROPERTY(WarpSize, warpSize),
};

/* The rate of wall_clock64() on every MI GPU, for a ROCr too old to report it. */
enum {
    USUAL_WALL_CLOCK_HZ = 100000000
};

static int wall_clock_khz(const struct agent *agent)
{
    uint64_t hertz = USUAL_WALL_CLOCK_HZ;
    rocr.agent_get_info(agent->gpu, (hsa_agent_info_t)ROCR_AGENT_TIMESTAMP_FREQUENCY, &hertz);
    return (int)(hertz / 1000);
}

static hipError_t read_mirrored(const struct device *device, hipDeviceAttribute_t attribute,
                                int *value)
{
    for (size_t i = 0; i < ARRAY_LENGTH(mirrored); i++) {
        if (mirrored[i].attribute != attribute)
            continue;
        const void *member = (const char *)&device->properties + mirrored[i].offset;
        *value = mirrored[i].size == sizeof(int) ? *(const int *)member
                                                 : (int)min_u64(*(const size_t *)member, INT32_MAX);
        return hipSuccess;
    }
    return fail(hipErrorInvalidValue, "%d is not a device attribute that has a number",
                (int)attribute);
}

/* The vector registers of a work-item on gfx90a, gfx942 and gfx950, including the accumulators. */
enum {
    VECTOR_REGISTERS_PER_THREAD = 512
};

static bool read_newer(const struct agent *agent, hipDeviceAttribute_t attribute, int *value)
{
    if (attribute == hipDeviceAttributeHostNumaId)
        return rocr.agent_get_info(agent->nearest_cpu, HSA_AGENT_INFO_NODE, value) ==
               HSA_STATUS_SUCCESS;
    if (attribute == hipDeviceAttributeNumberOfXccs)
        *value = (int)max_u64(agent_number(agent, ROCR_AGENT_XCC_COUNT), 1);
    else if (attribute == hipDeviceAttributeMaxAvailableVgprsPerThread)
        *value = VECTOR_REGISTERS_PER_THREAD;
    else if (attribute == hipDeviceAttributePciChipId)
        *value = (int)agent_number(agent, HSA_AMD_AGENT_INFO_CHIP_ID);
    else
        return false;
    return true;
}

/* The two HDP attributes store a pointer at `value`, as in stock HIP. */
static hipError_t read_attribute(const struct device *device, hipDeviceAttribute_t attribute,
                                 int *value)
{
    const struct agent *agent = device->agent;
    if (abi.has_newer_attributes && read_newer(agent, attribute, value))
        return hipSuccess;
    switch (attribute) {
    case hipDeviceAttributeHdpMemFlushCntl:
        memcpy(value, (const void *)&device->properties.hdpMemFlushCntl, sizeof(uintptr_t));
        break;
    case hipDeviceAttributeHdpRegFlushCntl:
        memcpy(value, (const void *)&device->properties.hdpRegFlushCntl, sizeof(uintptr_t));
        break;
    case hipDeviceAttributeWallClockRate:
        *value = wall_clock_khz(agent);
        break;
    case hipDeviceAttributePhysicalMultiProcessorCount:
        *value = (int)agent_number(agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT);
        break;
    case hipDeviceAttributeFineGrainSupport:
        *value =
            agent->pools[MEMORY_DEVICE_FINE].handle || agent->pools[MEMORY_DEVICE_UNCACHED].handle;
        break;
    case hipDeviceAttributeCanUseStreamWaitValue:
        *value = 1;
        break;
    case hipDeviceAttributeVirtualMemoryManagementSupported:
        *value = memory_can_be_virtual();
        break;
    case hipDeviceAttributeImageSupport:
        *value = device_has_images(device);
        break;
    default:
        return read_mirrored(device, attribute, value);
    }
    return hipSuccess;
}

hipError_t api_hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    struct device *found = NULL;
    hipError_t error = value ? device_resolve(device, &found) : fail_null(value);
    return error ? error : read_attribute(found, attribute, value);
}
