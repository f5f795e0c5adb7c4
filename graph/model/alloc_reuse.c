#include "graph/model/alloc_reuse.h"

#include "base/handles.h"
#include "base/log.h"

/* These limits keep the time to add a node constant. A free node beyond them is not reused, which
 * only costs memory. */
enum {
    ANCESTORS_SEARCHED = 64,
    EDGES_SEARCHED = 256,
    FREES_SEARCHED = 256,
    /* A small allocation in a large block would make the next large one take a new block. */
    SLACK_FACTOR = 2,
};

static struct graph_alloc *alloc_of(const struct node *node)
{
    return CONTAINER_OF(node->task, struct graph_alloc_task, task)->alloc;
}

/* Puts the node at the end of an input's path, or starts a path. A captured stream thus forms one
 * path, and a comparison of ranks shows whether one of its nodes precedes another. */
static void join_path(struct node *node)
{
    for_each_input (edge, node) {
        struct path_position *before = &edge->from->position;
        if (before->path && !before->is_continued) {
            before->is_continued = true;
            node->position = (struct path_position){.path = before->path, .rank = before->rank + 1};
            return;
        }
    }
    node->position = (struct path_position){.path = ++node->graph->path_count};
}

void alloc_reuse_note_node(struct node *node)
{
    struct graph *graph = node->graph;
    graph->has_memory_nodes |= node->task && task_has_alloc(node->task);
    if (!graph->has_memory_nodes)
        return;
    join_path(node);
    if (node_type(node) == hipGraphNodeTypeMemAlloc) {
        alloc_of(node)->graph = graph->handle;
        alloc_of(node)->has_free_node = false;
    } else if (node_type(node) == hipGraphNodeTypeMemFree) {
        alloc_of(node)->has_free_node = true;
        if (alloc_of(node)->graph == graph->handle) {
            node->position.next_reusable = graph->reusable_frees;
            graph->reusable_frees = node;
        }
    }
}

hipError_t alloc_reuse_check_free(const struct graph_alloc *alloc)
{
    return alloc->has_free_node ? fail(hipErrorInvalidValue, "another node frees %p already",
                                       (void *)alloc->memory.base)
                                : hipSuccess;
}

struct ancestry {
    uint64_t mark;
    size_t count;
    const struct node *nodes[ANCESTORS_SEARCHED];
};

static void add_ancestor(struct ancestry *ancestry, struct node *node)
{
    if (node && node->mark != ancestry->mark && ancestry->count < ANCESTORS_SEARCHED) {
        node->mark = ancestry->mark;
        ancestry->nodes[ancestry->count++] = node;
    }
}

static void find_nearest_ancestors(struct ancestry *ancestry, const struct graph *graph,
                                   const hipGraphNode_t *inputs, size_t count)
{
    ancestry->mark = graphs_new_mark();
    ancestry->count = 0;
    for (size_t i = 0; inputs && i < min_u64(count, ANCESTORS_SEARCHED); i++) {
        struct node *input = handle_lookup(HANDLE_NODE, inputs[i]);
        add_ancestor(ancestry, input && input->graph == graph ? input : NULL);
    }
    uint32_t edges = 0;
    for (size_t i = 0; i < ancestry->count; i++) {
        for_each_input (edge, ancestry->nodes[i]) {
            if (++edges > EDGES_SEARCHED)
                return;
            add_ancestor(ancestry, edge->from);
        }
    }
}

static bool is_ancestor(const struct ancestry *ancestry, const struct node *node)
{
    for (size_t i = 0; i < ancestry->count; i++) {
        const struct path_position *position = &ancestry->nodes[i]->position;
        if (position->path == node->position.path && position->rank >= node->position.rank)
            return true;
    }
    return false;
}

struct graph_alloc *alloc_reuse_take(struct graph *graph, const hipGraphNode_t *inputs,
                                     size_t count, uint32_t device, size_t bytes)
{
    struct ancestry ancestry;
    find_nearest_ancestors(&ancestry, graph, inputs, count);
    struct node **best = NULL;
    struct node **link = &graph->reusable_frees;
    for (uint32_t seen = 0; *link && seen < FREES_SEARCHED;
         seen++, link = &(*link)->position.next_reusable) {
        const struct allocation *memory = &alloc_of(*link)->memory;
        if (memory->device == device && memory->size >= bytes &&
            memory->size / SLACK_FACTOR <= bytes &&
            (!best || memory->size < alloc_of(*best)->memory.size) && is_ancestor(&ancestry, *link))
            best = link;
    }
    if (!best)
        return NULL;
    struct graph_alloc *alloc = alloc_of(*best);
    *best = (*best)->position.next_reusable;
    graph_alloc_retain(alloc);
    return alloc;
}
