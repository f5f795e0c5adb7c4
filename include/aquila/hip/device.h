/* Starting the runtime, and choosing and querying devices. */
#ifndef AQUILA_HIP_DEVICE_H
#define AQUILA_HIP_DEVICE_H

#include "error.h"
#include "function.h"
#include "properties.h"
#include "types.h"

#define hipChooseDevice hipChooseDeviceR0600
#define hipGetDeviceProperties hipGetDevicePropertiesR0600

#define hipDeviceScheduleAuto 0x0U
#define hipDeviceScheduleSpin 0x1U
#define hipDeviceScheduleYield 0x2U
#define hipDeviceScheduleBlockingSync 0x4U
#define hipDeviceScheduleMask 0x7U
#define hipDeviceMapHost 0x8U
#define hipDeviceLmemResizeToMax 0x10U

typedef enum hipLimit_t {
    hipLimitStackSize = 0,
    hipLimitPrintfFifoSize = 1,
    hipLimitMallocHeapSize = 2,
    hipLimitRange = 3,
} hipLimit_t;

typedef enum hipDriverProcAddressQueryResult {
    HIP_GET_PROC_ADDRESS_SUCCESS = 0,
    HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND = 1,
    HIP_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT = 2,
} hipDriverProcAddressQueryResult;

hipError_t hipInit(unsigned int flags);
hipError_t hipRuntimeGetVersion(int *version);
hipError_t hipDriverGetVersion(int *version);
hipError_t hipGetProcAddress(const char *name, void **function, int version, uint64_t flags,
                             hipDriverProcAddressQueryResult *status);

hipError_t hipGetDeviceCount(int *count);
hipError_t hipGetDevice(int *device);
hipError_t hipSetDevice(int device);
/* Makes the first listed device current, unless this thread has chosen a device. */
hipError_t hipSetValidDevices(int *candidates, int count);
hipError_t hipDeviceSynchronize(void);

hipError_t hipDeviceReset(void);
hipError_t hipGetDeviceFlags(unsigned int *flags);
hipError_t hipSetDeviceFlags(unsigned int flags);
hipError_t hipDeviceGetLimit(size_t *value, hipLimit_t limit);
hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
hipError_t hipDeviceGetCacheConfig(hipFuncCache_t *config);
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t config);
hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig *config);
hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig config);

hipError_t hipChooseDeviceR0600(int *device, const hipDeviceProp_tR0600 *wanted);
hipError_t hipChooseDeviceR0000(int *device, const hipDeviceProp_tR0000 *wanted);
hipError_t hipDeviceGet(hipDevice_t *device, int ordinal);
hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *properties, int device);
hipError_t hipGetDevicePropertiesR0000(hipDeviceProp_tR0000 *properties, int device);
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device);
hipError_t hipDeviceGetName(char *name, int length, hipDevice_t device);
hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device);
hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device);
hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device);
hipError_t hipDeviceGetPCIBusId(char *bus_id, int length, int device);
hipError_t hipDeviceGetByPCIBusId(int *device, const char *bus_id);

#endif
