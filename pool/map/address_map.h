/* The one map that says what any address is. Readers take no lock.
 *
 * Most allocations have an entry each. A pool's small blocks can be too many for that, so their
 * slab has one, with TRAIT_LABELLED. Its allocations are the cells of its partition that have a
 * label for a word, and they share the entry's other fields. No search gives the slab itself, but
 * for address_map_find_claim. */
#ifndef POOL_MAP_ADDRESS_MAP_H
#define POOL_MAP_ADDRESS_MAP_H

#include "base/hsa/agent.h"
#include "base/log.h"
#include "pool/map/allocation.h"
#include "pool/map/partition.h"

/* For an address that the map does not hold, and for a block that a racing free has removed. */
#define fail_not_allocated(error, pointer) \
    fail(error, "%p was not allocated by HIP, or it has been freed", (const void *)(pointer))
#define fail_freed_meanwhile(allocation) \
    fail(hipErrorInvalidValue, "another thread freed %p first", (void *)(allocation)->base)

/* The range must not overlap another, but for a registration that has outlived its memory. */
hipError_t address_map_insert(const struct allocation *allocation);

/* A label holds a size and the low half of a serial. A word without its tag, and a label of no
 * size, stand for nothing. */
enum {
    LABEL_TAG = 1,
    LABEL_SYNCHRONOUS = 2,
    LABEL_SIZE_SHIFT = 2,
    LABEL_SERIAL_SHIFT = 32,
    LABEL_SIZE_LIMIT = 1 << (LABEL_SERIAL_SHIFT - LABEL_SIZE_SHIFT),
};

static inline uint64_t address_map_label(size_t size, uint64_t serial)
{
    INVARIANT(size < LABEL_SIZE_LIMIT);
    return serial << LABEL_SERIAL_SHIFT | size << LABEL_SIZE_SHIFT | LABEL_TAG;
}

/* Zero if the word stands for nothing. */
static inline size_t address_map_label_size(uint64_t word)
{
    return word & LABEL_TAG ? (word >> LABEL_SIZE_SHIFT) % LABEL_SIZE_LIMIT : 0;
}

/* Removes an entry that is no registration. Of racing removals of one base, one succeeds. */
bool address_map_remove(uintptr_t base);

/* Removes this entry, and not a later one at its base. */
bool address_map_remove_same(const struct allocation *allocation);

/* The same for a block whose guard the caller holds. It gives the block's cell, or none. */
struct cell address_map_remove_block(const struct allocation *block);

/* Copies out the allocation that holds `address`. */
bool address_map_find(uintptr_t address, struct allocation *allocation);

/* The same for ORIGIN_REGISTERED alone, which any other allocation would hide. */
bool address_map_find_registered(uintptr_t address, struct allocation *allocation);

/* Copies out the allocation with the greatest base that is not above `address`. */
bool address_map_find_below(uintptr_t address, struct allocation *allocation);

/* Copies out the allocation with the least base that is above `address`. It is slow. */
bool address_map_find_above(uintptr_t address, struct allocation *allocation);

/* Copies out an allocation that overlaps the range, or else a slab of labelled ones that does. */
bool address_map_find_claim(uintptr_t base, size_t size, struct allocation *claim);

/* Every removal does this but that of a labelled block, which is left to its pool. */
void address_map_remember_freed(const struct allocation *allocation);

/* Copies out the newest of the last 256 remembered allocations that held `address`. What its
 * pointers lead to is gone. */
bool address_map_find_freed(uintptr_t address, struct allocation *allocation);

/* Sets or clears TRAIT_SYNCHRONOUS. For a pool's block, the caller holds the pool's lock. False if
 * the allocation has been freed. */
bool address_map_set_synchronous(struct allocation allocation, bool value);

#endif
