#include "lib/copy/copy.h"

#include "aql/point.h"
#include "base/log.h"
#include "graph/stream/gate.h"

/* Below this a kernel finishes sooner than an engine, as stock HIP has it. */
#define PEER_KERNEL_LIMIT MIB

/* Memory that a GPU can reach, and the GPU that owns it, if any does. */
struct side {
    struct pitched pitched;
    const struct agent *owner;
};

static struct pitched on_host(const struct copy_end *end)
{
    return (struct pitched){end->range.host_address, end->pitched.row_pitch,
                            end->pitched.slice_pitch};
}

static struct side side_of(const struct copy_end *end)
{
    return (struct side){{end->range.address, end->pitched.row_pitch, end->pitched.slice_pitch},
                         range_owner(&end->range)};
}

static struct side side_within(const struct piece *piece, const struct copy_end *end)
{
    return (struct side){piece_within(piece, side_of(end).pitched), range_owner(&end->range)};
}

static struct side side_in_buffer(const struct piece *piece, const struct staging_buffer *buffer)
{
    return (struct side){piece_packed(piece, buffer->memory), NULL};
}

static void fill_buffer(const struct staging_buffer *buffer, const struct piece *piece,
                        const struct copy_end *from)
{
    pitched_copy_on_host(piece_packed(piece, buffer->memory), piece_within(piece, on_host(from)),
                         &piece->extent);
}

static void empty_buffer(const struct staging_buffer *buffer, const struct piece *piece,
                         const struct copy_end *to)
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
        .copy = {.to = to.pitched,
                 .from = from.pitched,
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

static hipError_t upload(struct stream *stream, const struct copy_plan *plan, struct point *last)
{
    const struct extent *extent = &plan->extent;
    if (extent_is_linear(extent) && extent->size[0] <= SMALL_COPY_LIMIT)
        return submit(stream, side_of(&plan->to), side_of(&plan->from), extent, COPY_INLINE, last);

    struct staging *staging = &stream->timeline.gpu->staging;
    hipError_t error = hipSuccess;
    for (struct piece piece = {0}; !error && piece_next(&piece, extent, STAGING_BYTES);) {
        struct staging_buffer *buffer = NULL;
        error = staging_acquire(staging, &stream->timeline, &buffer);
        if (error)
            break;
        fill_buffer(buffer, &piece, &plan->from);
        error = submit_direct(stream, side_within(&piece, &plan->to),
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
static hipError_t collect(struct stream *stream, const struct copy_plan *plan,
                          const struct arrival *arrival, hipError_t error)
{
    if (arrival->buffer && !error)
        error = point_wait(arrival->point, REACH_RELEASED);
    if (arrival->buffer && !error)
        empty_buffer(arrival->buffer, &arrival->piece, &plan->to);
    staging_return(&stream->timeline.gpu->staging, arrival->buffer, arrival->point);
    return error;
}

/* The next piece is on its way while the host empties the last. */
static hipError_t download(struct stream *stream, const struct copy_plan *plan)
{
    struct timeline *timeline = &stream->timeline;
    struct arrival previous = {0};
    hipError_t error = hipSuccess;
    for (struct piece piece = {0}; !error && piece_next(&piece, &plan->extent, STAGING_BYTES);) {
        struct arrival next = {.piece = piece};
        error = staging_acquire(&timeline->gpu->staging, timeline, &next.buffer);
        if (!error)
            error = submit_direct(stream, side_in_buffer(&piece, next.buffer),
                                  side_within(&piece, &plan->from), &piece.extent, &next.point);
        error = collect(stream, plan, &previous, error);
        previous = next;
    }
    return collect(stream, plan, &previous, error);
}

static hipError_t move_piece(struct stream *mover, struct side to, struct side from,
                             const struct piece *piece, struct point *point)
{
    hipError_t error = submit_direct(mover, to, from, &piece->extent, point);
    return error ? error : point_wait(*point, REACH_RELEASED);
}

/* For memory that the stream's GPU cannot reach: each owner moves its side to or from the host. */
static hipError_t relay(struct stream *stream, const struct copy_plan *plan)
{
    const struct copy_end *from = &plan->from;
    const struct copy_end *to = &plan->to;
    const struct agent *owners[2] = {range_owner(&from->range), range_owner(&to->range)};
    struct stream *movers[2] = {NULL, NULL};
    struct timeline *timeline = &stream->timeline;
    struct staging_buffer *buffer = NULL;
    struct point last = {0};
    hipError_t error = gate_wait_for_turn(stream);
    for (size_t i = 0; i < 2 && !error; i++) {
        if (owners[i])
            error = stream_create_private(stream_sets[owners[i]->ordinal], &movers[i]);
    }
    if (!error)
        error = staging_acquire(&timeline->gpu->staging, timeline, &buffer);

    for (struct piece piece = {0}; !error && piece_next(&piece, &plan->extent, STAGING_BYTES);) {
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

static hipError_t copy_on_host(struct stream *stream, const struct copy_plan *plan)
{
    hipError_t error = gate_wait_for_turn(stream);
    if (error)
        return error;
    pitched_copy_on_host(on_host(&plan->to), on_host(&plan->from), &plan->extent);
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

static enum copy_route choose_route(const struct agent *gpu, const struct range *to,
                                    const struct range *from)
{
    if (!range_owner(to) && !range_owner(from) && !(to->is_known && from->is_known))
        return ROUTE_HOST;
    if (UNLIKELY(is_foreign(to, gpu) || is_foreign(from, gpu)) && !can_share_both(gpu, to, from))
        return ROUTE_RELAY;
    if (!from->is_known)
        return ROUTE_UPLOAD;
    return to->is_known ? ROUTE_DIRECT : ROUTE_DOWNLOAD;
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

static hipError_t resolve_end(struct pitched pitched, const struct extent *extent, bool is_written,
                              struct copy_end *end)
{
    size_t span = 0;
    const void *pointer = (const void *)pitched.address;
    const char *role = is_written ? "destination" : "source";
    end->pitched = pitched;
    hipError_t error = pitched_span(&pitched, extent, role, &span);
    if (error)
        return error;
    return is_written ? range_resolve_writable(pointer, span, role, &end->range)
                      : range_resolve(pointer, span, role, &end->range);
}

static bool stays_on(const struct agent *gpu, const struct range *range)
{
    return range_owner(range) == gpu && !range_is_synchronous(range);
}

hipError_t copy_plan(const struct agent *gpu, bool may_move, const struct copy_request *request,
                     struct copy_plan *plan)
{
    const struct range *to = &plan->to.range;
    const struct range *from = &plan->from.range;
    hipError_t error = resolve_end(request->to, &request->extent, true, &plan->to);
    if (!error)
        error = resolve_end(request->from, &request->extent, false, &plan->from);
    if (!error)
        error = check_kind(gpu, request->kind, to, from);
    if (error)
        return error;

    const struct agent *owner = range_owner(to) ? range_owner(to) : range_owner(from);
    plan->gpu = may_move && owner && range_owner(from) != gpu ? owner : gpu;
    plan->route = choose_route(plan->gpu, to, from);
    plan->extent = request->extent;
    pitched_simplify(&plan->to.pitched, &plan->from.pitched, &plan->extent);
    bool is_shared = is_foreign(to, plan->gpu) || is_foreign(from, plan->gpu);
    return UNLIKELY(is_shared) && plan->route != ROUTE_RELAY ? share_both(plan->gpu, to, from)
                                                             : hipSuccess;
}

struct operation copy_plan_operation(const struct copy_plan *plan)
{
    struct side to = side_of(&plan->to);
    struct side from = side_of(&plan->from);
    return operation_of(to, from, &plan->extent, choose_method(to, from, &plan->extent));
}

/* `last` receives the point of whatever is still in flight. */
static hipError_t follow_route(struct stream *stream, const struct copy_plan *plan,
                               struct point *last)
{
    switch (plan->route) {
    case ROUTE_DIRECT:
        return submit_direct(stream, side_of(&plan->to), side_of(&plan->from), &plan->extent, last);
    case ROUTE_UPLOAD:
        return upload(stream, plan, last);
    case ROUTE_DOWNLOAD:
        return download(stream, plan);
    case ROUTE_RELAY:
        return relay(stream, plan);
    default:
        return copy_on_host(stream, plan);
    }
}

/* A pageable source is read during the call, but with XNACK earlier kernels may be writing it. An
 * asynchronous copy that names the host as its source is taken at its word, and does not wait. */
static bool must_await_source(const struct copy_plan *plan, hipMemcpyKind kind,
                              enum completion completion)
{
    return plan->route == ROUTE_UPLOAD && plan->gpu->reaches_pageable &&
           (kind != hipMemcpyHostToDevice || completion == COMPLETE_FOR_HOST);
}

hipError_t copy_submit(struct stream *stream, const struct copy_request *request,
                       enum completion completion)
{
    if (extent_is_empty(&request->extent))
        return hipSuccess;
    const struct agent *gpu = stream->timeline.gpu->agent;
    struct copy_plan plan;
    hipError_t error = copy_plan(gpu, false, request, &plan);
    if (!error && UNLIKELY(must_await_source(&plan, request->kind, completion)))
        error = gate_wait_for_turn(stream);
    if (error)
        return error;

    struct point last = {0};
    error = follow_route(stream, &plan, &last);
    bool returns_early = completion == COMPLETE_LATER ||
                         (stays_on(gpu, &plan.to.range) && stays_on(gpu, &plan.from.range));
    return error || returns_early ? error : point_wait(last, REACH_RELEASED);
}
