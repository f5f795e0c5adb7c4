/* Freed device memory that is kept for the next allocation of the same size, since the driver would
 * unmap it, clear it and map it again. ROCr and other code in the process cannot reclaim it, so
 * little is kept. */
#ifndef BASE_HSA_SPARE_H
#define BASE_HSA_SPARE_H

#include "base/hsa/agent.h"

/* A whole allocation of MEMORY_DEVICE from raw_allocate. */
struct spare {
    void *base;
    size_t size;
    uint64_t gpus; /* those that have it mapped */
};

/* Keeps the memory, which no GPU is using, or frees it. Older spares may go to make room. */
void spare_keep(const struct agent *agent, struct spare spare);

bool spare_take(const struct agent *agent, size_t size, struct spare *spare);

/* Frees the spares if the `size` bytes that were just allocated have left the GPU short. */
void spares_note_allocation(const struct agent *agent, size_t size);

/* Frees all the GPU's spares, and says whether it had any. */
bool spares_release(const struct agent *agent);

#endif
