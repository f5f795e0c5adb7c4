#include "aql/scheduler.h"

#include "base/log.h"

void scheduler_init(struct scheduler *scheduler, const struct agent *agent, enum priority priority)
{
    *scheduler = (struct scheduler){
        .lock = LOCK_INITIALIZER(LOCK_SCHEDULER),
        .agent = agent,
        .priority = priority,
        .limit = setting_value(SETTING_HARDWARE_QUEUES),
    };
}

/* Work that no marker covers counts as running, however old it is. */
static bool is_idle(struct ring *ring)
{
    uint64_t published = atomic_load_explicit(&ring->published, memory_order_relaxed);
    if (ring_reached(ring, REACH_EXECUTED) < published)
        ring_poll(ring);
    return ring_reached(ring, REACH_EXECUTED) >= published;
}

/* Launches keep no shared clock, so activity is sampled here. */
static void sample_activity(struct scheduler *scheduler)
{
    scheduler->placements++;
    for (uint32_t i = 0; i < scheduler->count; i++) {
        struct ring_record *record = &scheduler->records[i];
        uint64_t position = atomic_load_explicit(&record->ring->published, memory_order_relaxed);
        if (position != record->position_seen)
            record->last_active = scheduler->placements;
        record->position_seen = position;
    }
}

/* A ring that was handed out a moment ago looks idle until its first packet, so the oldest wins. */
static struct ring_record *least_recent(struct scheduler *scheduler, uint64_t before,
                                        bool only_idle)
{
    struct ring_record *best = NULL;
    for (uint32_t i = 0; i < scheduler->count; i++) {
        struct ring_record *record = &scheduler->records[i];
        if (record->last_active < (best ? best->last_active : before) &&
            (!only_idle || is_idle(record->ring)))
            best = record;
    }
    return best;
}

static hipError_t add_ring(struct scheduler *scheduler, struct ring_record **added)
{
    struct ring_record *record = &scheduler->records[scheduler->count];
    hipError_t error = ring_create(scheduler->agent, scheduler->priority, &record->ring);
    if (!error) {
        scheduler->count++;
        *added = record;
    } else if (scheduler->count > 0) {
        log_line(LOG_NOTICE, "device %u: streams will share %u hardware queues (%s)",
                 scheduler->agent->ordinal, scheduler->count, failure_message());
        scheduler->limit = scheduler->count;
        error = hipSuccess;
    }
    return error;
}

/* An idle ring, a new one or, if `may_share`, the least recently used. Those that were active at or
 * after `before` are passed over. */
static hipError_t choose(struct scheduler *scheduler, uint64_t before, bool may_share,
                         struct ring **ring)
{
    hipError_t error = hipSuccess;
    struct ring_record *chosen = least_recent(scheduler, before, true);
    if (!chosen && scheduler->count < scheduler->limit)
        error = add_ring(scheduler, &chosen);
    if (!chosen && may_share)
        chosen = least_recent(scheduler, before, false);
    if (chosen) {
        chosen->last_active = ++scheduler->placements;
        *ring = chosen->ring;
    }
    return error;
}

hipError_t scheduler_place(struct scheduler *scheduler, bool has_work, struct ring **ring)
{
    if (*ring && is_idle(*ring))
        return hipSuccess;

    lock_acquire(&scheduler->lock);
    sample_activity(scheduler);
    hipError_t error = choose(scheduler, UINT64_MAX, !has_work, ring);
    lock_release(&scheduler->lock);
    return error;
}

hipError_t scheduler_spread(struct scheduler *scheduler, struct ring *rings[], uint32_t count)
{
    hipError_t error = hipSuccess;
    lock_acquire(&scheduler->lock);
    sample_activity(scheduler);
    uint64_t now = ++scheduler->placements;
    for (uint32_t i = 0; i < scheduler->count; i++) {
        if (scheduler->records[i].ring == rings[0])
            scheduler->records[i].last_active = now;
    }
    for (uint32_t lane = 1; lane < count && !error; lane++) {
        rings[lane] = NULL;
        error = choose(scheduler, now, true, &rings[lane]);
        if (!rings[lane])
            rings[lane] = rings[lane % max_u64(scheduler->count, 1)];
    }
    lock_release(&scheduler->lock);
    return error;
}
