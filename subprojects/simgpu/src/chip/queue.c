#include "chip/queue.h"

#include <stdlib.h>

#include "base/counters.h"
#include "base/settings.h"
#include "base/util.h"
#include "check/check.h"
#include "chip/errors.h"
#include "chip/pace.h"
#include "chip/scratch.h"
#include "memory/vm.h"

static bool find_descriptor(struct queue *queue)
{
    /* The packet processor, too, is told only where the indices are. */
    queue->descriptor_address =
        queue->setup.read_index_address - offsetof(amd_queue_t, read_dispatch_id);
    queue->descriptor = vm_pointer(queue->setup.gpu, queue->descriptor_address, sizeof(amd_queue_t),
                                   VM_READ | VM_WRITE);
    return queue->descriptor != NULL;
}

struct queue *queue_create(const struct queue_setup *setup)
{
    unsigned gpu = setup->gpu;
    struct queue *queue = must_calloc(1, sizeof(*queue));
    *queue = (struct queue){
        .setup = *setup,
        .number = (unsigned)(counters.compute_queues_created + counters.sdma_queues_created + 1),
        .ring = vm_pointer(gpu, setup->ring_address, setup->ring_bytes, VM_READ | VM_WRITE),
        .ring_size = setup->ring_bytes / (setup->kind == QUEUE_AQL ? sizeof(union packet) : 1),
        .write_index = vm_pointer(gpu, setup->write_index_address, sizeof(uint64_t), VM_READ),
        .read_index = vm_pointer(gpu, setup->read_index_address, sizeof(uint64_t), VM_WRITE),
        .compute_units = settings.model->compute_units,
    };
    if (!queue->ring || !queue->write_index || !queue->read_index ||
        (setup->kind == QUEUE_AQL && !find_descriptor(queue))) {
        free(queue);
        return NULL;
    }
    if (setup->kind == QUEUE_AQL)
        scratch_connect(queue);
    check_queue_created(queue);
    return queue;
}

static void free_oldest(struct queue *queue)
{
    struct work *work = queue->oldest;
    queue->oldest = work->next;
    if (!queue->oldest)
        queue->newest = NULL;
    isa_dispatch_destroy(work->dispatch);
    check_discarded(work);
    free(work);
}

void queue_destroy(struct queue *queue)
{
    while (queue->oldest)
        free_oldest(queue);
    counters.sdma_queues_waiting -= queue->is_waiting;
    check_queue_destroyed(queue);
    free(queue);
}

void queue_poll_doorbell(struct queue *queue)
{
    /* Pairs with the producer's release of the doorbell, which follows that of the write index. */
    uint64_t value = atomic_load_explicit(queue->doorbell, memory_order_acquire);
    if (value == queue->last_doorbell)
        return;
    queue->last_doorbell = value;
    /* Not the doorbell's value: a late ring with a lower one may have overwritten the highest. */
    queue->rung = atomic_load_explicit(queue->write_index, memory_order_relaxed);
    counters.doorbells++;
    check_doorbell(queue);
}

void queue_append(struct queue *queue, const struct work *decoded)
{
    struct work *work = must_calloc(1, sizeof(*work));
    *work = *decoded;
    work->found_queue_idle = !queue->oldest;
    if (queue->newest)
        queue->newest->next = work;
    else
        queue->oldest = work;
    queue->newest = work;
    if (!queue->next_to_launch)
        queue->next_to_launch = work;
    queue->fetched = work->end_index;
    check_published(work);
}

struct work *queue_launchable(const struct queue *queue)
{
    struct work *work = queue->next_to_launch;
    if (!work || queue->stopped || queue->suspended)
        return NULL;
    return work->index < queue->rung || pace.starts_before_doorbell ? work : NULL;
}

uint64_t queue_retire(struct queue *queue)
{
    while (queue->oldest && queue->oldest->state == WORK_DONE)
        free_oldest(queue);
    return queue->oldest ? queue->oldest->index : queue->fetched;
}

bool work_conditions_hold(struct work *work)
{
    int64_t values[MAX_CONDITIONS];
    unsigned holding = 0;
    for (unsigned i = 0; i < work->condition_count; i++) {
        const struct condition *condition = &work->conditions[i];
        if (!condition_read(work_gpu(work), condition, &values[i])) {
            raise_memory_fault(work, condition->address, VM_READ, NULL);
            return false;
        }
        holding += condition_accepts(condition, values[i]);
    }
    bool passes = work->kind == WORK_BARRIER_OR ? holding > 0 : holding == work->condition_count;
    check_conditions(work, values, passes);
    return passes;
}
