/* Blocks of device memory that are shared between processes. A ticket names a slab and an offset.
 */
#ifndef LIB_MEMORY_IPC_MEM_H
#define LIB_MEMORY_IPC_MEM_H

#include "lib/device/device.h"

#define IPC_MEM_HANDLE_BYTES 64

/* For a block in a slab of device memory. */
hipError_t ipc_mem_export(const struct allocation *block, void *handle);

bool ipc_mem_is_own(const void *handle);

/* Maps the block for the device and its peers, and enters it into the address map. */
hipError_t ipc_mem_open(const void *handle, struct device *device, uint8_t traits, void **pointer);

#endif
