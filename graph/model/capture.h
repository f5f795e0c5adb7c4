/* Stream capture: calls on a capturing stream add nodes to a graph, and nothing runs. A capture is
 * one object, whichever streams join it, and ends in one place. */
#ifndef GRAPH_MODEL_CAPTURE_H
#define GRAPH_MODEL_CAPTURE_H

#include "graph/stream/capture_hooks.h"

#include <aquila/hip/capture.h>

struct graph;
struct node;

/* Nodes, by their handles. */
struct node_list {
    const hipGraphNode_t *handles;
    size_t count;
};

hipError_t capture_forbid_device_wait_slowly(const struct stream_set *set) COLD;

/* The same for a wait for a whole device, which no mode allows beside this thread's own capture. */
static inline hipError_t capture_forbid_device_wait(const struct stream_set *set)
{
    return UNLIKELY(atomic_load_explicit(&capture_count, memory_order_relaxed))
               ? capture_forbid_device_wait_slowly(set)
               : hipSuccess;
}

/* Sets which captures bind this thread, and returns what was set. */
hipStreamCaptureMode capture_exchange_thread_mode(hipStreamCaptureMode mode);

/* With a null `into` the capture makes a graph. Its first nodes follow `inputs`. */
hipError_t capture_begin(struct stream *stream, hipStreamCaptureMode mode, hipGraph_t into,
                         struct node_list inputs);
hipError_t capture_end(struct stream *stream, hipGraph_t *graph);

struct capture_info {
    hipStreamCaptureStatus status;
    uint64_t id;
    hipGraph_t graph;
    struct node_list frontier; /* valid until the stream's next call */
};

hipError_t capture_describe(struct stream *stream, struct capture_info *info);

/* Adds to, or replaces, the frontier: the nodes that the stream's next node will follow. */
hipError_t capture_edit_frontier(struct stream *stream, struct node_list nodes, bool replaces);

/* The caller holds the graphs' lock from the first of these to the second. */
hipError_t capture_frontier(struct stream *stream, struct graph **graph,
                            struct node_list *frontier);
void capture_advance(struct stream *stream, const struct node *node);

/* In a capture an event stands for a frontier, until it is recorded again or the capture ends. */
hipError_t capture_record(struct event *event, struct stream *stream);

/* For a stream that is capturing or an event that is captured. If another thread has just
 * ended the capture, this is an ordinary wait. */
hipError_t capture_wait(struct event *event, struct stream *stream);

#endif
