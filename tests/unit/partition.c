#include "pool/map/partition.h"

#include "tests/random.h"
#include "tests/test.h"

#include <pthread.h>
#include <sched.h>

enum {
    GRANULES = 40000, /* enough for four levels */
    LEAST_ENTRIES = 8,
};

static const uintptr_t base = ((uintptr_t)1 << 46) + HOST_PAGE;
static const size_t size = (size_t)GRANULES * PARTITION_GRANULE;

static struct partition_store store;
static struct partition partition;

/* The model: for each granule that starts a cell, its word and a bookmark that may be stale. */
static uint64_t words[GRANULES];
static uintptr_t bookmarks[GRANULES];
static uint64_t last_word;
static size_t cell_count;

static uintptr_t address_of(size_t granule)
{
    return base + granule * PARTITION_GRANULE;
}

static size_t start_below(size_t granule)
{
    while (!words[granule])
        granule--;
    return granule;
}

static size_t start_after(size_t granule)
{
    do
        granule++;
    while (granule < GRANULES && !words[granule]);
    return granule;
}

static void open_partition(void)
{
    require(partition_reserve(&store));
    words[0] = ++last_word;
    bookmarks[0] = partition_open(&partition, &store, base, size, words[0]);
    cell_count = 1;
}

static void cut_at(size_t granule)
{
    if (words[granule])
        return;
    require(partition_reserve(&store));
    words[granule] = ++last_word;
    bookmarks[granule] =
        partition_cut(&partition, &store, partition_find(&partition, address_of(granule)),
                      address_of(granule), words[granule]);
    cell_count++;
}

static void join_at(size_t granule, size_t most)
{
    size_t count = 0;
    for (size_t next = start_after(granule); count < most && next < GRANULES;
         count++, next = start_after(next))
        words[next] = 0;
    partition_join(&partition, &store, partition_find(&partition, address_of(granule)), count);
    cell_count -= count;
}

static void close_partition(void)
{
    join_at(0, SIZE_MAX);
    assert_int_equal(partition.height, 0);
    partition_close(&partition, &store);
    assert_null(partition_find(&partition, base).leaf);
}

static void check_cell(struct cell cell, size_t start)
{
    require(cell.leaf);
    require(cell_address(&partition, cell) == address_of(start) && cell_word(cell) == words[start]);
}

static void check_around(size_t granule)
{
    size_t start = start_below(granule);
    size_t end = start_after(granule);
    struct cell cell = partition_find(&partition, address_of(granule + 1) - 1);
    check_cell(cell, start);
    check_cell(partition_revisit(&partition, address_of(start), bookmarks[start], words[start]),
               start);
    require(cell_size(&partition, cell) == (end - start) * PARTITION_GRANULE);

    struct cell_sighting sighting;
    require(partition_read(&partition, address_of(granule), &sighting));
    require(sighting.address == address_of(start) && sighting.word == words[start]);
    if (start > 0)
        check_cell(partition_previous(&partition, cell), start_below(start - 1));
    else
        assert_null(partition_previous(&partition, cell).leaf);
    if (end < GRANULES)
        check_cell(partition_next(&partition, cell), end);
    else
        assert_null(partition_next(&partition, cell).leaf);
}

/* The height is what bounds the time of a call. */
static void check_height(void)
{
    size_t least = 1;
    for (uint32_t level = 0; level < partition.height; level++)
        least *= LEAST_ENTRIES;
    require(partition.height == 0 || cell_count >= 2 * least);
}

TEST(random_cuts_and_joins_match_a_map_of_granules)
{
    uint64_t random = 1;
    uint32_t greatest_height = 0;
    open_partition();
    /* In each phase, so many steps in 16 are joins. */
    const uint32_t joins[] = {0, 3, 15, 1, 8, 14};
    for (size_t phase = 0; phase < LENGTH(joins); phase++) {
        for (uint32_t step = 0; step < GRANULES; step++) {
            size_t granule = random_below(&random, GRANULES);
            if (random_below(&random, 16) >= joins[phase])
                cut_at(granule);
            else
                join_at(granule, step % 512 ? 1 + step % 2 : 70);
            if (cell_count > GRANULES / 100 || step % 64 == 0)
                check_around(random_below(&random, 2) ? granule : random_below(&random, GRANULES));
            check_height();
            greatest_height = (uint32_t)max_u64(greatest_height, partition.height);
        }
    }
    assert_int_equal(greatest_height, 3);
    assert_null(partition_find(&partition, base - 1).leaf);
    assert_null(partition_find(&partition, base + size).leaf);
    close_partition();
}

TEST(cuts_in_either_order_are_found_and_their_nodes_are_reused)
{
    size_t nodes = 0;
    for (uint32_t round = 0; round < 4; round++) {
        open_partition();
        for (size_t i = 1; i < GRANULES; i++)
            cut_at(round % 2 ? GRANULES - i : i);
        for (size_t i = 0; i < GRANULES; i++)
            check_around(i);
        close_partition();
        assert_true(round < 2 || store.spare_count == nodes);
        nodes = store.spare_count;
    }
}

TEST(a_range_may_reach_past_its_last_cut)
{
    const uintptr_t last_cut = base + PARTITION_CUT_LIMIT - PARTITION_GRANULE;
    const size_t vast = (size_t)1 << 46;
    require(partition_reserve(&store));
    partition_open(&partition, &store, base, vast, 1);
    assert_true(partition_can_cut(&partition, last_cut));
    assert_false(partition_can_cut(&partition, last_cut + PARTITION_GRANULE));
    partition_cut(&partition, &store, partition_find(&partition, base), last_cut, 2);
    assert_int_equal(cell_word(partition_find(&partition, last_cut - 1)), 1);
    struct cell last = partition_find(&partition, base + vast - 1);
    assert_int_equal(cell_address(&partition, last), last_cut);
    assert_int_equal(cell_size(&partition, last), base + vast - last_cut);
    partition_join(&partition, &store, partition_find(&partition, base), 1);
    partition_close(&partition, &store);
}

TEST(a_bookmark_does_not_follow_its_node_to_another_partition)
{
    static struct partition other;
    open_partition();
    uintptr_t stale = bookmarks[0];
    close_partition();
    require(partition_reserve(&store));
    assert_int_equal(partition_open(&other, &store, base + size, size, 0), stale);
    open_partition();
    check_cell(partition_revisit(&partition, base, stale, words[0]), 0);
    close_partition();
    partition_close(&other, &store);
}

static void *read_first_word(void *word)
{
    struct cell_sighting sighting;
    *(uint64_t *)word = partition_read(&partition, base, &sighting) ? sighting.word : 0;
    return NULL;
}

/* As between the two stores that change the root: a leaf's word looks like a child. */
TEST(a_reader_follows_no_link_while_a_writer_is_at_work_and_then_waits)
{
    uint64_t word = 0;
    pthread_t reader;
    open_partition();
    seqlock_begin_write(&partition.changes);
    PUT(partition.height, 1);
    require(pthread_create(&reader, NULL, read_first_word, &word) == 0);
    while (GET(partition.changes.lock.state) != LOCK_CONTENDED)
        sched_yield();
    PUT(partition.height, 0);
    seqlock_end_write(&partition.changes);
    pthread_join(reader, NULL);
    assert_int_equal(word, words[0]);
    close_partition();
}

enum {
    LASTING = 6,
    STRIDE = 200,
};

/* Grows and shrinks the tree around the lasting cells, so that nodes keep changing their roles. */
static void *churn_between(void *done)
{
    while (!atomic_load_explicit((_Atomic bool *)done, memory_order_relaxed)) {
        for (size_t i = 0; i < (size_t)LASTING * STRIDE; i++)
            cut_at(i);
        for (size_t i = 0; i < LASTING; i++)
            join_at(i * STRIDE + 1, STRIDE - 2);
    }
    return NULL;
}

TEST(a_reader_is_never_misled_by_a_writer)
{
    uint64_t lasting[LASTING];
    open_partition();
    for (size_t i = 0; i < LASTING; i++) {
        cut_at(i * STRIDE);
        cut_at(i * STRIDE + 1);
        lasting[i] = words[i * STRIDE];
    }
    _Atomic bool done = false;
    pthread_t writer;
    require(pthread_create(&writer, NULL, churn_between, (void *)&done) == 0);
    uint32_t wrong = 0;
    for (size_t i = 0; i < 300000; i++) {
        uintptr_t address = address_of(i % LASTING * STRIDE);
        struct cell_sighting sighting;
        wrong += !partition_read(&partition, address + i % PARTITION_GRANULE, &sighting) ||
                 sighting.address != address || sighting.word != lasting[i % LASTING];
    }
    atomic_store_explicit(&done, true, memory_order_relaxed);
    pthread_join(writer, NULL);
    assert_int_equal(wrong, 0);
    close_partition();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_cuts_and_joins_match_a_map_of_granules),
        cmocka_unit_test(cuts_in_either_order_are_found_and_their_nodes_are_reused),
        cmocka_unit_test(a_range_may_reach_past_its_last_cut),
        cmocka_unit_test(a_bookmark_does_not_follow_its_node_to_another_partition),
        cmocka_unit_test(a_reader_follows_no_link_while_a_writer_is_at_work_and_then_waits),
        cmocka_unit_test(a_reader_is_never_misled_by_a_writer),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    partition_store_finish(&store);
    return failures;
}
