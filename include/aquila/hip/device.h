/* Starting the runtime, and choosing and querying devices. */
#ifndef AQUILA_HIP_DEVICE_H
#define AQUILA_HIP_DEVICE_H

#include "error.h"
#include "properties.h"
#include "types.h"

#define hipGetDeviceProperties hipGetDevicePropertiesR0600

hipError_t hipInit(unsigned int flags);
hipError_t hipRuntimeGetVersion(int *version);
hipError_t hipDriverGetVersion(int *version);

hipError_t hipGetDeviceCount(int *count);
hipError_t hipGetDevice(int *device);
hipError_t hipSetDevice(int device);
hipError_t hipDeviceSynchronize(void);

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
