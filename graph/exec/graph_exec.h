/* An executable graph. It can be launched, changed and destroyed while launches are pending, each
 * of which runs as the executable was when it was launched. */
#ifndef GRAPH_EXEC_GRAPH_EXEC_H
#define GRAPH_EXEC_GRAPH_EXEC_H

#include "graph/exec/program.h"

struct instance {
    struct lock lock;
    uint64_t flags;
    hipGraphExec_t handle;
    struct outline outline;
    struct program program;
    uint64_t functions_destroyed;      /* when its kernels were last seen to exist */
    struct pointer_map vertex_of_node; /* made on first use */
};

/* `culprit` receives the node that is at fault, if one is. */
hipError_t instance_create(hipGraph_t graph, uint64_t flags, hipGraphExec_t *handle,
                           hipGraphNode_t *culprit);
hipError_t instance_destroy(hipGraphExec_t handle);
hipError_t instance_resolve(hipGraphExec_t handle, struct instance **instance);

hipError_t instance_launch(struct instance *instance, struct stream *stream);

/* The outline of a graph that is to run as `instance`. The caller finishes it in any case. */
hipError_t instance_take_outline(const struct instance *instance, hipGraph_t graph,
                                 struct outline *outline, bool *is_new_graph);

/* For a graph that was new to the executable, and is not to run as it after all. */
void instance_leave_graph(const struct instance *instance, hipGraph_t graph);

#endif
