/* A *sliver* is what a small block leaves of a hole that is hardly larger. It seldom finds a use,
 * yet would cost a record, and a merge whenever a neighbour is freed. So it goes with the block,
 * until memory runs out. The caller has the pool's lock. */
#ifndef POOL_SLIVERS_H
#define POOL_SLIVERS_H

#include "pool/pool.h"

/* A sliver is at most this part of its block. */
#define SLIVER_DIVISOR 16

/* How much of the hole a block of `size` takes. */
static inline size_t slivers_add(struct pool *pool, const struct hole *hole, size_t size)
{
    if (hole->size - size > size / SLIVER_DIVISOR || size > SMALL_BLOCK_LIMIT ||
        !pool->takes_slivers)
        return size;
    arena_note_sliver(&pool->small_blocks, hole);
    pool->has_slivers = true;
    return hole->size;
}

/* Frees them all, unless a stream may still be using one. Says whether it did. */
bool slivers_recover(struct pool *pool);

#endif
