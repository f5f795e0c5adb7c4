#include "base/pointer_map.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

void pointer_map_finish(struct pointer_map *map)
{
    struct pointer_table *table = atomic_exchange_explicit(&map->table, NULL, memory_order_relaxed);
    while (table) {
        struct pointer_table *previous = table->previous;
        free(table);
        table = previous;
    }
}

static void store(struct pointer_table *table, const void *key, void *value)
{
    bool found = false;
    struct pointer_entry *entry = pointer_table_probe(table, key, &found);
    table->keys += !found;
    atomic_store_explicit(&entry->key, key, memory_order_relaxed);
    /* Release pairs with the acquire of the value in pointer_map_get. */
    atomic_store_explicit(&entry->value, value, memory_order_release);
}

/* Doubling keeps all the old tables together smaller than the current one. */
static struct pointer_table *doubled(struct pointer_table *old)
{
    size_t capacity = old ? 2 * (old->mask + 1) : FIRST_CAPACITY;
    struct pointer_table *table = calloc(1, sizeof(*table) + capacity * sizeof(table->entries[0]));
    if (!table)
        return NULL;
    table->previous = old;
    table->mask = capacity - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        void *value = atomic_load_explicit(&old->entries[i].value, memory_order_relaxed);
        if (value)
            store(table, atomic_load_explicit(&old->entries[i].key, memory_order_relaxed), value);
    }
    return table;
}

bool pointer_map_set(struct pointer_map *map, const void *key, void *value)
{
    INVARIANT(key != NULL);
    struct pointer_table *table = atomic_load_explicit(&map->table, memory_order_relaxed);
    bool found = false;
    if (table)
        pointer_table_probe(table, key, &found);
    if (!found && !value)
        return true;

    if (!table || (!found && table->keys > table->mask / 2)) {
        table = doubled(table);
        if (!table)
            return false;
        /* Release pairs with the acquire of the table in pointer_map_get. */
        atomic_store_explicit(&map->table, table, memory_order_release);
    }
    store(table, key, value);
    return true;
}
