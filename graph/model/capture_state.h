/* What capture.c, which runs captures, shares with capture_rules.c, which says what they forbid.
 * The graphs' lock guards all of it. */
#ifndef GRAPH_MODEL_CAPTURE_STATE_H
#define GRAPH_MODEL_CAPTURE_STATE_H

#include "base/log.h"
#include "graph/model/frontier.h"
#include "graph/model/graph.h"
#include "graph/stream/event.h"

struct capture {
    struct list link;
    uint64_t id;
    uint64_t thread;
    hipStreamCaptureMode mode;
    bool is_invalid;
    bool made_graph;
    struct graph *graph;
    struct list members; /* the first member is the stream that began the capture */
    struct list records;
    struct frontier dropped; /* nodes that the program took off a frontier; they need no join */
    char cause[MESSAGE_SIZE / 2];
};

struct capture_member {
    struct list link;
    struct capture *capture;
    struct stream *stream; /* NULL once the stream is destroyed */
    struct frontier frontier;
};

struct capture_record {
    struct list link;
    struct capture *capture;
    struct event *event;
    struct frontier frontier;
};

extern struct list captures;

extern _Thread_local struct capture_thread {
    uint64_t id; /* the ID of the first capture that the thread began */
    hipStreamCaptureMode mode;
} capture_thread;

/* member_of and record_of give only hints, unless the caller holds the graphs' lock. */
static inline struct capture_member *member_of(const struct stream *stream)
{
    return atomic_load_explicit(&stream->capture, memory_order_relaxed);
}

static inline struct capture_record *record_of(const struct event *event)
{
    return atomic_load_explicit(&event->captured, memory_order_relaxed);
}

/* Returns `error`. This thread's latest message is kept as the cause, for hipStreamEndCapture. */
hipError_t capture_invalidate(struct capture *capture, hipError_t error);

/* The error for a use of the null stream while a blocking stream captures. */
hipError_t capture_fail_implicit(void);

#endif
