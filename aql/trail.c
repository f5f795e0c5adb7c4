#include "aql/trail.h"

void trail_init(struct trail *trail)
{
    *trail = (struct trail){0};
    fifo_init(&trail->segments, sizeof(struct segment));
}

static void set_completed(struct trail *trail, uint64_t sequence)
{
    /* Release pairs with the acquire in trail_is_complete. */
    atomic_store_explicit(&trail->completed, sequence, memory_order_release);
}

void trail_add_copy(struct trail *trail, uint64_t sequence, struct signal *copy,
                    struct signal *awaits, const struct agent *split_line_owner)
{
    trail->published = sequence == NEXT_SEQUENCE ? trail->published + 1 : sequence;
    *(struct segment *)fifo_push(&trail->segments) =
        (struct segment){.last = trail->published,
                         .end.copy = copy,
                         .copy_awaits = awaits,
                         .split_line_owner = split_line_owner};
}

void trail_add_nothing(struct trail *trail, uint64_t sequence)
{
    if (sequence == NEXT_SEQUENCE)
        return;
    struct segment *segment = fifo_newest(&trail->segments);
    if (segment && segment->end.ring) {
        trail_add_packet(trail, sequence, segment->end.ring, segment->end.position);
        return;
    }
    trail->published = sequence;
    if (segment)
        segment->last = sequence;
    else
        set_completed(trail, sequence);
}

struct place trail_locate(const struct trail *trail, uint64_t sequence)
{
    INVARIANT(sequence <= trail->published);
    if (trail_is_complete(trail, sequence))
        return (struct place){0};
    const struct segment *segment =
        fifo_at(&trail->segments, fifo_lower_bound(&trail->segments, sequence));
    struct place place = segment->end;
    if (place.ring)
        place.position -= segment->last - sequence;
    return place;
}

/* How many of the segment's sequence numbers, counted from its end, are not yet released. */
static uint64_t outstanding(const struct segment *segment, bool poll_rings)
{
    struct ring *ring = segment->end.ring;
    if (!ring)
        return signal_is_done(segment->end.copy) ? 0 : UINT64_MAX;
    if (poll_rings && ring_reached(ring, REACH_RELEASED) < segment->end.position)
        ring_poll(ring);
    return segment->end.position -
           min_u64(ring_reached(ring, REACH_RELEASED), segment->end.position);
}

/* A timeline leaves a ring only behind a marker that releases, so the oldest segment is always the
 * first to be seen complete. */
void trail_prune(struct trail *trail, bool poll_rings)
{
    for (const struct segment *segment = NULL; (segment = fifo_oldest(&trail->segments));
         fifo_pop(&trail->segments)) {
        uint64_t left = outstanding(segment, poll_rings);
        if (left > 0) {
            if (left < segment->last && !trail_is_complete(trail, segment->last - left))
                set_completed(trail, segment->last - left);
            return;
        }
        /* A kernel that read the rest of the line meanwhile has cached the copy's old bytes. From
         * now on no ring will wait for the copy, so none would know to acquire. */
        if (segment->split_line_owner)
            fence_begin_epoch(agent_bit(segment->split_line_owner));
        signal_release(segment->end.copy);
        signal_release(segment->copy_awaits);
        set_completed(trail, segment->last);
    }
}
