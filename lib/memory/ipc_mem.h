/* Blocks of device memory that are shared between processes. A ticket names a slab and an offset.
 */
#ifndef LIB_MEMORY_IPC_MEM_H
#define LIB_MEMORY_IPC_MEM_H

#include "lib/device/device.h"

#define TICKET_BYTES 64

/* For a block in a slab of device memory. */
hipError_t ticket_issue(const struct allocation *block, void *ticket);

bool ticket_is_own(const void *ticket);

/* Maps the block for the device and its peers, and enters it into the address map. */
hipError_t ticket_redeem(const void *ticket, struct device *device, uint8_t traits, void **pointer);

#endif
