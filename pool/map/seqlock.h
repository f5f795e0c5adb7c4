/* For data that is read without a lock. A reader notes the version, reads, and tries again if the
 * version has changed. It may follow a stale link meanwhile, so what links lead to is recycled but
 * never freed, and all that a reader touches is atomic. */
#ifndef POOL_MAP_SEQLOCK_H
#define POOL_MAP_SEQLOCK_H

#include "base/lock.h"

/* After this many collisions with writers, a reader takes their lock. */
#define OPTIMISTIC_ATTEMPTS 4

struct seqlock {
    struct lock lock;
    _Atomic uint64_t version; /* odd while a writer is at work */
};

/* Every PUT is a release that pairs with the acquire of a GET. So a reader that sees any store of a
 * writer also sees the odd version before it, and tries again. On x86-64 both are plain moves. */
#define GET(field) atomic_load_explicit(&(field), memory_order_acquire)
#define PUT(field, value) atomic_store_explicit(&(field), value, memory_order_release)

static inline void seqlock_begin_write(struct seqlock *seqlock)
{
    lock_acquire(&seqlock->lock);
    PUT(seqlock->version, GET(seqlock->version) + 1);
}

static inline void seqlock_end_write(struct seqlock *seqlock)
{
    PUT(seqlock->version, GET(seqlock->version) + 1);
    lock_release(&seqlock->lock);
}

/* If a writer is at work, this gives an outdated version, so that the read is repeated. */
static inline uint64_t seqlock_begin_read(const struct seqlock *seqlock)
{
    return GET(seqlock->version) & ~UINT64_C(1);
}

/* Whether no writer has been at work since seqlock_begin_read gave `version`. */
static inline bool seqlock_is_unchanged(const struct seqlock *seqlock, uint64_t version)
{
    return GET(seqlock->version) == version;
}

#endif
