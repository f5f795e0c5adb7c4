/* The host's part in device malloc, which keeps its own books and asks only for whole slabs. */
#ifndef LIB_LAUNCH_SERVICES_MALLOC_H
#define LIB_LAUNCH_SERVICES_MALLOC_H

#include "lib/device/device.h"

/* The zeroed memory for those books. It also sets aside the memory of hipLimitMallocHeapSize. */
hipError_t malloc_create_heap(struct device *device, void **heap);

/* Frees the address in word 0, or else allocates as many bytes as word 1 says and leaves the
 * address there, or zero. Only the hostcall thread calls it. */
void malloc_serve(const struct agent *agent, uint64_t words[2]);

#endif
