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
    struct list members; /* the first began it */
    struct list records;
    struct frontier dropped; /* what the program took off a frontier, and need not join */
    char cause[MESSAGE_SIZE / 2];
};

struct capture_member {
    struct list link;
    struct capture *capture;
    struct stream *stream; /* NULL once it is destroyed */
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
    uint64_t id; /* that of the first capture that it began */
    hipStreamCaptureMode mode;
} capture_thread;

/* Both are only hints until they are read under the lock. */
static inline struct capture_member *member_of(const struct stream *stream)
{
    return atomic_load_explicit(&stream->capture, memory_order_relaxed);
}

static inline struct capture_record *record_of(const struct event *event)
{
    return atomic_load_explicit(&event->captured, memory_order_relaxed);
}

/* Returns `error`. The cause is this thread's latest failure, which programs mostly hear of only at
 * the end. */
hipError_t capture_invalidate(struct capture *capture, hipError_t error);

/* For the null stream, beside a blocking stream that captures. */
hipError_t capture_fail_implicit(void);

#endif
