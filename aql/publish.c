#include "aql/publish.h"

#include "aql/packet_list.h"
#include "aql/point.h"
#include "base/log.h"

/* A timeline that shares its ring with another busy one looks this often for a better ring. */
enum {
    TURNS_BETWEEN_MOVES = 64
};

hipError_t publish_prepare(struct timeline *timeline, const struct operation *operation,
                           struct preparation *preparation)
{
    preparation->publishable = operation->kind != OPERATION_HOST_CALL;
    if (operation->kind == OPERATION_COPY || operation->kind == OPERATION_FILL ||
        operation->kind == OPERATION_WORD)
        return blit_prepare(&timeline->gpu->blit, timeline->gpu->agent);
    if (operation->kind == OPERATION_COOPERATIVE) {
        hipError_t error = blit_prepare(&timeline->gpu->blit, timeline->gpu->agent);
        return error ? error
                     : cooperative_prepare(&timeline->gpu->cooperative, timeline->gpu->agent);
    }
    for (uint32_t i = 0; operation->kind == OPERATION_WAIT && i < operation->wait.count; i++) {
        struct point point = operation->wait.points[i];
        preparation->awaited[i] = (struct place){0};
        if (point.timeline != timeline && !point_locate(point, &preparation->awaited[i]))
            preparation->publishable = false;
    }
    return hipSuccess;
}

void publish_finish(const struct operation *operation, struct preparation *preparation)
{
    for (uint32_t i = 0; operation->kind == OPERATION_WAIT && i < operation->wait.count; i++)
        signal_release(preparation->awaited[i].copy);
}

/* A reference to a signal that tells when `place` is reached, or NULL if it already is. */
static hipError_t signal_for(const struct place *place, enum reach reach, struct signal **signal,
                             struct stall *stall)
{
    if (place->ring)
        return ring_cover(place->ring, place->position, reach, signal, stall);
    *signal = signal_retain(place->copy);
    return hipSuccess;
}

/* Adds to `barrier`, which has room, a wait for something outside the timeline's ring. */
static hipError_t add_awaited(const struct timeline *timeline, struct barrier *barrier,
                              const struct place *place, enum reach reach, struct stall *stall)
{
    bool same_gpu = place->ring && place->ring->agent == timeline->gpu->agent;
    struct signal *signal = NULL;
    hipError_t error = signal_for(place, same_gpu ? reach : REACH_RELEASED, &signal, stall);
    if (signal)
        barrier->awaited[barrier->awaited_count++] = signal;
    if (barrier->acquire_after != SCOPE_SYSTEM)
        barrier->acquire_after = same_gpu ? SCOPE_AGENT : SCOPE_SYSTEM;
    return error;
}

static void drop_awaited(struct barrier *barrier)
{
    while (barrier->awaited_count > 0)
        signal_release(barrier->awaited[--barrier->awaited_count]);
}

static hipError_t send_barrier(struct ring *ring, struct barrier *barrier, uint64_t *position,
                               struct stall *stall)
{
    hipError_t error = ring_barrier(ring, barrier, position, stall);
    if (error)
        drop_awaited(barrier);
    return error;
}

/* Whether the next packet can simply follow the timeline's last. */
static ALWAYS_INLINE bool is_settled(const struct timeline *timeline)
{
    const struct place *tail = trail_tail(&timeline->trail);
    return timeline->ring &&
           atomic_load_explicit(&timeline->ring->last_user, memory_order_relaxed) == timeline &&
           (!tail || tail->ring == timeline->ring);
}

static hipError_t choose_ring(struct timeline *timeline)
{
    const struct place *tail = trail_tail(&timeline->trail);
    /* One that has only visited the cooperative ring has no ring to stay on. */
    bool has_work = timeline->ring && tail && tail->ring;
    if (timeline->ring &&
        atomic_load_explicit(&timeline->ring->last_user, memory_order_relaxed) == timeline)
        return hipSuccess;
    if (!has_work)
        timeline->shared_turns = 0;
    if (!has_work || timeline->shared_turns++ % TURNS_BETWEEN_MOVES == 0) {
        hipError_t error = scheduler_place(&timeline->gpu->schedulers[timeline->priority], has_work,
                                           &timeline->ring);
        if (error)
            return error;
    }
    atomic_store_explicit(&timeline->ring->last_user, timeline, memory_order_relaxed);
    return hipSuccess;
}

/* Gives the timeline a ring. If its last operation went elsewhere, `entry` gets the wait for it. */
static hipError_t enter_ring(struct timeline *timeline, struct barrier *entry, struct stall *stall)
{
    if (is_settled(timeline))
        return hipSuccess;
    trail_prune(&timeline->trail, false);
    hipError_t error = choose_ring(timeline);
    const struct place *tail = trail_tail(&timeline->trail);
    if (error || !tail || tail->ring == timeline->ring)
        return error;
    return add_awaited(timeline, entry, tail, REACH_RELEASED, stall);
}

/* Does enter_ring, and sends its wait as a barrier. Sending it twice after a stall does no harm. */
static hipError_t settle(struct timeline *timeline, uint64_t *position, struct stall *stall)
{
    struct barrier entry = {0};
    hipError_t error = enter_ring(timeline, &entry, stall);
    return error || entry.awaited_count == 0
               ? error
               : send_barrier(timeline->ring, &entry, position, stall);
}

static ALWAYS_INLINE hipError_t publish_dispatch(struct timeline *timeline,
                                                 const struct dispatch *dispatch, uint64_t sequence,
                                                 struct stall *stall)
{
    uint64_t position = 0;
    hipError_t error =
        LIKELY(is_settled(timeline)) ? hipSuccess : settle(timeline, &position, stall);
    if (LIKELY(!error))
        error = ring_dispatch(timeline->ring, timeline, dispatch, &position, stall);
    if (LIKELY(!error))
        trail_add_packet(&timeline->trail, sequence, timeline->ring, position);
    return error;
}

static hipError_t publish_blit(struct timeline *timeline, const struct operation *operation,
                               uint64_t sequence, struct stall *stall)
{
    struct blit_arguments arguments;
    struct dispatch dispatch;
    blit_encode(&timeline->gpu->blit, operation, &arguments, &dispatch);
    return publish_dispatch(timeline, &dispatch, sequence, stall);
}

/* A stream that is confined to some compute units keeps every lane in its own ring. */
static hipError_t publish_all_lanes(struct timeline *timeline,
                                    const struct packet_list *packet_list, uint64_t *position,
                                    struct stall *stall)
{
    struct ring *rings[LANE_LIMIT] = {timeline->ring};
    uint32_t count = packet_list->schedule.lane_count;
    hipError_t error = hipSuccess;
    if (timeline->is_dedicated) {
        for (uint32_t lane = 1; lane < count; lane++)
            rings[lane] = timeline->ring;
    } else {
        error = scheduler_spread(&timeline->gpu->schedulers[timeline->priority], rings, count);
    }
    if (!error)
        error = packet_list_publish(packet_list, timeline, rings, position, stall);
    for (uint32_t lane = 1; lane < count && !error; lane++) {
        if (rings[lane] != timeline->ring)
            atomic_store_explicit(&rings[lane]->last_user, packet_list, memory_order_relaxed);
    }
    return error;
}

static hipError_t publish_packet_list(struct timeline *timeline,
                                      const struct packet_list_part *part, uint64_t sequence,
                                      struct stall *stall)
{
    uint64_t position = 0;
    hipError_t error = settle(timeline, &position, stall);
    if (!error)
        error = part->run ? packet_list_publish_run(part->packet_list, part->run, timeline,
                                                    timeline->ring, &position, stall)
                          : publish_all_lanes(timeline, part->packet_list, &position, stall);
    if (!error)
        trail_add_packet(&timeline->trail, sequence, timeline->ring, position);
    return error;
}

/* The timeline visits the cooperative ring, and its next operation waits for it there. */
static hipError_t publish_cooperative(struct timeline *timeline, const struct dispatch *dispatch,
                                      uint64_t sequence, struct stall *stall)
{
    struct gpu *gpu = timeline->gpu;
    struct ring *ring = atomic_load_explicit(&gpu->cooperative.ring, memory_order_relaxed);
    trail_prune(&timeline->trail, false);
    const struct place *tail = trail_tail(&timeline->trail);
    struct barrier entry = {0};
    uint64_t position = 0;
    hipError_t error = tail && tail->ring != ring
                           ? add_awaited(timeline, &entry, tail, REACH_RELEASED, stall)
                           : hipSuccess;
    if (!error && entry.awaited_count > 0)
        error = send_barrier(ring, &entry, &position, stall);
    if (!error)
        error = cooperative_publish(ring, timeline, dispatch, &position, stall);
    if (!error)
        trail_add_packet(&timeline->trail, sequence, ring, position);
    return error;
}

static hsa_agent_t owner_agent(const struct timeline *timeline, const struct agent *owner)
{
    return owner ? owner->gpu : timeline->gpu->agent->nearest_cpu;
}

/* An engine bypasses the GPU's caches, so it starts only after a system release. */
static hipError_t publish_engine_copy(struct timeline *timeline, const struct operation *operation,
                                      uint64_t sequence, struct stall *stall)
{
    trail_prune(&timeline->trail, true);
    const struct place *tail = trail_tail(&timeline->trail);
    struct signal *awaited = NULL;
    struct signal *done = signal_retain(operation->copy.timestamp);
    hipError_t error = tail ? signal_for(tail, REACH_RELEASED, &awaited, stall) : hipSuccess;
    if (!error && !done)
        error = signal_acquire(&done);

    const struct copy *copy = &operation->copy;
    if (!error)
        done->is_of_engine = true;
    if (!error && rocr.amd_memory_async_copy(
                      (void *)copy->to.address, owner_agent(timeline, copy->to_owner),
                      (const void *)copy->from.address, owner_agent(timeline, copy->from_owner),
                      copy->extent.size[0], awaited != NULL, awaited ? &awaited->handle : NULL,
                      done->handle) == HSA_STATUS_SUCCESS) {
        trail_add_copy(&timeline->trail, sequence, done, awaited);
        return hipSuccess;
    }
    if (done)
        done->is_of_engine = false;
    signal_release(done);
    signal_release(awaited);
    /* A kernel can make any copy that an engine refuses. */
    return error ? error : publish_blit(timeline, operation, sequence, stall);
}

static struct point *memo_for(struct timeline *timeline, struct point point)
{
    return &timeline->waited[point.timeline->id % TIMELINE_MEMO_SIZE];
}

/* A point that is complete needs no packet; a peer's still needs an acquire. */
static bool must_wait(struct timeline *timeline, struct point point, const struct place *place)
{
    if (!point.timeline || point.timeline == timeline)
        return false;
    if (place->ring || place->copy) {
        const struct point *memo = memo_for(timeline, point);
        return memo->timeline != point.timeline || memo->sequence < point.sequence;
    }
    if (point.timeline->gpu != timeline->gpu)
        point_note_seen(point);
    return false;
}

static hipError_t publish_wait(struct timeline *timeline, const struct wait *wait,
                               const struct place *places, uint64_t sequence, struct stall *stall)
{
    uint32_t needed = 0;
    for (uint32_t i = 0; i < wait->count; i++)
        needed |= (uint32_t)must_wait(timeline, wait->points[i], &places[i]) << i;
    if (!needed) {
        trail_add_nothing(&timeline->trail, sequence);
        return hipSuccess;
    }

    /* Within a ring the barrier bit orders everything, so the timeline only has to move its end. */
    uint64_t position = 0;
    struct barrier barrier = {0};
    hipError_t error = settle(timeline, &position, stall);
    for (uint32_t i = 0; i < wait->count && !error; i++) {
        if (needed >> i & 1 && places[i].ring == timeline->ring)
            position = max_u64(position, places[i].position);
        else if (needed >> i & 1)
            error = add_awaited(timeline, &barrier, &places[i], wait->reach, stall);
    }
    if (error)
        drop_awaited(&barrier);
    else if (barrier.acquire_after != SCOPE_NONE)
        error = send_barrier(timeline->ring, &barrier, &position, stall);
    if (error)
        return error;

    trail_add_packet(&timeline->trail, sequence, timeline->ring, position);
    for (uint32_t i = 0; i < wait->count; i++) {
        if (needed >> i & 1)
            *memo_for(timeline, wait->points[i]) = wait->points[i];
    }
    return hipSuccess;
}

static hipError_t publish_marker(struct timeline *timeline, const struct marker *marker,
                                 uint64_t sequence, struct stall *stall)
{
    hipError_t error = hipSuccess;
    if (!marker->timestamp && !marker->is_checkpoint) {
        /* A copy has a signal of its own, and a ring may have a marker there already. */
        const struct place *tail = trail_tail(&timeline->trail);
        if (tail && tail->ring)
            error = ring_cover(tail->ring, tail->position, marker->reach, NULL, stall);
        if (!error)
            trail_add_nothing(&timeline->trail, sequence);
        return error;
    }

    uint64_t position = 0;
    struct barrier barrier = {.acquire_after = marker->is_checkpoint ? SCOPE_SYSTEM : SCOPE_NONE,
                              .is_marker = true,
                              .reach = marker->reach,
                              .completion = marker->timestamp};
    error = enter_ring(timeline, &barrier, stall);
    if (!error)
        error = send_barrier(timeline->ring, &barrier, &position, stall);
    if (!error)
        trail_add_packet(&timeline->trail, sequence, timeline->ring, position);
    return error;
}

hipError_t publish(struct timeline *timeline, const struct operation *operation,
                   const struct preparation *preparation, uint64_t sequence, struct stall *stall)
{
    INVARIANT(preparation->publishable);
    if (UNLIKELY(!trail_reserve(&timeline->trail)))
        return fail_no_host_memory();
    if (LIKELY(operation->kind == OPERATION_DISPATCH))
        return publish_dispatch(timeline, &operation->dispatch, sequence, stall);
    if (operation->kind == OPERATION_PACKET_LIST)
        return publish_packet_list(timeline, &operation->part, sequence, stall);
    if (operation->kind == OPERATION_COOPERATIVE)
        return publish_cooperative(timeline, &operation->dispatch, sequence, stall);
    if (operation->kind == OPERATION_WAIT)
        return publish_wait(timeline, &operation->wait, preparation->awaited, sequence, stall);
    if (operation->kind == OPERATION_MARKER)
        return publish_marker(timeline, &operation->marker, sequence, stall);
    if (operation->kind == OPERATION_COPY && operation->copy.method == COPY_BY_ENGINE)
        return publish_engine_copy(timeline, operation, sequence, stall);
    return publish_blit(timeline, operation, sequence, stall);
}
