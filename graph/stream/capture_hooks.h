/* The only calls that streams and events make up into graph/model/, which defines them. */
#ifndef GRAPH_STREAM_CAPTURE_HOOKS_H
#define GRAPH_STREAM_CAPTURE_HOOKS_H

#include "graph/stream/event.h"

extern _Atomic uint32_t capture_count;

hipError_t capture_forbid_slowly(const char *what) COLD;

/* Guards a call whose effect a graph could not repeat. If a capture binds this thread, the call
 * fails and the capture is invalidated. */
static inline hipError_t capture_forbid(const char *what)
{
    return UNLIKELY(atomic_load_explicit(&capture_count, memory_order_relaxed))
               ? capture_forbid_slowly(what)
               : hipSuccess;
}

/* These refuse work on a capturing stream, work on the null stream beside one, and a query of a
 * captured event. Each invalidates the capture, or succeeds if the capture has just ended. */
hipError_t capture_refuse(struct stream *stream) COLD;
hipError_t capture_refuse_null_stream(struct stream_set *set) COLD;
hipError_t capture_refuse_event(struct event *event) COLD;

/* Takes a stream that is being destroyed out of its capture, and ends a capture that it began. */
void capture_leave(struct stream *stream);

/* Drops the captured record of an event that is being destroyed, or recorded outside a capture. */
void capture_forget(struct event *event);

#endif
