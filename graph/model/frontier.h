/* A set of nodes of one graph, in the order in which they came. It holds handles, as programs are
 * shown it and may destroy its nodes. The caller holds the graphs' lock. */
#ifndef GRAPH_MODEL_FRONTIER_H
#define GRAPH_MODEL_FRONTIER_H

#include "graph/model/capture.h"

/* Zero is empty. */
struct frontier {
    hipGraphNode_t *handles;
    size_t count;
    size_t capacity;
};

/* Afterwards there is room for at least one. A failure changes nothing. */
hipError_t frontier_add(struct frontier *frontier, struct node_list nodes);
hipError_t frontier_replace(struct frontier *frontier, struct node_list nodes);

/* Drops repeated and destroyed nodes first. */
struct node_list frontier_list(struct frontier *frontier);

void frontier_finish(struct frontier *frontier);

#endif
