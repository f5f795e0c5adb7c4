/* What the calls that allocate and free need of graphs' memory. */
#ifndef LIB_API_GRAPH_ALLOC_NODE_H
#define LIB_API_GRAPH_ALLOC_NODE_H

#include "graph/model/graph_alloc.h"
#include "lib/device/device.h"

static inline bool allocation_is_of_graph(const void *pointer)
{
    return graph_alloc_exists_at(pointer);
}

/* Frees what a launch left allocated, in the stream's order. With no stream it waits for every
 * device first. */
hipError_t allocation_free(void *pointer, struct stream *stream);

static inline void allocation_free_all(const struct device *device)
{
    graph_allocs_free_all(device->agent->ordinal);
}

#endif
