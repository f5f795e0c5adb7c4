#include "chip/packet.h"

#include "base/counters.h"
#include "base/model.h"
#include "base/settings.h"
#include "base/util.h"
#include "chip/errors.h"
#include "chip/kernel_name.h"
#include "chip/signal.h"
#include "chip/traffic.h"
#include "memory/vm.h"

enum {
    FORMAT_PM4 = 1,
    FORMAT_BARRIER_VALUE = 2,
};

static hsa_fence_scope_t fence_scope(uint32_t header, hsa_packet_header_t field)
{
    return (hsa_fence_scope_t)bit_field(header, field, 2);
}

static bool has_barrier_bit(uint32_t header)
{
    return bit_field(header, HSA_PACKET_HEADER_BARRIER, 1);
}

static enum work_kind kind_of(const union packet *packet)
{
    switch (packet_type(packet->first_word)) {
    case HSA_PACKET_TYPE_KERNEL_DISPATCH:
        return WORK_DISPATCH;
    case HSA_PACKET_TYPE_BARRIER_AND:
        return WORK_BARRIER_AND;
    case HSA_PACKET_TYPE_BARRIER_OR:
        return WORK_BARRIER_OR;
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
        if (packet->barrier_value.format == FORMAT_BARRIER_VALUE)
            return WORK_BARRIER_VALUE;
        return packet->pm4.format == FORMAT_PM4 ? WORK_PM4 : WORK_UNKNOWN;
    default:
        return WORK_UNKNOWN;
    }
}

static void add_condition(struct work *work, hsa_signal_t signal, uint64_t mask, uint32_t compare,
                          int64_t reference)
{
    if (!signal.handle)
        return;
    work->conditions[work->condition_count++] = (struct condition){
        .address = signal_value_address(signal),
        .mask = mask,
        .compare = (hsa_signal_condition_t)compare,
        .reference = reference,
    };
}

bool packet_decode(struct queue *queue, uint64_t index, struct work *work)
{
    union packet *slot = packet_slot(queue, index);
    /* Pairs with the producer's release of the header, which follows the packet's body. */
    uint32_t header = atomic_load_explicit(packet_header(slot), memory_order_acquire);
    if (packet_type(header) == HSA_PACKET_TYPE_INVALID)
        return false;

    *work = (struct work){
        .queue = queue,
        .index = index,
        .end_index = index + 1,
        .waits_for_earlier = has_barrier_bit(header),
        .acquire = fence_scope(header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE),
        .release = fence_scope(header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE),
        .packet = *slot,
    };
    union packet *packet = &work->packet;
    packet->first_word = header;
    work->kind = kind_of(packet);
    if (work->kind != WORK_UNKNOWN && packet->dispatch.completion_signal.handle)
        work->signal_address = signal_value_address(packet->dispatch.completion_signal);

    if (work->kind == WORK_BARRIER_AND || work->kind == WORK_BARRIER_OR) {
        for (size_t i = 0; i < MAX_CONDITIONS; i++)
            add_condition(work, packet->barrier.dep_signal[i], UINT64_MAX, HSA_SIGNAL_CONDITION_EQ,
                          0);
    } else if (work->kind == WORK_BARRIER_VALUE) {
        const struct barrier_value_packet *barrier = &packet->barrier_value;
        add_condition(work, barrier->signal, barrier->mask, barrier->compare, barrier->value);
    }
    return true;
}

void packet_count(struct queue *queue, enum work_kind kind, const union packet *packet)
{
    if (queue->writer == WRITER_UNKNOWN && (kind == WORK_DISPATCH || kind == WORK_PM4)) {
        bool rocr =
            kind == WORK_PM4 || kernel_is_rocrs(queue->setup.gpu, packet->dispatch.kernel_object);
        queue->writer = rocr ? WRITER_ROCR : WRITER_PROGRAM;
    }
    if (queue->writer == WRITER_ROCR) {
        counters.internal_packets++;
        return;
    }

    uint32_t header = packet->first_word;
    hsa_fence_scope_t acquire = fence_scope(header, HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE);
    hsa_fence_scope_t release = fence_scope(header, HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
    counters.packets++;
    counters.dispatches += kind == WORK_DISPATCH;
    if (settings.counting && kind == WORK_DISPATCH)
        traffic_of_kernargs(queue->setup.gpu, &packet->dispatch);
    counters.barrier_ands += kind == WORK_BARRIER_AND;
    counters.barrier_ors += kind == WORK_BARRIER_OR;
    counters.barrier_values += kind == WORK_BARRIER_VALUE;
    counters.completion_signals += packet->dispatch.completion_signal.handle != 0;
    counters.barrier_bits += has_barrier_bit(header);
    counters.agent_acquires += acquire == HSA_FENCE_SCOPE_AGENT;
    counters.system_acquires += acquire == HSA_FENCE_SCOPE_SYSTEM;
    counters.agent_releases += release == HSA_FENCE_SCOPE_AGENT;
    counters.system_releases += release == HSA_FENCE_SCOPE_SYSTEM;
}

void packet_signal_completion(struct work *work)
{
    if (!work->signal_address)
        return;
    const struct queue *queue = work->queue;
    amd_signal_t *signal = signal_find(queue->setup.gpu, work->packet.dispatch.completion_signal);
    if (!signal) {
        raise_memory_fault(work, work->signal_address, VM_WRITE, NULL);
        return;
    }
    if (queue->descriptor->queue_properties & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) {
        signal->start_ts = work->start_ticks;
        signal->end_ts = max_u64(gpu_clock_now(), work->start_ticks + 1);
    }
    /* The host may destroy the signal the moment that its value changes. */
    const amd_signal_t as_it_was = *signal;
    signal_add(work, signal_value(signal), -1);
    signal_interrupt(queue->setup.gpu, &as_it_was);
}

void packet_release_slots(struct queue *queue, uint64_t index)
{
    if (index <= queue->released)
        return;
    for (; queue->released < index; queue->released++) {
        _Atomic uint32_t *header = packet_header(packet_slot(queue, queue->released));
        uint32_t setup = atomic_load_explicit(header, memory_order_relaxed) & 0xffff0000;
        atomic_store_explicit(header, setup | HSA_PACKET_TYPE_INVALID, memory_order_relaxed);
    }
    /* Pairs with the producer's acquire of the read index, which precedes its reuse of a slot. */
    atomic_store_explicit(queue->read_index, index, memory_order_release);
}
