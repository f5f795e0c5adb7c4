#include "pool/tlsf.h"

enum {
    SEARCH_LIMIT = 64
};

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

static void insert_free(struct bins *bins, struct block *block)
{
    struct size_class class = class_of(block->size);
    struct block **head = &bins->lists[class.first][class.second];
    block->bins = bins;
    block->previous_free = NULL;
    block->next_free = *head;
    if (*head)
        (*head)->previous_free = block;
    *head = block;
    bins->second_level[class.first] |= 1U << class.second;
    bins->first_level |= UINT64_C(1) << class.first;
    bins->bytes += block->size;
    bins->whole_bytes += block_spans_region(block) ? block->size : 0;
}

static void remove_free(struct block *block)
{
    struct bins *bins = block->bins;
    INVARIANT(bins != NULL);
    block->bins = NULL;
    bins->bytes -= block->size;
    bins->whole_bytes -= block_spans_region(block) ? block->size : 0;
    if (block->next_free)
        block->next_free->previous_free = block->previous_free;
    if (block->previous_free) {
        block->previous_free->next_free = block->next_free;
        return;
    }
    struct size_class class = class_of(block->size);
    bins->lists[class.first][class.second] = block->next_free;
    if (block->next_free)
        return;
    bins->second_level[class.first] &= ~(1U << class.second);
    if (bins->second_level[class.first] == 0)
        bins->first_level &= ~(UINT64_C(1) << class.first);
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
    INVARIANT(tlsf->free.bytes == 0);
    tlsf->spare_records = NULL;
    records_finish(&tlsf->records);
}

bool tlsf_reserve(struct tlsf *tlsf)
{
    while (UNLIKELY(!tlsf->spare_records || !tlsf->spare_records->next_free)) {
        struct block *record = records_take(&tlsf->records, sizeof(*record));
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
    insert_free(&tlsf->free, block);
    return block;
}

void tlsf_remove_region(struct tlsf *tlsf, struct block *whole)
{
    INVARIANT(block_spans_region(whole));
    remove_free(whole);
    return_record(tlsf, whole);
}

/* The head of the first list above `class` that has one. */
static struct block *first_above(const struct bins *bins, struct size_class class)
{
    uint32_t larger = bins->second_level[class.first] & UINT32_MAX << class.second << 1;
    if (!larger) {
        uint64_t levels = bins->first_level & UINT64_MAX << (class.first + 1);
        if (!levels)
            return NULL;
        class.first = lowest_bit(levels);
        larger = bins->second_level[class.first];
    }
    return bins->lists[class.first][lowest_bit(larger)];
}

static struct block *first_from(const struct bins *bins, struct size_class class)
{
    struct block *head = bins->lists[class.first][class.second];
    return head ? head : first_above(bins, class);
}

static struct block *next_in_bins(const struct block *block)
{
    return block->next_free ? block->next_free : first_above(block->bins, class_of(block->size));
}

struct block *bins_find(const struct bins *bins, size_t size)
{
    INVARIANT(size > 0 && size <= TLSF_SIZE_LIMIT && size % TLSF_GRANULE == 0);
    /* The head of its own class is tried first: it is often what was just freed at this size. */
    struct size_class class = class_of(size);
    struct block *head = bins->lists[class.first][class.second];
    return head && head->size >= size ? head : first_above(bins, class);
}

struct block *bins_search(const struct bins *bins, size_t size, uint64_t horizon)
{
    struct block *block = first_from(bins, class_of(size));
    for (uint32_t looks = 0; block && looks < SEARCH_LIMIT; looks++, block = next_in_bins(block)) {
        if (block->size >= size && block->stamp <= horizon)
            return block;
    }
    block = bins_find(bins, size);
    return block && block->stamp <= horizon ? block : NULL;
}

struct block *bins_withdraw(struct bins *bins, uint64_t horizon, uint64_t *least_left)
{
    struct block *withdrawn = NULL;
    struct block *next = first_from(bins, (struct size_class){0, 0});
    *least_left = UINT64_MAX;
    for (struct block *block = next; block; block = next) {
        next = next_in_bins(block);
        if (block->stamp > horizon) {
            *least_left = min_u64(*least_left, block->stamp);
            continue;
        }
        remove_free(block);
        block->next_free = withdrawn;
        withdrawn = block;
    }
    return withdrawn;
}

void tlsf_take(struct tlsf *tlsf, struct block *block, size_t size)
{
    INVARIANT(size > 0 && size <= block->size && size % TLSF_GRANULE == 0);
    struct bins *bins = block->bins;
    remove_free(block);
    if (size == block->size)
        return;

    struct block *rest = take_record(tlsf);
    *rest = (struct block){.address = block->address + size,
                           .size = block->size - size,
                           .stamp = block->stamp,
                           .region = block->region,
                           .before = block,
                           .after = block->after};
    if (rest->after)
        rest->after->before = rest;
    block->after = rest;
    block->size = size;
    insert_free(bins, rest);
}

static void absorb_next(struct tlsf *tlsf, struct block *block)
{
    struct block *next = block->after;
    block->size += next->size;
    block->stamp = max_u64(block->stamp, next->stamp);
    block->after = next->after;
    if (block->after)
        block->after->before = block;
    return_record(tlsf, next);
}

static bool lies_in(const struct block *block, const struct bins *one, const struct bins *other)
{
    return block && (block->bins == one || block->bins == other);
}

struct block *tlsf_free_into(struct tlsf *tlsf, struct block *block, struct bins *bins,
                             uint64_t stamp, bool greedy)
{
    INVARIANT(!block->bins);
    const struct bins *other = greedy ? &tlsf->free : bins;
    block->stamp = stamp;
    /* Each loop runs more than once only where the two sets of bins alternate. */
    while (lies_in(block->after, bins, other)) {
        remove_free(block->after);
        absorb_next(tlsf, block);
    }
    while (lies_in(block->before, bins, other)) {
        block = block->before;
        remove_free(block);
        absorb_next(tlsf, block);
    }
    insert_free(bins, block);
    return block;
}
