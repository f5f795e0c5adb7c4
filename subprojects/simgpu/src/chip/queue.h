/* A hardware queue, and what AQL and SDMA queues have in common. */
#ifndef SIMGPU_QUEUE_H
#define SIMGPU_QUEUE_H

#include <hsa/amd_hsa_queue.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "chip/work.h"

enum queue_kind {
    QUEUE_AQL,
    QUEUE_SDMA,
};

/* Who writes to an AQL queue, going by its first kernel. */
enum queue_writer {
    WRITER_UNKNOWN,
    WRITER_PROGRAM,
    WRITER_ROCR,
};

enum scratch_state {
    SCRATCH_SETTLED,
    SCRATCH_REQUESTED,
    SCRATCH_RETURNED,
};

/* Addresses are the GPU's. */
struct queue_setup {
    enum queue_kind kind;
    unsigned gpu;
    uint64_t ring_address;
    uint64_t ring_bytes;
    uint64_t read_index_address;
    uint64_t write_index_address;
    uint64_t exception_address; /* 0 if errors go to the queue's inactive signal */
    uint32_t exception_event;
};

/* Indices count packets in an AQL queue and bytes in an SDMA queue, and never wrap. */
struct queue {
    struct queue *next;
    struct queue_setup setup;
    unsigned number; /* in order of creation, for reports */

    void *ring;
    uint64_t ring_size;
    _Atomic uint64_t *write_index;
    _Atomic uint64_t *read_index;
    _Atomic uint64_t *doorbell;
    amd_queue_t *descriptor; /* AQL only */
    uint64_t descriptor_address;

    uint32_t compute_units;
    bool cooperative;
    bool suspended;  /* by the driver */
    bool is_waiting; /* an SDMA queue, at an unmet poll */
    bool stopped;    /* by an error, for good */
    enum queue_writer writer;
    enum scratch_state scratch;

    uint64_t last_doorbell;
    uint64_t rung;     /* the write index at the last doorbell */
    uint64_t fetched;  /* everything before this has become work */
    uint64_t released; /* the read index */

    struct work *oldest;
    struct work *newest;
    struct work *next_to_launch;
    unsigned running_dispatches;

    struct queue_record *record; /* what the checks know of it, or NULL */
};

static inline unsigned work_gpu(const struct work *work)
{
    return work->queue->setup.gpu;
}

/* Returns NULL unless the GPU can reach the ring and its indices. */
struct queue *queue_create(const struct queue_setup *setup);
void queue_destroy(struct queue *queue);

/* Takes note of work that the doorbell has announced since the last look. */
void queue_poll_doorbell(struct queue *queue);

/* Appends a copy of decoded work, and moves `fetched` past it. */
void queue_append(struct queue *queue, const struct work *decoded);

/* The next work to launch, if it has been announced and the queue is running. */
struct work *queue_launchable(const struct queue *queue);

/* Frees the finished work at the front. Returns the index of the first that remains. */
uint64_t queue_retire(struct queue *queue);

/* Whether work may go ahead. An unmapped signal is a memory fault, and never satisfies it. */
bool work_conditions_hold(struct work *work);

#endif
