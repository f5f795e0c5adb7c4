/* A hash map from pointer to pointer. Readers take no lock; the owner serialises writers. */
#ifndef BASE_POINTER_MAP_H
#define BASE_POINTER_MAP_H

#include "base/compiler.h"

#include <stdatomic.h>

struct pointer_entry {
    const void *_Atomic key; /* stays once set, so that a reader's probe is never cut short */
    void *_Atomic value;
};

struct pointer_table {
    struct pointer_table *previous; /* kept, since a reader may still be in it */
    size_t mask;
    size_t keys;
    struct pointer_entry entries[];
};

/* Zero is an empty map. */
struct pointer_map {
    struct pointer_table *_Atomic table;
};

void pointer_map_finish(struct pointer_map *map);

/* A null value removes the key. Only a key that the map has never held can fail, for lack of
 * memory. */
bool pointer_map_set(struct pointer_map *map, const void *key, void *value);

/* The key's entry, or the empty one where it would go. */
static inline struct pointer_entry *pointer_table_probe(struct pointer_table *table,
                                                        const void *key, bool *found)
{
    for (size_t at = (uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        struct pointer_entry *entry = &table->entries[at & table->mask];
        const void *held = atomic_load_explicit(&entry->key, memory_order_relaxed);
        if (!held || held == key) {
            *found = held != NULL;
            return entry;
        }
    }
}

static inline void *pointer_map_get(const struct pointer_map *map, const void *key)
{
    /* Both acquires pair with the releases in pointer_map_set. */
    struct pointer_table *table = atomic_load_explicit(&map->table, memory_order_acquire);
    if (UNLIKELY(!table))
        return NULL;
    bool found = false;
    struct pointer_entry *entry = pointer_table_probe(table, key, &found);
    return found ? atomic_load_explicit(&entry->value, memory_order_acquire) : NULL;
}

#endif
