#include "lib/copy.h"

#include "aql/point.h"
#include "base/log.h"
#include "graph/gate.h"

/* Below this a kernel finishes sooner than an engine, as stock HIP has it. */
#define PEER_KERNEL_LIMIT MIB

/* Memory that the stream's GPU can reach, and the GPU that owns it, if any does. */
struct side {
    uintptr_t address;
    const struct agent *owner;
};

static struct side side_at(const struct range *range, size_t offset)
{
    return (struct side){range->address + offset, range_owner(range)};
}

static struct side side_of_buffer(const struct staging_buffer *buffer)
{
    return (struct side){(uintptr_t)buffer->memory, NULL};
}

/* An engine leaves the compute units free, but costs a system release and two queue crossings. */
static enum copy_method choose_method(struct side to, struct side from, size_t size)
{
    if (to.owner == from.owner)
        return COPY_BY_KERNEL;
    return size > (to.owner && from.owner ? PEER_KERNEL_LIMIT : SMALL_COPY_LIMIT) ? COPY_BY_ENGINE
                                                                                  : COPY_BY_KERNEL;
}

static hipError_t submit(struct stream *stream, struct side to, struct side from, size_t size,
                         enum copy_method method, struct point *point)
{
    struct operation operation = {
        .kind = OPERATION_COPY,
        .copy = {.to.address = to.address,
                 .from.address = from.address,
                 .extent.size = {size, 1, 1},
                 .method = method,
                 .to_owner = to.owner,
                 .from_owner = from.owner},
    };
    return gate_submit(stream, &operation, point);
}

static hipError_t submit_direct(struct stream *stream, struct side to, struct side from,
                                size_t size, struct point *point)
{
    return submit(stream, to, from, size, choose_method(to, from, size), point);
}

static hipError_t upload(struct stream *stream, const struct range *to, const uint8_t *from,
                         size_t size, struct point *last)
{
    if (size <= SMALL_COPY_LIMIT)
        return submit(stream, side_at(to, 0), (struct side){(uintptr_t)from, NULL}, size,
                      COPY_INLINE, last);

    struct staging *staging = &stream->timeline.gpu->staging;
    hipError_t error = hipSuccess;
    for (size_t done = 0; done < size && !error; done += STAGING_BYTES) {
        size_t piece = min_u64(size - done, STAGING_BYTES);
        struct staging_buffer *buffer = NULL;
        error = staging_acquire(staging, &stream->timeline, &buffer);
        if (error)
            break;
        memcpy(buffer->memory, from + done, piece);
        error = submit_direct(stream, side_at(to, done), side_of_buffer(buffer), piece, last);
        staging_return(staging, buffer, *last);
    }
    return error;
}

struct arrival {
    struct staging_buffer *buffer;
    struct point point;
    uint8_t *to;
    size_t size;
};

/* Passes an earlier failure on, and returns the buffer either way. */
static hipError_t collect(struct staging *staging, struct arrival *arrival, hipError_t error)
{
    if (arrival->buffer && !error)
        error = point_wait(arrival->point, REACH_RELEASED);
    if (arrival->buffer && !error)
        memcpy(arrival->to, arrival->buffer->memory, arrival->size);
    staging_return(staging, arrival->buffer, arrival->point);
    arrival->buffer = NULL;
    return error;
}

/* The next piece is on its way while the host empties the last. */
static hipError_t download(struct stream *stream, uint8_t *to, const struct range *from,
                           size_t size)
{
    struct staging *staging = &stream->timeline.gpu->staging;
    struct arrival previous = {0};
    hipError_t error = hipSuccess;
    for (size_t done = 0; done < size && !error; done += STAGING_BYTES) {
        struct arrival next = {.to = to + done, .size = min_u64(size - done, STAGING_BYTES)};
        error = staging_acquire(staging, &stream->timeline, &next.buffer);
        if (!error)
            error = submit_direct(stream, side_of_buffer(next.buffer), side_at(from, done),
                                  next.size, &next.point);
        error = collect(staging, &previous, error);
        previous = next;
    }
    return collect(staging, &previous, error);
}

static hipError_t move_piece(struct stream *mover, struct side to, struct side from, size_t size,
                             struct point *point)
{
    hipError_t error = submit_direct(mover, to, from, size, point);
    return error ? error : point_wait(*point, REACH_RELEASED);
}

/* For memory that the stream's GPU cannot reach: each owner moves its side to or from the host. */
static hipError_t relay(struct stream *stream, const struct range *to, const struct range *from,
                        size_t size)
{
    const struct range *ranges[2] = {from, to};
    struct stream *movers[2] = {NULL, NULL};
    struct staging *staging = &stream->timeline.gpu->staging;
    struct staging_buffer *buffer = NULL;
    struct point last = {0};
    hipError_t error = gate_wait_for_turn(stream);
    for (size_t i = 0; i < 2 && !error; i++) {
        if (range_owner(ranges[i]))
            error = stream_create(stream_sets[ranges[i]->allocation.device], hipStreamNonBlocking,
                                  PRIORITY_NORMAL, &movers[i]);
    }
    if (!error)
        error = staging_acquire(staging, &stream->timeline, &buffer);

    for (size_t done = 0; done < size && !error; done += STAGING_BYTES) {
        size_t piece = min_u64(size - done, STAGING_BYTES);
        if (movers[0])
            error =
                move_piece(movers[0], side_of_buffer(buffer), side_at(from, done), piece, &last);
        else
            memcpy(buffer->memory, (const void *)(from->host_address + done), piece);
        if (!error && movers[1])
            error = move_piece(movers[1], side_at(to, done), side_of_buffer(buffer), piece, &last);
        else if (!error)
            memcpy((void *)(to->host_address + done), buffer->memory, piece);
    }
    staging_return(staging, buffer, last);
    for (size_t i = 0; i < 2; i++) {
        if (movers[i])
            (void)stream_destroy(movers[i]);
    }
    return error;
}

static hipError_t copy_on_host(struct stream *stream, const struct range *to,
                               const struct range *from, size_t size)
{
    hipError_t error = gate_wait_for_turn(stream);
    if (error)
        return error;
    memmove((void *)to->host_address, (const void *)from->host_address, size);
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
static hipError_t route(struct stream *stream, const struct range *to, const struct range *from,
                        size_t size, struct point *last)
{
    const struct agent *gpu = stream->timeline.gpu->agent;
    if (!range_owner(to) && !range_owner(from) && !(to->is_known && from->is_known))
        return copy_on_host(stream, to, from, size);
    if (UNLIKELY(is_foreign(to, gpu) || is_foreign(from, gpu))) {
        if (!can_share_both(gpu, to, from))
            return relay(stream, to, from, size);
        hipError_t error = share_both(gpu, to, from);
        if (error)
            return error;
    }
    if (!from->is_known)
        return upload(stream, to, (const uint8_t *)from->address, size, last);
    if (!to->is_known)
        return download(stream, (uint8_t *)to->address, from, size);
    return submit_direct(stream, side_at(to, 0), side_at(from, 0), size, last);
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

hipError_t copy_linear(struct stream *stream, void *to, const void *from, size_t size,
                       hipMemcpyKind kind, enum completion completion)
{
    if (size == 0)
        return hipSuccess;
    struct range destination;
    struct range source;
    hipError_t error = range_resolve(to, size, "destination", &destination);
    if (!error)
        error = range_resolve(from, size, "source", &source);
    if (!error)
        error = check_kind(stream->timeline.gpu->agent, kind, &destination, &source);
    if (error)
        return error;

    struct point last = {0};
    error = route(stream, &destination, &source, size, &last);
    const struct agent *gpu = stream->timeline.gpu->agent;
    bool returns_early = range_owner(&destination) == gpu && range_owner(&source) == gpu &&
                         !range_is_synchronous(&destination) && !range_is_synchronous(&source);
    return error || completion == COMPLETE_LATER || returns_early
               ? error
               : point_wait(last, REACH_RELEASED);
}
