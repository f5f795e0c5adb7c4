/* External memory: a dma-buf that another API has exported. It is mapped once, and is one entry of
 * the address map. The program's buffers are ranges of it, which may overlap. */
#ifndef LIB_MEMORY_EXTERNAL_H
#define LIB_MEMORY_EXTERNAL_H

#include "lib/device/device.h"

hipError_t external_import(int descriptor, size_t size, const struct device *device, void **handle);
hipError_t external_destroy(const void *handle);

/* The memory stays mapped until the buffer is removed. */
hipError_t external_add_buffer(const void *handle, size_t offset, size_t size, void **pointer);

/* Narrows external memory to the buffer that holds `address` and starts nearest to it, if any. */
bool external_find_buffer(uintptr_t address, struct allocation *allocation);

/* No GPU may be using the buffer. False if none starts at `base`. */
bool external_remove_buffer(uintptr_t base);

#endif
