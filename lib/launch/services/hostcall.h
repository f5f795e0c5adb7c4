/* Hostcall: a wave takes a packet from a free stack in host memory, pushes it onto a ready stack,
 * rings a signal and spins until a host thread has answered. */
#ifndef LIB_LAUNCH_SERVICES_HOSTCALL_H
#define LIB_LAUNCH_SERVICES_HOSTCALL_H

#include "lib/device/device.h"

/* Makes a buffer, which is served once it is the device's `hostcall_buffer`. The caller serialises
 * calls. */
hipError_t hostcall_create(struct device *device, void **buffer);

#endif
