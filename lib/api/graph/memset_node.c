#include "lib/copy/fill.h"

#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/api/graph/nodes.h"
#include "lib/checks.h"

struct fill_task {
    struct task task;
    struct fill_request request;
};

static const struct fill_request *request_of(const struct task *task)
{
    return &CONTAINER_OF(task, struct fill_task, task)->request;
}

static hipError_t verify(const struct task *task)
{
    struct range range;
    struct operation operation;
    return fill_lower(request_of(task), &range, &operation);
}

static hipError_t check_successor(const struct task *task, const struct task *successor)
{
    const struct extent *before = &request_of(task)->extent;
    const struct extent *after = &request_of(successor)->extent;
    if (!extent_is_linear(after) && memcmp(before, after, sizeof(*after)) != 0)
        return fail(hipErrorInvalidValue,
                    "an executable graph's fill of several rows cannot change its width or height");
    return task->demand.device == successor->demand.device
               ? hipSuccess
               : fail(hipErrorInvalidValue,
                      "an executable graph's fill cannot move to the memory of another device");
}

static void describe(const struct task *task, uint32_t flags, FILE *out)
{
    const struct fill_request *request = request_of(task);
    const uint64_t *size = request->extent.size;
    (void)fprintf(out, "%zu bytes", extent_volume(&request->extent));
    if (flags & hipGraphDebugDotFlagsMemsetNodeParams)
        (void)fprintf(out, "\n%zu x %zu x %zu at %p, pitch %zu\nvalue 0x%x of %u bytes", size[0],
                      size[1], size[2], (void *)request->to.address, request->to.row_pitch,
                      request->value, request->element_size);
}

static hipError_t submit_as_call(struct task *task, uint32_t step, struct stream *stream)
{
    (void)step;
    return fill_submit(stream, request_of(task), COMPLETE_LATER);
}

static const struct task_class class = {.type = hipGraphNodeTypeMemset,
                                        .submit_as_call = submit_as_call,
                                        .verify = verify,
                                        .check_successor = check_successor,
                                        .describe = describe};

/* The GPU that owns the memory fills it. */
static hipError_t put(const struct site *site, const struct fill_request *request)
{
    uint32_t device = 0;
    hipError_t error = site_find_device(site, class.type, &device);
    struct range range;
    struct operation operation;
    if (!error)
        error = fill_lower(request, &range, &operation);
    if (error)
        return error;

    struct fill_task *task = NULL;
    struct demand demand = {(uint8_t)(range_owner(&range) ? range.allocation.device : device),
                            weight_of_extent(&request->extent), true};
    error = task_create(&class, demand, sizeof(*task), &task);
    if (error)
        return error;
    task->task.operation = operation;
    task->request = *request;
    return site_put(site, &task->task);
}

hipError_t fill_node_capture(struct stream *stream, const struct fill_request *request)
{
    return put(NEXT_CAPTURED(stream), request);
}

hipError_t fill_node_put(const struct site *site, const hipMemsetParams *params)
{
    if (!params)
        return fail_null(params);
    uint32_t element = params->elementSize;
    if (element != 1 && element != 2 && element != 4)
        return fail(hipErrorInvalidValue, "an element has 1, 2 or 4 bytes, not %u", element);
    if (params->width == 0 || params->height == 0)
        return fail(hipErrorInvalidValue, "a fill node cannot have a width or height of zero");
    struct fill_request request;
    hipError_t error =
        fill_request_of_row(params->dst, params->value, element, params->width, &request);
    if (error)
        return error;
    if (params->height > 1 && params->pitch < request.extent.size[0])
        return fail(hipErrorInvalidValue, "rows of %zu bytes do not fit a pitch of %zu",
                    request.extent.size[0], params->pitch);
    request.to.row_pitch = params->pitch;
    request.extent.size[1] = params->height;
    return put(site, &request);
}

static hipError_t put_for_driver(const struct site *site, const HIP_MEMSET_NODE_PARAMS *params)
{
    if (!params || !abi.has_driver_memset_params)
        return fill_node_put(site, (const hipMemsetParams *)(const void *)params);
    return fill_node_put(site, &(hipMemsetParams){params->dst, params->elementSize, params->height,
                                                  params->pitch, params->value, params->width});
}

/* hipMemsetParams cannot describe several slices, so a captured 3D fill shows only its first. */
static hipMemsetParams spell(const struct fill_request *request)
{
    return (hipMemsetParams){.dst = (void *)request->to.address,
                             .elementSize = request->element_size,
                             .height = request->extent.size[1],
                             .pitch = request->to.row_pitch,
                             .value = request->value,
                             .width = request->extent.size[0] / request->element_size};
}

hipError_t api_hipGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph,
                                     const hipGraphNode_t *inputs, size_t count,
                                     const hipMemsetParams *params)
{
    return fill_node_put(NEW_NODE(node, graph, inputs, count), params);
}

hipError_t api_hipGraphMemsetNodeSetParams(hipGraphNode_t node, const hipMemsetParams *params)
{
    return fill_node_put(AT_NODE(node), params);
}

hipError_t api_hipGraphExecMemsetNodeSetParams(hipGraphExec_t graph_exec, hipGraphNode_t node,
                                               const hipMemsetParams *params)
{
    return fill_node_put(IN_GRAPH_EXEC(graph_exec, node), params);
}

hipError_t api_hipGraphMemsetNodeGetParams(hipGraphNode_t node, hipMemsetParams *params)
{
    struct fill_task *task = NULL;
    hipError_t error = node_task(node, class.type, params, &task);
    if (error)
        return error;
    *params = spell(&task->request);
    task_release(&task->task);
    return hipSuccess;
}

hipError_t api_hipDrvGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph,
                                        const hipGraphNode_t *inputs, size_t count,
                                        const HIP_MEMSET_NODE_PARAMS *params, hipCtx_t context)
{
    (void)context;
    return put_for_driver(NEW_NODE(node, graph, inputs, count), params);
}

hipError_t api_hipDrvGraphExecMemsetNodeSetParams(hipGraphExec_t graph_exec, hipGraphNode_t node,
                                                  const HIP_MEMSET_NODE_PARAMS *params,
                                                  hipCtx_t context)
{
    (void)context;
    return put_for_driver(IN_GRAPH_EXEC(graph_exec, node), params);
}
