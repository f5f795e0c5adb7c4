#include "aql/deferral.h"

#include "aql/fault.h"
#include "aql/point.h"
#include "base/clock.h"

/* A thread for each timeline, so that work that never ends holds up no other's clean-up. */
static void run_deferrals(struct job *job)
{
    struct timeline *timeline = CONTAINER_OF(job, struct timeline, deferring);
    lock_acquire(&timeline->lock);
    while (!list_is_empty(&timeline->deferrals)) {
        struct deferral *deferral = CONTAINER_OF(timeline->deferrals.next, struct deferral, link);
        list_remove(&deferral->link);
        lock_release(&timeline->lock);
        /* Without a fault, a wait fails only for lack of memory, and that may pass. */
        while (point_wait_asleep(deferral->point, REACH_RELEASED) && !fault_check())
            clock_nap(10000000);
        deferral->run(deferral);
        lock_acquire(&timeline->lock);
    }
    timeline->deferring.run = NULL;
    lock_release(&timeline->lock);
}

void defer(struct deferral *deferral, struct point point, void (*run)(struct deferral *))
{
    if (point_is_known(point) || point_query(point, REACH_RELEASED) == hipSuccess) {
        run(deferral);
        return;
    }
    struct timeline *timeline = point.timeline;
    deferral->point = point;
    deferral->run = run;
    lock_acquire(&timeline->lock);
    list_append(&timeline->deferrals, &deferral->link);
    if (!timeline->deferring.run) {
        timeline->deferring.run = run_deferrals;
        worker_start_eventually(&timeline->deferring);
    }
    lock_release(&timeline->lock);
}
