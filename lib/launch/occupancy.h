/* How many of a kernel's blocks a compute unit holds at once. */
#ifndef LIB_LAUNCH_OCCUPANCY_H
#define LIB_LAUNCH_OCCUPANCY_H

#include "lib/code/kernel.h"

/* `threads` is not zero. */
uint32_t occupancy_blocks(const struct kernel *kernel, uint32_t threads, size_t shared_bytes);

/* The largest block, of at most `limit` threads, that the kernel can be launched with. */
uint32_t occupancy_largest_block(const struct kernel *kernel, uint32_t limit);

/* The most dynamic shared memory with which `blocks` blocks still fit on one compute unit. */
size_t occupancy_spare_bytes(const struct kernel *kernel, uint32_t blocks);

#endif
