/* The containers, against plain arrays. */
#include <stdlib.h>

#include "base/handles.h"
#include "base/page_map.h"
#include "base/spans.h"
#include "check/byte_set.h"
#include "support/scenario.h"

static unsigned choose(unsigned choices)
{
    static uint64_t state = 1;
    return random_below(&state, choices);
}

struct modelled_set {
    struct byte_set set;
    bool members[PAGE_BYTES];
};

/* Ends fall on and around word boundaries, where the masks can go wrong. */
static void choose_interval(unsigned *start, unsigned *end)
{
    *start = choose(2) ? 64 * choose(PAGE_BYTES / 64) : choose(PAGE_BYTES);
    *end = (unsigned)min_u64(PAGE_BYTES,
                             *start + (choose(2) ? 64 * (1 + choose(64)) : 1 + choose(99)));
}

static void add_intervals(struct modelled_set *model)
{
    for (unsigned count = choose(4); count > 0; count--) {
        unsigned start;
        unsigned end;
        choose_interval(&start, &end);
        byte_set_add(&model->set, start, end);
        while (start < end)
            model->members[start++] = true;
    }
}

static void assert_finds(const struct modelled_set *model, unsigned start, unsigned end,
                         bool member)
{
    unsigned expected = start;
    while (expected < end && model->members[expected] != member)
        expected++;
    assert_int_equal(byte_set_find(&model->set, start, end, member), expected);
}

TEST(a_byte_set_holds_what_was_added_and_not_subtracted)
{
    for (unsigned round = 0; round < 1000; round++) {
        struct modelled_set model = {0};
        struct modelled_set other = {0};
        add_intervals(&model);
        add_intervals(&other);
        byte_set_subtract(&model.set, &other.set);
        bool any = false;
        for (unsigned i = 0; i < PAGE_BYTES; i++) {
            model.members[i] &= !other.members[i];
            any |= model.members[i];
        }
        assert_true(byte_set_is_empty(&model.set) == !any);

        add_intervals(&model);
        for (unsigned query = 0; query < 20; query++) {
            unsigned start;
            unsigned end;
            choose_interval(&start, &end);
            assert_finds(&model, start, end, query % 2);
        }
        byte_set_clear(&model.set);
        byte_set_clear(&other.set);
    }
}

static void mark_absent(void *value)
{
    assert_true(*(bool *)value);
    *(bool *)value = false;
}

TEST(a_page_map_survives_any_removals)
{
    enum {
        PAGES = 600,
        STRIDE = 7 * PAGE_BYTES,
    };
    struct page_map map = {0};
    bool present[PAGES] = {0};
    for (unsigned round = 0; round < 20000; round++) {
        uint64_t page = choose(PAGES);
        assert_ptr_equal(page_map_get(&map, page * STRIDE), present[page] ? &present[page] : NULL);
        if (choose(200) == 0) {
            uint64_t end = page + choose(PAGES);
            page_map_remove_range(&map, page * STRIDE, end * STRIDE, mark_absent);
            for (; page < min_u64(end, PAGES); page++)
                assert_false(present[page]);
        } else if (present[page]) {
            mark_absent(page_map_remove(&map, page * STRIDE));
        } else {
            page_map_add(&map, page * STRIDE, &present[page]);
            present[page] = true;
        }
    }
    page_map_remove_range(&map, 0, UINT64_MAX, mark_absent);
    assert_int_equal(map.count, 0);
    free(map.slots);
}

TEST(spans_never_overlap)
{
    enum {
        ADDRESSES = 300
    };
    struct spans spans = {0};
    bool taken[ADDRESSES] = {0};
    for (unsigned round = 0; round < 5000; round++) {
        struct span span = {.start = choose(ADDRESSES)};
        span.end = min_u64(ADDRESSES, span.start + 1 + choose(8));
        const struct span *found = spans_find(&spans, span.start);
        assert_true((found != NULL) == taken[span.start]);
        if (found) {
            for (uint64_t i = found->start; i < found->end; i++)
                taken[i] = false;
            spans_remove(&spans, spans_lower_bound(&spans, span.start));
            continue;
        }
        bool fits = true;
        for (uint64_t i = span.start; i < span.end; i++)
            fits &= !taken[i];
        assert_true(spans_insert(&spans, span) == fits);
        for (uint64_t i = span.start; fits && i < span.end; i++)
            taken[i] = true;
    }
    spans_free_all(&spans);
}

TEST(a_cut_leaves_the_values_around_it)
{
    enum {
        ADDRESSES = 100
    };
    struct spans spans = {0};
    unsigned values[ADDRESSES] = {0};
    for (unsigned round = 1; round < 500; round++) {
        uint64_t start = choose(ADDRESSES);
        uint64_t end = min_u64(ADDRESSES, start + 1 + choose(20));
        unsigned value = choose(2) ? round : 0;
        spans_cut(&spans, start, end, sizeof(value));
        if (value)
            assert_true(spans_insert_copy(&spans, start, end, &value, sizeof(value)));
        for (uint64_t i = 0; i < ADDRESSES; i++) {
            const struct span *span = spans_find(&spans, i);
            values[i] = i >= start && i < end ? value : values[i];
            assert_int_equal(span ? *(const unsigned *)span->value : 0, values[i]);
        }
    }
    spans_free_all(&spans);
}

TEST(the_lowest_free_handle_is_given_out)
{
    struct handles handles = {0};
    int object;
    for (uint32_t expected = 1; expected < 200; expected++)
        assert_int_equal(handles_add(&handles, &object), expected);
    assert_ptr_equal(handles_remove(&handles, 150), &object);
    assert_ptr_equal(handles_remove(&handles, 7), &object);
    assert_null(handles_remove(&handles, 7));
    assert_null(handles_get(&handles, 0));
    assert_null(handles_get(&handles, UINT64_MAX));
    assert_int_equal(handles_add(&handles, &object), 7);
    assert_int_equal(handles_add(&handles, &object), 150);
    assert_int_equal(handles_add(&handles, &object), 200);
    handles_finish(&handles);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_byte_set_holds_what_was_added_and_not_subtracted),
        cmocka_unit_test(a_page_map_survives_any_removals),
        cmocka_unit_test(spans_never_overlap),
        cmocka_unit_test(a_cut_leaves_the_values_around_it),
        cmocka_unit_test(the_lowest_free_handle_is_given_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
