/* The hook through which a tracer sees what streams are given. */
#ifndef GRAPH_TRACER_H
#define GRAPH_TRACER_H

#include "graph/stream.h"

struct tracer {
    /* Takes the place of timeline_submit. */
    hipError_t (*submit)(struct stream *stream, const struct operation *operation,
                         struct point *point);
    /* These enclose a graph's launch. The first gives what the second takes, which may be NULL. */
    struct signal *(*begin_graph)(struct stream *stream);
    void (*end_graph)(struct stream *stream, struct signal *beginning, uint32_t node_count);
};

/* NULL unless tracing. It is set before the runtime is ready, and never changes. */
extern const struct tracer *tracer;

#endif
