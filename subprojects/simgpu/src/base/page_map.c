#include "base/page_map.h"

#include <stdlib.h>

static void place(struct page_map *map, struct page_slot slot)
{
    size_t i = page_map_home(map, slot.page);
    while (map->slots[i].value)
        i = (i + 1) & (map->capacity - 1);
    map->slots[i] = slot;
}

static void grow(struct page_map *map)
{
    struct page_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 64;
    map->slots = must_calloc(map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].value)
            place(map, old.slots[i]);
    }
    free(old.slots);
}

void page_map_add(struct page_map *map, uint64_t page, void *value)
{
    if (2 * ++map->count > map->capacity)
        grow(map);
    place(map, (struct page_slot){page, value});
}

/* Moves later slots of the same run up, so that no search ends early at the gap. */
static void vacate(struct page_map *map, size_t gap)
{
    size_t mask = map->capacity - 1;
    for (size_t i = (gap + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - page_map_home(map, map->slots[i].page)) & mask) >= ((i - gap) & mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    }
    map->slots[gap].value = NULL;
    map->count--;
}

void *page_map_remove(struct page_map *map, uint64_t page)
{
    if (map->count == 0)
        return NULL;
    size_t i = page_map_probe(map, page);
    void *value = map->slots[i].value;
    if (value)
        vacate(map, i);
    return value;
}

void page_map_remove_range(struct page_map *map, uint64_t start, uint64_t end,
                           void (*destroy)(void *value))
{
    if ((end - start) / PAGE_BYTES < map->capacity) {
        for (uint64_t page = start; page < end; page += PAGE_BYTES) {
            void *value = page_map_remove(map, page);
            if (value)
                destroy(value);
        }
        return;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        const struct page_slot *slot = &map->slots[i];
        while (slot->value && slot->page >= start && slot->page < end) {
            destroy(slot->value);
            vacate(map, i);
        }
    }
}
