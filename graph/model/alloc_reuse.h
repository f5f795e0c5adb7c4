/* Lets an allocation node take over the region of a free node that precedes it. A graph with such
 * nodes loses no node or edge, so what precedes a node does so for good. The caller holds the
 * graphs' lock. */
#ifndef GRAPH_MODEL_ALLOC_REUSE_H
#define GRAPH_MODEL_ALLOC_REUSE_H

#include "graph/model/graph.h"
#include "graph/model/graph_alloc.h"

/* Call it for each new node, once it has its task. */
void alloc_reuse_note_node(struct node *node);

/* Whether a free node can be added for the region. */
hipError_t alloc_reuse_check_free(const struct graph_alloc *alloc);

/* A reference to the tightest region that a node after `inputs` could use, or NULL. */
struct graph_alloc *alloc_reuse_take(struct graph *graph, const hipGraphNode_t *inputs,
                                     size_t count, uint32_t device, size_t bytes);

#endif
