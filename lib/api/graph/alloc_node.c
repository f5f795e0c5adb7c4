#include "base/recorder.h"
#include "graph/memory/graph_alloc.h"
#include "graph/stream/gate.h"
#include "lib/api.h"
#include "lib/api/graph/nodes.h"
#include "lib/checks.h"
#include "lib/memory/pool_list.h"
#include "lib/memory/reclaim.h"

struct allocation_task {
    struct graph_alloc_task memory;
    hipMemAllocNodeParams params;
    hipMemAccessDesc access[];
};

static void describe(const struct task *task, uint32_t flags, FILE *out)
{
    const struct graph_alloc_task *memory = CONTAINER_OF(task, struct graph_alloc_task, task);
    if (memory->bytes > 0)
        (void)fprintf(out, "%zu bytes\n", memory->bytes);
    if (flags & hipGraphDebugDotFlagsVerbose)
        (void)fprintf(out, "at %p", memory->address);
}

static void finish(struct task *task)
{
    struct graph_alloc *alloc = CONTAINER_OF(task, struct graph_alloc_task, task)->alloc;
    if (alloc)
        graph_alloc_release(alloc);
}

/* Only the checker makes these tasks do anything, as it must know their place in the order. */
static hipError_t submit(struct task *task, uint32_t step, struct stream *stream)
{
    (void)step;
    const struct graph_alloc_task *memory = CONTAINER_OF(task, struct graph_alloc_task, task);
    return checker->graph_changes((uintptr_t)memory->address, memory->bytes, stream);
}

static const struct task_class allocation_class = {
    .type = hipGraphNodeTypeMemAlloc, .submit = submit, .describe = describe, .finish = finish};
static const struct task_class free_class = {
    .type = hipGraphNodeTypeMemFree, .submit = submit, .describe = describe, .finish = finish};

static hipError_t make(size_t bytes, size_t size, struct graph_alloc_task **task)
{
    struct demand demand = {ANY_DEVICE, checker ? WEIGHT_LIGHT : WEIGHT_NONE, false};
    hipError_t error = task_create(bytes ? &allocation_class : &free_class, demand, size, task);
    if (error)
        return error;
    (*task)->alloc = NULL;
    (*task)->bytes = bytes;
    (*task)->block_bytes = 0;
    return hipSuccess;
}

static hipError_t check(const hipMemAllocNodeParams *params)
{
    if (params->bytesize == 0)
        return fail(hipErrorInvalidValue, "an allocation node cannot have zero bytes");
    if (params->poolProps.allocType != hipMemAllocationTypePinned)
        return fail(hipErrorInvalidValue, "the type of an allocation node must be pinned");
    if (params->accessDescCount > agent_count || (params->accessDescCount && !params->accessDescs))
        return fail(hipErrorInvalidValue,
                    "the list of access descriptors is null, or longer than that of devices");
    hipError_t error = device_check_location(params->poolProps.location, hipErrorInvalidValue);
    for (size_t i = 0; i < params->accessDescCount && !error; i++)
        error = device_check_location(params->accessDescs[i].location, hipErrorInvalidValue);
    return error;
}

static hipError_t find_accessors(const hipMemAllocNodeParams *params, struct device *owner,
                                 uint64_t *gpus)
{
    for (size_t i = 0; params->accessDescs && i < params->accessDescCount; i++) {
        const struct agent *accessor = &agents[params->accessDescs[i].location.id];
        if (params->accessDescs[i].flags == hipMemAccessFlagsProtNone || accessor == owner->agent)
            continue;
        if (!agent_can_reach(accessor, owner->agent))
            return fail(hipErrorInvalidValue, "device %u cannot reach the memory of device %u",
                        accessor->ordinal, owner->agent->ordinal);
        *gpus |= agent_bit(accessor);
    }
    device_note_sharers(owner, *gpus);
    return hipSuccess;
}

/* Without virtual memory the node takes memory now, and no wait for it may hold the graph's lock.
 */
static hipError_t put_allocation(const struct site *site, struct graph_alloc_task *task)
{
    struct shortage shortage = {&devices[task->device].heaps[MEMORY_DEVICE], task->bytes};
    hipError_t error = hipSuccess;
    do
        error = site_put(site, task_retain(&task->task));
    while (error == hipErrorOutOfMemory && reclaim(&shortage));
    if (!error && task->block_bytes > 0)
        recorder_note_block(task->address, task->block_bytes, NULL);
    return error;
}

hipError_t allocation_node_put(const struct site *site, hipMemAllocNodeParams *params)
{
    if (!params)
        return fail_null(params);
    params->dptr = NULL;
    struct graph_alloc_task *memory = NULL;
    uint64_t gpus = 0;
    size_t access_bytes = params->accessDescCount * sizeof(hipMemAccessDesc);
    hipError_t error = check(params);
    if (!error)
        error = find_accessors(params, &devices[params->poolProps.location.id], &gpus);
    if (!error)
        error = make(params->bytesize, sizeof(struct allocation_task) + access_bytes, &memory);
    if (error)
        return error;

    struct allocation_task *task = CONTAINER_OF(memory, struct allocation_task, memory);
    memory->device = (uint32_t)params->poolProps.location.id;
    memory->gpus = gpus;
    task->params = *params;
    if (params->accessDescs)
        task->params.accessDescs = memcpy(task->access, params->accessDescs, access_bytes);
    error = put_allocation(site, memory);
    if (!error)
        params->dptr = memory->address;
    task_release(&memory->task);
    return error;
}

hipError_t free_node_put(const struct site *site, void *pointer)
{
    struct graph_alloc_task *task = NULL;
    hipError_t error = make(0, sizeof(*task), &task);
    if (error)
        return error;
    task->address = pointer;
    task->alloc = graph_alloc_find(pointer);
    if (task->alloc)
        return site_put(site, &task->task);
    task_release(&task->task);
    return fail(hipErrorInvalidValue,
                "%p is not the address of an allocation node; a graph can free only what a graph "
                "allocates",
                pointer);
}

hipError_t allocation_node_capture(struct stream *stream, struct pool_entry *entry, size_t size,
                                   void **pointer)
{
    if (size == 0)
        return hipSuccess;
    if (pool_is_on_host(entry))
        return fail(hipErrorNotSupported, "a graph cannot allocate host or managed memory");
    struct device *device = entry->device;
    device_note_use(device);
    hipMemAllocNodeParams params = {
        .poolProps = {.allocType = hipMemAllocationTypePinned,
                      .location = {hipMemLocationTypeDevice, (int)device->agent->ordinal}},
        .bytesize = size};
    /* The stream's GPU will use the memory, whichever GPU owns it. */
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, (int)stream_device(stream)},
                               hipMemAccessFlagsProtReadWrite};
    if (device != device_of(stream) && agent_can_reach(device_of(stream)->agent, device->agent)) {
        params.accessDescs = &access;
        params.accessDescCount = 1;
    }
    hipError_t error = allocation_node_put(NEXT_CAPTURED(stream), &params);
    *pointer = params.dptr;
    return error;
}

hipError_t allocation_free(void *pointer, struct stream *stream)
{
    const struct operation marker = {.kind = OPERATION_MARKER, .marker.reach = REACH_RELEASED};
    struct point last_use = {0};
    hipError_t error =
        stream ? gate_submit(stream, &marker, &last_use) : devices_synchronize(UINT64_MAX);
    /* The next launch allocates after `last_use`, so the checker's free must not come later. */
    if (!error && checker)
        error = checker->graph_changes((uintptr_t)pointer, 0, stream);
    if (!error && checker && stream)
        last_use = timeline_end(&stream->timeline);
    if (!error && stream)
        recorder_mark(stream, true);
    return error ? error : graph_alloc_free(pointer, last_use);
}

hipError_t api_hipGraphAddMemAllocNode(hipGraphNode_t *node, hipGraph_t graph,
                                       const hipGraphNode_t *inputs, size_t count,
                                       hipMemAllocNodeParams *params)
{
    return allocation_node_put(NEW_NODE(node, graph, inputs, count), params);
}

hipError_t api_hipGraphMemAllocNodeGetParams(hipGraphNode_t node, hipMemAllocNodeParams *params)
{
    struct allocation_task *task = NULL;
    hipError_t error = node_task(node, allocation_class.type, params, &task);
    if (error)
        return error;
    *params = task->params;
    params->dptr = task->memory.address;
    task_release(&task->memory.task);
    return hipSuccess;
}

hipError_t api_hipGraphAddMemFreeNode(hipGraphNode_t *node, hipGraph_t graph,
                                      const hipGraphNode_t *inputs, size_t count, void *pointer)
{
    if (inputs && count == 0)
        return fail(hipErrorInvalidValue, "a list of dependencies was given with a count of zero");
    return free_node_put(NEW_NODE(node, graph, inputs, count), pointer);
}

hipError_t api_hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void *pointer)
{
    struct graph_alloc_task *task = NULL;
    hipError_t error = node_task(node, free_class.type, pointer, &task);
    if (error)
        return error;
    *(void **)pointer = task->address;
    task_release(&task->task);
    return hipSuccess;
}

static hipError_t check_statistic(int device, hipGraphMemAttributeType which, const void *value)
{
    struct device *resolved = NULL;
    hipError_t error = device_resolve(device, &resolved);
    if (error || !value)
        return error ? error : fail_null(value);
    return (uint32_t)which <= hipGraphMemAttrReservedMemHigh
               ? hipSuccess
               : fail(hipErrorInvalidValue, "%d is not a hipGraphMemAttributeType", (int)which);
}

hipError_t api_hipDeviceGetGraphMemAttribute(int device, hipGraphMemAttributeType which,
                                             void *value)
{
    hipError_t error = check_statistic(device, which, value);
    if (!error)
        memcpy(value, &(uint64_t){graph_memory_statistic((uint32_t)device, which)},
               sizeof(uint64_t));
    return error;
}

hipError_t api_hipDeviceSetGraphMemAttribute(int device, hipGraphMemAttributeType which,
                                             void *value)
{
    hipError_t error = check_statistic(device, which, value);
    if (error)
        return error;
    if ((which != hipGraphMemAttrUsedMemHigh && which != hipGraphMemAttrReservedMemHigh) ||
        memcmp(value, &(uint64_t){0}, sizeof(uint64_t)) != 0)
        return fail(hipErrorInvalidValue, "only the high marks can be set, and only to zero");
    graph_memory_reset_high_mark((uint32_t)device, which);
    return hipSuccess;
}

hipError_t api_hipDeviceGraphMemTrim(int device)
{
    struct device *resolved = NULL;
    hipError_t error = device_resolve(device, &resolved);
    if (error)
        return error;
    graph_memory_trim((uint32_t)device);
    heap_trim(&resolved->heaps[MEMORY_DEVICE]);
    return hipSuccess;
}
