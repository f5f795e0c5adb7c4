#include "aql/point.h"

#include "aql/backoff.h"
#include "aql/fault.h"
#include "aql/parking.h"
#include "base/log.h"

/* A fault wakes nobody who waits for a parked point, so they look for one this often. */
enum {
    FAULT_CHECK_MILLISECONDS = 50
};

static bool locate(struct point point, bool poll, struct place *place)
{
    *place = (struct place){0};
    if (point_is_known(point))
        return true;
    struct timeline *timeline = point.timeline;
    lock_acquire(&timeline->lock);
    trail_prune(&timeline->trail, poll);
    bool published = point.sequence <= timeline->trail.published;
    if (published)
        *place = trail_locate(&timeline->trail, point.sequence);
    signal_retain(place->copy);
    lock_release(&timeline->lock);
    return published;
}

bool point_locate(struct point point, struct place *place)
{
    return locate(point, false, place);
}

bool point_poll(struct point point)
{
    struct place place;
    locate(point, true, &place);
    signal_release(place.copy);
    return point_is_known(point);
}

bool point_try_mark(struct point point)
{
    struct place place;
    bool published = locate(point, false, &place);
    signal_release(place.copy);
    return published && (!place.ring || ring_try_cover(place.ring, place.position));
}

bool point_is_parked(struct point point)
{
    return !point_is_known(point) && point.sequence > timeline_published(point.timeline);
}

void point_note_seen(struct point point)
{
    uint64_t seen = point.timeline ? timeline_seen(point.timeline) : point.sequence;
    if (seen < point.sequence)
        fence_begin_epoch();
    /* Release pairs with the acquire in timeline_seen. */
    while (seen < point.sequence && !atomic_compare_exchange_weak_explicit(
                                        &point.timeline->seen_by_host, &seen, point.sequence,
                                        memory_order_release, memory_order_relaxed))
        continue;
}

uint64_t timeline_poll(struct timeline *timeline)
{
    (void)point_poll(timeline_end(timeline));
    return timeline_completed(timeline);
}

uint64_t timeline_published(struct timeline *timeline)
{
    lock_acquire(&timeline->lock);
    uint64_t published = timeline->trail.published;
    lock_release(&timeline->lock);
    return published;
}

uint64_t timeline_awaited(struct timeline *waiter, const struct timeline *timeline)
{
    lock_acquire(&waiter->lock);
    struct point waited = waiter->waited[timeline->id % TIMELINE_MEMO_SIZE];
    lock_release(&waiter->lock);
    return waited.timeline == timeline ? waited.sequence : 0;
}

/* Its accesses are relaxed, since a hook needs no data that was written with it. */
static void (*_Atomic completion_hook)(void);

void point_watch_completions(void (*hook)(void))
{
    atomic_store_explicit(&completion_hook, hook, memory_order_relaxed);
}

/* Success, or RETRY_AFTER_STALL with a stall that is empty while the point is parked. */
static hipError_t check(struct point point, enum reach reach, struct stall *stall)
{
    struct place place;
    *stall = (struct stall){0};
    hipError_t error = fault_check();
    if (error)
        return error;
    if (!locate(point, true, &place))
        return RETRY_AFTER_STALL;

    struct signal *signal = place.copy;
    if (place.ring)
        error = ring_cover(place.ring, place.position, reach, &signal, stall);
    if (error)
        return error;
    if (signal && !signal_is_done(signal)) {
        stall->signal = signal;
        return RETRY_AFTER_STALL;
    }
    signal_release(signal);
    /* It may have completed since it was located; a copy must be pruned to be acquired. */
    if (point_poll(point))
        point_note_seen(point);
    else
        fence_begin_epoch();
    void (*hook)(void) = atomic_load_explicit(&completion_hook, memory_order_relaxed);
    if (UNLIKELY(hook))
        hook();
    return fault_check();
}

hipError_t point_query(struct point point, enum reach reach)
{
    struct stall stall;
    hipError_t error = check(point, reach, &stall);
    stall_abandon(&stall);
    return error == RETRY_AFTER_STALL ? hipErrorNotReady : error;
}

static hipError_t try_wait(struct point point, enum reach reach, enum wait_style style)
{
    struct stall stall;
    hipError_t error = hipSuccess;
    while (!error && (error = check(point, reach, &stall)) == RETRY_AFTER_STALL) {
        if (stall.signal && style != WAIT_ASLEEP)
            signal_spin(stall.signal, style);
        error = stall.signal || stall.ring ? stall_wait(&stall) : point_wait_published(point);
    }
    return error;
}

/* A wait outlasts a shortage of memory, since its caller could not free what the GPU still uses. */
static hipError_t wait_in_style(struct point point, enum reach reach, enum wait_style style)
{
    struct backoff backoff = {0};
    hipError_t error = try_wait(point, reach, style);
    while (UNLIKELY(error) && backoff_wait(&backoff, error))
        error = try_wait(point, reach, style);
    return error;
}

hipError_t point_wait(struct point point, enum reach reach)
{
    return wait_in_style(point, reach,
                         point.timeline ? atomic_load_explicit(&point.timeline->gpu->wait_style,
                                                               memory_order_relaxed)
                                        : WAIT_ASLEEP);
}

hipError_t point_wait_asleep(struct point point, enum reach reach)
{
    return wait_in_style(point, reach, WAIT_ASLEEP);
}

hipError_t point_wait_published(struct point point)
{
    if (point_is_known(point))
        return hipSuccess;
    lock_check_may_block();
    struct timeline *timeline = point.timeline;
    hipError_t error = hipSuccess;
    lock_acquire(&timeline->lock);
    while (point.sequence > timeline->trail.published && !(error = fault_check())) {
        if (timeline == parking_current_caller()) {
            error = fail_loudly(hipErrorNotSupported,
                                "a host callback called HIP to wait for its own stream, which "
                                "waits for the callback; make that call from another thread");
            break;
        }
        condition_wait(&timeline->advanced, &timeline->lock, FAULT_CHECK_MILLISECONDS);
    }
    lock_release(&timeline->lock);
    return error;
}
