#include "lib/copy/staged.h"

#include "aql/backoff.h"
#include "aql/fault.h"
#include "aql/point.h"
#include "graph/stream/gate.h"
#include "lib/copy/transfer.h"

#include <stdlib.h>

static struct side side_in_buffer(const struct piece *piece, const struct staging_buffer *buffer)
{
    return (struct side){.pitched = piece_packed(piece, buffer->memory)};
}

static void pack(void *memory, const struct piece *piece, const struct copy_end *from)
{
    pitched_copy_on_host(piece_packed(piece, memory), piece_within(piece, copy_end_on_host(from)),
                         &piece->extent);
}

static void unpack(const void *memory, const struct piece *piece, const struct copy_end *to)
{
    pitched_copy_on_host(piece_within(piece, copy_end_on_host(to)), piece_packed(piece, memory),
                         &piece->extent);
}

/* A piece that waits in ordinary memory, so that a stream which is held up pins no more. */
struct late_piece {
    struct copy_plan plan;
    uint8_t bytes[];
};

/* NOLINTBEGIN(misc-no-recursion): a late piece is uploaded from another thread's stack. */
static hipError_t try_upload_late(const struct copy_plan *plan)
{
    struct stream *mover = NULL;
    hipError_t error = stream_create_private(stream_sets[plan->gpu->ordinal], &mover);
    if (error)
        return error;
    error = staged_upload(mover, plan, COMPLETE_FOR_HOST, &(struct point){0});
    hipError_t ending = stream_destroy(mover);
    return error ? error : ending;
}

static void upload_late(void *data, hipError_t error)
{
    struct late_piece *late = data;
    if (!error)
        RETRY(error, try_upload_late(&late->plan));
    /* What follows it must not run as if the bytes had come. */
    if (error)
        fault_raise(error, "an upload that a stream had accepted failed: %s", failure_message());
    free(late);
}

static hipError_t keep_for_later(struct stream *stream, const struct copy_plan *plan,
                                 const struct piece *piece, struct point *last)
{
    struct late_piece *late = malloc(sizeof(*late) + extent_volume(&piece->extent));
    if (!late)
        return fail_no_host_memory();
    pack(late->bytes, piece, &plan->from);
    late->plan = *plan;
    late->plan.extent = piece->extent;
    late->plan.to.range.address = side_within(piece, &plan->to).pitched.address;
    late->plan.from.pitched = piece_packed(piece, late->bytes);
    late->plan.from.range.host_address = (uintptr_t)late->bytes;
    struct operation call = {.kind = OPERATION_HOST_CALL, .host_call = {upload_late, late}};
    hipError_t error = gate_submit(stream, &call, last);
    if (error)
        free(late);
    return error;
}

hipError_t staged_upload(struct stream *stream, const struct copy_plan *plan,
                         enum completion completion, struct point *last)
{
    struct staging *staging = &stream->timeline.gpu->staging;
    hipError_t error = hipSuccess;
    for (struct piece piece = {0}; !error && piece_next(&piece, &plan->extent, STAGING_BYTES);) {
        struct staging_buffer *buffer = NULL;
        error = staging_acquire(staging, &stream->timeline, completion == COMPLETE_LATER, &buffer);
        if (!buffer) {
            error = error ? error : keep_for_later(stream, plan, &piece, last);
            continue;
        }
        pack(buffer->memory, &piece, &plan->from);
        struct transfer transfer = {side_within(&piece, &plan->to), side_in_buffer(&piece, buffer),
                                    piece.extent};
        error = transfer_submit(stream, &transfer, false, last);
        staging_return(staging, buffer, *last);
    }
    return error;
}
/* NOLINTEND(misc-no-recursion) */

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
        unpack(arrival->buffer->memory, &arrival->piece, &plan->to);
    staging_return(&stream->timeline.gpu->staging, arrival->buffer, arrival->point);
    return error;
}

/* The next piece is on its way while the host empties the last. */
hipError_t staged_download(struct stream *stream, const struct copy_plan *plan)
{
    struct timeline *timeline = &stream->timeline;
    struct arrival previous = {0};
    hipError_t error = hipSuccess;
    for (struct piece piece = {0}; !error && piece_next(&piece, &plan->extent, STAGING_BYTES);) {
        struct arrival next = {.piece = piece};
        error = staging_acquire(&timeline->gpu->staging, timeline, false, &next.buffer);
        if (!error) {
            struct transfer transfer = {side_in_buffer(&piece, next.buffer),
                                        side_within(&piece, &plan->from), piece.extent};
            error = transfer_submit(stream, &transfer, true, &next.point);
        }
        error = collect(stream, plan, &previous, error);
        previous = next;
    }
    return collect(stream, plan, &previous, error);
}

static hipError_t move_piece(struct stream *mover, struct side to, struct side from,
                             const struct piece *piece, struct point *point)
{
    hipError_t error =
        transfer_submit(mover, &(struct transfer){to, from, piece->extent}, true, point);
    return error ? error : point_wait(*point, REACH_RELEASED);
}

/* The GPU that owns each end moves that end to or from the host. */
hipError_t staged_relay(struct stream *stream, const struct copy_plan *plan)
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
        error = staging_acquire(&timeline->gpu->staging, timeline, false, &buffer);

    for (struct piece piece = {0}; !error && piece_next(&piece, &plan->extent, STAGING_BYTES);) {
        struct side between = side_in_buffer(&piece, buffer);
        if (movers[0])
            error = move_piece(movers[0], between, side_within(&piece, from), &piece, &last);
        else
            pack(buffer->memory, &piece, from);
        if (!error && movers[1])
            error = move_piece(movers[1], side_within(&piece, to), between, &piece, &last);
        else if (!error)
            unpack(buffer->memory, &piece, to);
    }
    staging_return(&timeline->gpu->staging, buffer, last);
    for (size_t i = 0; i < 2; i++) {
        if (movers[i])
            (void)stream_destroy(movers[i]);
    }
    return error;
}
