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

/* The errors for an address that the map lacks, and for a block that another thread has freed. */
#define fail_not_allocated(error, pointer) \
    fail(error, "%p was not allocated by HIP, or it has been freed", (const void *)(pointer))
#define fail_freed_meanwhile(allocation) \
    fail(hipErrorInvalidValue, "another thread freed %p first", (void *)(allocation)->base)

/* The range must not overlap another entry, except a registration whose memory was unmapped. */
hipError_t address_map_insert(const struct allocation *allocation);

/* A label is a cell's word that holds a block's size and the low half of its serial. A cell is no
 * allocation if its word lacks LABEL_TAG, or if the size is zero. */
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

/* The block's size, or zero if the cell is no allocation. */
static inline size_t address_map_label_size(uint64_t word)
{
    return word & LABEL_TAG ? (word >> LABEL_SIZE_SHIFT) % LABEL_SIZE_LIMIT : 0;
}

/* Removes the entry at `base`, which is not a registration. Of racing calls, one succeeds. */
bool address_map_remove(uintptr_t base);

/* Removes the entry if it still has this serial, so never a later allocation at the same base. */
bool address_map_remove_same(const struct allocation *allocation);

/* Removes a pool's block, under the pool's lock. Returns the block's cell, which has no leaf if
 * another thread has removed the block. */
struct cell address_map_remove_block(const struct allocation *block);

/* Copies out the allocation that holds `address`. */
bool address_map_find(uintptr_t address, struct allocation *allocation);

/* Copies out the registration that holds `address`, even if another allocation hides it. */
bool address_map_find_registered(uintptr_t address, struct allocation *allocation);

/* Copies out the allocation with the greatest base that is not above `address`. */
bool address_map_find_below(uintptr_t address, struct allocation *allocation);

/* Copies out the allocation with the least base that is above `address`. It is slow. */
bool address_map_find_above(uintptr_t address, struct allocation *allocation);

/* Copies out an allocation that overlaps the range, or else a pool's small-block slab that does. */
bool address_map_find_claim(uintptr_t base, size_t size, struct allocation *claim);

/* Remembers an allocation for address_map_find_freed. Removing an entry does this already, but a
 * pool must do it for its labelled blocks. */
void address_map_remember_freed(const struct allocation *allocation);

/* Copies out the newest of the last 256 freed allocations that held `address`. The pointers in the
 * copy are no longer valid. */
bool address_map_find_freed(uintptr_t address, struct allocation *allocation);

/* Sets or clears TRAIT_SYNCHRONOUS. For a pool's block, the caller holds the pool's lock. False if
 * the allocation has been freed. */
bool address_map_set_synchronous(struct allocation allocation, bool value);

#endif
