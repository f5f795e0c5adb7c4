/* How the chip tells ROCr that something has gone wrong. */
#ifndef SIMGPU_ERRORS_H
#define SIMGPU_ERRORS_H

#include <stdint.h>

#include "chip/queue.h"

enum queue_error {
    QUEUE_OK,
    QUEUE_BAD_DIMENSIONS,
    QUEUE_BAD_GROUP_SEGMENT,
    QUEUE_BAD_CODE,
    QUEUE_BAD_PACKET,
    QUEUE_BAD_GROUP_SIZE,
    QUEUE_BAD_VENDOR_PACKET,
    QUEUE_ILLEGAL_INSTRUCTION,
    QUEUE_TRAP,
};

/* Stops an AQL queue, so that ROCr calls its error callback. The caller has said why. */
void raise_queue_error(struct queue *queue, enum queue_error error);

/* Reports the access, stops every queue of the GPU, and raises KFD's memory event. */
void raise_memory_fault(const struct work *work, uint64_t address, unsigned permissions,
                        const char *detail);

/* How often simgpu_reset_gpu has been called for it. */
uint32_t gpu_reset_count(unsigned gpu);

/* Asks ROCr's queue handler for something. It zeroes the inactive signal when it has done it. */
void notify_queue_handler(struct queue *queue, uint64_t code);
bool queue_handler_is_done(const struct queue *queue);

#endif
