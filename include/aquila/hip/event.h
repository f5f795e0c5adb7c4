/* Events. */
#ifndef AQUILA_HIP_EVENT_H
#define AQUILA_HIP_EVENT_H

#include "error.h"
#include "types.h"

#define hipEventDefault 0x0U
#define hipEventBlockingSync 0x1U
#define hipEventDisableTiming 0x2U
#define hipEventInterprocess 0x4U
#define hipEventDisableSystemFence 0x20000000U
#define hipEventReleaseToDevice 0x40000000U
#define hipEventReleaseToSystem 0x80000000U

#define hipEventRecordDefault 0x0U
#define hipEventRecordExternal 0x1U
#define hipEventWaitDefault 0x0U
#define hipEventWaitExternal 0x1U

hipError_t hipEventCreate(hipEvent_t *event);
hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned int flags);
hipError_t hipEventDestroy(hipEvent_t event);
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream);
hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned int flags);
hipError_t hipEventQuery(hipEvent_t event);
hipError_t hipEventSynchronize(hipEvent_t event);
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);

#endif
