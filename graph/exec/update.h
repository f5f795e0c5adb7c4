/* Changes to an executable graph. Each works, or leaves it as it was. A node is named by its handle
 * in the graph that was instantiated. */
#ifndef GRAPH_EXEC_UPDATE_H
#define GRAPH_EXEC_UPDATE_H

#include "graph/exec/graph_exec.h"

/* Gives a copy of the node's vertex, with a reference to its task. */
hipError_t update_inspect(struct graph_exec *exec, hipGraphNode_t node, struct vertex *vertex);

hipError_t update_task(struct graph_exec *exec, hipGraphNode_t node, struct task *task);
hipError_t update_enabled(struct graph_exec *exec, hipGraphNode_t node, bool is_enabled);

/* The graph must have the shape of the node's child, with its nodes added in the same order. */
hipError_t update_child(struct graph_exec *exec, hipGraphNode_t node, hipGraph_t graph);

struct update_outcome {
    hipGraphExecUpdateResult result;
    hipGraphNode_t culprit;
};

/* Takes every task from a graph of the same shape. */
hipError_t update_whole(struct graph_exec *exec, hipGraph_t graph, struct update_outcome *outcome);

#endif
