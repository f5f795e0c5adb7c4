/* The entry points that Aquila refuses. A tool that wraps a slot passes the arguments on, so their
 * number and sizes must be right. Where the public headers lack a type, a structure is incomplete,
 * a handle is a pointer and an enumeration is an `int`. */
#ifndef LIB_ABI_UNSUPPORTED_H
#define LIB_ABI_UNSUPPORTED_H

#include <aquila/hip7.h>
#include <stdbool.h>

struct hipArrayMapInfo;
struct hipArrayMemoryRequirements;
struct hipExtMemcpyAttributes;
struct hipExternalMemoryMipmappedArrayDesc;

/* Resources of graphics APIs. */
hipError_t hipExternalMemoryGetMappedMipmappedArray(
    struct hipMipmappedArray **mipmap, void *memory,
    const struct hipExternalMemoryMipmappedArrayDesc *description);
hipError_t hipGLGetDevices(unsigned int *count, int *found, unsigned int room, int which);
hipError_t hipGraphicsGLRegisterBuffer(void **resource, unsigned int buffer, unsigned int flags);
hipError_t hipGraphicsGLRegisterImage(void **resource, unsigned int image, unsigned int target,
                                      unsigned int flags);
hipError_t hipGraphicsMapResources(int count, void **resources, hipStream_t stream);
hipError_t hipGraphicsResourceGetMappedPointer(void **pointer, size_t *size, void *resource);
hipError_t hipGraphicsSubResourceGetMappedArray(hipArray_t *array, void *resource,
                                                unsigned int index, unsigned int level);
hipError_t hipGraphicsUnmapResources(int count, void **resources, hipStream_t stream);
hipError_t hipGraphicsUnregisterResource(void *resource);

/* Mipmapped and sparse arrays. */
hipError_t hipFreeMipmappedArray(struct hipMipmappedArray *mipmap);
hipError_t hipGetMipmappedArrayLevel(hipArray_t *array, const struct hipMipmappedArray *mipmap,
                                     unsigned int level);
hipError_t hipMallocMipmappedArray(struct hipMipmappedArray **mipmap,
                                   const hipChannelFormatDesc *format, hipExtent extent,
                                   unsigned int levels, unsigned int flags);
hipError_t hipMemMapArrayAsync(struct hipArrayMapInfo *mappings, unsigned int count,
                               hipStream_t stream);
hipError_t hipMipmappedArrayCreate(struct hipMipmappedArray **mipmap,
                                   struct HIP_ARRAY3D_DESCRIPTOR *description, unsigned int levels);
hipError_t hipMipmappedArrayDestroy(struct hipMipmappedArray *mipmap);
hipError_t hipMipmappedArrayGetLevel(hipArray_t *array, struct hipMipmappedArray *mipmap,
                                     unsigned int level);
hipError_t hipMipmappedArrayGetMemoryRequirements(struct hipArrayMemoryRequirements *needs,
                                                  struct hipMipmappedArray *mipmap,
                                                  hipDevice_t device);

/* Copies. */
hipError_t hipExtMemcpyBatchAsync(void **to, void **from, size_t *sizes, size_t *to_sizes,
                                  void *waits, void *signals, size_t count,
                                  struct hipExtMemcpyAttributes *attributes,
                                  size_t *attribute_starts, size_t attribute_count,
                                  hipStream_t stream);

/* Tools. */
bool hipEnableActivityCallback(uint32_t id, bool is_enabled);
void hipInitActivityCallback(void *id_callback, void *work_callback, void *data);
hipError_t hipProfilerDisableExt(uint64_t *end_id);
hipError_t hipProfilerEnableExt(uint64_t *start_id, uint64_t flags);
hipError_t hipProfilerGetRecordsExt(const void **chunks, size_t *chunk_count, size_t *chunk_size,
                                    size_t *record_count);
hipError_t hipProfilerRegisterChunkCallbackExt(void *callback, void *data);
hipError_t hipRegisterActivityCallback(uint32_t id, void *callback, void *data);
hipError_t hipRegisterApiCallback(uint32_t id, void *callback, void *data);
hipError_t hipRemoveActivityCallback(uint32_t id);
hipError_t hipRemoveApiCallback(uint32_t id);

/* Devices and launches. */
void _ZN8hip_impl22hipLaunchKernelGGLImplEmRK4dim3S2_jP12ihipStream_tPPv(
    uint64_t stub, const dim3 *grid, const dim3 *block, uint32_t shared_bytes, hipStream_t stream,
    void **arguments);
hipError_t hipDeviceGetLuid(char *luid, unsigned int *node_mask, hipDevice_t device);
hipError_t hipOccupancyMaxActiveClusters(int *clusters, const void *stub,
                                         const hipLaunchConfig_t *config);
hipError_t hipOccupancyMaxPotentialClusterSize(int *cluster_size, const void *stub,
                                               const hipLaunchConfig_t *config);

#endif
