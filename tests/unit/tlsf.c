#include "pool/tlsf.h"

#include "tests/random.h"
#include "tests/test.h"

enum {
    ZONES = 3,
    ZONE_GRANULES = 5000,
    SLOTS = 200,
    STEPS = 20000,
    NOBODY = 0
};

/* The zones are adjacent, so that a merge across them would go unnoticed by addresses alone. */
static const uintptr_t base = (uintptr_t)1 << 40;

struct model {
    uint8_t owner[ZONES][ZONE_GRANULES]; /* a slot's index plus one */
    size_t used;
};

struct block {
    struct zone *zone; /* NULL in an empty slot */
    uintptr_t address;
    size_t size;
};

static uint8_t *granules_of(struct model *model, struct block block)
{
    size_t first = (block.address - base) / TLSF_GRANULE;
    assert_int_equal(block.address % TLSF_GRANULE, 0);
    require(first < (size_t)ZONES * ZONE_GRANULES &&
            first % ZONE_GRANULES + block.size / TLSF_GRANULE <= ZONE_GRANULES);
    assert_ptr_equal(block.zone->owner, model->owner[first / ZONE_GRANULES]);
    return &model->owner[first / ZONE_GRANULES][first % ZONE_GRANULES];
}

static void change_owner(struct model *model, struct block block, uint8_t from, uint8_t to)
{
    uint8_t *granules = granules_of(model, block);
    for (size_t i = 0; i < block.size / TLSF_GRANULE; i++) {
        require(granules[i] == from);
        granules[i] = to;
    }
    model->used = to ? model->used + block.size : model->used - block.size;
}

static uint64_t label_of(size_t slot)
{
    return 2 * slot + 1;
}

static size_t longest_gap(const struct model *model)
{
    size_t longest = 0;
    for (size_t zone = 0; zone < ZONES; zone++) {
        for (size_t i = 0, run = 0; i < ZONE_GRANULES; i++) {
            run = model->owner[zone][i] ? 0 : run + 1;
            longest = max_u64(longest, run);
        }
    }
    return longest * TLSF_GRANULE;
}

static void free_slot(struct tlsf *tlsf, struct model *model, struct block *slots, size_t slot)
{
    struct block block = slots[slot];
    const struct partition *partition = &block.zone->partition;
    struct cell cell = partition_find(partition, block.address);
    assert_int_equal(cell_word(cell), label_of(slot));
    assert_int_equal(cell_size(partition, cell), block.size);
    change_owner(model, block, (uint8_t)(slot + 1), NOBODY);
    tlsf_free(tlsf, block.zone, block.address);
    slots[slot].zone = NULL;

    const struct hole *merged =
        (const struct hole *)cell_word(partition_find(partition, block.address));
    const uint8_t *first =
        granules_of(model, (struct block){merged->zone, merged->address, merged->size});
    const uint8_t *end = first + merged->size / TLSF_GRANULE;
    const uint8_t *zone = block.zone->owner;
    assert_true(first == zone || first[-1] != NOBODY);
    assert_true(end == zone + ZONE_GRANULES || *end != NOBODY);
    assert_int_equal(hole_spans_zone(merged), end - first == ZONE_GRANULES);
}

static void run_against_model(uint64_t random)
{
    static struct model model;
    static struct tlsf tlsf;
    struct block slots[SLOTS] = {0};
    const size_t zone_bytes = (size_t)ZONE_GRANULES * TLSF_GRANULE;
    for (size_t i = 0; i < ZONES; i++) {
        require(tlsf_reserve(&tlsf));
        tlsf_add_zone(&tlsf, base + i * zone_bytes, zone_bytes, model.owner[i]);
    }

    uint32_t refusals = 0;
    for (uint32_t step = 0; step < STEPS; step++) {
        size_t slot = random_below(&random, SLOTS);
        size_t size = (size_t)(1 + random_below(&random, (size_t)1 << random_below(&random, 12))) *
                      TLSF_GRANULE;
        require(tlsf_reserve(&tlsf));
        struct hole *found = tlsf_find(&tlsf, size);
        if (slots[slot].zone) {
            free_slot(&tlsf, &model, slots, slot);
        } else if (found) {
            slots[slot] = (struct block){found->zone, found->address, size};
            tlsf_take(&tlsf, found, size, label_of(slot));
            change_owner(&model, slots[slot], NOBODY, (uint8_t)(slot + 1));
        } else {
            refusals++;
            assert_true(longest_gap(&model) < size + size / TLSF_SECOND_LEVELS);
        }
        assert_int_equal(tlsf.free.bytes, ZONES * zone_bytes - model.used);
    }
    assert_true(refusals > 0);

    for (size_t slot = 0; slot < SLOTS; slot++) {
        if (slots[slot].zone)
            free_slot(&tlsf, &model, slots, slot);
    }
    for (size_t i = 0; i < ZONES; i++) {
        struct hole *whole = tlsf_find(&tlsf, zone_bytes);
        require(whole && hole_spans_zone(whole));
        tlsf_remove_zone(&tlsf, whole->zone);
    }
    assert_null(tlsf_find(&tlsf, TLSF_GRANULE));
    tlsf_finish(&tlsf);
}

TEST(random_use_matches_a_map_of_granules)
{
    for (uint64_t seed = 1; seed <= 4; seed++)
        run_against_model(seed);
}

TEST(every_size_up_to_the_limit_has_a_class)
{
    static struct tlsf tlsf;
    require(tlsf_reserve(&tlsf));
    struct zone *zone = tlsf_add_zone(&tlsf, 0, TLSF_SIZE_LIMIT, NULL);
    for (size_t size = TLSF_GRANULE; size <= TLSF_SIZE_LIMIT; size *= 2) {
        struct hole *hole = tlsf_find(&tlsf, size);
        require(hole && tlsf_reserve(&tlsf));
        tlsf_take(&tlsf, hole, size, TLSF_BLANK_LABEL);
        assert_null(tlsf_find(&tlsf, TLSF_SIZE_LIMIT));
        assert_int_equal(tlsf.free.bytes, size < PARTITION_CUT_LIMIT ? TLSF_SIZE_LIMIT - size : 0);
        tlsf_free(&tlsf, zone, 0);
        assert_int_equal(tlsf.free.whole_bytes, TLSF_SIZE_LIMIT);
    }
    tlsf_remove_zone(&tlsf, zone);
    tlsf_finish(&tlsf);
}

/* Freeing every other block takes the most records, and a free has no way to fail. */
TEST(frees_need_no_reservation)
{
    static struct tlsf tlsf;
    require(tlsf_reserve(&tlsf));
    struct zone *zone = tlsf_add_zone(&tlsf, base, (size_t)ZONE_GRANULES * TLSF_GRANULE, NULL);
    for (size_t i = 0; i < ZONE_GRANULES; i++) {
        require(tlsf_reserve(&tlsf));
        tlsf_take(&tlsf, tlsf_find(&tlsf, TLSF_GRANULE), TLSF_GRANULE, TLSF_BLANK_LABEL);
    }
    for (size_t first = 0; first < 2; first++) {
        assert_null(tlsf_find(&tlsf, (size_t)2 * TLSF_GRANULE));
        for (size_t i = first; i < ZONE_GRANULES; i += 2)
            tlsf_free(&tlsf, zone, base + i * TLSF_GRANULE);
    }
    require(zone->whole);
    tlsf_remove_zone(&tlsf, zone);
    tlsf_finish(&tlsf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_use_matches_a_map_of_granules),
        cmocka_unit_test(every_size_up_to_the_limit_has_a_class),
        cmocka_unit_test(frees_need_no_reservation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
