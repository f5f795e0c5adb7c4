/* Maps any number of timelines onto a few rings, and keeps the busy ones apart. */
#ifndef AQL_SCHEDULER_H
#define AQL_SCHEDULER_H

#include "aql/ring.h"
#include "base/settings.h"

struct ring_record {
    struct ring *ring;
    uint64_t position_seen;
    uint64_t last_active; /* the placement at which it was last seen to have new work */
};

/* One for each GPU and priority. */
struct scheduler {
    struct lock lock;
    const struct agent *agent;
    enum priority priority;
    uint32_t limit;
    uint32_t count;
    uint64_t placements;
    struct ring_record records[HARDWARE_QUEUE_LIMIT];
};

void scheduler_init(struct scheduler *scheduler, const struct agent *agent, enum priority priority);

/* Chooses a ring for a timeline that has none, or whose ring another has used since. One that
 * `has_work` there pays a marker and a barrier to move, so it moves only to an idle ring. */
hipError_t scheduler_place(struct scheduler *scheduler, bool has_work, struct ring **ring);

/* Chooses rings for the lanes of a graph, of which `rings[0]` is given. They differ while rings
 * last. */
hipError_t scheduler_spread(struct scheduler *scheduler, struct ring *rings[], uint32_t count);

#endif
