/* Managed memory, and hints on where it should be. */
#ifndef AQUILA_HIP_MANAGED_H
#define AQUILA_HIP_MANAGED_H

#include "error.h"
#include "types.h"

#define hipMemAttachGlobal 0x1U
#define hipMemAttachHost 0x2U
#define hipMemAttachSingle 0x4U

#define hipCpuDeviceId (-1)
#define hipInvalidDeviceId (-2)

typedef enum hipMemoryAdvise {
    hipMemAdviseSetReadMostly = 1,
    hipMemAdviseUnsetReadMostly = 2,
    hipMemAdviseSetPreferredLocation = 3,
    hipMemAdviseUnsetPreferredLocation = 4,
    hipMemAdviseSetAccessedBy = 5,
    hipMemAdviseUnsetAccessedBy = 6,
    hipMemAdviseSetCoarseGrain = 100,
    hipMemAdviseUnsetCoarseGrain = 101,
} hipMemoryAdvise;

typedef enum hipMemRangeAttribute {
    hipMemRangeAttributeReadMostly = 1,
    hipMemRangeAttributePreferredLocation = 2,
    hipMemRangeAttributeAccessedBy = 3,
    hipMemRangeAttributeLastPrefetchLocation = 4,
    hipMemRangeAttributeCoherencyMode = 100,
} hipMemRangeAttribute;

typedef enum hipMemRangeCoherencyMode {
    hipMemRangeCoherencyModeFineGrain = 0,
    hipMemRangeCoherencyModeCoarseGrain = 1,
    hipMemRangeCoherencyModeIndeterminate = 2,
} hipMemRangeCoherencyMode;

hipError_t hipMallocManaged(void **pointer, size_t size, unsigned int flags);
hipError_t hipMemAdvise(const void *pointer, size_t size, hipMemoryAdvise advice, int device);
hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device, hipStream_t stream);
hipError_t hipMemRangeGetAttribute(void *value, size_t value_size, hipMemRangeAttribute attribute,
                                   const void *pointer, size_t size);
hipError_t hipMemRangeGetAttributes(void **values, size_t *value_sizes,
                                    hipMemRangeAttribute *attributes, size_t count,
                                    const void *pointer, size_t size);
hipError_t hipStreamAttachMemAsync(hipStream_t stream, void *pointer, size_t size,
                                   unsigned int flags);

#endif
