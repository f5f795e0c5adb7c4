/* A freed block is *pending* while earlier work may still use it. After that, a block with red
 * zones waits here for newer ones to push it out. One with guard pages is unmapped at once, and
 * guards.c keeps its addresses. */
#include "lib/check/quarantine.h"

#include "aql/deferral.h"
#include "aql/point.h"
#include "base/clock.h"
#include "base/log.h"
#include "graph/stream/busy_streams.h"
#include "lib/check/work.h"
#include "pool/block.h"

#include <stdlib.h>

/* A pending free may be behind work that waits for the thread that is short of memory. */
#define PATIENCE_NANOSECONDS UINT64_C(10000000000)
#define LOOK_MILLISECONDS 100

struct held {
    struct deferral deferral;
    struct list link; /* in `pending`, and later in `held` */
    struct point last_use;
    bool has_one_use;
    struct allocation block;
};

static struct {
    struct lock lock;
    struct condition settled;
    struct list held;
    size_t bytes;
    struct list pending;
    size_t pending_count;
    uint64_t settled_count;
} state = {.lock = LOCK_INITIALIZER(LOCK_CHECK),
           .held = {&state.held, &state.held},
           .pending = {&state.pending, &state.pending}};

static size_t weight_of(const struct held *held)
{
    return align_up(held->block.size + RED_ZONE, HOST_PAGE);
}

static void release(struct held *held)
{
    if (margins == MARGINS_RED_ZONES)
        ledger_remove(held->block.base, 1, true);
    block_take_back(&held->block);
}

static bool shrink_to(size_t bytes)
{
    for (bool any = false;; any = true) {
        struct held *oldest = NULL;
        lock_acquire(&state.lock);
        if (state.bytes > bytes) {
            oldest = CONTAINER_OF(state.held.next, struct held, link);
            list_remove(&oldest->link);
            state.bytes -= weight_of(oldest);
        }
        lock_release(&state.lock);
        if (!oldest)
            return any;
        release(oldest);
        free(oldest);
    }
}

static void settle(void *data)
{
    struct held *held = data;
    bool stays = margins == MARGINS_RED_ZONES && weight_of(held) <= QUARANTINE_BYTES;
    if (!stays)
        release(held);
    lock_acquire(&state.lock);
    list_remove(&held->link);
    if (stays) {
        list_append(&state.held, &held->link);
        state.bytes += weight_of(held);
    }
    lock_release(&state.lock);
    if (!stays)
        free(held);
    shrink_to(QUARANTINE_BYTES);

    /* The block counts as settled only now, when those that it pushed out have gone back too. */
    lock_acquire(&state.lock);
    state.pending_count--;
    state.settled_count++;
    condition_wake_all(&state.settled);
    lock_release(&state.lock);
}

static void settle_deferred(struct deferral *deferral)
{
    settle(CONTAINER_OF(deferral, struct held, deferral));
}

static void settle_in_order(void *held, hipError_t status)
{
    (void)status;
    settle(held);
}

/* Returns whether the stream's later work will find the block freed, or with guard pages gone. */
static bool free_in_order(struct held *held, const struct simgpu_block *freed,
                          struct stream *stream)
{
    struct point point;
    if (notes) {
        if (work_note_in_order(stream, freed, &point))
            return false;
        defer(&held->deferral, point, settle_deferred);
        return true;
    }
    const struct operation call = {OPERATION_HOST_CALL, .host_call = {settle_in_order, held}};
    hipError_t error = timeline_submit(&stream->timeline, &call, NULL);
    busy_streams_mark(stream);
    return !error;
}

hipError_t quarantine_admit(const struct allocation *block, const struct ledger_entry *entry,
                            struct free_order order)
{
    struct held *held = malloc(sizeof(*held));
    if (!held)
        return fail_no_host_memory();
    *held = (struct held){.block = *block, .has_one_use = order.count == 1};
    if (held->has_one_use)
        held->last_use = order.points[0];
    hipError_t error = block_withdraw(block);
    if (error) {
        free(held);
        return error;
    }
    ledger_put(entry);
    lock_acquire(&state.lock);
    list_append(&state.pending, &held->link);
    state.pending_count++;
    lock_release(&state.lock);

    if (order.stream && free_in_order(held, &entry->block, order.stream))
        return hipSuccess;
    if (notes)
        notes->block(&entry->block);
    if (order.count == 0)
        settle(held);
    else
        /* Without memory the block stays pending for good, which is safe. */
        (void)defer_after_all(order.points, order.count, settle, held);
    return hipSuccess; /* NOLINT(clang-analyzer-unix.Malloc): `settle` has it */
}

/* Whether a block is pending only because its service thread has yet to run. */
static bool any_is_due(void)
{
    list_for_each (link, &state.pending) {
        const struct held *held = CONTAINER_OF(link, struct held, link);
        if (held->has_one_use && point_is_known(held->last_use))
            return true;
    }
    return false;
}

/* Returns whether any block has settled since this thread last asked. One may have done so between
 * the caller's failed allocation and this call. */
static bool await_pending(bool waits_for_gpus)
{
    static _Thread_local uint64_t seen_count;
    lock_acquire(&state.lock);
    uint64_t goal = state.settled_count + state.pending_count;
    uint64_t deadline = clock_nanoseconds() + PATIENCE_NANOSECONDS;
    while (state.settled_count < goal && (waits_for_gpus || any_is_due()) &&
           clock_nanoseconds() < deadline)
        (void)condition_wait(&state.settled, &state.lock, LOOK_MILLISECONDS);
    bool any = state.settled_count > seen_count;
    seen_count = state.settled_count;
    lock_release(&state.lock);
    return any;
}

bool quarantine_empty(bool waits_for_gpus)
{
    bool any = await_pending(waits_for_gpus);
    return shrink_to(0) || any;
}
