/* Two-level segregated fit: constant-time allocation and freeing, with immediate coalescing.
 * It manages addresses and never touches them, so they can be device memory. */
#ifndef POOL_TLSF_H
#define POOL_TLSF_H

#include "base/compiler.h"

/* Every size is a multiple of this, and at most TLSF_SIZE_LIMIT. */
#define TLSF_GRANULE 256
#define TLSF_SIZE_LIMIT ((size_t)1 << 47)

enum {
    TLSF_SECOND_BITS = 5,
    TLSF_SECOND_LEVELS = 1 << TLSF_SECOND_BITS,
    TLSF_FIRST_LEVELS = 37
};

struct block {
    uintptr_t address;
    size_t size;
    void *region;         /* as given to tlsf_add_region */
    struct block *before; /* its neighbours in the region */
    struct block *after;
    struct block *previous_free;
    struct block *next_free;
    bool is_free;
};

/* Zero is an allocator with no regions. */
struct tlsf {
    uint64_t first_level;
    uint32_t second_level[TLSF_FIRST_LEVELS];
    struct block *spare_records;
    size_t free_bytes;
    size_t used_bytes;
    struct block *free_lists[TLSF_FIRST_LEVELS][TLSF_SECOND_LEVELS];
};

/* Every region must have been removed. */
void tlsf_finish(struct tlsf *tlsf);

/* Sets aside the records for one tlsf_add_region and one allocation, so that neither can fail. */
bool tlsf_reserve(struct tlsf *tlsf);

/* Returns the free block that spans it. Blocks of different regions never merge. */
struct block *tlsf_add_region(struct tlsf *tlsf, uintptr_t address, size_t size, void *region);
void tlsf_remove_region(struct tlsf *tlsf, struct block *whole);

static inline bool block_spans_region(const struct block *block)
{
    return !block->before && !block->after;
}

/* A free block of at least `size`, or NULL. One that is under 1/32 larger may be overlooked. */
struct block *tlsf_find(const struct tlsf *tlsf, size_t size);

/* Allocates the first `size` bytes of a free block; the block then stands for those. */
void tlsf_take(struct tlsf *tlsf, struct block *block, size_t size);

/* Returns the free block that it has become part of. */
struct block *tlsf_free(struct tlsf *tlsf, struct block *block);

#endif
