#include "lib/check/work.h"

#include "graph/stream/busy_streams.h"
#include "lib/check/origins.h"

/* Each submission looks at this many signals. It is more than one, so that their number shrinks. */
#define LOOKS_PER_SUBMISSION 2

struct pending {
    struct signal *signal;
    struct point point;
    struct simgpu_origin origin;
    const char *name;
};

static struct lock lock = LOCK_INITIALIZER(LOCK_TRACE);
static struct fifo pending = {.item_size = sizeof(struct pending)};

/* Without memory the reference is lost, and the signal is only never used again. */
static void hold_until_done(const struct pending *added)
{
    lock_acquire(&lock);
    for (size_t left = min_u64(LOOKS_PER_SUBMISSION, pending.count); left > 0; left--) {
        struct pending oldest = *(const struct pending *)fifo_oldest(&pending);
        fifo_pop(&pending);
        if (signal_is_done(oldest.signal))
            signal_release(oldest.signal);
        else
            *(struct pending *)fifo_push(&pending) = oldest;
    }
    if (fifo_reserve(&pending, 1))
        *(struct pending *)fifo_push(&pending) = *added;
    lock_release(&lock);
}

static hipError_t submit_plainly(struct stream *stream, const struct operation *operation,
                                 struct point *point)
{
    return timeline_submit(&stream->timeline, operation, point);
}

static hipError_t submit_inward(struct stream *stream, const struct operation *operation,
                                struct point *point)
{
    const struct tracer *inner = tracer_inner();
    return (inner ? inner->submit : submit_plainly)(stream, operation, point);
}

static hipError_t submit_noted(struct stream *stream, struct operation *operation,
                               const struct simgpu_work *work, struct point *point)
{
    struct signal **place = operation_timestamp(operation);
    /* The signal of an engine's copy is the one on which the host may sleep. */
    bool has_sleepers =
        operation->kind == OPERATION_COPY && timeline_waits_sleep(&stream->timeline);
    hipError_t error = signal_retain(*place) ? hipSuccess : signal_acquire(has_sleepers, place);
    if (error)
        return error;
    struct pending added = {*place, .origin = work->origin, .name = work->name};
    if (notes)
        notes->work(added.signal->handle.handle, work);
    /* A trace would show the checker's marker as the record of an event. */
    error = (operation->kind == OPERATION_MARKER ? submit_plainly
                                                 : submit_inward)(stream, operation, &added.point);
    if (error) {
        if (notes)
            notes->work(added.signal->handle.handle, NULL);
        signal_release(added.signal);
        return error;
    }
    if (point)
        *point = added.point;
    hold_until_done(&added);
    return hipSuccess;
}

static hipError_t submit(struct stream *stream, const struct operation *operation,
                         struct point *point)
{
    struct operation noted = *operation;
    struct signal **place = operation_timestamp(&noted);
    if (!place || noted.kind == OPERATION_MARKER)
        return submit_inward(stream, operation, point);
    bool is_copy = noted.kind == OPERATION_COPY;
    struct simgpu_work work = {
        .origin = origin_now(stream),
        .signal_is_unread = !*place && !(is_copy && copy_wants_engine(&noted.copy)),
    };
    if (is_copy || noted.kind == OPERATION_FILL)
        work.name = is_copy ? "a copy" : "a fill";
    return submit_noted(stream, &noted, &work, point);
}

hipError_t work_note_in_order(struct stream *stream, const struct simgpu_block *block,
                              struct point *point)
{
    const struct simgpu_work work = {.origin = block->is_freed ? block->freed : block->allocated,
                                     .name = "a stream",
                                     .block = *block};
    struct operation marker = {.kind = OPERATION_MARKER, .marker.reach = REACH_RELEASED};
    hipError_t error = submit_noted(stream, &marker, &work, point);
    busy_streams_mark(stream);
    return error;
}

struct simgpu_work work_under_way(const struct timeline *timeline)
{
    struct simgpu_work oldest = {0};
    uint64_t sequence = UINT64_MAX;
    lock_acquire(&lock);
    for (size_t i = 0; i < pending.count; i++) {
        const struct pending *work = fifo_at(&pending, i);
        if (work->point.timeline == timeline && work->point.sequence < sequence &&
            !signal_is_done(work->signal)) {
            sequence = work->point.sequence;
            oldest = (struct simgpu_work){work->origin, work->name};
        }
    }
    lock_release(&lock);
    return oldest;
}

static struct signal *begin_graph(struct stream *stream)
{
    const struct tracer *inner = tracer_inner();
    return inner ? inner->begin_graph(stream) : NULL;
}

static void end_graph(struct stream *stream, struct signal *beginning, uint32_t node_count)
{
    const struct tracer *inner = tracer_inner();
    if (inner)
        inner->end_graph(stream, beginning, node_count);
}

static bool wants_nodes(void)
{
    return true;
}

const struct tracer check_tracer = {submit, begin_graph, end_graph, wants_nodes};
