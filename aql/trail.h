/* Where a timeline's published operations went: the map from sequence numbers to hardware.
 *
 * While a timeline stays in one ring, its numbers advance with the ring's positions, gaps and all.
 * So any run of operations there is one segment, and a launch only moves that segment's end.
 * The timeline's lock guards all of this but `completed`. */
#ifndef AQL_TRAIL_H
#define AQL_TRAIL_H

#include "aql/ring.h"

/* Given in place of a sequence number, this lets the trail choose any that is above its last. */
#define NEXT_SEQUENCE 0

/* A position in a ring, or the completion signal of a copy on an engine. If `ring` and `copy` are
 * both NULL, the work is complete and released to system scope. */
struct place {
    struct ring *ring;
    uint64_t position;
    struct signal *copy;
};

struct segment {
    uint64_t last; /* sequence number; first, for fifo_lower_bound */
    struct place end;
    struct signal *copy_awaits;
    const struct agent *split_line_owner; /* the GPU in whose cache line the copy ends, or NULL */
};

struct trail {
    uint64_t published;
    _Atomic uint64_t completed; /* known to be released */
    struct fifo segments;
};

void trail_init(struct trail *trail);

/* Makes room for one trail_add_packet, trail_add_copy or trail_add_nothing. */
static inline bool trail_reserve(struct trail *trail)
{
    return fifo_reserve(&trail->segments, 1);
}

static inline void trail_add_packet(struct trail *trail, uint64_t sequence, struct ring *ring,
                                    uint64_t position)
{
    struct segment *segment = fifo_newest(&trail->segments);
    if (LIKELY(segment && segment->end.ring == ring)) {
        position = max_u64(position, segment->end.position);
        uint64_t in_step = segment->last + (position - segment->end.position);
        if (LIKELY(sequence == NEXT_SEQUENCE || sequence == in_step)) {
            trail->published = segment->last = in_step;
            segment->end.position = position;
            return;
        }
    }
    trail->published = sequence == NEXT_SEQUENCE ? trail->published + 1 : sequence;
    *(struct segment *)fifo_push(&trail->segments) =
        (struct segment){.last = trail->published, .end = {.ring = ring, .position = position}};
}

/* Takes over the references to `copy` and to the signal that the copy `awaits`. */
void trail_add_copy(struct trail *trail, uint64_t sequence, struct signal *copy,
                    struct signal *awaits, const struct agent *split_line_owner);

/* Adds an operation that needed no packet, and so is complete when those before it are. */
void trail_add_nothing(struct trail *trail, uint64_t sequence);

/* Where the latest operation went, unless it is known to be released. */
static inline const struct place *trail_tail(const struct trail *trail)
{
    const struct segment *segment = fifo_newest(&trail->segments);
    return segment ? &segment->end : NULL;
}

/* The place of a published operation. Its signal is borrowed. */
struct place trail_locate(const struct trail *trail, uint64_t sequence);

/* Drops what is complete. Without `poll_rings` it goes by what the rings already know. */
void trail_prune(struct trail *trail, bool poll_rings);

static inline bool trail_is_complete(const struct trail *trail, uint64_t sequence)
{
    /* Acquire pairs with the release in trail.c's set_completed. */
    return sequence <= atomic_load_explicit(&trail->completed, memory_order_acquire);
}

#endif
