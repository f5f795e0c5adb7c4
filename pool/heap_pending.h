/* Blocks of a heap that were freed in stream order, and that their stream may still be using. */
#ifndef POOL_HEAP_PENDING_H
#define POOL_HEAP_PENDING_H

#include "aql/timeline.h"
#include "pool/heap.h"

/* The block leaves the address map now, and returns to its heap once `point` is complete. */
hipError_t deferred_free(const struct allocation *block, struct point point);

/* Returns those that the markers show to be complete, and says whether there were any. */
bool deferred_collect(void);

/* Adds to a fifo of points what the others wait for, but nothing that is parked. */
bool deferred_list_pending(struct fifo *points);

#endif
