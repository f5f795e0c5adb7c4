/*
 * The packet processor under SIMGPU_NULL. It must keep up with a host that does nothing but launch,
 * and stay off the host's cache lines, so it works in place in the ring and writes back in batches.
 */
#include "base/model.h"
#include "base/util.h"
#include "chip/aql.h"
#include "chip/packet.h"
#include "chip/validate.h"

enum {
    MAX_BATCH = 1024,
    PREFETCH_DISTANCE = 16,
};

/* Returns false if the packet has to wait. */
static bool retire_in_full(struct queue *queue, uint64_t index, bool *host_may_wait)
{
    struct work work;
    if (!packet_decode(queue, index, &work))
        return false;
    enum queue_error error = packet_validate(&work);
    if (error != QUEUE_OK) {
        raise_queue_error(queue, error);
        return false;
    }
    if (!work_conditions_hold(&work))
        return false;
    packet_count(queue, work.kind, &work.packet);
    if (work.signal_address) {
        work.start_ticks = gpu_clock_now();
        packet_signal_completion(&work);
        *host_may_wait = true;
    }
    return true;
}

bool aql_retire_unrun(struct queue *queue, bool *host_may_wait)
{
    uint64_t first = queue->fetched;
    uint64_t end = min_u64(queue->rung, first + min_u64(MAX_BATCH, queue->ring_size));
    for (; queue->fetched < end && !queue->stopped && !queue->suspended; queue->fetched++) {
        if (queue->fetched + PREFETCH_DISTANCE < end)
            __builtin_prefetch(packet_slot(queue, queue->fetched + PREFETCH_DISTANCE), 1);
        union packet *slot = packet_slot(queue, queue->fetched);
        /* Pairs with the producer's release of the header, which follows the packet's body. */
        uint32_t header = atomic_load_explicit(packet_header(slot), memory_order_acquire);
        if (packet_type(header) == HSA_PACKET_TYPE_KERNEL_DISPATCH &&
            !slot->dispatch.completion_signal.handle)
            packet_count(queue, WORK_DISPATCH, slot);
        else if (!retire_in_full(queue, queue->fetched, host_may_wait))
            break;
    }
    packet_release_slots(queue, queue->fetched);
    return queue->fetched != first;
}
