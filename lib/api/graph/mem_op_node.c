#include "lib/copy/value.h"

#include "lib/api.h"
#include "lib/api/graph/nodes.h"
#include "lib/checks.h"

#include <stdlib.h>

struct value_task {
    struct task task;
    hipCtx_t context;
    struct value_step steps[];
};

static const struct value_task *value_task_of(const struct task *task)
{
    return CONTAINER_OF(task, struct value_task, task);
}

static hipError_t submit(struct task *task, uint32_t step, struct stream *stream)
{
    return value_steps_submit(stream, &value_task_of(task)->steps[step], 1);
}

static hipError_t verify(const struct task *task)
{
    return value_steps_check(&agents[task->demand.device], value_task_of(task)->steps,
                             task->step_count);
}

static void describe(const struct task *task, uint32_t flags, FILE *out)
{
    (void)flags;
    (void)fprintf(out, "%u operations", task->step_count);
}

static const struct task_class class = {
    .type = hipGraphNodeTypeBatchMemOp, .submit = submit, .verify = verify, .describe = describe};

static hipError_t put(const struct site *site, hipCtx_t context, const struct value_step *steps,
                      size_t count)
{
    uint32_t device = 0;
    hipError_t error = site_find_device(site, class.type, &device);
    if (!error)
        error = value_steps_check(&agents[device], steps, count);
    struct value_task *task = NULL;
    if (!error)
        error = task_create(&class, (struct demand){(uint8_t)device, WEIGHT_HEAVY, false},
                            sizeof(*task) + count * sizeof(*steps), &task);
    if (error)
        return error;
    task->context = context;
    task->task.step_count = (uint32_t)count;
    memcpy(task->steps, steps, count * sizeof(*steps));
    return site_put(site, &task->task);
}

hipError_t value_node_capture(struct stream *stream, const struct value_step *steps, size_t count)
{
    return put(NEXT_CAPTURED(stream), (hipCtx_t)device_of(stream), steps, count);
}

static hipError_t put_batch(const struct site *site, const hipBatchMemOpNodeParams *params)
{
    struct value_step steps[VALUE_STEP_LIMIT];
    if (!params || !params->ctx)
        return params ? fail_null(ctx) : fail_null(params);
    hipError_t error = value_steps_read(params->paramArray, params->count, params->flags, steps);
    return error ? error : put(site, params->ctx, steps, params->count);
}

/* The list always has room for the largest batch, so that it stays where the program last saw
 * it. */
static hipError_t show(struct node *node, hipBatchMemOpNodeParams *params)
{
    const struct value_task *task = value_task_of(node->task);
    if (!node->view)
        node->view = calloc(VALUE_STEP_LIMIT, sizeof(hipStreamBatchMemOpParams));
    hipStreamBatchMemOpParams *operations = node->view;
    if (!operations)
        return fail_no_host_memory();
    for (uint32_t i = 0; i < task->task.step_count; i++) {
        const struct value_step *step = &task->steps[i];
        operations[i].waitValue =
            (struct hipStreamMemOpValueParams_t){.operation = step->type,
                                                 .address = (void *)step->word,
                                                 .value64 = step->value,
                                                 .flags = step->test};
    }
    *params = (hipBatchMemOpNodeParams){task->context, task->task.step_count, operations, 0};
    return hipSuccess;
}

hipError_t api_hipGraphAddBatchMemOpNode(hipGraphNode_t *node, hipGraph_t graph,
                                         const hipGraphNode_t *inputs, size_t count,
                                         const hipBatchMemOpNodeParams *params)
{
    return put_batch(NEW_NODE(node, graph, inputs, count), params);
}

hipError_t api_hipGraphBatchMemOpNodeSetParams(hipGraphNode_t node, hipBatchMemOpNodeParams *params)
{
    return put_batch(AT_NODE(node), params);
}

hipError_t api_hipGraphExecBatchMemOpNodeSetParams(hipGraphExec_t graph_exec, hipGraphNode_t node,
                                                   const hipBatchMemOpNodeParams *params)
{
    return put_batch(IN_GRAPH_EXEC(graph_exec, node), params);
}

hipError_t api_hipGraphBatchMemOpNodeGetParams(hipGraphNode_t node, hipBatchMemOpNodeParams *params)
{
    struct node *resolved = NULL;
    graph_lock(node);
    hipError_t error = params ? node_resolve_as(class.type, node, &resolved) : fail_null(params);
    if (!error)
        error = show(resolved, params);
    graph_unlock();
    return error;
}
