/* Two-level segregated fit: constant-time allocation and freeing, with immediate coalescing.
 * It manages addresses and never touches them, so they can be device memory.
 *
 * Free blocks lie in bins. An allocator has one set of its own. Its user may keep others, for
 * memory that is free only for some purposes; blocks in different sets do not merge unasked. */
#ifndef POOL_TLSF_H
#define POOL_TLSF_H

#include "base/records.h"

/* Every size is a multiple of this, and at most TLSF_SIZE_LIMIT. */
#define TLSF_GRANULE 256
#define TLSF_SIZE_LIMIT ((size_t)1 << 47)

enum {
    TLSF_SECOND_BITS = 5,
    TLSF_SECOND_LEVELS = 1 << TLSF_SECOND_BITS,
    TLSF_FIRST_LEVELS = 37
};

struct block {
    struct bins *bins; /* NULL unless it is free */
    size_t size;
    struct block *before; /* its neighbours in the region */
    struct block *after;
    struct block *previous_free;
    struct block *next_free;
    uint64_t stamp; /* of a free block: the greatest that any part of it was freed with */
    uintptr_t address;
    void *region; /* as given to tlsf_add_region */
};

/* Zero is empty. */
struct bins {
    uint64_t first_level;
    uint32_t second_level[TLSF_FIRST_LEVELS];
    size_t bytes;
    size_t whole_bytes; /* of blocks that span their region */
    struct block *lists[TLSF_FIRST_LEVELS][TLSF_SECOND_LEVELS];
};

/* Zero is an allocator with no regions. */
struct tlsf {
    struct block *spare_records;
    struct records records;
    struct bins free;
};

/* Every region must have been removed. */
void tlsf_finish(struct tlsf *tlsf);

/* Sets aside the records for one tlsf_add_region and one allocation, so that neither can fail. */
bool tlsf_reserve(struct tlsf *tlsf);

/* Returns the free block that spans it, which stays the region's first. Blocks of different regions
 * never merge. */
struct block *tlsf_add_region(struct tlsf *tlsf, uintptr_t address, size_t size, void *region);
void tlsf_remove_region(struct tlsf *tlsf, struct block *whole);

static inline bool block_spans_region(const struct block *block)
{
    return !block->before && !block->after;
}

/* Among many blocks each record is a cache miss, and those that start together cost one. A record
 * may lie in two lines. */
static inline void block_prefetch(const struct block *block)
{
    __builtin_prefetch(block, 1);
    __builtin_prefetch((const void *)((uintptr_t)block + sizeof(*block) - 1), 1);
}

/* A block of at least `size`, or NULL. One that is under 1/32 larger may be overlooked. */
struct block *bins_find(const struct bins *bins, size_t size);

static inline struct block *tlsf_find(const struct tlsf *tlsf, size_t size)
{
    return bins_find(&tlsf->free, size);
}

/* As bins_find, among blocks whose stamp is at most `horizon`. It looks at a bounded number of
 * them. */
struct block *bins_search(const struct bins *bins, size_t size, uint64_t horizon);

/* Takes out the blocks whose stamp is at most `horizon`, as if they were allocated, and chains them
 * by `next_free`. `least_left` receives the least stamp of the others, or UINT64_MAX. */
struct block *bins_withdraw(struct bins *bins, uint64_t horizon, uint64_t *least_left);

/* Allocates the first `size` bytes of a free block; the block then stands for those. */
void tlsf_take(struct tlsf *tlsf, struct block *block, size_t size);

/* Puts a block into `bins`. It absorbs its neighbours from there and, if `greedy`, those from the
 * allocator's own. Returns the free block that it has become part of. */
struct block *tlsf_free_into(struct tlsf *tlsf, struct block *block, struct bins *bins,
                             uint64_t stamp, bool greedy);

static inline struct block *tlsf_free(struct tlsf *tlsf, struct block *block)
{
    return tlsf_free_into(tlsf, block, &tlsf->free, 0, false);
}

#endif
