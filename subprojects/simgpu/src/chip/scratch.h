/* A queue's scratch memory, which the packet processor asks of ROCr's queue handler. */
#ifndef SIMGPU_CHIP_SCRATCH_H
#define SIMGPU_CHIP_SCRATCH_H

#include "chip/queue.h"
#include "isa.h"

/* Tells ROCr what the firmware can do with a new queue's scratch. */
void scratch_connect(const struct queue *queue);

/* The result is all zero if the queue has no scratch. */
struct isa_scratch scratch_of(const struct queue *queue);

/* Gets the queue's scratch memory from ROCr. Until this is true, the packet cannot launch. */
bool scratch_is_ready(const struct work *work);

/* Whether ROCr may free this work's scratch as soon as the read index has passed it. */
bool scratch_holds_read_index(const struct work *work);

/* Returns scratch memory that ROCr lent for one dispatch. */
void scratch_after_dispatch(const struct work *work);

#endif
