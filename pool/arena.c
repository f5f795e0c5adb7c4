#include "pool/arena.h"

#include "aql/progress.h"

#include <stdlib.h>

/* When a timeline has freed this much and not taken it back, it gets a marker, so that others can
 * see the memory come free. The next takes twice as much, unless another timeline asks. */
#define FIRST_PILE_BYTES (16 * MIB)

struct shelf {
    struct list link;
    struct timeline *timeline;
    uint64_t oldest; /* no stamp on it is less */
    uint64_t newest; /* nor greater */
    uint64_t marked; /* a marker covers this stamp */
    size_t pile_bytes;
    struct shelf *next_spare;
    struct bins bins;
};

static struct shelf *shelf_at(struct list *link)
{
    return CONTAINER_OF(link, struct shelf, link);
}

void arena_init(struct arena *arena)
{
    memset(arena, 0, sizeof(*arena));
    list_init(&arena->shelves);
}

/* Most calls come from the timeline that made the last. */
static ALWAYS_INLINE struct shelf *shelf_for(struct arena *arena, const struct timeline *timeline)
{
    if (UNLIKELY(!arena->last_shelf || arena->last_shelf->timeline != timeline))
        arena->last_shelf = pointer_map_get(&arena->shelf_of, timeline);
    return arena->last_shelf;
}

static COLD bool add_shelf(struct arena *arena, struct timeline *timeline)
{
    if (!arena->spare_shelves)
        arena->spare_shelves = calloc(1, sizeof(struct shelf));
    struct shelf *shelf = arena->spare_shelves;
    if (!shelf || !pointer_map_set(&arena->shelf_of, timeline, shelf))
        return false;
    arena->spare_shelves = shelf->next_spare;
    shelf->timeline = timeline;
    shelf->oldest = UINT64_MAX;
    shelf->newest = shelf->marked = 0;
    shelf->pile_bytes = FIRST_PILE_BYTES;
    list_append(&arena->shelves, &shelf->link);
    return true;
}

static void remove_shelf(struct arena *arena, struct shelf *shelf)
{
    (void)pointer_map_set(&arena->shelf_of, shelf->timeline, NULL);
    arena->last_shelf = NULL;
    list_remove(&shelf->link);
    shelf->next_spare = arena->spare_shelves;
    arena->spare_shelves = shelf;
}

bool arena_reserve(struct arena *arena, struct timeline *timeline)
{
    return LIKELY(shelf_for(arena, timeline)) || add_shelf(arena, timeline);
}

const struct bins *arena_shelf_of(const struct arena *arena, const struct timeline *timeline)
{
    const struct shelf *shelf = pointer_map_get(&arena->shelf_of, timeline);
    return shelf ? &shelf->bins : NULL;
}

static void mark(struct shelf *shelf)
{
    if (shelf->marked < shelf->newest &&
        progress_mark((struct point){shelf->timeline, shelf->newest}))
        shelf->marked = shelf->newest;
}

void arena_free(struct arena *arena, struct zone *zone, struct cell block, struct point point)
{
    if (!point.timeline) {
        tlsf_free_into(&arena->tlsf, zone, block, &(struct destination){.bins = &arena->tlsf.free});
        return;
    }
    struct shelf *shelf = shelf_for(arena, point.timeline);
    /* Settled neighbours would be lost to other timelines, so only a lone user absorbs them. */
    bool is_alone = arena->last_taker == point.timeline && shelf->link.next == shelf->link.previous;
    size_t pile = shelf->bins.bytes;
    shelf->oldest = min_u64(shelf->oldest, point.sequence);
    shelf->newest = max_u64(shelf->newest, point.sequence);
    pile += tlsf_free_into(&arena->tlsf, zone, block,
                           &(struct destination){&shelf->bins, point.sequence, is_alone});
    if (UNLIKELY(pile >= shelf->pile_bytes)) {
        shelf->pile_bytes = 2 * pile;
        mark(shelf);
    }
}

/* Removes the shelf if that leaves nothing to follow. */
static void settle_up_to(struct arena *arena, struct shelf *shelf, uint64_t horizon)
{
    struct hole *next =
        horizon < shelf->oldest ? NULL : bins_withdraw(&shelf->bins, horizon, &shelf->oldest);
    for (struct hole *hole = next; hole; hole = next) {
        next = hole->next;
        tlsf_put(&arena->tlsf, hole, &(struct destination){.bins = &arena->tlsf.free});
    }
    if (shelf->bins.bytes == 0)
        remove_shelf(arena, shelf);
}

static uint64_t complete_up_to(const struct shelf *shelf, uint32_t reuse)
{
    if (!(reuse & REUSE_COMPLETE))
        return progress_seen(shelf->timeline);
    uint64_t known = progress_known(shelf->timeline);
    return known >= shelf->newest ? known : progress_polled(shelf->timeline);
}

void arena_settle(struct arena *arena, uint32_t reuse)
{
    list_for_each_safe (link, &arena->shelves)
        settle_up_to(arena, shelf_at(link), complete_up_to(shelf_at(link), reuse));
}

void arena_mark(struct arena *arena)
{
    list_for_each (link, &arena->shelves)
        mark(shelf_at(link));
}

static struct hole *smaller(struct hole *preferred, struct hole *other)
{
    return preferred && (!other || preferred->size <= other->size) ? preferred : other;
}

struct hole *arena_find(struct arena *arena, struct timeline *taker, size_t size)
{
    const struct shelf *own = shelf_for(arena, taker);
    arena->last_taker = taker;
    struct hole *settled = arena->tlsf.free.bytes >= size ? tlsf_find(&arena->tlsf, size) : NULL;
    return own ? smaller(bins_find(&own->bins, size), settled) : settled;
}

static struct hole *find_awaited(struct arena *arena, struct timeline *taker, size_t size)
{
    struct hole *best = NULL;
    list_for_each (link, &arena->shelves) {
        const struct shelf *shelf = shelf_at(link);
        uint64_t horizon =
            shelf->timeline == taker ? 0 : progress_awaited_by(taker, shelf->timeline);
        if (horizon >= shelf->oldest)
            best = smaller(best, bins_search(&shelf->bins, size, horizon));
    }
    return best;
}

/* Before the pool grows, it is worth joining the taker's holes to their settled neighbours. */
static struct hole *find_after_merging(struct arena *arena, struct timeline *taker, size_t size)
{
    struct shelf *own = shelf_for(arena, taker);
    if (!own)
        return NULL;
    uint64_t none_left = 0;
    struct hole *next =
        arena->tlsf.free.bytes > 0 ? bins_withdraw(&own->bins, UINT64_MAX, &none_left) : NULL;
    for (struct hole *hole = next; hole; hole = next) {
        next = hole->next;
        tlsf_put(&arena->tlsf, hole, &(struct destination){&own->bins, hole->stamp, true});
    }
    return bins_search(&own->bins, size, UINT64_MAX);
}

struct hole *arena_search(struct arena *arena, struct timeline *taker, size_t size, uint32_t reuse)
{
    struct hole *hole = reuse & REUSE_AWAITED ? find_awaited(arena, taker, size) : NULL;
    if (hole)
        return hole;

    arena_settle(arena, reuse);
    /* Markers go out even if enough has settled, or the next search would come up empty. */
    list_for_each (link, &arena->shelves) {
        struct shelf *shelf = shelf_at(link);
        if (reuse & REUSE_COMPLETE && shelf->timeline != taker) {
            mark(shelf);
            shelf->pile_bytes = max_u64(FIRST_PILE_BYTES, 2 * shelf->bins.bytes);
        }
    }
    hole = bins_search(&arena->tlsf.free, size, 0);
    return hole ? hole : find_after_merging(arena, taker, size);
}

struct hole *arena_find_pending(struct arena *arena, size_t size, struct point *freed_at)
{
    list_for_each (link, &arena->shelves) {
        const struct shelf *shelf = shelf_at(link);
        struct hole *hole = bins_search(&shelf->bins, size, progress_published(shelf->timeline));
        if (hole) {
            *freed_at = (struct point){shelf->timeline, hole->stamp};
            return hole;
        }
    }
    return NULL;
}

bool arena_list_pending(struct arena *arena, struct fifo *points)
{
    list_for_each (link, &arena->shelves) {
        const struct shelf *shelf = shelf_at(link);
        uint64_t last = min_u64(shelf->newest, progress_published(shelf->timeline));
        if (shelf->bins.bytes == 0 || last < shelf->oldest)
            continue;
        if (!fifo_reserve(points, 1))
            return false;
        *(struct point *)fifo_push(points) = (struct point){shelf->timeline, last};
    }
    return true;
}
