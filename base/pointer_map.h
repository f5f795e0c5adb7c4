/* A hash map from pointer to pointer. Readers take no lock; the owner serialises writers. */
#ifndef BASE_POINTER_MAP_H
#define BASE_POINTER_MAP_H

#include "base/compiler.h"

#include <stdatomic.h>

struct pointer_entry {
    const void *_Atomic key; /* outlasts its value, so that a reader's probe is never cut short */
    void *_Atomic value;
};

struct pointer_table {
    struct pointer_table *previous; /* an older table is kept, since a reader may still be in it */
    size_t mask;
    size_t keys; /* counts the removed keys too */
    struct pointer_entry entries[];
};

/* Zero is an empty map. Its memory is proportional to the most keys that it has held at once. */
struct pointer_map {
    struct pointer_table *_Atomic table;
    _Atomic uint64_t reuses; /* counts how often an older table was emptied and used again */
};

void pointer_map_finish(struct pointer_map *map);

/* A null value removes the key. Only adding a key can fail, for lack of memory. */
bool pointer_map_set(struct pointer_map *map, const void *key, void *value);

/* The key's entry, or the empty one where it would go. */
static inline struct pointer_entry *pointer_table_probe(struct pointer_table *table,
                                                        const void *key, bool *found)
{
    for (size_t at = (uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        struct pointer_entry *entry = &table->entries[at & table->mask];
        /* Acquire pairs with the releases in pointer_map.c's `write_entry`. */
        const void *held = atomic_load_explicit(&entry->key, memory_order_acquire);
        if (!held || held == key) {
            *found = held != NULL;
            return entry;
        }
    }
}

static inline void *pointer_map_get(const struct pointer_map *map, const void *key)
{
    /* The acquires pair with the releases in pointer_map.c. A reader that sees any store into a
     * reused table therefore also sees the new count of reuses, and starts again. */
    for (;;) {
        uint64_t reuses = atomic_load_explicit(&map->reuses, memory_order_acquire);
        struct pointer_table *table = atomic_load_explicit(&map->table, memory_order_acquire);
        if (UNLIKELY(!table))
            return NULL;
        bool found = false;
        struct pointer_entry *entry = pointer_table_probe(table, key, &found);
        void *value = found ? atomic_load_explicit(&entry->value, memory_order_acquire) : NULL;
        if (LIKELY(atomic_load_explicit(&map->reuses, memory_order_relaxed) == reuses))
            return value;
    }
}

#endif
