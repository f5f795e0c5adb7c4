#include "pool/heap_pending.h"

#include "aql/point.h"
#include "aql/progress.h"
#include "base/log.h"

/* More than one, so that the list shrinks in a program that never synchronises. */
enum {
    LOOKS_PER_FREE = 2
};

struct pending_free {
    struct point point;
    struct allocation block;
};

static struct lock lock = LOCK_INITIALIZER(LOCK_POOL);
static struct fifo pending = {.item_size = sizeof(struct pending_free)};
static _Atomic bool has_any; /* lets a synchronisation skip the lock */

/* One that is not yet complete goes to the back, so that it holds up no other stream's. */
static bool collect(size_t looks)
{
    size_t before = pending.count;
    for (size_t left = min_u64(looks, before); left > 0; left--) {
        struct pending_free oldest = *(const struct pending_free *)fifo_oldest(&pending);
        fifo_pop(&pending);
        if (point_poll(oldest.point)) {
            heap_return(&oldest.block);
        } else {
            (void)progress_mark(oldest.point);
            *(struct pending_free *)fifo_push(&pending) = oldest;
        }
    }
    atomic_store_explicit(&has_any, pending.count > 0, memory_order_relaxed);
    return pending.count < before;
}

hipError_t deferred_free(const struct allocation *block, struct point point)
{
    hipError_t error = hipSuccess;
    lock_acquire(&lock);
    if (!fifo_reserve(&pending, 1))
        error = fail_no_host_memory();
    else if (!heap_withdraw(block))
        error = fail_freed_meanwhile(block);
    else
        *(struct pending_free *)fifo_push(&pending) = (struct pending_free){point, *block};
    collect(LOOKS_PER_FREE);
    lock_release(&lock);
    return error;
}

bool deferred_collect(void)
{
    if (LIKELY(!atomic_load_explicit(&has_any, memory_order_relaxed)))
        return false;
    lock_acquire(&lock);
    bool any = collect(SIZE_MAX);
    lock_release(&lock);
    return any;
}

bool deferred_list_pending(struct fifo *points)
{
    lock_acquire(&lock);
    bool has_room = fifo_reserve(points, pending.count);
    for (size_t i = 0; has_room && i < pending.count; i++) {
        struct point point = ((const struct pending_free *)fifo_at(&pending, i))->point;
        if (!point_is_parked(point))
            *(struct point *)fifo_push(points) = point;
    }
    lock_release(&lock);
    return has_room;
}
