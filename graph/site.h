/* A site is where a task goes: into a new node, a capture, an existing node or an executable graph.
 * With it, one function for each kind of node serves all four. */
#ifndef GRAPH_SITE_H
#define GRAPH_SITE_H

#include "graph/model/capture.h"
#include "graph/model/graph.h"

struct site {
    enum {
        SITE_NEW_NODE,
        SITE_CAPTURE,
        SITE_NODE,
        SITE_GRAPH_EXEC
    } kind;
    hipGraphNode_t *added;
    hipGraph_t graph;
    struct node_list inputs;
    struct stream *stream;
    hipGraphNode_t node;
    hipGraphExec_t exec;
};

/* Each of these gives a pointer to a site, which is valid to the end of the enclosing block. */
#define NEW_NODE(place, parent, handles, count)                               \
    (&(const struct site){SITE_NEW_NODE, .added = (place), .graph = (parent), \
                          .inputs = {handles, count}})
#define NEXT_CAPTURED(capturing) (&(const struct site){SITE_CAPTURE, .stream = (capturing)})
#define AT_NODE(handle) (&(const struct site){SITE_NODE, .node = (handle)})
#define IN_GRAPH_EXEC(graph_exec, handle) \
    (&(const struct site){SITE_GRAPH_EXEC, .node = (handle), .exec = (graph_exec)})

static inline bool site_is_new(const struct site *site)
{
    return site->kind == SITE_NEW_NODE || site->kind == SITE_CAPTURE;
}

/* `task` receives a reference to the task at the site, which must be of `type`. At the site of a
 * new node it receives NULL. */
hipError_t site_task(const struct site *site, hipGraphNodeType type, void *task);

/* Chooses the device for work that names none. A node of an executable graph keeps its device, a
 * captured node takes its stream's, and any other node takes the current device. */
uint32_t site_device(const struct site *site, const struct task *present);

/* Gives site_device's choice for the task that is at the site, which must be of `type`. */
hipError_t site_find_device(const struct site *site, hipGraphNodeType type, uint32_t *device);

/* Takes over the reference to `task`, even after a failure. A null task makes an empty node. */
hipError_t site_put(const struct site *site, struct task *task);

/* Captures the tasks as a chain of nodes, all or none. The caller keeps its references. */
#define CHAIN_LIMIT 3
hipError_t site_capture_chain(struct stream *stream, struct task *const tasks[], size_t count);

hipError_t site_put_child(const struct site *site, hipGraph_t child);

#endif
