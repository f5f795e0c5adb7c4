/* Where a stream has got to, for what happens in its order but needs nothing of the GPU. */
#ifndef GRAPH_POSITION_H
#define GRAPH_POSITION_H

#include "graph/gate.h"
#include "graph/roster.h"

/* A point after all that an operation submitted now would follow. It sends only the waits that the
 * null stream's order requires, which the stream's next operation would have sent anyway. */
static inline hipError_t stream_position(struct stream *stream, struct point *point)
{
    struct stream_set *set = stream->set;
    /* Acquire pairs with the release in gate.c's follow_null_stream. */
    bool owes_waits = stream->rosters & 1U << ROSTER_UNJOINED
                          ? timeline_end(&set->null_stream.timeline).sequence >
                                atomic_load_explicit(&stream->null_seen, memory_order_acquire)
                          : stream_is_null(stream) && !roster_is_empty(set, ROSTER_UNJOINED);
    if (UNLIKELY(owes_waits))
        return gate_submit(stream, &(struct operation){.kind = OPERATION_WAIT}, point);
    *point = timeline_end(&stream->timeline);
    return hipSuccess;
}

#endif
