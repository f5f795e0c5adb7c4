/* A hash map from page addresses to values that are never NULL. */
#ifndef SIMGPU_PAGE_MAP_H
#define SIMGPU_PAGE_MAP_H

#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

struct page_slot {
    uint64_t page;
    void *value; /* NULL in a free slot */
};

struct page_map {
    struct page_slot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

static inline size_t page_map_home(const struct page_map *map, uint64_t page)
{
    return (page / PAGE_BYTES * UINT64_C(0x9e3779b97f4a7c15)) >> 32 & (map->capacity - 1);
}

/* The slot of the page, or else an empty one. The map is not empty. */
static inline size_t page_map_probe(const struct page_map *map, uint64_t page)
{
    size_t i = page_map_home(map, page);
    while (map->slots[i].value && map->slots[i].page != page)
        i = (i + 1) & (map->capacity - 1);
    return i;
}

static inline void *page_map_get(const struct page_map *map, uint64_t page)
{
    return map->count ? map->slots[page_map_probe(map, page)].value : NULL;
}

/* The page must not be in the map. */
void page_map_add(struct page_map *map, uint64_t page, void *value);

/* Returns the value, or NULL. */
void *page_map_remove(struct page_map *map, uint64_t page);

/* Removes the pages in [start, end), and passes each value to `destroy`. */
void page_map_remove_range(struct page_map *map, uint64_t start, uint64_t end,
                           void (*destroy)(void *value));

#endif
