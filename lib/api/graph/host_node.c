#include "lib/api.h"
#include "lib/api/graph/nodes.h"
#include "lib/checks.h"

struct host_task {
    struct task task;
    hipHostNodeParams params;
};

static void call(void *task, hipError_t status)
{
    hipHostNodeParams params = ((const struct host_task *)task)->params;
    task_release(task);
    if (status == hipSuccess)
        params.fn(params.userData);
}

static hipError_t submit(struct task *task, uint32_t step, struct stream *stream)
{
    (void)step;
    return task_submit_host_call(task, stream, call);
}

static void describe(const struct task *task, uint32_t flags, FILE *out)
{
    const hipHostNodeParams *params = &CONTAINER_OF(task, struct host_task, task)->params;
    if (flags & hipGraphDebugDotFlagsHostNodeParams)
        (void)fprintf(out, "function 0x%zx\ndata %p", (uintptr_t)params->fn, params->userData);
}

static const struct task_class class = {
    .type = hipGraphNodeTypeHost, .submit = submit, .describe = describe};

hipError_t host_node_put(const struct site *site, const hipHostNodeParams *params)
{
    if (!params || !params->fn)
        return params ? fail_null(fn) : fail_null(params);
    struct host_task *task = NULL;
    hipError_t error =
        task_create(&class, (struct demand){ANY_DEVICE, WEIGHT_HEAVY, false}, sizeof(*task), &task);
    if (error)
        return error;
    task->params = *params;
    return site_put(site, &task->task);
}

hipError_t api_hipGraphAddHostNode(hipGraphNode_t *node, hipGraph_t graph,
                                   const hipGraphNode_t *inputs, size_t count,
                                   const hipHostNodeParams *params)
{
    return host_node_put(NEW_NODE(node, graph, inputs, count), params);
}

hipError_t api_hipGraphHostNodeSetParams(hipGraphNode_t node, const hipHostNodeParams *params)
{
    return host_node_put(AT_NODE(node), params);
}

hipError_t api_hipGraphExecHostNodeSetParams(hipGraphExec_t graph_exec, hipGraphNode_t node,
                                             const hipHostNodeParams *params)
{
    return host_node_put(IN_GRAPH_EXEC(graph_exec, node), params);
}

hipError_t api_hipGraphHostNodeGetParams(hipGraphNode_t node, hipHostNodeParams *params)
{
    struct host_task *task = NULL;
    hipError_t error = node_task(node, class.type, params, &task);
    if (error)
        return error;
    *params = task->params;
    task_release(&task->task);
    return hipSuccess;
}
