#include "tools/replay/regions.h"

#include "lib/copy/pitched.h"
#include "tools/replay/player.h"
#include "tools/replay/resources.h"

/* The bounds enclose all that was ever in the set, which makes most words quick to refuse. */
struct bounds {
    uintptr_t lowest, highest;
};

static struct areas by_recorded;
static struct areas moved_by_actual;
static struct bounds moved_from = {UINTPTR_MAX, 0};
static struct bounds moved_to = {UINTPTR_MAX, 0};
static struct areas blocks;

static void widen(struct bounds *bounds, struct area area)
{
    bounds->lowest = min_u64(bounds->lowest, area.base);
    bounds->highest = max_u64(bounds->highest, area.base + area.size);
}

static bool has_moved(const struct region *region)
{
    return region->actual.base != region->recorded.base;
}

static void remove_blocks(struct area area)
{
    for (struct area *block = NULL; (block = areas_find(&blocks, area));) {
        areas_remove(&blocks, block);
        player_free(block);
    }
}

void regions_add(struct region *region)
{
    table_of_areas_add(&by_recorded, &region->recorded);
    if (!has_moved(region))
        return;
    table_of_areas_add(&moved_by_actual, &region->actual);
    widen(&moved_from, region->recorded);
    widen(&moved_to, region->actual);
}

void regions_remove(struct region *region)
{
    areas_remove(&by_recorded, &region->recorded);
    if (has_moved(region))
        areas_remove(&moved_by_actual, &region->actual);
    remove_blocks(region->recorded);
    region->has_blocks = false;
}

struct region *regions_at(uintptr_t address)
{
    return (struct region *)areas_at(&by_recorded, address);
}

struct region *regions_find(struct area area)
{
    return (struct region *)areas_find(&by_recorded, area);
}

/* Frees are not recorded: a block lasts until another takes its place. */
void regions_add_block(struct area area)
{
    struct region *region = regions_at(area.base);
    if (!region || area.size == 0 || !area_contains(region->recorded, area))
        refuse_damaged("its block of %zu bytes at %p lies in no memory", area.size,
                       (void *)area.base);
    remove_blocks(area);
    table_of_areas_add_copy(&blocks, area);
    region->has_blocks = true;
}

struct area regions_block_at(uintptr_t address)
{
    const struct region *region = regions_at(address);
    if (!region || (region->is_mapping && !region->readers))
        return (struct area){0};
    const struct area *block = &region->recorded;
    if (region->variables || region->has_blocks)
        block = areas_at(region->variables ? region->variables : &blocks, address);
    return block ? *block : (struct area){0};
}

/* Only mappings continue one another. */
static bool holds(const struct region *region, struct area area)
{
    if (region->variables) {
        const struct area *variable = areas_at(region->variables, area.base);
        return variable && area_contains(*variable, area);
    }
    for (uintptr_t end = area.base + area.size;;) {
        uintptr_t next = region->recorded.base + region->recorded.size;
        if (next >= end)
            return true;
        region = region->is_mapping ? regions_at(next) : NULL;
        if (!region || !region->is_mapping)
            return false;
    }
}

struct located regions_locate(struct stored_place place, const uint64_t extent[3])
{
    struct pitched rows = {place.address, place.row_pitch, place.slice_pitch};
    struct located located = {rows, rows, {{extent[0], extent[1], extent[2]}}};
    const struct region *region = regions_at(place.address);
    struct area span = {.base = place.address};
    uint64_t volume = 0;
    if (!region || extent_is_empty(&located.extent) ||
        __builtin_mul_overflow(extent[0], extent[1], &volume) ||
        __builtin_mul_overflow(volume, extent[2], &volume) ||
        pitched_span(&rows, &located.extent, "", &span.size) || volume > span.size ||
        !area_is_possible(span) || !holds(region, span))
        refuse_damaged("%zu x %zu x %zu bytes at %p lie outside its memory", extent[0], extent[1],
                       extent[2], (void *)place.address);
    size_t offset = place.address - region->recorded.base;
    located.is_on_host = region->host != NULL;
    located.for_gpus.address = region->actual.base + offset;
    located.for_copies.address =
        region->host ? (uintptr_t)region->host + offset : located.for_gpus.address;
    return located;
}

static uint64_t to_actual(uint64_t word)
{
    const struct region *region = regions_at(word);
    if (!region || !has_moved(region))
        return word;
    if (region->host && !player.options.relocates)
        refuse_here(
            "kernels use the host memory at %p, and here GPUs cannot have it at that "
            "address, which is taken or needs shared virtual memory; --relocate does without",
            (void *)region->recorded.base);
    return word - region->recorded.base + region->actual.base;
}

static uint64_t to_recorded(uint64_t word)
{
    const struct area *actual = areas_at(&moved_by_actual, word);
    return actual ? word - actual->base + CONTAINER_OF(actual, struct region, actual)->recorded.base
                  : word;
}

static void translate(uint8_t *bytes, size_t size, uintptr_t address, struct bounds bounds,
                      uint64_t (*convert)(uint64_t), uint64_t (*convert_resource)(uint64_t))
{
    uint64_t word = 0;
    for (size_t at = -address % sizeof(word); bounds.highest && at + sizeof(word) <= size;
         at += sizeof(word)) {
        memcpy(&word, bytes + at, sizeof(word));
        if (UNLIKELY(word >= bounds.lowest && word < bounds.highest))
            memcpy(bytes + at, &(uint64_t){convert(word)}, sizeof(word));
        else if (UNLIKELY(player.survey.has_resources))
            memcpy(bytes + at, &(uint64_t){convert_resource(word)}, sizeof(word));
    }
}

void regions_to_actual(uint8_t *bytes, size_t size, uintptr_t address)
{
    translate(bytes, size, address, moved_from, to_actual, resources_to_actual);
}

void regions_to_recorded(uint8_t *bytes, size_t size, uintptr_t address)
{
    translate(bytes, size, address, moved_to, to_recorded, resources_to_recorded);
}
