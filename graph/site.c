#include "graph/site.h"

#include "base/log.h"
#include "base/thread.h"
#include "graph/exec/update.h"
#include "graph/memory/ancestry.h"
#include "graph/memory/graph_alloc.h"

static hipError_t task_of_node(hipGraphNode_t handle, hipGraphNodeType type, struct task **task)
{
    struct node *node = NULL;
    graph_lock(handle);
    hipError_t error = node_resolve_as(type, handle, &node);
    if (!error)
        *task = task_retain(node->task);
    graph_unlock();
    return error;
}

static hipError_t task_in_graph_exec(const struct site *site, hipGraphNodeType type,
                                     struct task **task)
{
    struct graph_exec *exec = NULL;
    struct vertex vertex;
    hipError_t error = graph_exec_resolve(site->exec, &exec);
    if (!error)
        error = update_inspect(exec, site->node, &vertex);
    if (error)
        return error;
    if (vertex.task && vertex.task->class->type == type) {
        *task = vertex.task;
        return hipSuccess;
    }
    task_release(vertex.task);
    return fail(hipErrorInvalidValue, "the type of node %p is not %s", (void *)site->node,
                node_type_name(type));
}

hipError_t site_task(const struct site *site, hipGraphNodeType type, void *found)
{
    struct task *task = NULL;
    hipError_t error = hipSuccess;
    if (site->kind == SITE_NODE)
        error = task_of_node(site->node, type, &task);
    else if (site->kind == SITE_GRAPH_EXEC)
        error = task_in_graph_exec(site, type, &task);
    memcpy(found, (const void *)&task, sizeof(struct task *));
    return error;
}

uint32_t site_device(const struct site *site, const struct task *present)
{
    if (site->kind == SITE_GRAPH_EXEC && present && present->demand.device != ANY_DEVICE)
        return present->demand.device;
    return site->kind == SITE_CAPTURE ? stream_device(site->stream) : this_thread.device;
}

hipError_t site_find_device(const struct site *site, hipGraphNodeType type, uint32_t *device)
{
    struct task *present = NULL;
    hipError_t error = site_task(site, type, &present);
    *device = site_device(site, present);
    task_release(present);
    return error;
}

/* A handle whose lock guards the site, which is not in an executable graph. */
static const void *graph_at(const struct site *site)
{
    if (site->kind == SITE_CAPTURE)
        return stream_captured_graph(site->stream);
    return site->kind == SITE_NODE ? (const void *)site->node : site->graph;
}

static hipError_t locate(const struct site *site, struct graph **graph, struct node_list *inputs)
{
    if (site->kind == SITE_CAPTURE)
        return capture_frontier(site->stream, graph, inputs);
    *inputs = site->inputs;
    return site->added ? graph_resolve(site->graph, graph)
                       : fail(hipErrorInvalidValue, "the place for the node is null");
}

/* After a failure the node is gone. */
static hipError_t give_task(struct node *node, struct task *task)
{
    if (!task || !task_has_alloc(task)) {
        node->task = task_retain(task);
        ancestry_note_node(node);
        return hipSuccess;
    }
    hipError_t error =
        graph_alloc_add_node(node, CONTAINER_OF(task, struct graph_alloc_task, task));
    if (error)
        node_destroy(node);
    return error;
}

static hipError_t add_node(const struct site *site, struct task *task, const struct graph *child)
{
    struct graph *graph = NULL;
    struct node_list inputs;
    struct node *node = NULL;
    hipError_t error = locate(site, &graph, &inputs);
    if (!error)
        error = child ? graph_add_child(graph, inputs.handles, inputs.count, child, &node)
                      : graph_add_node(graph, inputs.handles, inputs.count, &node);
    if (!error)
        error = give_task(node, task);
    if (error)
        return error;
    if (site->kind == SITE_CAPTURE)
        capture_advance(site->stream, node);
    else
        *site->added = node->handle;
    return hipSuccess;
}

static hipError_t replace_task(hipGraphNode_t handle, struct task *task)
{
    struct node *node = NULL;
    hipError_t error = node_resolve_as(task->class->type, handle, &node);
    if (!error) {
        task_release(node->task);
        node->task = task_retain(task);
    }
    return error;
}

hipError_t site_put(const struct site *site, struct task *task)
{
    hipError_t error = hipSuccess;
    if (site->kind == SITE_GRAPH_EXEC) {
        struct graph_exec *exec = NULL;
        error = graph_exec_resolve(site->exec, &exec);
        if (!error)
            error = update_task(exec, site->node, task);
    } else {
        graph_lock(graph_at(site));
        error = site_is_new(site) ? add_node(site, task, NULL) : replace_task(site->node, task);
        graph_unlock();
    }
    task_release(task);
    return error;
}

static hipError_t add_chain(struct stream *stream, struct task *const tasks[], size_t count)
{
    struct graph *graph = NULL;
    struct node_list inputs;
    struct node *nodes[CHAIN_LIMIT];
    size_t added = 0;
    hipError_t error = capture_frontier(stream, &graph, &inputs);
    while (!error && added < count) {
        error = graph_add_node(graph, inputs.handles, inputs.count, &nodes[added]);
        if (!error)
            inputs = (struct node_list){&nodes[added++]->handle, 1};
    }
    for (size_t i = 0; i < added; i++) {
        if (error) {
            node_destroy(nodes[i]);
            continue;
        }
        nodes[i]->task = task_retain(tasks[i]);
        ancestry_note_node(nodes[i]);
        capture_advance(stream, nodes[i]);
    }
    return error;
}

hipError_t site_capture_chain(struct stream *stream, struct task *const tasks[], size_t count)
{
    INVARIANT(count <= CHAIN_LIMIT);
    graph_lock(stream_captured_graph(stream));
    hipError_t error = add_chain(stream, tasks, count);
    graph_unlock();
    return error;
}

static hipError_t put_child(const struct site *site, hipGraph_t handle)
{
    struct graph *child = NULL;
    struct node *node = NULL;
    hipError_t error = graph_resolve(handle, &child);
    if (error || site_is_new(site))
        return error ? error : add_node(site, NULL, child);
    error = node_resolve_as(hipGraphNodeTypeGraph, site->node, &node);
    return error ? error : node_set_child(node, child);
}

hipError_t site_put_child(const struct site *site, hipGraph_t child)
{
    if (site->kind == SITE_GRAPH_EXEC) {
        struct graph_exec *exec = NULL;
        hipError_t error = graph_exec_resolve(site->exec, &exec);
        return error ? error : update_child(exec, site->node, child);
    }
    graph_lock_both(graph_at(site), child);
    hipError_t error = put_child(site, child);
    graph_unlock();
    return error;
}
