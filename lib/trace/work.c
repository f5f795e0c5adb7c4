#include "lib/trace/work.h"

#include "aql/point.h"
#include "base/handles.h"
#include "base/log.h"
#include "base/pointer_map.h"
#include "lib/names.h"
#include "lib/trace/file.h"
#include "lib/trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* More than the rings hold. Only parked work goes past it, and is then not timed. */
    PENDING_LIMIT = 1 << 17,
    /* A program can outrun the collector's thread, so its own collects after this many. */
    COLLECTION_STRIDE = 4096,
    /* How far back the start of an arrow is looked for. */
    HISTORY_LENGTH = 4096,
};

struct work {
    struct tally *tally;
    const char *category;
    struct point point;
    uint64_t stream_id;
    struct signal *timestamp;
    struct signal *beginning; /* for a graph, a marker before it */
    const char *unit;         /* of `amount`, or NULL */
    uint64_t amount;
    struct wait awaited;
    bool is_done;
};

struct written {
    struct point point;
    uint64_t stream_id;
    uint64_t time; /* within its slice */
};

static struct {
    bool is_abandoned;
    uint64_t untimed;
    uint64_t arrows;
    uint64_t kept;
    struct fifo pending;
    struct pointer_map tally_of_kernel;
    uint64_t functions_destroyed; /* when that map was last known to hold */
    uint64_t history_count;
    struct written history[HISTORY_LENGTH];
    struct tallies tallies;
    struct tally order; /* takes the time of waits and records, which is not the GPU's cost */
} *state;

hipError_t work_start(void)
{
    state = calloc(1, sizeof(*state));
    if (!state)
        return fail_no_host_memory();
    fifo_init(&state->pending, sizeof(struct work));
    for (uint32_t device = 0; device < agent_count; device++) {
        char name[64];
        text_append(&TEXT_BUFFER(name), "GPU %u (%s)", device, agents[device].target.processor);
        trace_file_name_track("process", process_of_device(device), 0, name);
    }
    return rocr_check(rocr.amd_profiling_async_copy_enable(true),
                      "switch on the copies' timestamps");
}

static struct tally *tally_of_kernel(const struct gpu *gpu, uint64_t kernel_object)
{
    /* Another kernel may since have got the address of one that was unloaded. */
    uint64_t destroyed = handles_destroyed(HANDLE_FUNCTION);
    if (destroyed != state->functions_destroyed)
        pointer_map_finish(&state->tally_of_kernel);
    state->functions_destroyed = destroyed;

    struct tally *tally = pointer_map_get(&state->tally_of_kernel, (const void *)kernel_object);
    if (tally)
        return tally;
    char name[TRACE_NAME_SIZE];
    tally = tally_of(&state->tallies,
                     name_kernel(gpu, kernel_object, &TEXT_BUFFER(name)) ? name : "kernel");
    pointer_map_set(&state->tally_of_kernel, (const void *)kernel_object, tally);
    return tally;
}

static const char *name_of_copy(const struct copy *copy)
{
    if (copy->to_owner && copy->from_owner)
        return copy->to_owner == copy->from_owner ? "copy within the device"
                                                  : "copy between devices";
    if (copy->to_owner || copy->from_owner)
        return copy->to_owner ? "copy to the device" : "copy to the host";
    return "copy within the host";
}

static uint64_t volume(const struct extent *extent)
{
    return extent->size[0] * extent->size[1] * extent->size[2];
}

static struct work describe(const struct stream *stream, const struct operation *operation)
{
    struct tallies *tallies = &state->tallies;
    const struct dispatch_shape *shape = &operation->dispatch.shape;
    switch (operation->kind) {
    case OPERATION_DISPATCH:
    case OPERATION_COOPERATIVE:
        return (struct work){tally_of_kernel(stream->timeline.gpu, shape->kernel_object), "kernel",
                             .unit = "threads",
                             .amount =
                                 (uint64_t)shape->items[0] * shape->items[1] * shape->items[2]};
    case OPERATION_COPY:
        return (struct work){tally_of(tallies, name_of_copy(&operation->copy)), "copy",
                             .unit = "bytes", .amount = volume(&operation->copy.extent)};
    case OPERATION_FILL:
        return (struct work){tally_of(tallies, "fill"), "copy", .unit = "bytes",
                             .amount = volume(&operation->fill.extent)};
    case OPERATION_WAIT:
        return (struct work){&state->order, "wait", .awaited = operation->wait};
    default:
        return (struct work){&state->order, "record"};
    }
}

static void keep(struct stream *stream, struct work work)
{
    if (stream->id_in_trace != stream->id) {
        char name[64];
        name_stream(&stream->timeline, &TEXT_BUFFER(name));
        trace_file_name_track("thread", process_of_device(stream_device(stream)), stream->id, name);
        stream->id_in_trace = stream->id;
    }
    work.stream_id = stream->id;
    if (++state->kept % COLLECTION_STRIDE == 0)
        work_collect();
    if (fifo_reserve(&state->pending, 1)) {
        *(struct work *)fifo_push(&state->pending) = work;
        return;
    }
    /* The GPU will still complete its signal, so that is never reused. */
    state->untimed++;
}

/* NULL if the operation must go untimed. The host may wait on that of an engine's copy. */
static struct signal *new_timestamp(bool is_waited_on)
{
    struct signal *signal = NULL;
    trace_lock();
    bool has_room = !state->is_abandoned && state->pending.count < PENDING_LIMIT;
    if (has_room && (is_waited_on ? signal_acquire(&signal) : signal_acquire_polled(&signal, 1)))
        signal = NULL;
    state->untimed += !signal;
    trace_unlock();
    return signal;
}

/* NULL if none went out. */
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

static struct signal **timestamp_of(struct operation *operation)
{
    switch (operation->kind) {
    case OPERATION_DISPATCH:
    case OPERATION_COOPERATIVE:
        return &operation->dispatch.timestamp;
    case OPERATION_COPY:
        return &operation->copy.timestamp;
    case OPERATION_FILL:
        return &operation->fill.timestamp;
    default:
        return NULL;
    }
}

static bool waits_for_another(const struct stream *stream, const struct operation *operation)
{
    for (uint32_t i = 0; operation->kind == OPERATION_WAIT && i < operation->wait.count; i++) {
        const struct timeline *timeline = operation->wait.points[i].timeline;
        if (timeline && timeline != &stream->timeline)
            return true;
    }
    return false;
}

/* A wait has no packet that is sure to be its own, so it is shown by a marker after it. */
static hipError_t submit(struct stream *stream, const struct operation *operation,
                         struct point *point)
{
    struct operation timed = *operation;
    struct signal **place = timestamp_of(&timed);
    struct signal *timestamp = NULL;
    struct point end = {0};
    if (place)
        timestamp = *place =
            new_timestamp(timed.kind == OPERATION_COPY && timed.copy.method == COPY_BY_ENGINE);
    hipError_t error = timeline_submit(&stream->timeline, &timed, &end);
    if (error) {
        signal_release(timestamp);
        return error;
    }
    if (point)
        *point = end;
    if (waits_for_another(stream, operation))
        timestamp = send_timestamp(stream, &end);
    else if (operation->kind == OPERATION_MARKER)
        timestamp = signal_retain(operation->marker.timestamp);
    if (timestamp) {
        trace_lock();
        struct work work = describe(stream, operation);
        work.point = end;
        work.timestamp = timestamp;
        keep(stream, work);
        trace_unlock();
    }
    return hipSuccess;
}

static struct signal *begin_graph(struct stream *stream)
{
    return send_timestamp(stream, NULL);
}

static void end_graph(struct stream *stream, struct signal *beginning, uint32_t node_count)
{
    struct work work = {
        .category = "graph", .beginning = beginning, .unit = "nodes", .amount = node_count};
    work.timestamp = beginning ? send_timestamp(stream, &work.point) : NULL;
    if (!work.timestamp) {
        signal_release(beginning);
        return;
    }
    trace_lock();
    work.tally = tally_of(&state->tallies, "graph");
    keep(stream, work);
    trace_unlock();
}

const struct tracer work_tracer = {submit, begin_graph, end_graph};

/* ROCr's clock and ours may drift apart, so they are compared anew for each batch of work. */
struct clocks {
    uint64_t ticks;
    uint64_t nanoseconds;
    double nanoseconds_per_tick;
};

static struct clocks compare_clocks(void)
{
    struct clocks clocks = {.nanoseconds_per_tick = 1e9 / (double)signal_ticks_per_second()};
    uint64_t narrowest = UINT64_MAX;
    for (uint32_t attempt = 0; attempt < 3; attempt++) {
        uint64_t ticks = 0;
        uint64_t before = trace_clock();
        rocr.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);
        uint64_t width = trace_clock() - before;
        if (width < narrowest) {
            narrowest = width;
            clocks.ticks = ticks;
            clocks.nanoseconds = before + width / 2;
        }
    }
    return clocks;
}

static uint64_t time_of(const struct clocks *clocks, uint64_t ticks)
{
    double offset = (double)(int64_t)(ticks - clocks->ticks) * clocks->nanoseconds_per_tick;
    return clocks->nanoseconds + (uint64_t)(int64_t)offset;
}

static uint32_t process_of(struct point point)
{
    return process_of_device(point.timeline->gpu->agent->ordinal);
}

static void write_arrow_end(const struct written *end, const char *phase)
{
    trace_file_add("wait",
                   "\"cat\":\"wait\",\"ph\":%s,\"id\":%" PRIu64 ",\"pid\":%u,\"tid\":%" PRIu64
                   ",\"ts\":" TRACE_TIME,
                   phase, state->arrows, process_of(end->point), end->stream_id,
                   TRACE_TIME_OF(end->time));
}

static void write_arrow(struct point from, const struct written *to)
{
    for (uint64_t age = 1; age <= min_u64(state->history_count, HISTORY_LENGTH); age++) {
        const struct written *start =
            &state->history[(state->history_count - age) % HISTORY_LENGTH];
        if (start->point.timeline == from.timeline && start->point.sequence <= from.sequence) {
            state->arrows++;
            write_arrow_end(start, "\"s\"");
            write_arrow_end(to, "\"f\",\"bp\":\"e\"");
            return;
        }
    }
}

static const char *name_of(const struct work *work)
{
    return work->tally == &state->order ? work->category : work->tally->name;
}

static void write_slice(const struct work *work, const struct clocks *clocks)
{
    const struct agent *agent = work->point.timeline->gpu->agent;
    struct interval interval;
    struct interval before = {0};
    if (signal_interval(work->timestamp, agent, &interval) ||
        (work->beginning && signal_interval(work->beginning, agent, &before))) {
        state->untimed++;
        return;
    }
    /* A marker's interval may include its wait, which would overlap the slice before it. */
    uint64_t first = work->tally == &state->order ? interval.end : interval.start;
    uint64_t start = time_of(clocks, work->beginning ? before.end : first);
    uint64_t length = max_u64(time_of(clocks, interval.end), start + 1) - start;
    char amount[64] = "";
    if (work->unit)
        text_append(&TEXT_BUFFER(amount), ",\"args\":{\"%s\":%" PRIu64 "}", work->unit,
                    work->amount);
    trace_file_add(name_of(work),
                   "\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%u,\"tid\":%" PRIu64 ",\"ts\":" TRACE_TIME
                   ",\"dur\":" TRACE_TIME "%s",
                   work->category, process_of(work->point), work->stream_id, TRACE_TIME_OF(start),
                   TRACE_TIME_OF(length), amount);
    work->tally->count++;
    work->tally->nanoseconds += length;

    struct written written = {work->point, work->stream_id, start + length / 2};
    for (uint32_t i = 0; i < work->awaited.count; i++) {
        if (work->awaited.points[i].timeline != work->point.timeline)
            write_arrow(work->awaited.points[i], &written);
    }
    state->history[state->history_count++ % HISTORY_LENGTH] = written;
}

bool work_collect(void)
{
    struct fifo *pending = &state->pending;
    if (pending->count == 0)
        return false;
    /* Newest first, so that whatever a finished wait has waited for is seen to be finished too. */
    for (size_t i = pending->count; i-- > 0;) {
        struct work *work = fifo_at(pending, i);
        work->is_done = rocr.signal_load_scacquire(work->timestamp->handle) <= 0;
    }
    struct clocks clocks = compare_clocks();
    for (size_t left = pending->count; left > 0; left--) {
        struct work work = *(const struct work *)fifo_oldest(pending);
        fifo_pop(pending);
        if (!work.is_done) {
            *(struct work *)fifo_push(pending) = work;
            continue;
        }
        write_slice(&work, &clocks);
        signal_release(work.timestamp);
        signal_release(work.beginning);
    }
    return pending->count > 0;
}

/* Their signals stay taken, since the GPU may yet complete them. */
void work_abandon(void)
{
    uint64_t now = trace_clock();
    state->is_abandoned = true;
    for (; state->pending.count > 0; fifo_pop(&state->pending)) {
        const struct work *work = fifo_oldest(&state->pending);
        trace_file_add(name_of(work),
                       "\"cat\":\"unfinished\",\"ph\":\"i\",\"pid\":%u,\"tid\":%" PRIu64
                       ",\"ts\":" TRACE_TIME,
                       process_of(work->point), work->stream_id, TRACE_TIME_OF(now));
    }
}

void work_print_summary(void)
{
    tallies_print(&state->tallies, "on the GPU");
    if (state->untimed > 0)
        log_line(LOG_OFF, "%" PRIu64 " operations could not be timed", state->untimed);
}
