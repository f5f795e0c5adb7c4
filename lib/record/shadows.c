#include "lib/record/shadows.h"

#include "base/list.h"
#include "pool/map/address_map.h"

#include <stdlib.h>

enum {
    /* Changes are recorded in these units. While a kernel runs, a replay must leave the neighbours
     * of a flag alone. */
    COARSE_GRAIN = 256,
    FINE_GRAIN = 4,
    /* A change of at most this size may be a flag. */
    FLAG_BYTES_LIMIT = 16,
    /* At most this many flags are offered at a time. */
    FLAG_LIMIT = 32,
};

struct exposed {
    struct list link;
    uintptr_t address;
    const uint8_t *host;
    const uint8_t *present; /* `host`, or during an update perhaps a copy of it */
    size_t size;
    uint64_t serial;
    bool is_registered;
    bool is_new;                         /* The shadow has not been filled. */
    size_t unhashed_start, unhashed_end; /* enclose the GPUs' writes that are yet to be hashed */
    uint8_t shadow[];
};

static struct {
    struct list blocks;
    uintptr_t lowest, highest; /* enclose all host memory, which makes most words quick to refuse */
    bool has_new;
} shadows = {.blocks = {&shadows.blocks, &shadows.blocks}, .lowest = UINTPTR_MAX};

#define for_each_block(block) for_each_linked (struct exposed, block, &shadows.blocks, link)

void shadows_note_memory(uintptr_t address, size_t size)
{
    shadows.lowest = min_u64(shadows.lowest, address);
    shadows.highest = max_u64(shadows.highest, address + size);
}

/* Programs may unmap memory that is still registered. */
static bool is_gone(const struct exposed *block)
{
    struct allocation now;
    return !address_map_find(block->address, &now) || now.serial != block->serial ||
           (block->is_registered && !bytes_slice((struct bytes){block->host, BYTES_UNSIZED}, 0,
                                                 block->size, &(struct bytes){0}));
}

void shadows_forget_memory(uintptr_t address, size_t size)
{
    list_for_each_safe (link, &shadows.blocks) {
        struct exposed *block = CONTAINER_OF(link, struct exposed, link);
        if (block->address - address < size || is_gone(block)) {
            list_remove(link);
            free(block);
        }
    }
}

bool shadows_exist(void)
{
    return !list_is_empty(&shadows.blocks);
}

bool shadows_include(const struct allocation *allocation)
{
    for_each_block (block) {
        if (block->serial == allocation->serial)
            return true;
    }
    return false;
}

void shadows_expose(const struct allocation *allocation)
{
    if (!is_recorded_host_memory(allocation) || allocation_tag(allocation) != TAG_NONE ||
        shadows_include(allocation))
        return;
    struct exposed *block = malloc(sizeof(*block) + allocation->size);
    if (!block) {
        recording_abandon();
        return;
    }
    *block =
        (struct exposed){.address = allocation_for_gpu(allocation, allocation->base),
                         .host = (const uint8_t *)allocation_for_host(allocation, allocation->base),
                         .size = allocation->size,
                         .serial = allocation->serial,
                         .is_registered = allocation->origin == ORIGIN_REGISTERED ||
                                          allocation->origin == ORIGIN_REGISTERED_GPU,
                         .is_new = true};
    block->present = block->host;
    list_append(&shadows.blocks, &block->link);
    shadows.has_new = true;
}

void shadows_search(struct bytes bytes, uintptr_t address)
{
    struct allocation found = {0};
    uint64_t word = 0;
    for (size_t at = -address % sizeof(word); shadows.highest && at + sizeof(word) <= bytes.size;
         at += sizeof(word)) {
        memcpy(&word, bytes.data + at, sizeof(word));
        if (UNLIKELY(word >= shadows.lowest && word < shadows.highest) &&
            !allocation_holds(&found, word) && address_map_find(word, &found))
            shadows_expose(&found);
    }
}

bool shadows_have_new(void)
{
    return shadows.has_new;
}

void shadows_freeze(void)
{
    for_each_block (block) {
        uint8_t *copy = malloc(block->size);
        if (copy)
            block->present = memcpy(copy, block->host, block->size);
        else
            recording_abandon();
    }
}

void shadows_thaw(void)
{
    for_each_block (block) {
        if (block->present != block->host)
            free((void *)block->present);
        block->present = block->host;
    }
}

static bool differs(const struct exposed *block, size_t offset, size_t size)
{
    return memcmp(block->present + offset, block->shadow + offset,
                  min_u64(size, block->size - offset)) != 0;
}

bool shadows_differ(void)
{
    for_each_block (block) {
        if (!block->is_new && differs(block, 0, block->size))
            return true;
    }
    return false;
}

static void add_write(const struct exposed *block, const uint8_t *contents, size_t offset,
                      size_t size)
{
    recording_add_contents(RECORD_WRITE, 0, (struct pitched){.address = block->address + offset},
                           (struct pitched){.address = (uintptr_t)contents + offset},
                           &(struct extent){{size, 1, 1}});
}

static void keep_write(struct exposed *block, size_t offset, size_t size)
{
    memcpy(block->shadow + offset, block->present + offset, size);
    add_write(block, block->shadow, offset, size);
    shadows_search((struct bytes){block->shadow + offset, size}, block->address + offset);
}

/* The next stretch of grains that differ from the shadow. It starts zeroed. */
struct change {
    size_t offset;
    size_t size;
};

static bool next_change(const struct exposed *block, size_t grain, struct change *change)
{
    size_t start = change->offset + change->size;
    while (start < block->size && !differs(block, start, grain))
        start += start % HOST_PAGE == 0 && !differs(block, start, HOST_PAGE) ? HOST_PAGE : grain;
    if (block->is_new || start >= block->size)
        return false;
    size_t end = start + grain;
    while (end < block->size && differs(block, end, grain))
        end += grain;
    *change = (struct change){start, min_u64(end, block->size) - start};
    return true;
}

void shadows_record_changes(void)
{
    for_each_block (block) {
        for (struct change change = {0}; next_change(block, COARSE_GRAIN, &change);)
            keep_write(block, change.offset, change.size);
    }
}

/* Flags come after the data that they announce. Unless it `is_final`, the same changes are found
 * again by the next call. */
void shadows_record_beside_work(bool is_final)
{
    for (size_t pass = 0; pass < 2; pass++) {
        for_each_block (block) {
            for (struct change change = {0}; next_change(block, FINE_GRAIN, &change);) {
                if ((change.size <= FLAG_BYTES_LIMIT) != pass)
                    continue;
                if (is_final)
                    keep_write(block, change.offset, change.size);
                else
                    add_write(block, block->present, change.offset, change.size);
            }
        }
    }
}

/* A thread that never calls HIP may have set a flag that the work waited for. */
void shadows_offer_flags(void)
{
    size_t left = FLAG_LIMIT;
    for_each_block (block) {
        for (struct change change = {0}; left > 0 && next_change(block, FINE_GRAIN, &change);) {
            for (size_t at = change.offset; change.size <= FLAG_BYTES_LIMIT && left > 0 &&
                                            at + FINE_GRAIN <= change.offset + change.size;
                 at += FINE_GRAIN, left--) {
                struct record_flag flag = {block->address + at};
                memcpy(&flag.before, block->shadow + at, FINE_GRAIN);
                memcpy(&flag.after, block->present + at, FINE_GRAIN);
                recording_add(DRAFT(RECORD_FLAG, flag));
            }
        }
    }
}

void shadows_take_results(void)
{
    for_each_block (block) {
        for (struct change change = {0}; next_change(block, HOST_PAGE, &change);) {
            memcpy(block->shadow + change.offset, block->present + change.offset, change.size);
            block->unhashed_start =
                block->unhashed_end ? min_u64(block->unhashed_start, change.offset) : change.offset;
            block->unhashed_end = max_u64(block->unhashed_end, change.offset + change.size);
        }
    }
}

void shadows_hash_results(void)
{
    for_each_block (block) {
        size_t start = block->unhashed_start;
        if (block->unhashed_end > 0)
            recording_add_hashes(RECORD_CHECK, 0,
                                 (struct pitched){.address = block->address + start},
                                 (struct pitched){.address = (uintptr_t)block->shadow + start},
                                 &(struct extent){{block->unhashed_end - start, 1, 1}});
        block->unhashed_end = 0;
    }
}

/* The loop also reaches the blocks that it exposes. */
void shadows_record_new(void)
{
    for_each_block (block) {
        if (block->is_new)
            keep_write(block, 0, block->size);
        block->is_new = false;
    }
    shadows.has_new = false;
}

uint64_t shadows_fingerprint(bool of_shadows)
{
    uint64_t sum = 0;
    shadows_forget_memory(0, 0);
    for_each_block (block) {
        if (!block->is_new)
            sum += hash_of((struct bytes){of_shadows ? block->shadow : block->host, block->size});
    }
    return sum;
}
