#include "graph/model/frontier.h"

#include "base/handles.h"
#include "base/log.h"
#include "graph/model/graph.h"

#include <stdlib.h>

struct node_list frontier_list(struct frontier *frontier)
{
    uint64_t mark = graphs_new_mark();
    size_t kept = 0;
    for (size_t i = 0; i < frontier->count; i++) {
        struct node *node = handle_lookup(HANDLE_NODE, frontier->handles[i]);
        if (node && node->mark != mark) {
            node->mark = mark;
            frontier->handles[kept++] = node->handle;
        }
    }
    frontier->count = kept;
    return (struct node_list){frontier->handles, kept};
}

/* Repeats are dropped only when room runs out, so that joining many streams takes linear time. */
static hipError_t put(struct frontier *frontier, bool keeps, struct node_list nodes)
{
    bool is_full = (keeps ? frontier->count : 0) + nodes.count >= frontier->capacity;
    bool is_own = nodes.handles == frontier->handles;
    if (is_full && keeps && !is_own)
        frontier_list(frontier);
    size_t kept = keeps ? frontier->count : 0;
    size_t capacity = is_full ? 2 * (kept + nodes.count) + 1 : frontier->capacity;
    /* realloc would not do, since `nodes` may be the very list that the program was shown. */
    hipGraphNode_t *handles =
        is_full ? calloc(capacity, sizeof(hipGraphNode_t)) : frontier->handles;
    if (!handles)
        return fail_no_host_memory();
    if (nodes.count > 0)
        memmove((void *)&handles[kept], (const void *)nodes.handles,
                nodes.count * sizeof(hipGraphNode_t));
    if (is_full && kept > 0)
        memcpy((void *)handles, (const void *)frontier->handles, kept * sizeof(hipGraphNode_t));
    if (is_full)
        free((void *)frontier->handles);
    *frontier = (struct frontier){handles, kept + nodes.count, capacity};
    return hipSuccess;
}

hipError_t frontier_add(struct frontier *frontier, struct node_list nodes)
{
    return put(frontier, true, nodes);
}

hipError_t frontier_replace(struct frontier *frontier, struct node_list nodes)
{
    return put(frontier, false, nodes);
}

void frontier_finish(struct frontier *frontier)
{
    free((void *)frontier->handles);
    *frontier = (struct frontier){0};
}
