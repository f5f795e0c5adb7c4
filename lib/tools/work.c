#include "lib/tools/work.h"

#include "base/handles.h"
#include "base/log.h"
#include "lib/tools/chrome.h"
#include "lib/tools/roctracer.h"
#include "lib/tools/trace.h"

enum {
    /* This is more than the rings hold, so only parked work exceeds it, and then goes untimed. */
    PENDING_LIMIT = 1 << 17,
    /* A program can outrun the collector, so it collects too, once in this many operations. */
    COLLECTION_STRIDE = 4096,
};

static struct {
    bool is_abandoned;
    uint64_t untimed;
    uint64_t added;
    struct fifo pending;
} state = {.pending.item_size = sizeof(struct work)};

static _Thread_local bool is_launching_graph;

hipError_t work_start(void)
{
    return rocr_check(rocr.amd_profiling_async_copy_enable(true),
                      "switch on the copies' timestamps");
}

struct pointer_map *kernel_cache_map(struct kernel_cache *cache)
{
    uint64_t destroyed = handles_destroyed(HANDLE_FUNCTION);
    if (destroyed != cache->functions_destroyed)
        pointer_map_finish(&cache->map);
    cache->functions_destroyed = destroyed;
    return &cache->map;
}

static bool waits_for_another(const struct stream *stream, const struct wait *wait)
{
    for (uint32_t i = 0; i < wait->count; i++) {
        if (wait->points[i].timeline && wait->points[i].timeline != &stream->timeline)
            return true;
    }
    return false;
}

/* Returns false for an operation that the trace does not show. */
static bool describe(const struct stream *stream, const struct operation *operation,
                     struct work *work)
{
    const uint32_t *items = operation->dispatch.shape.items;
    switch (operation->kind) {
    case OPERATION_DISPATCH:
    case OPERATION_COOPERATIVE:
        *work = (struct work){WORK_KERNEL, .amount = (uint64_t)items[0] * items[1] * items[2],
                              .shape = operation->dispatch.shape};
        return true;
    case OPERATION_COPY:
        *work = (struct work){WORK_COPY, .amount = copy_volume(&operation->copy)};
        return true;
    case OPERATION_FILL:
        *work = (struct work){WORK_FILL, .amount = extent_volume(&operation->fill.extent)};
        return true;
    case OPERATION_WAIT:
        *work = (struct work){WORK_WAIT, .awaited = operation->wait};
        return waits_for_another(stream, &operation->wait);
    case OPERATION_MARKER:
        *work = (struct work){WORK_RECORD};
        return operation->marker.timestamp != NULL;
    case OPERATION_WORD_WAIT:
        *work = (struct work){WORK_VALUE_WAIT};
        return true;
    case OPERATION_HOST_CALL:
        *work = (struct work){operation->host_call.poll ? WORK_VALUE_WAIT : WORK_HOST_CALL};
        return true;
    default:
        return false;
    }
}

/* `operation` is NULL for a graph. */
static void add_pending(struct stream *stream, const struct operation *operation, struct work *work)
{
    work->stream_id = stream->id;
    work->is_node = is_launching_graph;
    trace_lock();
    if (chrome_is_on())
        chrome_describe_work(stream, operation, work);
    if (work->is_reported)
        roctracer_describe_work(operation, work);
    if (++state.added % COLLECTION_STRIDE == 0)
        work_collect();
    if (fifo_reserve(&state.pending, 1))
        *(struct work *)fifo_push(&state.pending) = *work;
    else
        state.untimed++; /* the GPU will still complete its signal, so that is never reused */
    trace_unlock();
}

/* Returns NULL if the operation must go untimed. */
static struct signal *new_timestamp(bool interrupts)
{
    struct signal *signal = NULL;
    trace_lock();
    bool has_room = !state.is_abandoned && state.pending.count < PENDING_LIMIT;
    if (has_room && signal_acquire(interrupts, &signal))
        signal = NULL;
    state.untimed += !signal;
    trace_unlock();
    return signal;
}

/* Submits a marker and returns its timestamp, or NULL if the marker could not be submitted. */
static struct signal *send_timestamp(struct stream *stream, struct point *point)
{
    struct operation marker = {.kind = OPERATION_MARKER,
                               .marker = {REACH_EXECUTED, new_timestamp(false)}};
    if (marker.marker.timestamp && timeline_submit(&stream->timeline, &marker, point)) {
        signal_release(marker.marker.timestamp);
        return NULL;
    }
    return marker.marker.timestamp;
}

/* Such work has no packet that is sure to be its own, so it is shown by a marker after it. */
static bool needs_marker(enum work_kind kind)
{
    return kind == WORK_WAIT || kind == WORK_VALUE_WAIT || kind == WORK_HOST_CALL;
}

static hipError_t submit(struct stream *stream, const struct operation *operation,
                         struct point *point)
{
    struct work work;
    bool is_timed = describe(stream, operation, &work);
    work.is_reported = is_timed && work.kind <= WORK_RECORD && roctracer_wants(work.kind);
    if (!is_timed || !(work.is_reported || chrome_is_on()))
        return timeline_submit(&stream->timeline, operation, point);

    struct operation timed = *operation;
    struct signal **place = operation_timestamp(&timed);
    /* The timestamp of an engine's copy is its completion signal, on which the host may sleep. */
    bool has_sleepers = timed.kind == OPERATION_COPY && timeline_waits_sleep(&stream->timeline);
    if (place)
        work.timestamp = *place = *place ? signal_retain(*place) : new_timestamp(has_sleepers);
    hipError_t error = timeline_submit(&stream->timeline, &timed, &work.point);
    if (error) {
        signal_release(work.timestamp);
        return error;
    }
    if (point)
        *point = work.point;
    if (needs_marker(work.kind))
        work.timestamp = send_timestamp(stream, &work.point);
    if (work.timestamp)
        add_pending(stream, operation, &work);
    return hipSuccess;
}

static struct signal *begin_graph(struct stream *stream)
{
    is_launching_graph = true;
    return chrome_is_on() ? send_timestamp(stream, NULL) : NULL;
}

static void end_graph(struct stream *stream, struct signal *beginning, uint32_t node_count)
{
    is_launching_graph = false;
    struct work work = {WORK_GRAPH, .amount = node_count, .beginning = beginning};
    work.timestamp = beginning ? send_timestamp(stream, &work.point) : NULL;
    if (work.timestamp)
        add_pending(stream, NULL, &work);
    else
        signal_release(beginning);
}

static bool wants_nodes(void)
{
    return chrome_is_on() || roctracer_wants(WORK_KERNEL) || roctracer_wants(WORK_COPY);
}

const struct tracer work_tracer = {submit, begin_graph, end_graph, wants_nodes};

static void pass_on(const struct work *work)
{
    const struct agent *agent = work->point.timeline->gpu->agent;
    struct interval interval;
    struct interval before;
    if (signal_interval(work->timestamp, agent, &interval) ||
        (work->beginning && signal_interval(work->beginning, agent, &before))) {
        state.untimed++;
        return;
    }
    /* A marker's interval may include its wait, which would overlap the work before it. */
    if (work->beginning)
        interval.start = before.end;
    else if (needs_marker(work->kind) || work->kind == WORK_RECORD)
        interval.start = interval.end;
    if (chrome_is_on())
        chrome_add_work(work, interval);
    if (work->is_reported)
        roctracer_add_work(work, interval);
}

bool work_collect(void)
{
    struct fifo *pending = &state.pending;
    if (pending->count == 0)
        return false;
    /* Newest first, so that whatever a finished wait has waited for is seen to be finished too. */
    for (size_t i = pending->count; i-- > 0;) {
        struct work *work = fifo_at(pending, i);
        work->is_done = rocr.signal_load_scacquire(work->timestamp->handle) <= 0;
    }
    if (chrome_is_on())
        chrome_compare_clocks();
    for (size_t left = pending->count; left > 0; left--) {
        struct work work = *(const struct work *)fifo_oldest(pending);
        fifo_pop(pending);
        if (!work.is_done) {
            *(struct work *)fifo_push(pending) = work;
            continue;
        }
        pass_on(&work);
        signal_release(work.timestamp);
        signal_release(work.beginning);
    }
    return pending->count > 0;
}

void work_show_running(void)
{
    struct pointer_map shown = {0};
    for (size_t i = 0; i < state.pending.count; i++) {
        struct work *work = fifo_at(&state.pending, i);
        if (!pointer_map_get(&shown, work->point.timeline) &&
            pointer_map_set(&shown, work->point.timeline, work))
            chrome_add_running(work);
    }
    pointer_map_finish(&shown);
}

/* The pending work's signals are never released, since the GPU may yet complete them. */
void work_abandon(void)
{
    state.is_abandoned = true;
    for (; state.pending.count > 0; fifo_pop(&state.pending)) {
        if (chrome_is_on())
            chrome_add_unfinished(fifo_oldest(&state.pending));
    }
}

uint64_t work_untimed_count(void)
{
    return state.untimed;
}
