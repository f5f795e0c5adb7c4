/* A graph at one moment, with its children flattened. It shares the nodes' tasks and nothing else,
 * so the graph may change or go. */
#ifndef GRAPH_EXEC_SNAPSHOT_H
#define GRAPH_EXEC_SNAPSHOT_H

#include "graph/model/graph.h"

/* A child node is two vertices without a task, with those of its graph between them. */
struct vertex {
    struct task *task;
    hipGraphNode_t node;
    uint32_t last; /* itself, but for the first vertex of a child node */
    bool is_disabled;
};

struct outline {
    struct dag dag;
    struct vertex *vertices;
    struct holdings holdings;
    struct parting *parting; /* made early, so that finishing needs no memory */
};

/* The caller holds the graphs' lock. After a failure too, it calls outline_finish. */
hipError_t outline_init(struct outline *outline, const struct graph *graph);

/* The caller does not hold that lock. The user objects are let go once `last_use` is complete. */
void outline_finish(struct outline *outline, struct point last_use);

/* Whether all that its tasks refer to still exists. If not, `culprit` receives the node. */
hipError_t outline_verify(const struct outline *outline, hipGraphNode_t *culprit);

static inline hipGraphNodeType vertex_type(const struct outline *outline, uint32_t index)
{
    const struct vertex *vertex = &outline->vertices[index];
    if (vertex->task)
        return vertex->task->class->type;
    return vertex->last == index ? hipGraphNodeTypeEmpty : hipGraphNodeTypeGraph;
}

#endif
