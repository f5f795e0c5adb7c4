/* What kernels can ask of the runtime while they run: printf, assert and malloc. */
#ifndef LIB_LAUNCH_SERVICES_SERVICES_H
#define LIB_LAUNCH_SERVICES_SERVICES_H

#include "lib/code/kernel.h"
#include "lib/device/device.h"

/* Fills in the hidden arguments for the services that the kernel may call. */
hipError_t services_provide(struct device *device, const struct kernel *kernel,
                            struct hidden_arguments *hidden);

#endif
