/* An AQL packet in its ring: reading it, completing it and handing its slot back. */
#ifndef SIMGPU_PACKET_H
#define SIMGPU_PACKET_H

#include <stdbool.h>
#include <stdint.h>

#include "chip/queue.h"

static inline union packet *packet_slot(const struct queue *queue, uint64_t index)
{
    return (union packet *)queue->ring + (index & (queue->ring_size - 1));
}

static inline uint64_t packet_address(const struct queue *queue, uint64_t index)
{
    return queue->setup.ring_address + (index & (queue->ring_size - 1)) * sizeof(union packet);
}

static inline _Atomic uint32_t *packet_header(union packet *slot)
{
    return (_Atomic uint32_t *)&slot->first_word;
}

static inline hsa_packet_type_t packet_type(uint32_t header)
{
    return (hsa_packet_type_t)(header & 0xff);
}

/* Decodes the packet at `index`. Fails if it has not been published. */
bool packet_decode(struct queue *queue, uint64_t index, struct work *work);

/* Adds a packet to the counters, once. */
void packet_count(struct queue *queue, enum work_kind kind, const union packet *packet);

/* Stamps and decrements the completion signal, if there is one. */
void packet_signal_completion(struct work *work);

/* Hands slots back to the producer, up to `index`. */
void packet_release_slots(struct queue *queue, uint64_t index);

#endif
