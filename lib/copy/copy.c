#include "lib/copy/copy.h"

#include "aql/point.h"
#include "base/log.h"
#include "graph/stream/gate.h"

/* Below this a kernel finishes sooner than an engine, as stock HIP has it. */
#define PEER_KERNEL_LIMIT MIB

/* One end of a copy, as the program gave it. */
struct end {
    struct range range;
    struct pitched box;
};

struct transfer {
    struct stream *stream;
    struct end to;
    struct end from;
    struct extent extent;
};

/* Memory that a GPU can reach, and the GPU that owns it, if any does. */
struct side {
    struct pitched box;
    const struct agent *owner;
};

static struct pitched on_host(const struct end *end)
{
    return (struct pitched){end->range.host_address, end->box.row_pitch, end->box.slice_pitch};
}

static struct side side_of(const struct end *end)
{
    return (struct side){{end->range.address, end->box.row_pitch, end->box.slice_pitch},
                         range_owner(&end->range)};
}

static struct side side_within(const struct piece *piece, const struct end *end)
{
    return (struct side){piece_within(piece, side_of(end).box), range_owner(&end->range)};
}

static struct side side_in_buffer(const struct piece *piece, const struct staging_buffer *buffer)
{
    return (struct side){piece_packed(piece, buffer->memory), NULL};
}

static void fill_buffer(const struct staging_buffer *buffer, const struct piece *piece,
                        const struct end *from)
{
    pitched_copy_on_host(piece_packed(piece, buffer->memory), piece_within(piece, on_host(from)),
                         &piece->extent);
}

static void empty_buffer(const struct staging_buffer *buffer, const struct piece *piece,
                         const struct end *to)
{
    pitched_copy_on_host(piece_within(piece, on_host(to)), piece_packed(piece, buffer->memory),
                         &piece->extent);
}

/* An engine leaves the compute units free, but costs a system release and two queue crossings. */
static enum copy_method choose_method(struct side to, struct side from, const struct extent *extent)
{
    if (to.owner == from.owner || !extent_is_linear(extent))
        return COPY_BY_KERNEL;
    return extent->size[0] > (to.owner && from.owner ? PEER_KERNEL_LIMIT : SMALL_COPY_LIMIT)
               ? COPY_BY_ENGINE
               : COPY_BY_KERNEL;
}

static struct operation operation_of(struct side to, struct side from, const struct extent *extent,
                                     enum copy_method method)
{
    return (struct operation){
        .kind = OPERATION_COPY,
        .copy = {.to = to.box,
                 .from = from.box,
                 .extent = *extent,
                 .method = method,
                 .to_owner = to.owner,
                 .from_owner = from.owner},
    };
}

static hipError_t submit(struct stream *stream, struct side to, struct side from,
                         const struct extent *extent, enum copy_method method, struct point *point)
{
    struct operation operation = operation_of(to, from, extent, method);
    return gate_submit(stream, &operation, point);
}

static hipError_t submit_direct(struct stream *stream, struct side to, struct side from,
                                const struct extent *extent, struct point *point)
{
    return submit(stream, to, from, extent, choose_method(to, from, extent), point);
}

static hipError_t upload(const struct transfer *transfer, struct point *last)
{
    struct stream *stream = transfer->stream;
    const struct extent *extent = &transfer->extent;
    if (extent_is_linear(extent) && extent->size[0] <= SMALL_COPY_LIMIT)
        return submit(stream, side_of(&transfer->to), side_of(&transfer->from), extent, COPY_INLINE,
                      last);

    struct staging *staging = &stream->timeline.gpu->staging;
    hipError_t error = hipSuccess;
    for (struct piece piece = {0}; !error && piece_next(&piece, extent, STAGING_BYTES);) {
        struct staging_buffer *buffer = NULL;
        error = staging_acquire(staging, &stream->timeline, &buffer);
        if (error)
            break;
        fill_buffer(buffer, &piece, &transfer->from);
        error = submit_direct(stream, side_within(&piece, &transfer->to),
                              side_in_buffer(&piece, buffer), &piece.extent, last);
        staging_return(staging, buffer, *last);
    }
    return error;
}

struct arrival {
    struct staging_buffer *buffer;
    struct point point;
    struct piece piece;
};

/* Passes an earlier failure on, and returns the buffer either way. */
static hipError_t collect(const struct transfer *transfer, const struct arrival *arrival,
                          hipError_t error)
{
    if (arrival->buffer && !error)
        error = point_wait(arrival->point, REACH_RELEASED);
    if (arrival->buffer && !error)
        empty_buffer(arrival->buffer, &arrival->piece, &transfer->to);
    staging_return(&transfer->stream->timeline.gpu->staging, arrival->buffer, arrival->point);
    return error;
}

/* The next piece is on its way while the host empties the last. */
static hipError_t download(const struct transfer *transfer)
{
    struct timeline *timeline = &transfer->stream->timeline;
    struct arrival previous = {0};
    hipError_t error = hipSuccess;
    for (struct piece piece = {0};
         !error && piece_next(&piece, &transfer->extent, STAGING_BYTES);) {
        struct arrival next = {.piece = piece};
        error = staging_acquire(&timeline->gpu->staging, timeline, &next.buffer);
        if (!error)
            error = submit_direct(transfer->stream, side_in_buffer(&piece, next.buffer),
                                  side_within(&piece, &transfer->from), &piece.extent, &next.point);
        error = collect(transfer, &previous, error);
        previous = next;
    }
    return collect(transfer, &previous, error);
}

static hipError_t move_piece(struct stream *mover, struct side to, struct side from,
                             const struct piece *piece, struct point *point)
{
    hipError_t error = submit_direct(mover, to, from, &piece->extent, point);
    return error ? error : point_wait(*point, REACH_RELEASED);
}

/* For memory that the stream's GPU cannot reach: each owner moves its side to or from the host. */
static hipError_t relay(const struct transfer *transfer)
{
    const struct end *from = &transfer->from;
    const struct end *to = &transfer->to;
    const struct agent *owners[2] = {range_owner(&from->range), range_owner(&to->range)};
    struct stream *movers[2] = {NULL, NULL};
    struct timeline *timeline = &transfer->stream->timeline;
    struct staging_buffer *buffer = NULL;
    struct point last = {0};
    hipError_t error = gate_wait_for_turn(transfer->stream);
    for (size_t i = 0; i < 2 && !error; i++) {
        if (owners[i])
            error = stream_create_private(stream_sets[owners[i]->ordinal], &movers[i]);
    }
    if (!error)
        error = staging_acquire(&timeline->gpu->staging, timeline, &buffer);

    for (struct piece piece = {0};
         !error && piece_next(&piece, &transfer->extent, STAGING_BYTES);) {
        struct side between = side_in_buffer(&piece, buffer);
        if (movers[0])
            error = move_piece(movers[0], between, side_within(&piece, from), &piece, &last);
        else
            fill_buffer(buffer, &piece, from);
        if (!error && movers[1])
            error = move_piece(movers[1], side_within(&piece, to), between, &piece, &last);
        else if (!error)
            empty_buffer(buffer, &piece, to);
    }
    staging_return(&timeline->gpu->staging, buffer, last);
    for (size_t i = 0; i < 2; i++) {
        if (movers[i])
            (void)stream_destroy(movers[i]);
    }
    return error;
}

static hipError_t copy_on_host(const struct transfer *transfer)
{
    hipError_t error = gate_wait_for_turn(transfer->stream);
    if (error)
        return error;
    pitched_copy_on_host(on_host(&transfer->to), on_host(&transfer->from), &transfer->extent);
    fence_begin_epoch();
    return hipSuccess;
}

/* An engine belongs to either side's GPU, and the kernel that stands in for it to the stream's. */
static hipError_t share_both(const struct agent *gpu, const struct range *to,
                             const struct range *from)
{
    const struct agent *users[] = {gpu, range_owner(to), range_owner(from)};
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < ARRAY_LENGTH(users) && !error; i++) {
        if (!users[i])
            continue;
        error = range_share(to, users[i]);
        if (!error)
            error = range_share(from, users[i]);
    }
    return error;
}

static bool can_share_both(const struct agent *gpu, const struct range *to,
                           const struct range *from)
{
    return range_can_be_shared(to, gpu) && range_can_be_shared(from, gpu) &&
           (!range_owner(from) || range_can_be_shared(to, range_owner(from))) &&
           (!range_owner(to) || range_can_be_shared(from, range_owner(to)));
}

static bool is_foreign(const struct range *range, const struct agent *gpu)
{
    return range_owner(range) && range_owner(range) != gpu;
}

/* `last` receives the point of whatever is still in flight. */
static hipError_t route(const struct transfer *transfer, struct point *last)
{
    const struct range *to = &transfer->to.range;
    const struct range *from = &transfer->from.range;
    const struct agent *gpu = transfer->stream->timeline.gpu->agent;
    if (!range_owner(to) && !range_owner(from) && !(to->is_known && from->is_known))
        return copy_on_host(transfer);
    if (UNLIKELY(is_foreign(to, gpu) || is_foreign(from, gpu))) {
        if (!can_share_both(gpu, to, from))
            return relay(transfer);
        hipError_t error = share_both(gpu, to, from);
        if (error)
            return error;
    }
    if (!from->is_known)
        return upload(transfer, last);
    if (!to->is_known)
        return download(transfer);
    return submit_direct(transfer->stream, side_of(&transfer->to), side_of(&transfer->from),
                         &transfer->extent, last);
}

static hipError_t check_kind(const struct agent *gpu, hipMemcpyKind kind, const struct range *to,
                             const struct range *from)
{
    if ((uint32_t)kind > hipMemcpyDefault && kind != hipMemcpyDeviceToDeviceNoCU)
        return fail(hipErrorInvalidMemcpyDirection, "%d is not a hipMemcpyKind", (int)kind);
    if (!to->is_known && !from->is_known && kind != hipMemcpyHostToHost &&
        kind != hipMemcpyDefault && !gpu->reaches_pageable)
        return fail(
            hipErrorInvalidValue,
            "the copy names the device, but neither %p nor %p was allocated by HIP; was one freed?",
            (void *)to->address, (void *)from->address);
    return hipSuccess;
}

static hipError_t resolve_end(struct pitched box, const struct extent *extent, bool is_written,
                              struct end *end)
{
    size_t span = 0;
    const void *pointer = (const void *)box.address;
    const char *role = is_written ? "destination" : "source";
    end->box = box;
    hipError_t error = pitched_span(&box, extent, role, &span);
    if (error)
        return error;
    return is_written ? range_resolve_writable(pointer, span, role, &end->range)
                      : range_resolve(pointer, span, role, &end->range);
}

static bool stays_on(const struct agent *gpu, const struct range *range)
{
    return range_owner(range) == gpu && !range_is_synchronous(range);
}

static hipError_t resolve(const struct agent *gpu, const struct copy_request *request,
                          struct transfer *transfer)
{
    transfer->extent = request->extent;
    hipError_t error = resolve_end(request->to, &request->extent, true, &transfer->to);
    if (!error)
        error = resolve_end(request->from, &request->extent, false, &transfer->from);
    if (!error)
        error = check_kind(gpu, request->kind, &transfer->to.range, &transfer->from.range);
    if (!error)
        pitched_simplify(&transfer->to.box, &transfer->from.box, &transfer->extent);
    return error;
}

/* A pageable source is read during the call, but with XNACK earlier kernels may be writing it. An
 * asynchronous copy that names the host as its source is taken at its word, and does not wait. */
static bool must_await_source(const struct transfer *transfer, hipMemcpyKind kind,
                              enum completion completion)
{
    return !transfer->from.range.is_known &&
           transfer->stream->timeline.gpu->agent->reaches_pageable &&
           (kind != hipMemcpyHostToDevice || completion == COMPLETE_FOR_HOST);
}

hipError_t copy_submit(struct stream *stream, const struct copy_request *request,
                       enum completion completion)
{
    if (extent_is_empty(&request->extent))
        return hipSuccess;
    const struct agent *gpu = stream->timeline.gpu->agent;
    struct transfer transfer;
    transfer.stream = stream;
    hipError_t error = resolve(gpu, request, &transfer);
    if (!error && UNLIKELY(must_await_source(&transfer, request->kind, completion)))
        error = gate_wait_for_turn(stream);
    if (error)
        return error;

    struct point last = {0};
    error = route(&transfer, &last);
    bool returns_early = completion == COMPLETE_LATER ||
                         (stays_on(gpu, &transfer.to.range) && stays_on(gpu, &transfer.from.range));
    return error || returns_early ? error : point_wait(last, REACH_RELEASED);
}

hipError_t copy_find_route(const struct agent *preferred, const struct copy_request *request,
                           struct copy_route *route)
{
    struct transfer transfer;
    hipError_t error = resolve(preferred, request, &transfer);
    if (error)
        return error;
    const struct range *to = &transfer.to.range;
    const struct range *from = &transfer.from.range;
    const struct agent *owner = range_owner(to) ? range_owner(to) : range_owner(from);
    const struct agent *gpu = !owner || range_owner(from) == preferred ? preferred : owner;
    struct side destination = side_of(&transfer.to);
    struct side source = side_of(&transfer.from);
    *route = (struct copy_route){
        .gpu = gpu,
        .is_direct = to->is_known && from->is_known && can_share_both(gpu, to, from),
        .is_upload = !from->is_known && range_owner(to) == gpu,
        .writes_pageable = !to->is_known,
        .operation = operation_of(destination, source, &transfer.extent,
                                  choose_method(destination, source, &transfer.extent)),
    };
    return route->is_direct ? share_both(gpu, to, from) : hipSuccess;
}
