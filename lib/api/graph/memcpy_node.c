#include "aql/backoff.h"
#include "aql/fault.h"
#include "aql/point.h"
#include "graph/stream/gate.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/api/graph/nodes.h"
#include "lib/checks.h"
#include "lib/copy/pitched_view.h"
#include "lib/memory/allocate.h"
#include "lib/module/fat_binary.h"
#include "lib/module/symbol_copy.h"

/* The parameters as the program gave them. A GetParams call of the same spelling returns these, and
 * one of another spelling works its answer out from the request. */
struct spelling {
    enum {
        SPELLED_OTHERWISE,
        SPELLED_3D,
        SPELLED_FOR_DRIVER
    } kind;
    union {
        hipMemcpy3DParms runtime;
        HIP_MEMCPY3D driver;
    };
};

struct copy_task {
    struct task task;
    struct copy_request request;
    enum copy_route route;
    bool was_known[2]; /* to HIP: the destination and the source */
    struct spelling spelling;
};

static const struct copy_task *copy_task_of(const struct task *task)
{
    return CONTAINER_OF(task, struct copy_task, task);
}

/* The host copies in its turn, with a stream of its own, so that it reads and writes the program's
 * memory when the node runs and keeps no buffer between launches. */
static hipError_t try_copy(const struct copy_task *copy)
{
    struct stream *mover = NULL;
    hipError_t error = stream_create_private(stream_sets[copy->task.demand.device], &mover);
    if (error)
        return error;
    error = copy_submit(mover, &copy->request, COMPLETE_FOR_HOST);
    hipError_t ending = stream_destroy(mover);
    return error ? error : ending;
}

static void copy_through_host(void *task, hipError_t error)
{
    if (!error)
        RETRY(error, try_copy(task));
    /* What follows it must not run as if the bytes had come. */
    if (error)
        fault_raise(error, "a copy node of a graph failed: %s", failure_message());
    task_release(task);
}

static hipError_t submit(struct task *task, uint32_t step, struct stream *stream)
{
    (void)step;
    const struct copy_task *copy = copy_task_of(task);
    if (extent_is_empty(&copy->request.extent))
        return hipSuccess;
    if (copy->route == ROUTE_DIRECT)
        return gate_submit(stream, &task->operation, NULL);
    /* An upload reads its source at once, so nothing before it may still write there. A kernel
     * could with XNACK, and so could the host, if the stream has a host call or a value wait
     * pending. */
    return copy->route == ROUTE_UPLOAD && !agents[task->demand.device].reaches_pageable &&
                   !point_may_need_host(timeline_end(&stream->timeline))
               ? copy_submit(stream, &copy->request, COMPLETE_LATER)
               : task_submit_host_call(task, stream, copy_through_host);
}

static hipError_t submit_as_call(struct task *task, uint32_t step, struct stream *stream)
{
    const struct copy_task *copy = copy_task_of(task);
    return copy->route == ROUTE_DIRECT ? copy_submit(stream, &copy->request, COMPLETE_LATER)
                                       : submit(task, step, stream);
}

static bool is_known(struct pitched memory)
{
    struct allocation allocation;
    return memory_find((const void *)memory.address, &allocation);
}

static hipError_t verify(const struct task *task)
{
    const struct copy_task *copy = copy_task_of(task);
    const struct copy_request *request = &copy->request;
    if (extent_is_empty(&request->extent))
        return hipSuccess;
    if ((copy->was_known[0] && !is_known(request->to)) ||
        (copy->was_known[1] && !is_known(request->from)))
        return fail(hipErrorInvalidValue, "a copy node from %p to %p uses memory that was freed",
                    (void *)request->from.address, (void *)request->to.address);
    struct copy_plan plan;
    return copy_plan(&agents[task->demand.device], true, request, &plan);
}

static hipError_t check_successor(const struct task *task, const struct task *successor)
{
    if (task->class != successor->class)
        return fail(hipErrorInvalidValue, "an executable's copy cannot become a batch of copies");
    if (copy_task_of(task)->request.kind != copy_task_of(successor)->request.kind)
        return fail(hipErrorInvalidValue, "an executable's copy cannot change its hipMemcpyKind");
    return task->demand.device == successor->demand.device
               ? hipSuccess
               : fail(hipErrorInvalidValue,
                      "an executable's copy cannot move to the memory of another device");
}

static char side_letter(struct pitched memory, const struct array *array)
{
    struct allocation allocation;
    if (array)
        return 'A';
    return memory_find((const void *)memory.address, &allocation) &&
                   !allocation_is_on_host(&allocation)
               ? 'D'
               : 'H';
}

static void describe_side(const char *side, struct pitched memory, const struct array *array,
                          FILE *out)
{
    if (array)
        (void)fprintf(out, "\n%s array %p", side, (const void *)&array->shown);
    else
        (void)fprintf(out, "\n%s %p, pitch %zu", side, (void *)memory.address, memory.row_pitch);
}

static void describe(const struct task *task, uint32_t flags, FILE *out)
{
    const struct copy_request *request = &copy_task_of(task)->request;
    const uint64_t *size = request->extent.size;
    (void)fprintf(out, "%cto%c", side_letter(request->from, request->from_array),
                  side_letter(request->to, request->to_array));
    if (!(flags & hipGraphDebugDotFlagsMemcpyNodeParams))
        return;
    (void)fprintf(out, "\n%zu x %zu x %zu bytes", size[0], size[1], size[2]);
    describe_side("from", request->from, request->from_array, out);
    describe_side("to", request->to, request->to_array, out);
}

static void finish(struct task *task)
{
    array_release(copy_task_of(task)->request.to_array);
    array_release(copy_task_of(task)->request.from_array);
}

static const struct task_class class = {.type = hipGraphNodeTypeMemcpy,
                                        .submit = submit,
                                        .submit_as_call = submit_as_call,
                                        .verify = verify,
                                        .check_successor = check_successor,
                                        .describe = describe,
                                        .finish = finish};

static hipError_t put(const struct site *site, const struct copy_request *request,
                      struct spelling spelling)
{
    uint32_t device = 0;
    hipError_t error = site_find_device(site, class.type, &device);
    struct copy_plan plan = {.route = ROUTE_DIRECT, .gpu = &agents[device]};
    bool is_empty = extent_is_empty(&request->extent);
    if (!error && !is_empty)
        error = copy_plan(&agents[device], true, request, &plan);
    if (error)
        return error;

    bool is_direct = !is_empty && plan.route == ROUTE_DIRECT;
    struct operation operation = is_direct ? copy_plan_operation(&plan) : (struct operation){0};
    bool is_packet = is_direct && operation.copy.method == COPY_BY_KERNEL;
    struct demand demand = {(uint8_t)plan.gpu->ordinal,
                            is_packet ? weight_of_extent(&request->extent) : (uint8_t)WEIGHT_HEAVY,
                            is_packet};
    struct copy_task *task = NULL;
    error = task_create(&class, demand, sizeof(*task), &task);
    if (error)
        return error;
    task->task.operation = operation;
    task->request = *request;
    array_retain(request->to_array);
    array_retain(request->from_array);
    task->route = plan.route;
    /* As with a stream's copies, and on stock: programs read the result without waiting. */
    task->task.holds_launcher = !is_empty && !plan.to.range.is_known;
    task->was_known[0] = is_known(request->to);
    task->was_known[1] = is_known(request->from);
    task->spelling = spelling;
    return site_put(site, &task->task);
}

hipError_t copy_node_capture(struct stream *stream, const struct copy_request *request)
{
    return put(NEXT_CAPTURED(stream), request, (struct spelling){SPELLED_OTHERWISE});
}

hipError_t copy_node_put(const struct site *site, const hipMemcpy3DParms *params)
{
    struct copy_request request;
    hipError_t error = pitched_view_copy_3d(params, &request);
    if (error)
        return error;
    if (!(params->srcPtr.ptr || params->srcArray) || !(params->dstPtr.ptr || params->dstArray))
        return fail(hipErrorInvalidValue, "the source or the destination is null");
    return put(site, &request, (struct spelling){SPELLED_3D, .runtime = *params});
}

/* A stream's copy goes by the pointers alone, but stock HIP refuses this in a node. */
static hipError_t check_sides(const struct copy_request *request, bool reaches_pageable)
{
    bool names_devices =
        request->kind == hipMemcpyDeviceToDevice || request->kind == hipMemcpyDeviceToDeviceNoCU;
    if (reaches_pageable || !request->to.address || !request->from.address)
        return hipSuccess;
    if ((names_devices || request->kind == hipMemcpyHostToDevice) && !is_known(request->to))
        return fail(hipErrorInvalidValue, "the destination is not memory that a device can reach");
    if ((names_devices || request->kind == hipMemcpyDeviceToHost) && !is_known(request->from))
        return fail(hipErrorInvalidValue, "the source is not memory that a device can reach");
    return hipSuccess;
}

static hipError_t put_row(const struct site *site, struct copy_request request)
{
    if (request.extent.size[0] == 0)
        return fail(hipErrorInvalidValue, "a copy node cannot have zero bytes");
    if (!site_is_new(site) && request.to.address == request.from.address)
        return fail(hipErrorInvalidValue, "the source is the destination");
    hipError_t error = check_sides(&request, agents[0].reaches_pageable);
    return error ? error : put(site, &request, (struct spelling){SPELLED_OTHERWISE});
}

static hipError_t put_symbol(const struct site *site, struct symbol_copy copy)
{
    uint32_t device = 0;
    struct copy_request request;
    hipError_t error = site_find_device(site, class.type, &device);
    if (!error)
        error = symbol_copy_locate(&copy, &devices[device], &request);
    /* In an executable any other kind is a change of kind. */
    if (error == hipErrorInvalidMemcpyDirection && site->kind == SITE_GRAPH_EXEC)
        error = hipErrorInvalidValue;
    if (error)
        return error;
    if (pointer_map_get(&fat_binary_symbols, copy.writes_symbol ? copy.from : copy.to))
        return fail(hipErrorInvalidValue,
                    "both sides of the copy are symbols; use hipGetSymbolAddress for one");
    return put_row(site, request);
}

static hipError_t put_for_driver(const struct site *site, const HIP_MEMCPY3D *params)
{
    struct copy_request request;
    hipError_t error = params ? pitched_view_copy_of_driver(params, &request) : fail_null(params);
    return error ? error
                 : put(site, &request, (struct spelling){SPELLED_FOR_DRIVER, .driver = *params});
}

/* One side of a request, as HIP's parameters show it. An array's `x` is in bytes. */
struct shown_side {
    hipArray_t array;
    hipPos position;
    hipPitchedPtr pointer;
    hipMemoryType type;
};

static struct shown_side show_side(struct pitched memory, const struct array *array,
                                   const struct extent *extent)
{
    /* The layers of an array of one dimension are slices, unless several were given as rows. */
    uint64_t slice_pitch = extent->size[1] > 1 ? ARRAY_SLICE_PITCH : memory.slice_pitch;
    if (array)
        return (struct shown_side){(hipArray_t)&array->shown,
                                   {memory.address % ARRAY_ROW_PITCH,
                                    memory.address % slice_pitch / ARRAY_ROW_PITCH,
                                    memory.address % ARRAY_ORIGIN / slice_pitch},
                                   .type = (hipMemoryType)abi.array_memory_type};
    size_t pitch = max_u64(memory.row_pitch, extent->size[0]);
    size_t rows = memory.slice_pitch && pitch ? memory.slice_pitch / pitch : extent->size[1];
    uint32_t type =
        side_letter(memory, NULL) == 'D' ? abi.device_memory_type : abi.host_memory_type;
    return (struct shown_side){.pointer = {(void *)memory.address, pitch, extent->size[0], rows},
                               .type = (hipMemoryType)type};
}

static hipMemcpy3DParms spell_3d(const struct copy_task *task)
{
    if (task->spelling.kind == SPELLED_3D)
        return task->spelling.runtime;
    const struct copy_request *request = &task->request;
    const uint64_t *size = request->extent.size;
    const struct array *array = request->to_array ? request->to_array : request->from_array;
    size_t element = array ? array->blit.element_bytes : 1;
    struct shown_side from = show_side(request->from, request->from_array, &request->extent);
    struct shown_side to = show_side(request->to, request->to_array, &request->extent);
    from.position.x /= element;
    to.position.x /= element;
    return (hipMemcpy3DParms){from.array,
                              from.position,
                              from.pointer,
                              to.array,
                              to.position,
                              to.pointer,
                              {size[0] / element, size[1], size[2]},
                              request->kind};
}

static HIP_MEMCPY3D spell_for_driver(const struct copy_task *task)
{
    if (task->spelling.kind == SPELLED_FOR_DRIVER)
        return task->spelling.driver;
    const struct copy_request *request = &task->request;
    struct shown_side from = show_side(request->from, request->from_array, &request->extent);
    struct shown_side to = show_side(request->to, request->to_array, &request->extent);
    return (HIP_MEMCPY3D){
        .srcXInBytes = from.position.x,
        .srcY = from.position.y,
        .srcZ = from.position.z,
        .srcMemoryType = from.type,
        .srcHost = from.pointer.ptr,
        .srcDevice = from.pointer.ptr,
        .srcArray = from.array,
        .srcPitch = from.pointer.pitch,
        .srcHeight = from.pointer.ysize,
        .dstXInBytes = to.position.x,
        .dstY = to.position.y,
        .dstZ = to.position.z,
        .dstMemoryType = to.type,
        .dstHost = to.pointer.ptr,
        .dstDevice = to.pointer.ptr,
        .dstArray = to.array,
        .dstPitch = to.pointer.pitch,
        .dstHeight = to.pointer.ysize,
        .WidthInBytes = request->extent.size[0],
        .Height = request->extent.size[1],
        .Depth = request->extent.size[2],
    };
}

/* Shows the node's copy in the spelling whose place is given. */
static hipError_t get_params(hipGraphNode_t node, hipMemcpy3DParms *runtime, HIP_MEMCPY3D *driver)
{
    struct task *task = NULL;
    hipError_t error = node_task(node, class.type, runtime ? (void *)runtime : driver, &task);
    if (error)
        return error;
    if (task->class != &class)
        error = fail(hipErrorNotSupported, "node %p is a batch of copies, and not one copy",
                     (void *)node);
    else if (runtime)
        *runtime = spell_3d(copy_task_of(task));
    else if (driver)
        *driver = spell_for_driver(copy_task_of(task));
    task_release(task);
    return error;
}

hipError_t api_hipGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph,
                                     const hipGraphNode_t *inputs, size_t count,
                                     const hipMemcpy3DParms *params)
{
    return copy_node_put(NEW_NODE(node, graph, inputs, count), params);
}

hipError_t api_hipGraphMemcpyNodeSetParams(hipGraphNode_t node, const hipMemcpy3DParms *params)
{
    return copy_node_put(AT_NODE(node), params);
}

hipError_t api_hipGraphExecMemcpyNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                               hipMemcpy3DParms *params)
{
    return copy_node_put(IN_GRAPH_EXEC(executable, node), params);
}

hipError_t api_hipGraphMemcpyNodeGetParams(hipGraphNode_t node, hipMemcpy3DParms *params)
{
    return get_params(node, params, NULL);
}

hipError_t api_hipGraphAddMemcpyNode1D(hipGraphNode_t *node, hipGraph_t graph,
                                       const hipGraphNode_t *inputs, size_t count, void *to,
                                       const void *from, size_t size, hipMemcpyKind kind)
{
    return put_row(NEW_NODE(node, graph, inputs, count),
                   copy_request_of_bytes(to, from, size, kind));
}

hipError_t api_hipGraphMemcpyNodeSetParams1D(hipGraphNode_t node, void *to, const void *from,
                                             size_t size, hipMemcpyKind kind)
{
    return put_row(AT_NODE(node), copy_request_of_bytes(to, from, size, kind));
}

hipError_t api_hipGraphExecMemcpyNodeSetParams1D(hipGraphExec_t executable, hipGraphNode_t node,
                                                 void *to, const void *from, size_t size,
                                                 hipMemcpyKind kind)
{
    return put_row(IN_GRAPH_EXEC(executable, node), copy_request_of_bytes(to, from, size, kind));
}

hipError_t api_hipGraphAddMemcpyNodeFromSymbol(hipGraphNode_t *node, hipGraph_t graph,
                                               const hipGraphNode_t *inputs, size_t count, void *to,
                                               const void *symbol, size_t size, size_t offset,
                                               hipMemcpyKind kind)
{
    return put_symbol(NEW_NODE(node, graph, inputs, count),
                      (struct symbol_copy){symbol, offset, size, to, NULL, false, kind});
}

hipError_t api_hipGraphMemcpyNodeSetParamsFromSymbol(hipGraphNode_t node, void *to,
                                                     const void *symbol, size_t size, size_t offset,
                                                     hipMemcpyKind kind)
{
    return put_symbol(AT_NODE(node),
                      (struct symbol_copy){symbol, offset, size, to, NULL, false, kind});
}

hipError_t api_hipGraphExecMemcpyNodeSetParamsFromSymbol(hipGraphExec_t executable,
                                                         hipGraphNode_t node, void *to,
                                                         const void *symbol, size_t size,
                                                         size_t offset, hipMemcpyKind kind)
{
    return put_symbol(IN_GRAPH_EXEC(executable, node),
                      (struct symbol_copy){symbol, offset, size, to, NULL, false, kind});
}

hipError_t api_hipGraphAddMemcpyNodeToSymbol(hipGraphNode_t *node, hipGraph_t graph,
                                             const hipGraphNode_t *inputs, size_t count,
                                             const void *symbol, const void *from, size_t size,
                                             size_t offset, hipMemcpyKind kind)
{
    return put_symbol(NEW_NODE(node, graph, inputs, count),
                      (struct symbol_copy){symbol, offset, size, NULL, from, true, kind});
}

hipError_t api_hipGraphMemcpyNodeSetParamsToSymbol(hipGraphNode_t node, const void *symbol,
                                                   const void *from, size_t size, size_t offset,
                                                   hipMemcpyKind kind)
{
    return put_symbol(AT_NODE(node),
                      (struct symbol_copy){symbol, offset, size, NULL, from, true, kind});
}

hipError_t api_hipGraphExecMemcpyNodeSetParamsToSymbol(hipGraphExec_t executable,
                                                       hipGraphNode_t node, const void *symbol,
                                                       const void *from, size_t size, size_t offset,
                                                       hipMemcpyKind kind)
{
    return put_symbol(IN_GRAPH_EXEC(executable, node),
                      (struct symbol_copy){symbol, offset, size, NULL, from, true, kind});
}

hipError_t api_hipDrvGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph,
                                        const hipGraphNode_t *inputs, size_t count,
                                        const HIP_MEMCPY3D *params, hipCtx_t context)
{
    return context ? put_for_driver(NEW_NODE(node, graph, inputs, count), params)
                   : fail_null(context);
}

hipError_t api_hipDrvGraphMemcpyNodeSetParams(hipGraphNode_t node, const HIP_MEMCPY3D *params)
{
    return put_for_driver(AT_NODE(node), params);
}

hipError_t api_hipDrvGraphExecMemcpyNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                                  const HIP_MEMCPY3D *params, hipCtx_t context)
{
    (void)context;
    return put_for_driver(IN_GRAPH_EXEC(executable, node), params);
}

hipError_t api_hipDrvGraphMemcpyNodeGetParams(hipGraphNode_t node, HIP_MEMCPY3D *params)
{
    return get_params(node, NULL, params);
}
