/* Blocks of device memory that processes share. A handle names a slab and an offset in it. */
#ifndef LIB_MEMORY_IPC_MEM_H
#define LIB_MEMORY_IPC_MEM_H

#include "lib/device/device.h"

#define IPC_MEM_HANDLE_BYTES 64

/* Writes the handle of a block of a heap or a pool, in device memory. */
hipError_t ipc_mem_export(const struct allocation *block, void *handle);

bool ipc_mem_is_own(const void *handle);

/* Maps the block for the device and its peers, and enters it into the address map. */
hipError_t ipc_mem_open(const void *handle, struct device *device, uint8_t traits, void **pointer);

#endif
