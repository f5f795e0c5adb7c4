/* What can be done to a block of either a heap or a pool. Each call takes the owner's lock, and
 * fails if another thread has freed the block. */
#ifndef POOL_BLOCK_H
#define POOL_BLOCK_H

#include "pool/slab.h"

/* Maps the block, with the rest of its slab, for another GPU. */
hipError_t block_share(const struct allocation *block, const struct agent *peer);

/* Exports the block's whole slab to other processes, and gives the block's offset in it. */
hipError_t block_export(const struct allocation *block, struct raw_export *exported,
                        uint64_t *offset);

#endif
