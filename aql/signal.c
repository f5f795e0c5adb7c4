#include "aql/signal.h"

#include "aql/fault.h"
#include "base/cpu.h"
#include "base/lock.h"
#include "base/log.h"

#include <sched.h>
#include <stdlib.h>

/* A fault completes no signal, so sleepers look for one this often. */
enum {
    FAULT_CHECKS_PER_SECOND = 20,
    POLLS_PER_RESET_CHECK = 1 << 16,
    SPARE_LIMIT = 32,
};

static struct {
    _Alignas(CACHE_LINE) struct lock lock;
    struct signal *free[2]; /* by whether they are polled */
} pool = {.lock = LOCK_INITIALIZER(LOCK_SIGNALS)};

static hipError_t create_signal(bool is_polled, struct signal **created)
{
    struct signal *signal = malloc(sizeof(*signal));
    if (!signal)
        return fail_no_host_memory();
    /* With no list of consumers it raises an interrupt, so that the host can sleep on it. */
    hsa_agent_t gpus[AGENT_LIMIT];
    for (uint32_t i = 0; i < agent_count; i++)
        gpus[i] = agents[i].gpu;
    hipError_t error = rocr_check(rocr.signal_create(1, is_polled ? agent_count : 0,
                                                     is_polled ? gpus : NULL, &signal->handle),
                                  "create a signal");
    if (error) {
        free(signal);
        return error;
    }
    atomic_init(&signal->references, 1);
    signal->is_polled = is_polled;
    signal->is_of_engine = false;
    *created = signal;
    return hipSuccess;
}

static void arm(struct signal *signal)
{
    rocr.signal_silent_store_relaxed(signal->handle, 1);
    signal->is_of_engine = false;
    atomic_store_explicit(&signal->references, 1, memory_order_relaxed);
}

static inline hipError_t acquire(bool is_polled, struct signal *signals[], size_t count)
{
    size_t taken = 0;
    lock_acquire(&pool.lock);
    for (; taken < count && pool.free[is_polled]; taken++) {
        signals[taken] = pool.free[is_polled];
        pool.free[is_polled] = signals[taken]->next_free;
    }
    lock_release(&pool.lock);

    for (size_t i = 0; i < taken; i++)
        arm(signals[i]);
    for (; taken < count; taken++) {
        hipError_t error = create_signal(is_polled, &signals[taken]);
        if (error) {
            while (taken > 0)
                signal_release(signals[--taken]);
            return error;
        }
    }
    return hipSuccess;
}

hipError_t signal_acquire(struct signal **signal)
{
    return acquire(false, signal, 1);
}

hipError_t signal_acquire_polled(struct signal *signals[], size_t count)
{
    return acquire(true, signals, count);
}

struct signal *signal_take_spare(struct spare_signals *spares)
{
    struct signal *signal = spares->first;
    if (signal) {
        spares->first = signal->next_free;
        spares->count--;
        arm(signal);
    }
    return signal;
}

/* Whether that was the last reference. */
static bool drop_reference(struct signal *signal)
{
    /* Both acquires pair with the release here: the last holder follows every other holder's use.
     * Only a holder can add a reference, so the only one needs no atomic update. */
    if (atomic_load_explicit(&signal->references, memory_order_acquire) != 1 &&
        atomic_fetch_sub_explicit(&signal->references, 1, memory_order_acq_rel) != 1)
        return false;
    /* A handle is the address of the value, which the GPU wrote last and arming will write next. */
    cpu_prefetch_for_write((const void *)signal->handle.handle);
    return true;
}

void signal_release(struct signal *signal)
{
    if (!signal || !drop_reference(signal))
        return;
    lock_acquire(&pool.lock);
    signal->next_free = pool.free[signal->is_polled];
    pool.free[signal->is_polled] = signal;
    lock_release(&pool.lock);
}

void signal_release_to_spares(struct spare_signals *spares, struct signal *signal)
{
    if (signal->is_polled || spares->count == SPARE_LIMIT) {
        signal_release(signal);
    } else if (drop_reference(signal)) {
        signal->next_free = spares->first;
        spares->first = signal;
        spares->count++;
    }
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
    for (bool done = false; !done && !error; error = fault_check()) {
        done = value_is_done(rocr.signal_wait_scacquire(signal->handle, HSA_SIGNAL_CONDITION_LT, 1,
                                                        slice, HSA_WAIT_STATE_BLOCKED));
        if (!done)
            fault_look_for_reset();
    }
    return error;
}

void signal_spin(const struct signal *signal, enum wait_style style)
{
    lock_check_may_block();
    for (uint32_t polls = 1; !signal_is_done(signal) && !fault_check(); polls++) {
        if (polls % POLLS_PER_RESET_CHECK == 0)
            fault_look_for_reset();
        if (style == WAIT_YIELDING)
            sched_yield();
        else
            cpu_pause();
    }
}

hipError_t signal_interval(const struct signal *signal, const struct agent *agent,
                           struct interval *interval)
{
    hsa_amd_profiling_dispatch_time_t of_packet = {0};
    hsa_amd_profiling_async_copy_time_t of_copy = {0};
    hsa_status_t status =
        signal->is_of_engine
            ? rocr.amd_profiling_get_async_copy_time(signal->handle, &of_copy)
            : rocr.amd_profiling_get_dispatch_time(agent->gpu, signal->handle, &of_packet);
    *interval = signal->is_of_engine ? (struct interval){of_copy.start, of_copy.end}
                                     : (struct interval){of_packet.start, of_packet.end};
    return rocr_check(status, "read a timestamp");
}

uint64_t signal_ticks_per_second(void)
{
    uint64_t frequency = 1000000000;
    rocr.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
    return frequency;
}
