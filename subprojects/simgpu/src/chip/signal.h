/* HSA signals, as the chip sees them. */
#ifndef SIMGPU_SIGNAL_H
#define SIMGPU_SIGNAL_H

#include <hsa/amd_hsa_signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "chip/work.h"

/* Returns NULL unless the GPU can write to it. */
amd_signal_t *signal_find(unsigned gpu, hsa_signal_t handle);

static inline _Atomic int64_t *signal_value(amd_signal_t *signal)
{
    return (_Atomic int64_t *)&signal->value;
}

/* Raises the signal's event, if it has one. */
void signal_interrupt(unsigned gpu, const amd_signal_t *signal);

/* Adds to the value at work->signal_address, which the host reaches at `value`. */
void signal_add(struct work *work, _Atomic int64_t *value, int64_t addend);

/* Stores to the low half of it, as SDMA does where it has no atomics. */
void signal_store(struct work *work, _Atomic uint32_t *value, uint32_t stored);

#endif
