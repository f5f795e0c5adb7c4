/* What is tried before anything reports that it is out of memory. */
#ifndef LIB_MEMORY_RECLAIM_H
#define LIB_MEMORY_RECLAIM_H

#include "pool/pool.h"

/* Zero but for what is short. */
struct shortage {
    const struct heap *heap;
    size_t size;
    struct pool *limited; /* if set, it is this pool's size limit that is in the way */
    uint32_t rounds;
};

/* Gives back idle slabs or, if there are none, waits for the frees that are in flight. Says whether
 * another try could succeed. It never waits for a parked free, which may be waiting for the caller.
 */
bool reclaim(struct shortage *shortage);

/* Does what pool_allocate asked for with `error`, and tries again for as long as that could help.
 */
hipError_t reclaim_for_pool(struct pool *pool, struct pool_request *request, hipError_t error);

/* The part that waits for nothing. */
bool reclaim_idle(const struct heap *heap);

#endif
