/* Pooled completion signals. A signal that is armed again while a packet still waits for it makes
 * that packet miss its zero, so producer, consumers and host waiters each hold a reference. */
#ifndef AQL_SIGNAL_H
#define AQL_SIGNAL_H

#include "aql/waiter.h"
#include "base/hsa/agent.h"

#include <stdatomic.h>

struct signal {
    hsa_signal_t handle;
    _Atomic uint32_t references;
    bool interrupts;   /* so that the host can sleep on it */
    bool is_of_engine; /* a copy engine completes it, not a packet */
    struct signal *next_free;
};

/* Gives an armed signal with one reference. An interrupt costs the host time and takes one of the
 * driver's 4,096 events, so a signal raises one only if a thread is going to sleep on it. */
hipError_t signal_acquire(bool interrupts, struct signal **signal);

/* Gives `count` signals that raise no interrupt, or none. */
hipError_t signal_acquire_many(struct signal *signals[], size_t count);

/* A few signals that their owner keeps under a lock of its own, and so reuses without the pool's.
 */
struct spare_signals {
    struct signal *first;
    uint32_t count;
};

/* Returns an armed signal that raises no interrupt, or NULL if there is no spare. */
struct signal *signal_take_spare(struct spare_signals *spares);
void signal_release_to_spares(struct spare_signals *spares, struct signal *signal);

/* signal_release and signal_retain accept NULL. */
void signal_release(struct signal *signal);
static inline struct signal *signal_retain(struct signal *signal)
{
    if (signal)
        atomic_fetch_add_explicit(&signal->references, 1, memory_order_relaxed);
    return signal;
}

bool signal_is_done(const struct signal *signal);

/* Returns once the signal is done, or with the sticky error. A sleeper naps between looks at a
 * signal that raises no interrupt. */
hipError_t signal_wait(const struct signal *signal, struct waiter *waiter);

/* When the packet or copy that completed a signal ran, in ticks of a clock that all GPUs share. */
struct interval {
    uint64_t start;
    uint64_t end;
};

hipError_t signal_interval(const struct signal *signal, const struct agent *agent,
                           struct interval *interval);

uint64_t signal_ticks_per_second(void);

#endif
