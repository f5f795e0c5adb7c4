/* A hardware queue, and the only code that publishes packets. The caller serialises producers:
 * reserving slots with an atomic add would show the packet processor slots not yet written. */
#ifndef AQL_QUEUE_H
#define AQL_QUEUE_H

#include "aql/packet.h"
#include "base/cpu.h"
#include "base/hsa/agent.h"

#include <string.h>

enum priority {
    PRIORITY_HIGH,
    PRIORITY_NORMAL,
    PRIORITY_LOW,
    PRIORITY_COUNT
};

#define CU_MASK_WORDS 32
#define SLOTS_PER_PREFETCH 16

/* A CU mask has a bit for each compute unit. */
struct cu_mask {
    uint32_t words[CU_MASK_WORDS];
};

struct queue {
    union packet *slots;
    uint64_t mask;
    uint64_t written; /* packets published so far */
    uint64_t limit;   /* `written` may reach this, as far as we last saw the read index */
    hsa_signal_t doorbell;
    hsa_queue_t *hsa;
    /* Other runtimes in the process may write to it. `slots` is then one packet of our own. */
    bool is_shared;
};

/* The number of slots in each of the GPU's queues. */
uint32_t queue_size(const struct agent *agent);

hipError_t queue_init(struct queue *queue, const struct agent *agent, enum priority priority);
hipError_t queue_init_cooperative(struct queue *queue, const struct agent *agent);
void queue_finish(struct queue *queue);

/* Keeps the kernels of an idle queue on the compute units in `mask`. */
hipError_t queue_set_cu_mask(struct queue *queue, const struct agent *agent,
                             const struct cu_mask *mask);

/* What `written` may reach now. Needs no lock. The read index frees slots and says nothing else: it
 * may move before a packet has run. */
static inline uint64_t queue_limit(const struct queue *queue)
{
    return rocr.queue_load_read_index_scacquire(queue->hsa) + queue->hsa->size - 1;
}

/* About how many packets the packet processor has yet to take. */
static inline uint64_t queue_depth(const struct queue *queue)
{
    return queue->written - rocr.queue_load_read_index_scacquire(queue->hsa);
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

static inline void slot_copy_body(union packet *slot, const union packet *packet)
{
    const size_t skipped = sizeof(packet->first_word);
    memcpy((uint8_t *)slot + skipped, (const uint8_t *)packet + skipped, sizeof(*packet) - skipped);
}

static inline void slot_validate(union packet *slot, uint32_t first_word)
{
    /* Release pairs with the packet processor's read of the header, which may precede the doorbell.
     */
    __atomic_store_n(&slot->first_word, first_word, __ATOMIC_RELEASE);
}

/* Stores the header that lets the packet processor go on. With HSA_ALLOCATE_QUEUE_DEV_MEM=1, ROCr
 * puts the slots in device memory, where stores are write-combined and a release does not order
 * them. */
static inline void slot_validate_fenced(union packet *slot, uint32_t first_word)
{
    cpu_store_fence();
    slot_validate(slot, first_word);
}

/* Shows the packet processor all slots below `end`, of which only the next is still INVALID. */
static inline void queue_publish_until(struct queue *queue, uint32_t first_word, uint64_t end)
{
    slot_validate_fenced(queue_slot(queue), first_word);
    queue->written = end;
    rocr.queue_store_write_index_screlease(queue->hsa, end);
    /* Through ROCr, since a profiler's proxy queue has a function where the doorbell would be. */
    rocr.signal_store_screlease(queue->doorbell, (hsa_signal_value_t)(end - 1));
    /* The GPU wrote those lines last. A fence waits for a prefetch, so many share the one wait. */
    if (end % SLOTS_PER_PREFETCH == 0)
        cpu_prefetch_lines_for_write(&queue->slots[(end + SLOTS_PER_PREFETCH) & queue->mask],
                                     SLOTS_PER_PREFETCH);
}

void queue_publish_shared(struct queue *queue, uint32_t first_word) COLD;

/* Returns the packet's position: how many packets are complete once it is. */
static inline uint64_t queue_publish(struct queue *queue, uint32_t first_word)
{
    if (UNLIKELY(queue->is_shared))
        queue_publish_shared(queue, first_word);
    else
        queue_publish_until(queue, first_word, queue->written + 1);
    return queue->written;
}

/* A burst is many packets with one doorbell, in a queue that is not shared and has room for them.
 * Its first packet stays INVALID until all are written. */
struct burst {
    union packet *slots;
    uint64_t mask;
    uint64_t start;
    uint64_t end;
    uint32_t first_word;
};

static inline struct burst burst_begin(const struct queue *queue)
{
    INVARIANT(!queue->is_shared);
    return (struct burst){queue->slots, queue->mask, queue->written, queue->written};
}

static inline union packet *burst_slot(const struct burst *burst)
{
    return &burst->slots[burst->end & burst->mask];
}

static inline void burst_add(struct burst *burst, uint32_t first_word)
{
    if (burst->end == burst->start)
        burst->first_word = first_word;
    else
        slot_validate(burst_slot(burst), first_word);
    burst->end++;
}

/* Adds at least one encoded packet, and gives the last of them the `completion` signal. */
void burst_copy(struct burst *burst, const union packet *packets, size_t count,
                hsa_signal_t completion);

#endif
