#include "aql/signal.h"

#include "aql/fault.h"
#include "base/cpu.h"
#include "base/lock.h"
#include "base/log.h"

#include <sched.h>
#include <stdlib.h>

/* A fault completes no signal, so sleepers look for one this often. */
enum {
    FAULT_CHECKS_PER_SECOND = 20
};

static struct {
    _Alignas(CACHE_LINE) struct lock lock;
    struct signal *free;
} pool = {.lock = LOCK_INITIALIZER(LOCK_SIGNALS)};

static hipError_t create_signal(struct signal **created)
{
    struct signal *signal = malloc(sizeof(*signal));
    if (!signal)
        return fail_no_host_memory();
    /* With no list of consumers it raises an interrupt, so that the host can sleep on it. */
    hipError_t error =
        rocr_check(rocr.signal_create(1, 0, NULL, &signal->handle), "create a signal");
    if (error) {
        free(signal);
        return error;
    }
    atomic_init(&signal->references, 1);
    *created = signal;
    return hipSuccess;
}

hipError_t signal_acquire(struct signal **acquired)
{
    lock_acquire(&pool.lock);
    struct signal *signal = pool.free;
    if (signal)
        pool.free = signal->next_free;
    lock_release(&pool.lock);
    if (!signal)
        return create_signal(acquired);

    rocr.signal_silent_store_relaxed(signal->handle, 1);
    atomic_store_explicit(&signal->references, 1, memory_order_relaxed);
    *acquired = signal;
    return hipSuccess;
}

void signal_release(struct signal *signal)
{
    /* Acquire-release pairs with itself: the last holder follows every other holder's use. */
    if (!signal || atomic_fetch_sub_explicit(&signal->references, 1, memory_order_acq_rel) != 1)
        return;
    lock_acquire(&pool.lock);
    signal->next_free = pool.free;
    pool.free = signal;
    lock_release(&pool.lock);
}

static bool value_is_done(hsa_signal_value_t value)
{
    if (UNLIKELY(value < 0))
        fault_raise(
            hipErrorLaunchFailure,
            "a copy engine failed; see dmesg, or set HSA_ENABLE_SDMA=0 to copy with kernels");
    return value <= 0;
}

bool signal_is_done(const struct signal *signal)
{
    return value_is_done(rocr.signal_load_scacquire(signal->handle));
}

hipError_t signal_wait(const struct signal *signal)
{
    lock_check_may_block();
    uint64_t slice = signal_ticks_per_second() / FAULT_CHECKS_PER_SECOND;
    hipError_t error = fault_check();
    for (bool done = false; !done && !error; error = fault_check())
        done = value_is_done(rocr.signal_wait_scacquire(signal->handle, HSA_SIGNAL_CONDITION_LT, 1,
                                                        slice, HSA_WAIT_STATE_BLOCKED));
    return error;
}

void signal_spin(const struct signal *signal, enum wait_style style)
{
    lock_check_may_block();
    while (!signal_is_done(signal) && !fault_check()) {
        if (style == WAIT_YIELDING)
            sched_yield();
        else
            cpu_pause();
    }
}

hipError_t signal_timestamp(const struct signal *signal, const struct agent *agent, uint64_t *ticks)
{
    hsa_amd_profiling_dispatch_time_t time = {0};
    hipError_t error =
        rocr_check(rocr.amd_profiling_get_dispatch_time(agent->gpu, signal->handle, &time),
                   "read a timestamp");
    *ticks = time.end;
    return error;
}

uint64_t signal_ticks_per_second(void)
{
    uint64_t frequency = 1000000000;
    rocr.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
    return frequency;
}
