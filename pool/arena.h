/* A TLSF in stream order: it decides which hole a timeline may reuse.
 *
 * A block that is freed at a point still in flight goes on that timeline's *shelf*, stamped with
 * the point's sequence number. Neighbours on one shelf merge and keep the later stamp; holes on
 * different shelves never merge. Once its point is complete a hole *settles* into the allocator's
 * own bins, where any timeline may take it. The owner's lock guards all of this. */
#ifndef POOL_ARENA_H
#define POOL_ARENA_H

#include "aql/timeline.h"
#include "base/pointer_map.h"
#include "pool/tlsf.h"

/* HIP's three policies, for memory that another stream freed. */
enum reuse {
    REUSE_AWAITED = 1,    /* the taker has waited for the free */
    REUSE_COMPLETE = 2,   /* the free has happened, though the program does not know it */
    REUSE_BY_WAITING = 4, /* when memory is short, the taker may be made to wait for the free */
    REUSE_ALL = REUSE_AWAITED | REUSE_COMPLETE | REUSE_BY_WAITING,
};

struct arena {
    struct pointer_map shelf_of; /* by timeline */
    struct list shelves;
    struct shelf *spare_shelves;
    struct shelf *last_shelf;
    const struct timeline *last_taker;
    struct tlsf tlsf;
};

void arena_init(struct arena *arena);

/* In constant time: the best fit on the taker's own shelf and among settled holes, or NULL. */
struct hole *arena_find(struct arena *arena, struct timeline *taker, size_t size);

/* For when that fails. It asks the other timelines how far they are, and may send them markers. */
struct hole *arena_search(struct arena *arena, struct timeline *taker, size_t size, uint32_t reuse);

/* A hole that the taker may use once it has waited for `*freed_at`, which is not parked. */
struct hole *arena_find_pending(struct arena *arena, size_t size, struct point *freed_at);

/* The holes that are pending on a timeline, or NULL. */
const struct bins *arena_shelf_of(const struct arena *arena, const struct timeline *timeline);

/* Makes room for one arena_free at a point of this timeline. */
bool arena_reserve(struct arena *arena, struct timeline *timeline);

/* With no timeline in the point, the block settles at once. */
void arena_free(struct arena *arena, struct zone *zone, struct cell block, struct point point);

/* Settles what the program has seen complete and, with REUSE_COMPLETE, what the markers show to be.
 */
void arena_settle(struct arena *arena, uint32_t reuse);

/* Sends the markers that let a later arena_settle see every free so far. */
void arena_mark(struct arena *arena);

/* Adds to a fifo of points what must complete for all to settle, but nothing that is parked. */
bool arena_list_pending(struct arena *arena, struct fifo *points);

#endif
