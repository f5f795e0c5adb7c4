/*
 * The checks, which the chip tells of everything that it does. Each function does nothing when the
 * checks are off.
 */
#ifndef SIMGPU_CHECK_H
#define SIMGPU_CHECK_H

#include <stdbool.h>
#include <stdint.h>

#include "chip/queue.h"
#include "isa.h"
#include "memory/vm.h"

void check_queue_created(struct queue *queue);
void check_queue_destroyed(struct queue *queue);
void check_doorbell(struct queue *queue);

/* The life of work, in order. It may be discarded at any point. */
void check_published(struct work *work);
void check_launched(struct work *work);
void check_conditions(struct work *work, const int64_t *values, bool passes);
void check_inputs(struct work *work);
void check_finished(struct work *work);
void check_signalling(const struct work *work);
void check_signalled(struct work *work, int64_t before, int64_t after);
void check_discarded(struct work *work);

/* An SDMA transfer is about to access part of a region. */
void check_transfer(struct work *work, const struct region *region, uint64_t address, uint64_t size,
                    bool writes);

/* The interpreter's observers, for work that has a record. */
void check_kernel_access(void *work, enum isa_access access, enum isa_scope scope,
                         const struct isa_range *ranges, size_t count);
void check_kernel_cache_op(void *work, enum isa_cache_op op, enum isa_scope scope);

/* May narrow a kernel's data window, and point it at a copy of the memory. */
void check_kernel_window(const struct work *work, const struct region *region, uint64_t address,
                         struct isa_window *window);
void check_kernel_paused(struct work *work);

void check_unmap(unsigned gpu, const struct region *region);

/* Nothing has happened for `idle` nanoseconds, which was `idle_before` at the last call. */
void check_idle(uint64_t idle_before, uint64_t idle);

void check_forget(void);

#endif
