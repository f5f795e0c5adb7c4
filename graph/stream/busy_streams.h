/* Keeps each device's lists of streams with outstanding work. */
#ifndef GRAPH_STREAM_BUSY_STREAMS_H
#define GRAPH_STREAM_BUSY_STREAMS_H

#include "graph/stream/stream.h"

void roster_enrol_slowly(struct stream *stream);

/* Call it after a submission. A concurrent roster_visit then either sees that submission, or has
 * taken the stream off before this looks: both pass through the timeline's lock in between. */
static inline void roster_enrol(struct stream *stream)
{
    if (UNLIKELY(atomic_load_explicit(&stream->enrolled, memory_order_relaxed) != stream->rosters))
        roster_enrol_slowly(stream);
}

/* Takes it off every roster. The caller holds the set's lock. */
void roster_withdraw(struct stream *stream);

static inline bool roster_is_empty(const struct stream_set *set, enum roster_id roster)
{
    /* Acquire pairs with the release in roster.c's resize: what emptied it has been submitted. */
    return atomic_load_explicit(&set->roster_sizes[roster], memory_order_acquire) == 0;
}

typedef hipError_t roster_action(struct stream_set *set, const struct point *ends, size_t count);

/* Runs `action`, under no lock, on the end of every stream on the roster. If it succeeds, the
 * streams that have done nothing since leave the roster. */
hipError_t roster_visit(struct stream_set *set, enum roster_id roster, roster_action *action);

#endif
