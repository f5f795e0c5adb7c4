#include "graph/exec/graph_exec.h"

#include "base/handles.h"
#include "base/log.h"
#include "graph/exec/executor.h"

#include <stdlib.h>

hipError_t instance_take_outline(const struct instance *instance, hipGraph_t handle,
                                 struct outline *outline, bool *is_new_graph)
{
    struct graph *graph = NULL;
    *outline = (struct outline){0};
    graphs_lock();
    hipError_t error = graph_resolve(handle, &graph);
    if (!error && graph->has_memory_nodes && graph->instance != instance->handle &&
        handle_lookup(HANDLE_EXECUTABLE_GRAPH, graph->instance))
        error = fail(hipErrorNotSupported,
                     "a graph with allocation or free nodes can have one executable at a time");
    if (!error)
        error = outline_init(outline, graph);
    *is_new_graph = !error && graph->instance != instance->handle;
    if (!error)
        graph->instance = instance->handle;
    graphs_unlock();
    return error;
}

void instance_leave_graph(const struct instance *instance, hipGraph_t handle)
{
    graphs_lock();
    struct graph *graph = handle_lookup(HANDLE_GRAPH, handle);
    if (graph && graph->instance == instance->handle)
        graph->instance = NULL;
    graphs_unlock();
}

static void destroy(struct instance *instance)
{
    struct point last_launch = instance->program.last_launch;
    program_finish(&instance->program);
    outline_finish(&instance->outline, last_launch);
    pointer_map_finish(&instance->vertex_of_node);
    free(instance);
}

hipError_t instance_create(hipGraph_t graph, uint64_t flags, hipGraphExec_t *handle,
                           hipGraphNode_t *culprit)
{
    struct instance *instance = malloc(sizeof(*instance));
    if (!instance)
        return fail_no_host_memory();
    *instance = (struct instance){.lock = LOCK_INITIALIZER(LOCK_INSTANCE),
                                  .flags = flags,
                                  .functions_destroyed = handles_destroyed(HANDLE_FUNCTION)};
    void *created = NULL;
    hipError_t error = handle_create(HANDLE_EXECUTABLE_GRAPH, instance, &created);
    instance->handle = created;
    if (!error)
        error = instance_take_outline(instance, graph, &instance->outline, &(bool){false});
    if (!error)
        error = outline_verify(&instance->outline, culprit);
    if (!error)
        error = program_init(&instance->program, &instance->outline, culprit);
    if (error) {
        handle_destroy(HANDLE_EXECUTABLE_GRAPH, created);
        destroy(instance);
        return error;
    }
    *handle = created;
    return hipSuccess;
}

static hipError_t not_an_instance(hipGraphExec_t handle)
{
    return fail(hipErrorInvalidValue, "%p is not an executable graph, or it was destroyed",
                (void *)handle);
}

hipError_t instance_destroy(hipGraphExec_t handle)
{
    struct instance *instance = handle_destroy(HANDLE_EXECUTABLE_GRAPH, handle);
    if (!instance)
        return not_an_instance(handle);
    destroy(instance);
    return hipSuccess;
}

hipError_t instance_resolve(hipGraphExec_t handle, struct instance **instance)
{
    *instance = handle_lookup(HANDLE_EXECUTABLE_GRAPH, handle);
    return *instance ? hipSuccess : not_an_instance(handle);
}

/* A packet for code that was unloaded would be a GPU fault, which ends all work in the process. */
static COLD hipError_t verify_kernels(struct instance *instance, uint64_t functions_destroyed)
{
    for (uint32_t i = 0; i < instance->outline.dag.count; i++) {
        const struct vertex *vertex = &instance->outline.vertices[i];
        if (vertex_type(&instance->outline, i) != hipGraphNodeTypeKernel)
            continue;
        hipError_t error = vertex->task->class->verify(vertex->task);
        if (error)
            return error;
    }
    instance->functions_destroyed = functions_destroyed;
    return hipSuccess;
}

hipError_t instance_launch(struct instance *instance, struct stream *stream)
{
    uint64_t destroyed = handles_destroyed(HANDLE_FUNCTION);
    struct holdups holdups;
    holdups.lanes = 0;
    lock_acquire(&instance->lock);
    hipError_t error = LIKELY(destroyed == instance->functions_destroyed)
                           ? hipSuccess
                           : verify_kernels(instance, destroyed);
    if (!error)
        error = executor_launch(&instance->program, &instance->outline,
                                instance->flags & hipGraphInstantiateFlagAutoFreeOnLaunch, stream,
                                &holdups);
    lock_release(&instance->lock);
    return error ? error : holdups_wait(&holdups);
}
