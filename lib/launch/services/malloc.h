/* The host's part in a kernel's malloc. The device manages small blocks itself, and asks the host
 * only for 2 MiB slabs and for blocks above 3,072 bytes. */
#ifndef LIB_LAUNCH_SERVICES_MALLOC_H
#define LIB_LAUNCH_SERVICES_MALLOC_H

#include "lib/device/device.h"

/* Allocates the zeroed memory in which the device keeps its records, and sets aside the memory of
 * hipLimitMallocHeapSize. */
hipError_t malloc_create_heap(struct device *device, void **heap);

/* If words[0] is an address, this frees it. Otherwise it allocates words[1] bytes, and leaves their
 * address, or zero, in words[0]. Only the hostcall thread calls it. */
void malloc_serve(const struct agent *agent, uint64_t words[2]);

#endif
