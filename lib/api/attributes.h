/* hipDeviceGetAttribute's view of a device. */
#ifndef LIB_API_ATTRIBUTES_H
#define LIB_API_ATTRIBUTES_H

#include "lib/device/device.h"

/* The two HDP attributes store a pointer at `value`, as in stock HIP. */
hipError_t attribute_read(const struct device *device, hipDeviceAttribute_t attribute, int *value);

#endif
