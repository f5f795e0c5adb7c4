#include "chip/scratch.h"

#include <string.h>

#include "base/util.h"
#include "chip/errors.h"
#include "chip/packet.h"

enum {
    /* What the packet processor can ask of ROCr's queue handler. */
    HANDLER_GROW_SCRATCH = 1,
    HANDLER_RECLAIM_SCRATCH = 512,

    WAVE_LANES = 64,
    SCRATCH_WAVE_UNIT = 1024,
};

struct isa_scratch scratch_of(const struct queue *queue)
{
    const amd_queue_t *descriptor = queue->descriptor;
    const uint32_t *words = descriptor->scratch_resource_descriptor;
    struct isa_scratch scratch = {
        .address = join_words(words[0], bit_field(words[1], 0, 16)),
        .wave_bytes = bit_field(descriptor->compute_tmpring_size, 12, 13) * SCRATCH_WAVE_UNIT,
        .waves = bit_field(descriptor->compute_tmpring_size, 0, 12),
    };
    memcpy(scratch.descriptor, words, sizeof(scratch.descriptor));
    return scratch.address && scratch.waves ? scratch : (struct isa_scratch){0};
}

static bool scratch_is_for_one_dispatch(const struct queue *queue)
{
    /* Pairs with the release by which ROCr clears the flag, once it has the memory back. */
    return atomic_load_explicit((_Atomic uint32_t *)&queue->descriptor->queue_properties,
                                memory_order_acquire) &
           AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE;
}

static uint64_t scratch_bytes_per_wave(const struct work *work)
{
    return work->kind == WORK_DISPATCH
               ? (uint64_t)work->packet.dispatch.private_segment_size * WAVE_LANES
               : 0;
}

bool scratch_is_ready(const struct work *work)
{
    struct queue *queue = work->queue;
    if (queue->scratch != SCRATCH_SETTLED) {
        if (!queue_handler_is_done(queue) ||
            (queue->scratch == SCRATCH_RETURNED && scratch_is_for_one_dispatch(queue)))
            return false;
        queue->scratch = SCRATCH_SETTLED;
    }
    uint64_t needed = scratch_bytes_per_wave(work);
    if (needed == 0)
        return true;
    if (needed <= scratch_of(queue).wave_bytes)
        return queue->running_dispatches == 0 || !scratch_is_for_one_dispatch(queue);

    /* ROCr frees the old memory, and sizes the new for the packet at the read index. */
    if (queue->running_dispatches == 0) {
        packet_release_slots(queue, work->index);
        queue->scratch = SCRATCH_REQUESTED;
        notify_queue_handler(queue, HANDLER_GROW_SCRATCH);
    }
    return false;
}

void scratch_after_dispatch(const struct work *work)
{
    if (scratch_bytes_per_wave(work) > 0 && scratch_is_for_one_dispatch(work->queue)) {
        work->queue->scratch = SCRATCH_RETURNED;
        notify_queue_handler(work->queue, HANDLER_RECLAIM_SCRATCH);
    }
}
