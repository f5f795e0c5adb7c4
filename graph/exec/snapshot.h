/* A snapshot is a graph at one moment, with its children flattened. It shares only the nodes'
 * tasks, so the graph may then be changed or destroyed. */
#ifndef GRAPH_EXEC_SNAPSHOT_H
#define GRAPH_EXEC_SNAPSHOT_H

#include "graph/exec/dag.h"
#include "graph/model/graph.h"

/* A child node is two vertices without a task, with those of its graph between them. */
struct vertex {
    struct task *task;
    hipGraphNode_t node;
    uint32_t last; /* its own index, or for a child node that of its closing vertex */
    bool is_disabled;
};

struct snapshot {
    struct dag dag;
    struct vertex *vertices;
    struct user_object_refs user_objects;
    struct deferred_release *deferred_release; /* made early, so that finishing needs no memory */
};

/* The caller holds the graph's lock, and calls snapshot_finish even after a failure. */
hipError_t snapshot_init(struct snapshot *snapshot, const struct graph *graph);

/* The caller holds no lock. User objects are released once `last_use` is complete. */
void snapshot_finish(struct snapshot *snapshot, struct point last_use);

/* Fails if a task's memory or kernel no longer exists. `culprit` then receives its node. */
hipError_t snapshot_verify(const struct snapshot *snapshot, hipGraphNode_t *culprit);

static inline hipGraphNodeType vertex_type(const struct snapshot *snapshot, uint32_t index)
{
    const struct vertex *vertex = &snapshot->vertices[index];
    if (vertex->task)
        return vertex->task->class->type;
    return vertex->last == index ? hipGraphNodeTypeEmpty : hipGraphNodeTypeGraph;
}

#endif
