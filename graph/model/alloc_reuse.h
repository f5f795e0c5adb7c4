/* Lets an allocation node reuse the memory of a free node that precedes it. A graph with such nodes
 * cannot lose nodes or edges, so that order stays. The caller holds the graphs' lock. */
#ifndef GRAPH_MODEL_ALLOC_REUSE_H
#define GRAPH_MODEL_ALLOC_REUSE_H

#include "graph/model/graph.h"
#include "graph/model/graph_alloc.h"

/* Call this for each new node, once the node has its task. */
void alloc_reuse_note_node(struct node *node);

/* Fails if a node already frees `alloc`. */
hipError_t alloc_reuse_check_free(const struct graph_alloc *alloc);

/* Returns a reference to the smallest freed memory that a node after `inputs` may use, or NULL. */
struct graph_alloc *alloc_reuse_take(struct graph *graph, const hipGraphNode_t *inputs,
                                     size_t count, uint32_t device, size_t bytes);

#endif
