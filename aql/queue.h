/* A hardware queue, and the only code that publishes packets. The caller serialises producers:
 * reserving slots with an atomic add would show the packet processor slots not yet written. */
#ifndef AQL_QUEUE_H
#define AQL_QUEUE_H

#include "aql/packet.h"
#include "base/cpu.h"
#include "base/hsa/agent.h"

enum priority {
    PRIORITY_HIGH,
    PRIORITY_NORMAL,
    PRIORITY_LOW,
    PRIORITY_COUNT
};

#define UNIT_MASK_WORDS 32

/* A bit for each compute unit. */
struct unit_mask {
    uint32_t words[UNIT_MASK_WORDS];
};

struct queue {
    union packet *slots;
    uint64_t mask;
    uint64_t written; /* packets published so far */
    uint64_t limit;   /* `written` may reach this, as far as we last saw the read index */
    hsa_signal_t doorbell;
    hsa_queue_t *hsa;
};

/* In packets. */
uint32_t queue_size(const struct agent *agent);

hipError_t queue_init(struct queue *queue, const struct agent *agent, enum priority priority);
void queue_finish(struct queue *queue);

/* Keeps its kernels on those units. The queue is idle. */
hipError_t queue_confine(struct queue *queue, const struct agent *agent,
                         const struct unit_mask *mask);

/* What `written` may reach now. Needs no lock. The read index frees slots and says nothing else: it
 * may move before a packet has run. */
static inline uint64_t queue_limit(const struct queue *queue)
{
    return rocr.queue_load_read_index_scacquire(queue->hsa) + queue->mask;
}

static inline bool queue_has_room(struct queue *queue, uint64_t packets)
{
    if (UNLIKELY(queue->written + packets > queue->limit))
        queue->limit = queue_limit(queue);
    return queue->written + packets <= queue->limit;
}

/* The next slot. Fill all but its first word, which still says INVALID, then publish it. */
static inline union packet *queue_slot(const struct queue *queue)
{
    INVARIANT(queue->written < queue->limit);
    return &queue->slots[queue->written & queue->mask];
}

/* Returns the packet's position: how many packets are complete once it is. */
static inline uint64_t queue_publish(struct queue *queue, uint32_t first_word)
{
    /* Release pairs with the packet processor's read of the header, which may precede the doorbell.
     */
    __atomic_store_n(&queue_slot(queue)->first_word, first_word, __ATOMIC_RELEASE);
    uint64_t index = queue->written++;
    rocr.queue_store_write_index_screlease(queue->hsa, queue->written);
    /* Through ROCr, since a profiler's proxy queue has a function where the doorbell would be. */
    rocr.signal_store_screlease(queue->doorbell, (hsa_signal_value_t)index);
    cpu_prefetch_for_write(&queue->slots[(index + 2) & queue->mask]);
    return queue->written;
}

#endif
