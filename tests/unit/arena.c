/* The timelines here have no GPU: the test sets how far each has got. */
#include "pool/arena.h"

#include "aql/point.h"
#include "tests/random.h"
#include "tests/test.h"

enum {
    ZONES = 3,
    ZONE_GRANULES = 700,
    GRANULES = ZONES * ZONE_GRANULES,
    TIMELINES = 4,
    SLOTS = 60,
    STEPS = 20000,
};

struct block {
    struct zone *zone; /* NULL in an empty slot */
    uintptr_t address;
    size_t size;
};

static struct {
    struct arena arena;
    struct timeline timelines[TIMELINES];
    struct block slots[SLOTS];
    bool is_used[GRANULES];
    struct point freed_at[GRANULES];
    size_t used_bytes;
    uint32_t reuse;
    uint32_t reuses_by_event;
    uint64_t random;
} the;

static struct timeline *any_timeline(void)
{
    return &the.timelines[random_below(&the.random, TIMELINES)];
}

static uint64_t complete_up_to(const struct timeline *timeline)
{
    return the.reuse & REUSE_COMPLETE ? timeline_completed(timeline) : timeline_seen(timeline);
}

static void check_reusable(struct timeline *taker, struct point freed_at)
{
    if (!freed_at.timeline || freed_at.timeline == taker ||
        freed_at.sequence <= complete_up_to(freed_at.timeline))
        return;
    require(the.reuse & REUSE_AWAITED);
    require(freed_at.sequence <= timeline_awaited(taker, freed_at.timeline));
    the.reuses_by_event++;
}

static void allocate(struct block *slot, struct timeline *taker)
{
    size_t granules = 1 + random_below(&the.random, (size_t)1 << random_below(&the.random, 9));
    size_t size = granules * TLSF_GRANULE;
    struct hole *hole = arena_find(&the.arena, taker, size);
    if (!hole)
        hole = arena_search(&the.arena, taker, size, the.reuse);
    if (!hole)
        return;
    *slot = (struct block){hole->zone, hole->address, size};
    require(tlsf_reserve(&the.arena.tlsf));
    tlsf_take(&the.arena.tlsf, hole, size, TLSF_BLANK_LABEL);

    size_t first = slot->address / TLSF_GRANULE;
    require(slot->address % TLSF_GRANULE == 0 && first < GRANULES &&
            first % ZONE_GRANULES + granules <= ZONE_GRANULES);
    for (size_t i = first; i < first + granules; i++) {
        require(!the.is_used[i]);
        check_reusable(taker, the.freed_at[i]);
        the.is_used[i] = true;
    }
    the.used_bytes += size;
}

static void release(struct block *slot, struct point point)
{
    size_t first = slot->address / TLSF_GRANULE;
    for (size_t i = first; i < first + slot->size / TLSF_GRANULE; i++) {
        the.is_used[i] = false;
        the.freed_at[i] = point;
    }
    the.used_bytes -= slot->size;
    require(!point.timeline || arena_reserve(&the.arena, point.timeline));
    arena_free(&the.arena, slot->zone, partition_find(&slot->zone->partition, slot->address),
               point);
    slot->zone = NULL;
}

static void complete(struct timeline *timeline, uint64_t sequence, bool is_seen)
{
    timeline->trail.completed = timeline->trail.published = sequence;
    if (is_seen)
        timeline->seen_by_host = sequence;
}

static void advance_time(void)
{
    struct timeline *timeline = any_timeline();
    uint64_t known = timeline_completed(timeline);
    uint32_t choice = random_below(&the.random, 8);
    if (choice == 0)
        complete(timeline, known + random_below(&the.random, timeline->accepted - known + 1),
                 random_below(&the.random, 2));
    else if (choice == 1)
        any_timeline()->waited[timeline->id % TIMELINE_MEMO_SIZE] = timeline_end(timeline);
    else
        timeline->accepted++;
}

static void check_every_byte_is_counted(void)
{
    size_t bytes = the.used_bytes + the.arena.tlsf.free.bytes;
    for (size_t i = 0; i < TIMELINES; i++) {
        const struct bins *pending = arena_pending_of(&the.arena, &the.timelines[i]);
        bytes += pending ? pending->bytes : 0;
    }
    assert_int_equal(bytes, GRANULES * TLSF_GRANULE);
}

static void check_all_comes_back_whole(void)
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (the.slots[i].zone)
            release(&the.slots[i], timeline_end(any_timeline()));
    }
    for (size_t i = 0; i < TIMELINES; i++)
        complete(&the.timelines[i], the.timelines[i].accepted, true);
    arena_settle(&the.arena, the.reuse);
    assert_int_equal(the.arena.tlsf.free.whole_bytes, GRANULES * TLSF_GRANULE);
    assert_true(list_is_empty(&the.arena.pending));
}

TEST(no_block_is_reused_early_under_any_policy)
{
    const size_t zone_bytes = (size_t)ZONE_GRANULES * TLSF_GRANULE;
    arena_init(&the.arena);
    for (size_t i = 0; i < TIMELINES; i++)
        timeline_init(&the.timelines[i], NULL, PRIORITY_NORMAL);
    for (size_t i = 0; i < ZONES; i++) {
        require(tlsf_reserve(&the.arena.tlsf));
        tlsf_add_zone(&the.arena.tlsf, i * zone_bytes, zone_bytes, NULL);
    }

    for (the.reuse = 0; the.reuse <= (REUSE_AWAITED | REUSE_COMPLETE); the.reuse++) {
        the.random = the.reuse;
        the.reuses_by_event = 0;
        for (uint32_t step = 0; step < STEPS; step++) {
            /* One timeline has the arena to itself at first, and so absorbs what has settled. */
            struct timeline *timeline = step < STEPS / 10 ? the.timelines : any_timeline();
            struct block *slot = &the.slots[random_below(&the.random, SLOTS)];
            if (!slot->zone)
                allocate(slot, timeline);
            else
                release(slot, step % 16 ? timeline_end(timeline) : (struct point){0});
            advance_time();
            check_every_byte_is_counted();
        }
        assert_int_equal(the.reuses_by_event > 0, (the.reuse & REUSE_AWAITED) != 0);
        check_all_comes_back_whole();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_block_is_reused_early_under_any_policy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
