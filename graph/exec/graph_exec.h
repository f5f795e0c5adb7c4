/* An executable graph. It can be launched, changed and destroyed while launches are pending, each
 * of which runs as the executable was when it was launched. */
#ifndef GRAPH_EXEC_GRAPH_EXEC_H
#define GRAPH_EXEC_GRAPH_EXEC_H

#include "graph/exec/program.h"

struct graph_exec {
    struct lock lock;
    uint64_t flags;
    hipGraphExec_t handle;
    struct snapshot snapshot;
    struct program program;
    uint64_t functions_destroyed;      /* when its kernels were last seen to exist */
    struct pointer_map vertex_of_node; /* made on first use */
};

/* `culprit` receives the node that is at fault, if one is. */
hipError_t graph_exec_create(hipGraph_t graph, uint64_t flags, hipGraphExec_t *handle,
                             hipGraphNode_t *culprit);
hipError_t graph_exec_destroy(hipGraphExec_t handle);
hipError_t graph_exec_resolve(hipGraphExec_t handle, struct graph_exec **exec);

hipError_t graph_exec_launch(struct graph_exec *exec, struct stream *stream);

/* The snapshot of a graph that is to run as `instance`. The caller finishes it in any case. */
hipError_t graph_exec_take_snapshot(const struct graph_exec *exec, hipGraph_t graph,
                                    struct snapshot *snapshot, bool *is_new_graph);

/* For a graph that was new to the executable, and is not to run as it after all. */
void graph_exec_leave_graph(const struct graph_exec *exec, hipGraph_t graph);

#endif
