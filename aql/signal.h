/* Pooled completion signals. A signal that is armed again while a packet still waits for it makes
 * that packet miss its zero, so producer, consumers and host waiters each hold a reference. */
#ifndef AQL_SIGNAL_H
#define AQL_SIGNAL_H

#include "base/hsa/agent.h"

#include <stdatomic.h>

struct signal {
    hsa_signal_t handle;
    _Atomic uint32_t references;
    bool is_polled;
    bool is_of_engine; /* a copy engine completes it, not a packet */
    struct signal *next_free;
};

/* Armed, with one reference. */
hipError_t signal_acquire(struct signal **signal);

/* The same for signals that only packets wait for. They raise no interrupt, and so take none of
 * the driver's 4,096 events. Gives all or none. */
hipError_t signal_acquire_polled(struct signal *signals[], size_t count);

/* A few signals that their owner keeps under a lock of its own, and so reuses without the pool's.
 */
struct spare_signals {
    struct signal *first;
    uint32_t count;
};

/* Armed, with one reference, or NULL if there is none. */
struct signal *signal_take_spare(struct spare_signals *spares);
void signal_release_to_spares(struct spare_signals *spares, struct signal *signal);

/* Both accept NULL. */
void signal_release(struct signal *signal);
static inline struct signal *signal_retain(struct signal *signal)
{
    if (signal)
        atomic_fetch_add_explicit(&signal->references, 1, memory_order_relaxed);
    return signal;
}

bool signal_is_done(const struct signal *signal);

/* Returns once the signal is done, or with the sticky error. */
hipError_t signal_wait(const struct signal *signal);

/* How the program's threads pass the time until a signal is done. */
enum wait_style {
    WAIT_ASLEEP, /* after ROCr's brief spin */
    WAIT_SPINNING,
    WAIT_YIELDING,
};

/* Keeps the processor until the signal is done or there is a sticky error. */
void signal_spin(const struct signal *signal, enum wait_style style);

/* When the packet or copy that completed it ran, in ticks of a clock that all GPUs share. */
struct interval {
    uint64_t start;
    uint64_t end;
};

hipError_t signal_interval(const struct signal *signal, const struct agent *agent,
                           struct interval *interval);

uint64_t signal_ticks_per_second(void);

#endif
