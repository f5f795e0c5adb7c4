#include "pool/tlsf.h"

#include "tests/random.h"
#include "tests/test.h"

enum {
    REGIONS = 3,
    REGION_GRANULES = 5000,
    SLOTS = 200,
    STEPS = 20000,
    NOBODY = 0
};

/* The regions are adjacent, so that a merge across them would go unnoticed by addresses alone. */
static const uintptr_t base = (uintptr_t)1 << 40;

struct model {
    uint8_t owner[REGIONS][REGION_GRANULES]; /* a slot's index plus one */
    size_t used;
};

static uint8_t *granules_of(struct model *model, const struct block *block)
{
    size_t first = (block->address - base) / TLSF_GRANULE;
    assert_int_equal(block->address % TLSF_GRANULE, 0);
    require(first < (size_t)REGIONS * REGION_GRANULES &&
            first % REGION_GRANULES + block->size / TLSF_GRANULE <= REGION_GRANULES);
    assert_ptr_equal(block->region, model->owner[first / REGION_GRANULES]);
    return &model->owner[first / REGION_GRANULES][first % REGION_GRANULES];
}

static void change_owner(struct model *model, const struct block *block, uint8_t from, uint8_t to)
{
    uint8_t *granules = granules_of(model, block);
    for (size_t i = 0; i < block->size / TLSF_GRANULE; i++) {
        require(granules[i] == from);
        granules[i] = to;
    }
    model->used = to ? model->used + block->size : model->used - block->size;
}

static size_t longest_gap(const struct model *model)
{
    size_t longest = 0;
    for (size_t region = 0; region < REGIONS; region++) {
        for (size_t i = 0, run = 0; i < REGION_GRANULES; i++) {
            run = model->owner[region][i] ? 0 : run + 1;
            longest = max_u64(longest, run);
        }
    }
    return longest * TLSF_GRANULE;
}

static void free_slot(struct tlsf *tlsf, struct model *model, struct block **slots, size_t slot)
{
    change_owner(model, slots[slot], (uint8_t)(slot + 1), NOBODY);
    const struct block *merged = tlsf_free(tlsf, slots[slot]);
    slots[slot] = NULL;
    const uint8_t *granules = granules_of(model, merged);
    assert_true(!merged->before || granules[-1] != NOBODY);
    assert_true(!merged->after || granules[merged->size / TLSF_GRANULE] != NOBODY);
}

static void run_against_model(uint64_t random)
{
    static struct model model;
    static struct tlsf tlsf;
    struct block *slots[SLOTS] = {NULL};
    const size_t region_bytes = (size_t)REGION_GRANULES * TLSF_GRANULE;
    for (size_t i = 0; i < REGIONS; i++) {
        require(tlsf_reserve(&tlsf));
        tlsf_add_region(&tlsf, base + i * region_bytes, region_bytes, model.owner[i]);
    }

    uint32_t refusals = 0;
    for (uint32_t step = 0; step < STEPS; step++) {
        size_t slot = random_below(&random, SLOTS);
        size_t size = (size_t)(1 + random_below(&random, (size_t)1 << random_below(&random, 12))) *
                      TLSF_GRANULE;
        require(tlsf_reserve(&tlsf));
        struct block *found = tlsf_find(&tlsf, size);
        if (slots[slot]) {
            free_slot(&tlsf, &model, slots, slot);
        } else if (found) {
            slots[slot] = found;
            tlsf_take(&tlsf, slots[slot], size);
            assert_int_equal(slots[slot]->size, size);
            change_owner(&model, slots[slot], NOBODY, (uint8_t)(slot + 1));
        } else {
            refusals++;
            assert_true(longest_gap(&model) < size + size / TLSF_SECOND_LEVELS);
        }
        assert_int_equal(tlsf.free.bytes, REGIONS * region_bytes - model.used);
    }
    assert_true(refusals > 0);

    for (size_t slot = 0; slot < SLOTS; slot++) {
        if (slots[slot])
            free_slot(&tlsf, &model, slots, slot);
    }
    for (size_t i = 0; i < REGIONS; i++) {
        struct block *whole = tlsf_find(&tlsf, region_bytes);
        require(whole && block_spans_region(whole));
        tlsf_remove_region(&tlsf, whole);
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
    tlsf_add_region(&tlsf, 0, TLSF_SIZE_LIMIT, NULL);
    for (size_t size = TLSF_GRANULE; size <= TLSF_SIZE_LIMIT; size *= 2) {
        struct block *block = tlsf_find(&tlsf, size);
        require(block && tlsf_reserve(&tlsf));
        tlsf_take(&tlsf, block, size);
        assert_null(tlsf_find(&tlsf, TLSF_SIZE_LIMIT));
        assert_int_equal(tlsf_free(&tlsf, block)->size, TLSF_SIZE_LIMIT);
    }
    tlsf_remove_region(&tlsf, tlsf_find(&tlsf, TLSF_GRANULE));
    tlsf_finish(&tlsf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_use_matches_a_map_of_granules),
        cmocka_unit_test(every_size_up_to_the_limit_has_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
