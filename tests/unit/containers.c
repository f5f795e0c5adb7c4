#include "base/fifo.h"
#include "base/handles.h"
#include "base/pointer_map.h"
#include "tests/random.h"
#include "tests/test.h"

#include <pthread.h>

TEST(a_fifo_keeps_its_order_as_it_wraps_and_grows)
{
    struct fifo fifo;
    uint64_t random = 1;
    uint64_t pushed = 0;
    uint64_t popped = 0;
    fifo_init(&fifo, sizeof(uint64_t));
    for (uint32_t step = 0; step < 5000; step++) {
        if (random_below(&random, 5) < 3) {
            require(fifo_reserve(&fifo, 1));
            *(uint64_t *)fifo_push(&fifo) = 2 * pushed++;
        } else if (fifo.count > 0) {
            assert_int_equal(*(uint64_t *)fifo_at(&fifo, 0), 2 * popped++);
            fifo_pop(&fifo);
        }
        uint64_t key = random_below(&random, 2 * pushed + 2);
        assert_int_equal(fifo_lower_bound(&fifo, key),
                         min_u64(max_u64((key + 1) / 2, popped), pushed) - popped);
    }
    fifo_finish(&fifo);
}

TEST(a_pointer_map_matches_an_array)
{
    static char keys[3000];
    static void *model[LENGTH(keys)];
    struct pointer_map map = {0};
    uint64_t random = 2;
    assert_null(pointer_map_get(&map, keys));
    for (uint32_t step = 0; step < 20000; step++) {
        size_t key = random_below(&random, LENGTH(keys));
        model[key] = step % 3 ? &keys[step % LENGTH(keys)] : NULL;
        require(pointer_map_set(&map, &keys[key], model[key]));
        key = random_below(&random, LENGTH(keys));
        assert_ptr_equal(pointer_map_get(&map, &keys[key]), model[key]);
    }
    assert_null(pointer_map_get(&map, NULL));
    pointer_map_finish(&map);
}

enum {
    LASTING_KEYS = 8,
    PASSING_KEYS = 200000,
};

static struct pointer_map churned;
static _Atomic bool is_churning = true;

/* Every key is its own value. Returns a key that got a wrong answer, or NULL. */
static void *read_lasting_keys(void *unused)
{
    (void)unused;
    for (uintptr_t turn = 0; is_churning; turn++) {
        void *key = (void *)(1 + turn % LASTING_KEYS);
        if (pointer_map_get(&churned, key) != key)
            return key;
    }
    return NULL;
}

TEST(keys_that_come_and_go_cost_no_memory_and_mislead_no_reader)
{
    pthread_t reader;
    void *misread = NULL;
    for (uintptr_t key = 1; key <= LASTING_KEYS; key++)
        require(pointer_map_set(&churned, (void *)key, (void *)key));
    require(pthread_create(&reader, NULL, read_lasting_keys, NULL) == 0);
    for (uintptr_t key = LASTING_KEYS + 1; key <= PASSING_KEYS; key++)
        require(pointer_map_set(&churned, (void *)key, (void *)key) &&
                pointer_map_set(&churned, (void *)key, NULL));
    is_churning = false;
    pthread_join(reader, &misread);
    assert_null(misread);

    size_t entries = 0;
    for (const struct pointer_table *table = churned.table; table; table = table->previous)
        entries += table->mask + 1;
    assert_true(entries <= 128);
    pointer_map_finish(&churned);
}

TEST(a_stale_handle_stays_stale_while_its_slot_is_reused)
{
    int object = 0;
    void *stale = NULL;
    assert_int_equal(handle_create(HANDLE_EVENT, &object, &stale), hipSuccess);
    assert_null(handle_lookup(HANDLE_STREAM, stale));
    assert_ptr_equal(handle_destroy(HANDLE_EVENT, stale), &object);
    for (uint32_t i = 0; i < 20000; i++) {
        void *handle = NULL;
        assert_int_equal(handle_create(HANDLE_EVENT, &object, &handle), hipSuccess);
        assert_true((uintptr_t)handle % 16 == 0 && (uintptr_t)handle >> 47 == 0);
        assert_ptr_equal(handle_lookup(HANDLE_EVENT, handle), &object);
        assert_null(handle_destroy(HANDLE_EVENT, stale));
        assert_ptr_equal(handle_destroy(HANDLE_EVENT, handle), &object);
    }
}

TEST(no_made_up_value_is_a_handle)
{
    uint64_t random = 3;
    for (uintptr_t i = 0; i < 100000; i++) {
        assert_null(handle_lookup(HANDLE_EVENT, (void *)i));
        assert_null(handle_lookup(HANDLE_EVENT, (void *)random_next(&random)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fifo_keeps_its_order_as_it_wraps_and_grows),
        cmocka_unit_test(a_pointer_map_matches_an_array),
        cmocka_unit_test(keys_that_come_and_go_cost_no_memory_and_mislead_no_reader),
        cmocka_unit_test(a_stale_handle_stays_stale_while_its_slot_is_reused),
        cmocka_unit_test(no_made_up_value_is_a_handle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
