/* The one way into a stream. It resolves the special handles, keeps the null stream's order, and
 * lets nothing run that a capture forbids. Calls that can be captured turn off before it. */
#ifndef GRAPH_GATE_H
#define GRAPH_GATE_H

#include "base/handles.h"
#include "graph/capture.h"

hipError_t gate_resolve_special(hipStream_t handle, struct stream **stream);

static inline hipError_t gate_resolve(hipStream_t handle, struct stream **stream)
{
    *stream = handle_lookup(HANDLE_STREAM, handle);
    return *stream ? hipSuccess : gate_resolve_special(handle, stream);
}

/* Fails if a capture keeps the stream from running work. All that follows does this first. */
static inline hipError_t gate_check(struct stream *stream)
{
    if (UNLIKELY(stream_is_capturing(stream)))
        return capture_refuse(stream);
    if (stream_is_null(stream) && UNLIKELY(stream_set_has_blocking_capture(stream->set)))
        return capture_refuse_null_stream(stream->set);
    return hipSuccess;
}

/* `point` may be NULL. */
hipError_t gate_submit(struct stream *stream, const struct operation *operation,
                       struct point *point);

hipError_t gate_submit_waits(struct stream *stream, const struct point *points, size_t count);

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
