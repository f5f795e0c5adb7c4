#include "graph/stream/event.h"

#include "lib/api.h"
#include "lib/api/graph/nodes.h"

/* The task holds a reference to its event, which may thus outlive its handle. */
struct event_task {
    struct task task;
    struct event *event;
};

static struct event *event_of(const struct task *task)
{
    return CONTAINER_OF(task, struct event_task, task)->event;
}

static hipError_t submit_record(struct task *task, uint32_t step, struct stream *stream)
{
    (void)step;
    return event_record(event_of(task), stream);
}

static hipError_t submit_wait(struct task *task, uint32_t step, struct stream *stream)
{
    (void)step;
    return event_enqueue_wait(event_of(task), stream);
}

static void describe(const struct task *task, uint32_t flags, FILE *out)
{
    if (flags & hipGraphDebugDotFlagsEventNodeParams)
        (void)fprintf(out, "event %p", (void *)event_of(task)->handle);
}

static void finish(struct task *task)
{
    event_release(event_of(task));
}

static const struct task_class record_class = {.type = hipGraphNodeTypeEventRecord,
                                               .submit = submit_record,
                                               .describe = describe,
                                               .finish = finish};
static const struct task_class wait_class = {.type = hipGraphNodeTypeWaitEvent,
                                             .submit = submit_wait,
                                             .describe = describe,
                                             .finish = finish};

static hipError_t make(const struct task_class *class, struct event *event, struct task **made)
{
    struct demand record = {(uint8_t)event->device, WEIGHT_LIGHT};
    struct demand wait = {ANY_DEVICE, WEIGHT_HEAVY};
    struct event_task *task = NULL;
    hipError_t error =
        task_create(class, class == &record_class ? record : wait, sizeof(*task), &task);
    if (error)
        return error;
    task->event = event_retain(event);
    *made = &task->task;
    return hipSuccess;
}

hipError_t record_task_create(struct event *event, struct task **task)
{
    return make(&record_class, event, task);
}

static hipError_t put(const struct site *site, const struct task_class *class, hipEvent_t handle)
{
    struct event *event = NULL;
    struct task *task = NULL;
    hipError_t error =
        event_resolve(handle, &event) ? hipErrorInvalidValue : make(class, event, &task);
    return error ? error : site_put(site, task);
}

hipError_t record_node_put(const struct site *site, hipEvent_t event)
{
    return put(site, &record_class, event);
}

hipError_t wait_node_put(const struct site *site, hipEvent_t event)
{
    return put(site, &wait_class, event);
}

static hipError_t get_event(hipGraphNode_t node, hipGraphNodeType type, hipEvent_t *event)
{
    struct task *task = NULL;
    hipError_t error = node_task(node, type, event, &task);
    if (!error)
        *event = event_of(task)->handle;
    task_release(task);
    return error;
}

hipError_t api_hipGraphAddEventRecordNode(hipGraphNode_t *node, hipGraph_t graph,
                                          const hipGraphNode_t *inputs, size_t count,
                                          hipEvent_t event)
{
    return record_node_put(NEW_NODE(node, graph, inputs, count), event);
}

hipError_t api_hipGraphEventRecordNodeSetEvent(hipGraphNode_t node, hipEvent_t event)
{
    return record_node_put(AT_NODE(node), event);
}

hipError_t api_hipGraphExecEventRecordNodeSetEvent(hipGraphExec_t graph_exec, hipGraphNode_t node,
                                                   hipEvent_t event)
{
    return record_node_put(IN_GRAPH_EXEC(graph_exec, node), event);
}

hipError_t api_hipGraphEventRecordNodeGetEvent(hipGraphNode_t node, hipEvent_t *event)
{
    return get_event(node, record_class.type, event);
}

hipError_t api_hipGraphAddEventWaitNode(hipGraphNode_t *node, hipGraph_t graph,
                                        const hipGraphNode_t *inputs, size_t count,
                                        hipEvent_t event)
{
    return wait_node_put(NEW_NODE(node, graph, inputs, count), event);
}

hipError_t api_hipGraphEventWaitNodeSetEvent(hipGraphNode_t node, hipEvent_t event)
{
    return wait_node_put(AT_NODE(node), event);
}

hipError_t api_hipGraphExecEventWaitNodeSetEvent(hipGraphExec_t graph_exec, hipGraphNode_t node,
                                                 hipEvent_t event)
{
    return wait_node_put(IN_GRAPH_EXEC(graph_exec, node), event);
}

hipError_t api_hipGraphEventWaitNodeGetEvent(hipGraphNode_t node, hipEvent_t *event)
{
    return get_event(node, wait_class.type, event);
}
