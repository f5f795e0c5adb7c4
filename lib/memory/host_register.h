/* Lends the program's own host memory to the GPUs. */
#ifndef LIB_MEMORY_HOST_REGISTER_H
#define LIB_MEMORY_HOST_REGISTER_H

#include "lib/device/device.h"

/* `size` is not zero. */
hipError_t host_register(struct device *device, enum memory_kind kind, void *host, size_t size,
                         uint32_t flags);

/* Waits for every GPU, and then unpins the range that was registered at `host`. */
hipError_t host_unregister(void *host);

#endif
