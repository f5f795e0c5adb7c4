#include "pool/map/address_map.h"

#include "tests/random.h"
#include "tests/test.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SLOTS = 300
};

static const struct allocation *model_find(const struct allocation *model, uintptr_t address)
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (address - model[i].base < model[i].size)
            return &model[i];
    }
    return NULL;
}

static bool overlaps(const struct allocation *model, uintptr_t base, size_t size)
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (model[i].size && base < model[i].base + model[i].size && model[i].base < base + size)
            return true;
    }
    return false;
}

static void check_address(const struct allocation *model, uintptr_t address)
{
    struct allocation found;
    const struct allocation *expected = model_find(model, address);
    assert_int_equal(address_map_find(address, &found), expected != NULL);
    assert_true(!expected || (found.base == expected->base && found.size == expected->size &&
                              found.flags == expected->flags));
}

/* Addresses and sizes of every magnitude, so that paths part at every level. */
static uint64_t of_any_magnitude(uint64_t *random, uint32_t bits)
{
    return random_next(random) >> (63 - random_below(random, bits));
}

TEST(lookups_match_a_list)
{
    static struct allocation model[SLOTS];
    uint64_t random = 1;
    for (uint32_t step = 0; step < 20000; step++) {
        struct allocation *slot = &model[random_below(&random, SLOTS)];
        uintptr_t near = model[random_below(&random, SLOTS)].base / 2 * 2;
        struct allocation next = {.base =
                                      1 + (near ^ of_any_magnitude(&random, 62)) % (UINT64_MAX / 2),
                                  .size = 1 + of_any_magnitude(&random, 24),
                                  .flags = step};
        struct allocation touched = slot->size ? *slot : next;
        if (slot->size) {
            assert_true(slot->size == 1 || !address_map_remove(slot->base + 1));
            assert_true(address_map_remove(slot->base));
            assert_false(address_map_remove(slot->base));
            slot->size = 0;
        } else if (!overlaps(model, next.base, next.size)) {
            assert_int_equal(address_map_insert(&next), hipSuccess);
            *slot = next;
        }
        const uintptr_t probes[] = {touched.base - 1, touched.base, touched.base + touched.size - 1,
                                    touched.base + touched.size, near + touched.size};
        for (size_t i = 0; i < LENGTH(probes); i++)
            check_address(model, probes[i]);
    }
    for (size_t i = 0; i < SLOTS; i++)
        assert_true(!model[i].size || address_map_remove(model[i].base));
}

enum {
    STRIDE = 4096,
    LASTING = 64,
    LASTING_SIZE = 1000
};

static void *churn_between(void *done)
{
    uint64_t random = 2;
    while (!atomic_load_explicit((_Atomic bool *)done, memory_order_relaxed)) {
        uintptr_t base = (uintptr_t)(1 + random_below(&random, LASTING)) * STRIDE + 1024 +
                         (uintptr_t)random_below(&random, 4) * 512;
        if (!address_map_remove(base))
            address_map_insert(&(struct allocation){.base = base, .size = 512});
    }
    return NULL;
}

TEST(a_reader_is_never_misled_by_a_writer)
{
    for (uintptr_t i = 1; i <= LASTING; i++)
        assert_int_equal(
            address_map_insert(&(struct allocation){.base = i * STRIDE, .size = LASTING_SIZE}),
            hipSuccess);
    _Atomic bool done = false;
    pthread_t writer;
    require(pthread_create(&writer, NULL, churn_between, (void *)&done) == 0);
    uint32_t wrong = 0;
    for (uintptr_t i = 0; i < 300000; i++) {
        uintptr_t base = (1 + i % LASTING) * STRIDE;
        struct allocation found;
        wrong += !address_map_find(base + i % LASTING_SIZE, &found) || found.base != base ||
                 found.size != LASTING_SIZE;
        wrong += address_map_find(base + LASTING_SIZE, &found);
    }
    atomic_store_explicit(&done, true, memory_order_relaxed);
    pthread_join(writer, NULL);
    assert_int_equal(wrong, 0);
}

TEST(the_next_allocation_and_recent_removals_are_found)
{
    const uintptr_t top = UINTPTR_MAX - 0xffff;
    struct allocation found;
    for (uintptr_t i = 1; i <= 3; i++)
        require(!address_map_insert(
            &(struct allocation){.base = top + i * 256, .size = 100, .serial = i}));
    assert_true(address_map_find_above(top, &found) && found.serial == 1);
    assert_true(address_map_find_above(top + 256, &found) && found.serial == 2);
    assert_true(address_map_find_above(top + 767, &found) && found.serial == 3);
    assert_false(address_map_find_above(top + 768, &found));

    assert_false(address_map_remove_same(&(struct allocation){.base = top + 256, .serial = 9}));
    assert_false(address_map_find_freed(top + 256, &found));
    for (uintptr_t i = 1; i <= 3; i++)
        require(address_map_remove(top + i * 256));
    assert_true(address_map_find_freed(top + 355, &found) && found.serial == 1);
    assert_false(address_map_find_freed(top + 356, &found));
    for (uint64_t serial = 4; serial < 300; serial++) {
        struct allocation again = {.base = top + 512, .size = 100, .serial = serial};
        require(!address_map_insert(&again) && address_map_remove_same(&again));
        assert_true(address_map_find_freed(top + 512, &found) && found.serial == serial);
    }
    assert_false(address_map_find_freed(top + 256, &found));
}

TEST(our_own_memory_hides_a_registration_and_leaves_it_there)
{
    const uintptr_t base = (uintptr_t)1 << 49;
    const struct allocation stale = {
        .base = base, .size = 8 * MIB, .origin = ORIGIN_REGISTERED, .serial = 1};
    const struct allocation block = {.base = base, .size = 4 * MIB, .serial = 2};
    struct allocation found;
    require(!address_map_insert(&stale) && !address_map_insert(&block));
    assert_true(address_map_find(base + 3 * MIB, &found) && found.serial == 2);
    assert_true(address_map_find_below(base + MIB, &found) && found.serial == 2);
    assert_true(address_map_find(base + 4 * MIB, &found) && found.serial == 1);
    assert_true(address_map_find_claim(base + 5 * MIB, 1, &found) && found.serial == 1);
    assert_true(address_map_find_registered(base, &found) && found.serial == 1);
    require(address_map_remove_same(&block));
    assert_true(address_map_find(base + 3 * MIB, &found) && found.serial == 1);
    assert_true(address_map_find_below(base + MIB, &found) && found.serial == 1);
    require(address_map_remove_same(&stale));
    assert_false(address_map_find(base + 3 * MIB, &found));
}

static const uintptr_t slab = (uintptr_t)1 << 50;

/* Its KiBs are: no label, a block of 100 bytes, a label of no size, a whole block, and no label. */
static void enter_labelled_slab(struct partition *partition, struct partition_store *store)
{
    const uint64_t words[] = {address_map_label(100, 7), address_map_label(0, 0),
                              address_map_label(KIB, (UINT64_C(1) << 32) + 8), 4096};
    require(partition_reserve(store));
    partition_open(partition, store, slab, 5 * KIB, 4096);
    for (size_t i = 0; i < LENGTH(words); i++) {
        uintptr_t address = slab + (i + 1) * KIB;
        partition_cut(partition, store, partition_find(partition, address), address, words[i]);
    }
    require(!address_map_insert(&(struct allocation){.base = slab,
                                                     .size = 5 * KIB,
                                                     .partition = partition,
                                                     .device = 3,
                                                     .traits = TRAIT_LABELLED}));
}

static void check_labelled_searches(void)
{
    struct allocation found;
    assert_true(address_map_find(slab + KIB + 99, &found) && found.base == slab + KIB &&
                found.size == 100 && found.serial == 7 && found.device == 3);
    assert_true(address_map_find(slab + 4 * KIB - 1, &found) && found.serial == 8);
    const size_t unallocated[] = {0, KIB + 100, 2 * KIB, 4 * KIB, 5 * KIB};
    for (size_t i = 0; i < LENGTH(unallocated); i++)
        assert_false(address_map_find(slab + unallocated[i], &found));

    assert_true(address_map_find_below(slab + MIB, &found) && found.serial == 8);
    assert_true(address_map_find_below(slab + 3 * KIB - 1, &found) && found.serial == 7);
    assert_true(address_map_find_below(slab + KIB - 1, &found) && found.serial == 6);
    assert_true(address_map_find_above(slab - 1, &found) && found.serial == 7);
    assert_true(address_map_find_above(slab + KIB, &found) && found.serial == 8);

    assert_true(address_map_find_claim(slab, 2 * KIB, &found) && found.serial == 7);
    assert_true(address_map_find_claim(slab - 1, 2, &found) && found.size == 5 * KIB);
    assert_false(address_map_find_claim(slab + 5 * KIB, KIB, &found));
}

static bool is_synchronous(uintptr_t address)
{
    struct allocation found;
    require(address_map_find(address, &found));
    return found.traits & TRAIT_SYNCHRONOUS;
}

TEST(labels_stand_for_allocations_and_their_slab_for_none)
{
    static struct partition partition;
    static struct partition_store store;
    require(!address_map_insert(&(struct allocation){.base = slab - KIB, .size = 1, .serial = 6}));
    enter_labelled_slab(&partition, &store);
    check_labelled_searches();

    struct allocation block;
    require(address_map_find(slab + KIB, &block));
    const uintptr_t marked[] = {slab - KIB, slab + KIB + 1};
    for (size_t i = 0; i < LENGTH(marked); i++) {
        struct allocation found;
        require(address_map_find(marked[i], &found));
        assert_true(address_map_set_synchronous(found, true) && is_synchronous(marked[i]));
        assert_true(address_map_set_synchronous(found, false) && !is_synchronous(marked[i]));
        assert_true(address_map_set_synchronous(found, true) && !is_synchronous(slab + 3 * KIB));
    }

    /* The copy was made before the trait changed, and outlives the block and then the slab. */
    struct cell cell = address_map_remove_block(&block);
    require(cell.leaf && cell_address(&partition, cell) == block.base);
    assert_null(address_map_remove_block(&block).leaf);
    assert_false(address_map_set_synchronous(block, true));
    cell_set_word(cell, address_map_label(block.size, block.serial + 2));
    assert_null(address_map_remove_block(&block).leaf);
    require(address_map_remove(slab) && address_map_remove(slab - KIB));
    partition_join(&partition, &store, partition_find(&partition, slab), 4);
    partition_close(&partition, &store);
    assert_null(address_map_remove_block(&block).leaf);

    address_map_remember_freed(&block);
    assert_true(address_map_find_freed(slab + KIB, &block) && block.size == 100);
    assert_false(address_map_find_freed(slab, &block));
    partition_store_finish(&store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lookups_match_a_list),
        cmocka_unit_test(a_reader_is_never_misled_by_a_writer),
        cmocka_unit_test(the_next_allocation_and_recent_removals_are_found),
        cmocka_unit_test(our_own_memory_hides_a_registration_and_leaves_it_there),
        cmocka_unit_test(labels_stand_for_allocations_and_their_slab_for_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
