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

static void write_entry(struct pointer_entry *entry, const void *key, void *value)
{
    /* The releases pair with the acquires in pointer_table_probe and pointer_map_get. */
    atomic_store_explicit(&entry->key, key, memory_order_release);
    atomic_store_explicit(&entry->value, value, memory_order_release);
}

static void store(struct pointer_table *table, const void *key, void *value)
{
    bool found = false;
    write_entry(pointer_table_probe(table, key, &found), key, value);
    table->keys += !found;
}

/* A map whose keys come and go alternates between two tables of one size. */
static struct pointer_table *empty_table(struct pointer_map *map, struct pointer_table *old,
                                         size_t capacity)
{
    struct pointer_table *spare = old ? old->previous : NULL;
    if (!spare || spare->mask + 1 != capacity) {
        spare = calloc(1, sizeof(*spare) + capacity * sizeof(spare->entries[0]));
        if (spare)
            spare->mask = capacity - 1;
        return spare;
    }
    /* Release pairs with the acquire of the count in pointer_map_get. */
    atomic_fetch_add_explicit(&map->reuses, 1, memory_order_release);
    old->previous = spare->previous;
    spare->keys = 0;
    for (size_t i = 0; i < capacity; i++)
        write_entry(&spare->entries[i], NULL, NULL);
    return spare;
}

/* Copies the live keys into a table that they fill to about a quarter at most. */
static struct pointer_table *rebuild(struct pointer_map *map, struct pointer_table *old)
{
    size_t capacity = old ? old->mask + 1 : FIRST_CAPACITY;
    size_t live = 0;
    for (size_t i = 0; old && i <= old->mask; i++)
        live += atomic_load_explicit(&old->entries[i].value, memory_order_relaxed) != NULL;
    capacity *= live > capacity / 4 ? 2 : 1;
    struct pointer_table *table = empty_table(map, old, capacity);
    if (!table)
        return NULL;
    table->previous = old;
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
        table = rebuild(map, table);
        if (!table)
            return false;
        /* Release pairs with the acquire of the table in pointer_map_get. */
        atomic_store_explicit(&map->table, table, memory_order_release);
    }
    store(table, key, value);
    return true;
}
