/* The one way into a stream. It resolves the special handles and keeps the null stream's order. */
#ifndef GRAPH_GATE_H
#define GRAPH_GATE_H

#include "base/handles.h"
#include "graph/stream.h"

hipError_t gate_resolve_special(hipStream_t handle, struct stream **stream);

static inline hipError_t gate_resolve(hipStream_t handle, struct stream **stream)
{
    *stream = handle_lookup(HANDLE_STREAM, handle);
    return *stream ? hipSuccess : gate_resolve_special(handle, stream);
}

/* `point` may be NULL. */
hipError_t gate_submit(struct stream *stream, const struct operation *operation,
                       struct point *point);

/* `function` gets a copy of the `size` bytes at `data`, and frees it. */
hipError_t gate_submit_host_call(struct stream *stream, void (*function)(void *, hipError_t),
                                 const void *data, size_t size);

/* Waits for all that an operation submitted now would wait for, so that the host can be it. */
hipError_t gate_wait_for_turn(struct stream *stream);

/* The null stream is done only when the blocking streams are. */
hipError_t gate_synchronize(struct stream *stream);
hipError_t gate_query(struct stream *stream);

hipError_t gate_synchronize_device(struct stream_set *set);

#endif
