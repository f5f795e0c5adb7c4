#include "aql/progress.h"

#include "aql/point.h"

uint64_t progress_polled(struct timeline *timeline)
{
    (void)point_poll(timeline_end(timeline));
    return progress_known(timeline);
}

uint64_t progress_published(struct timeline *timeline)
{
    lock_acquire(&timeline->lock);
    uint64_t published = timeline->trail.published;
    lock_release(&timeline->lock);
    return published;
}

uint64_t progress_awaited_by(struct timeline *waiter, const struct timeline *timeline)
{
    lock_acquire(&waiter->lock);
    struct point waited = waiter->waited[timeline->id % TIMELINE_MEMO_SIZE];
    lock_release(&waiter->lock);
    return waited.timeline == timeline ? waited.sequence : 0;
}

bool progress_mark(struct point point)
{
    struct place place;
    if (!point_locate(point, &place))
        return false;
    signal_release(place.copy);
    struct stall stall = {0};
    hipError_t error = place.ring
                           ? ring_cover(place.ring, place.position, REACH_RELEASED, NULL, &stall)
                           : hipSuccess;
    stall_abandon(&stall);
    return !error;
}
