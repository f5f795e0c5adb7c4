#include "graph/model/task.h"

#include "aql/backoff.h"
#include "base/log.h"
#include "base/recorder.h"
#include "graph/stream/gate.h"

#include <stdlib.h>

hipError_t task_create(const struct task_class *class, struct demand demand, size_t size,
                       void *created)
{
    struct task *task = malloc(size);
    if (!task)
        return fail_no_host_memory();
    atomic_init(&task->references, 1);
    task->demand = demand;
    task->holds_launcher = false;
    task->step_count = 1;
    task->class = class;
    memcpy(created, (const void *)&task, sizeof(struct task *));
    return hipSuccess;
}

void task_release(struct task *task)
{
    /* Acquire-release pairs with itself: the last holder follows every other holder's use. */
    if (!task || atomic_fetch_sub_explicit(&task->references, 1, memory_order_acq_rel) != 1)
        return;
    if (task->class->finish)
        task->class->finish(task);
    free(task);
}

static hipError_t submit_step(struct task *task, uint32_t step, struct stream *stream)
{
    if (task->class->submit_as_call && UNLIKELY(recorder_current()))
        return task->class->submit_as_call(task, step, stream);
    return task->class->submit ? task->class->submit(task, step, stream)
                               : gate_submit(stream, &task->operation, NULL);
}

hipError_t task_submit(struct task *task, struct stream *stream)
{
    hipError_t error = hipSuccess;
    for (uint32_t step = 0; step < task->step_count && !error; step++)
        RETRY(error, submit_step(task, step, stream));
    return error;
}

hipError_t task_submit_host_call(struct task *task, struct stream *stream,
                                 void (*function)(void *task, hipError_t status))
{
    hipError_t error =
        gate_submit_callback(stream, (struct host_call){function, task_retain(task)});
    if (error)
        task_release(task);
    return error;
}

const char *node_type_name(hipGraphNodeType type)
{
    static const char *const names[] = {
        [hipGraphNodeTypeKernel] = "KERNEL",
        [hipGraphNodeTypeMemcpy] = "MEMCPY",
        [hipGraphNodeTypeMemset] = "MEMSET",
        [hipGraphNodeTypeHost] = "HOST",
        [hipGraphNodeTypeGraph] = "CHILD",
        [hipGraphNodeTypeEmpty] = "EMPTY",
        [hipGraphNodeTypeWaitEvent] = "EVENT_WAIT",
        [hipGraphNodeTypeEventRecord] = "EVENT_RECORD",
        [hipGraphNodeTypeExtSemaphoreSignal] = "SEMAPHORE_SIGNAL",
        [hipGraphNodeTypeExtSemaphoreWait] = "SEMAPHORE_WAIT",
        [hipGraphNodeTypeMemAlloc] = "MEM_ALLOC",
        [hipGraphNodeTypeMemFree] = "MEM_FREE",
        [hipGraphNodeTypeBatchMemOp] = "BATCH_MEM_OP",
    };
    return (size_t)type < ARRAY_LENGTH(names) && names[type] ? names[type] : "UNKNOWN";
}
