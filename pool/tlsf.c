#include "pool/tlsf.h"

#include <stdlib.h>

struct size_class {
    uint32_t first;
    uint32_t second;
};

/* Level 0 has a class for each of the smallest sizes. Each level above splits a power of two. */
static struct size_class class_of(size_t size)
{
    size_t granules = size / TLSF_GRANULE;
    if (granules < TLSF_SECOND_LEVELS)
        return (struct size_class){0, (uint32_t)granules};
    uint32_t shift = highest_bit(granules) - TLSF_SECOND_BITS;
    return (struct size_class){shift + 1, (uint32_t)(granules >> shift) - TLSF_SECOND_LEVELS};
}

static void insert_free(struct tlsf *tlsf, struct block *block)
{
    struct size_class class = class_of(block->size);
    struct block **head = &tlsf->free_lists[class.first][class.second];
    block->is_free = true;
    block->previous_free = NULL;
    block->next_free = *head;
    if (*head)
        (*head)->previous_free = block;
    *head = block;
    tlsf->second_level[class.first] |= 1U << class.second;
    tlsf->first_level |= UINT64_C(1) << class.first;
    tlsf->free_bytes += block->size;
}

static void remove_free(struct tlsf *tlsf, struct block *block)
{
    INVARIANT(block->is_free);
    block->is_free = false;
    tlsf->free_bytes -= block->size;
    if (block->next_free)
        block->next_free->previous_free = block->previous_free;
    if (block->previous_free) {
        block->previous_free->next_free = block->next_free;
        return;
    }
    struct size_class class = class_of(block->size);
    tlsf->free_lists[class.first][class.second] = block->next_free;
    if (block->next_free)
        return;
    tlsf->second_level[class.first] &= ~(1U << class.second);
    if (tlsf->second_level[class.first] == 0)
        tlsf->first_level &= ~(UINT64_C(1) << class.first);
}

static struct block *take_record(struct tlsf *tlsf)
{
    struct block *record = tlsf->spare_records;
    tlsf->spare_records = record->next_free;
    return record;
}

static void return_record(struct tlsf *tlsf, struct block *record)
{
    record->next_free = tlsf->spare_records;
    tlsf->spare_records = record;
}

void tlsf_finish(struct tlsf *tlsf)
{
    INVARIANT(tlsf->free_bytes == 0 && tlsf->used_bytes == 0);
    while (tlsf->spare_records)
        free(take_record(tlsf));
}

bool tlsf_reserve(struct tlsf *tlsf)
{
    while (UNLIKELY(!tlsf->spare_records || !tlsf->spare_records->next_free)) {
        struct block *record = malloc(sizeof(*record));
        if (!record)
            return false;
        return_record(tlsf, record);
    }
    return true;
}

struct block *tlsf_add_region(struct tlsf *tlsf, uintptr_t address, size_t size, void *region)
{
    INVARIANT(size > 0 && size <= TLSF_SIZE_LIMIT && size % TLSF_GRANULE == 0);
    struct block *block = take_record(tlsf);
    *block = (struct block){.address = address, .size = size, .region = region};
    insert_free(tlsf, block);
    return block;
}

void tlsf_remove_region(struct tlsf *tlsf, struct block *whole)
{
    INVARIANT(block_spans_region(whole));
    remove_free(tlsf, whole);
    return_record(tlsf, whole);
}

struct block *tlsf_find(const struct tlsf *tlsf, size_t size)
{
    INVARIANT(size > 0 && size <= TLSF_SIZE_LIMIT && size % TLSF_GRANULE == 0);
    /* The head of its own class is tried first: it is often what was just freed at this size. */
    struct size_class class = class_of(size);
    struct block *head = tlsf->free_lists[class.first][class.second];
    if (head && head->size >= size)
        return head;

    uint32_t larger = tlsf->second_level[class.first] & UINT32_MAX << class.second << 1;
    if (!larger) {
        uint64_t levels = tlsf->first_level & UINT64_MAX << (class.first + 1);
        if (!levels)
            return NULL;
        class.first = lowest_bit(levels);
        larger = tlsf->second_level[class.first];
    }
    return tlsf->free_lists[class.first][lowest_bit(larger)];
}

void tlsf_take(struct tlsf *tlsf, struct block *block, size_t size)
{
    INVARIANT(size > 0 && size <= block->size && size % TLSF_GRANULE == 0);
    remove_free(tlsf, block);
    tlsf->used_bytes += size;
    if (size == block->size)
        return;

    struct block *rest = take_record(tlsf);
    *rest = (struct block){.address = block->address + size,
                           .size = block->size - size,
                           .region = block->region,
                           .before = block,
                           .after = block->after};
    if (rest->after)
        rest->after->before = rest;
    block->after = rest;
    block->size = size;
    insert_free(tlsf, rest);
}

static void absorb_next(struct tlsf *tlsf, struct block *block)
{
    struct block *next = block->after;
    block->size += next->size;
    block->after = next->after;
    if (block->after)
        block->after->before = block;
    return_record(tlsf, next);
}

struct block *tlsf_free(struct tlsf *tlsf, struct block *block)
{
    INVARIANT(!block->is_free);
    tlsf->used_bytes -= block->size;
    if (block->after && block->after->is_free) {
        remove_free(tlsf, block->after);
        absorb_next(tlsf, block);
    }
    if (block->before && block->before->is_free) {
        block = block->before;
        remove_free(tlsf, block);
        absorb_next(tlsf, block);
    }
    insert_free(tlsf, block);
    return block;
}
