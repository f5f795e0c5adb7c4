/* A captured batch of copies. Each list of rows is one copy node, and one packet. */
#include "base/log.h"
#include "lib/api/graph/nodes.h"
#include "lib/copy/copy.h"

struct list_task {
    struct task task;
    struct blit_row rows[];
};

static hipError_t verify_end(uint64_t address, uint64_t size, const char *role)
{
    struct range range;
    hipError_t error = range_resolve((const void *)address, size, role, &range);
    return error || range.is_known
               ? error
               : fail(hipErrorInvalidValue, "the %s %p of a captured batch of copies was freed",
                      role, (void *)address);
}

static hipError_t verify(const struct task *task)
{
    const struct blit_row *rows = CONTAINER_OF(task, struct list_task, task)->rows;
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < task->operation.copy.extent.size[1] && !error; i++) {
        error = verify_end(rows[i].destination, rows[i].size, "destination");
        if (!error)
            error = verify_end(rows[i].source, rows[i].size, "source");
    }
    return error;
}

static hipError_t check_successor(const struct task *task, const struct task *successor)
{
    return task->class == successor->class && task->demand.device == successor->demand.device
               ? hipSuccess
               : fail(hipErrorInvalidValue,
                      "an executable's batch of copies can only become another on the same device");
}

static void describe(const struct task *task, uint32_t flags, FILE *out)
{
    (void)flags;
    const struct copy *copy = &task->operation.copy;
    (void)fprintf(out, "batch of %zu rows, %zu bytes", copy->extent.size[1], copy_volume(copy));
}

static hipError_t submit_as_call(struct task *task, uint32_t step, struct stream *stream)
{
    (void)step;
    const struct blit_row *rows = CONTAINER_OF(task, struct list_task, task)->rows;
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < task->operation.copy.extent.size[1] && !error; i++) {
        struct copy_request request =
            copy_request_of_bytes((void *)rows[i].destination, (const void *)rows[i].source,
                                  rows[i].size, hipMemcpyDefault);
        error = copy_submit(stream, &request, COMPLETE_LATER);
    }
    return error;
}

static const struct task_class class = {.type = hipGraphNodeTypeMemcpy,
                                        .submit_as_call = submit_as_call,
                                        .verify = verify,
                                        .check_successor = check_successor,
                                        .describe = describe};

hipError_t list_node_capture(struct stream *stream, const struct operation *operation)
{
    struct extent all_rows = {{copy_volume(&operation->copy), 1, 1}};
    struct demand demand = {(uint8_t)stream_device(stream), weight_of_extent(&all_rows), true};
    struct list_task *task = NULL;
    hipError_t error =
        task_create(&class, demand, sizeof(*task) + operation_extra_bytes(operation), &task);
    if (error)
        return error;
    operation_clone(&task->task.operation, task->rows, operation);
    return site_put(NEXT_CAPTURED(stream), &task->task);
}
