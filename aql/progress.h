/* How far a timeline has got, for those who reuse memory behind it. None of these waits. */
#ifndef AQL_PROGRESS_H
#define AQL_PROGRESS_H

#include "aql/timeline.h"

/* The latest sequence number that is already known to be released. */
static inline uint64_t progress_known(const struct timeline *timeline)
{
    /* Acquire pairs with the release in trail.c's set_completed. */
    return atomic_load_explicit(&timeline->trail.completed, memory_order_acquire);
}

/* The latest that the program itself has waited for, or was told is complete. */
static inline uint64_t progress_seen(const struct timeline *timeline)
{
    /* Acquire pairs with the release in point_note_seen. */
    return atomic_load_explicit(&timeline->seen_by_host, memory_order_acquire);
}

/* The latest that the markers sent so far show to be released. */
uint64_t progress_polled(struct timeline *timeline);

/* The latest that is not parked. */
uint64_t progress_published(struct timeline *timeline);

/* The latest of `timeline` that all the future work of `waiter` is known to follow. */
uint64_t progress_awaited_by(struct timeline *waiter, const struct timeline *timeline);

/* Sends a marker unless one covers the point, so that a later poll can see it pass. False if the
 * point is parked or its ring is full. */
bool progress_mark(struct point point);

#endif
