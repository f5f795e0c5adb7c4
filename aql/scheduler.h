/* Maps any number of timelines onto a few rings, so that none goes behind another's unfinished work
 * while a ring is free or can be made.
 *
 * A ring is *free* when a marker has shown all its work to be complete. One that only looks busy is
 * told from one that is stuck by a *probe*, a marker at its end. A ring is *lent* while it holds a
 * graph's lane or an open wait, which may block it for any time. A lent ring is never shared.
 *
 * Streams share four rings, as on stock HIP. Up to three more take the place of rings that are lent
 * or that wait for another stream, unless GPU_MAX_HW_QUEUES is set, which then bounds them all. */
#ifndef AQL_SCHEDULER_H
#define AQL_SCHEDULER_H

#include "aql/ring.h"
#include "base/settings.h"

struct ring_record {
    struct ring *ring;
    const struct timeline *holder; /* which, with its lanes, has had the ring to itself, or NULL */
    bool is_lent;
    uint64_t turn;     /* when it was last given out, as a count of such turns */
    uint64_t given_at; /* its position then */
    uint64_t alive_at; /* the time at which it was last found free, or its probe complete */
    uint64_t probe;    /* the position of its probe, or zero */
};

/* Each GPU has one for each priority. */
struct scheduler {
    struct lock lock;
    const struct agent *agent;
    enum priority priority;
    uint32_t limit; /* of the rings that streams share */
    uint32_t most;  /* of all rings */
    uint32_t count;
    uint32_t waiting; /* timelines that are parked for want of a ring */
    uint64_t turns;
    struct ring_record records[HARDWARE_QUEUE_LIMIT];
};

void scheduler_init(struct scheduler *scheduler, const struct agent *agent, enum priority priority);

/* Gives a ring that no packet is going to be written to, for a kernel that wants a queue's address.
 */
hipError_t scheduler_any_ring(struct scheduler *scheduler, struct ring **ring);

/* The caller of each function below holds the timeline's lock. */

/* Sets the ring of a timeline that has nothing running in its present one. It returns
 * RETRY_WHILE_PARKED if every ring may be stuck. */
hipError_t scheduler_place(struct timeline *timeline);

/* Ends the timeline's wait for a ring, if the operation that began it went another way. */
void scheduler_stop_waiting(struct timeline *timeline);

/* Moves a timeline out of a ring that it shares, if a ring is free or can be made. */
void scheduler_move(struct timeline *timeline);

/* Leaves the timeline without a ring. */
void scheduler_leave(struct timeline *timeline);

/* Chooses rings for the lanes of a graph, of which `rings[0]` is the timeline's own. Lanes for
 * which no ring can be lent share those of the others. */
void scheduler_spread(struct timeline *timeline, struct ring *rings[], uint32_t count);

/* Returns whether the timeline may block its ring with an open wait, and lends it the ring if so.
 */
bool scheduler_lend(struct timeline *timeline);

#endif
