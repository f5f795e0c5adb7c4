/* Pinned buffers through which pageable memory reaches the GPU. */
#ifndef AQL_STAGING_H
#define AQL_STAGING_H

#include "aql/operation.h"
#include "base/list.h"
#include "base/lock.h"

#define STAGING_BYTES MIB

struct staging_buffer {
    void *memory;
    struct point last_use;
    struct list link;
};

struct staging {
    struct lock lock;
    const struct agent *agent;
    struct list returned; /* oldest first; the GPU may still be using any of them */
};

void staging_init(struct staging *staging, const struct agent *agent);

/* The buffer is the caller's alone. This may wait for earlier copies of `timeline`, never
 * another's. */
hipError_t staging_acquire(struct staging *staging, const struct timeline *timeline,
                           struct staging_buffer **buffer);

/* It is reused once `last_use` is complete. Accepts NULL. */
void staging_return(struct staging *staging, struct staging_buffer *buffer, struct point last_use);

#endif
