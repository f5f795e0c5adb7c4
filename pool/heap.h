/* The memory behind hipMalloc and hipHostMalloc: one heap for each GPU and kind of memory. Small
 * blocks share slabs; a large one has a slab to itself, which goes back to ROCr when it is freed.
 */
#ifndef POOL_HEAP_H
#define POOL_HEAP_H

#include "base/hsa/address_map.h"
#include "base/hsa/memory.h"
#include "base/list.h"
#include "base/lock.h"
#include "pool/tlsf.h"

#define HEAP_SMALL_LIMIT MIB

struct heap {
    struct lock lock;
    const struct agent *agent;
    enum memory_kind kind;
    uint64_t peers; /* other GPUs for which every new slab is mapped */
    struct list slabs;
    size_t shared_bytes; /* in the slabs of small blocks */
    struct block *idle;  /* the one empty slab that is kept, so that a loop does not call ROCr */
    struct tlsf tlsf;
};

void heap_init(struct heap *heap, const struct agent *agent, enum memory_kind kind);

/* Enters the block into the address map, with `flags`. `size` is not zero. */
hipError_t heap_allocate(struct heap *heap, size_t size, uint32_t flags, void **pointer);

hipError_t heap_allocate_with_traits(struct heap *heap, size_t size, uint32_t flags, uint8_t traits,
                                     void **pointer);

/* No GPU may still use it. False if another thread freed it first. */
bool heap_free(struct heap *heap, const struct allocation *allocation);

/* Gives the idle slab back to ROCr, and says whether there was one. */
bool heap_trim(struct heap *heap);

/* What heap_trim would give back. */
size_t heap_idle_bytes(struct heap *heap);

/* Maps a block of device memory, with the rest of its slab, for another GPU. */
hipError_t heap_share(struct heap *heap, const struct allocation *allocation,
                      const struct agent *peer);

/* Maps all its device memory for another GPU, from now on. Closing leaves present slabs mapped. */
hipError_t heap_open_to(struct heap *heap, const struct agent *peer);
void heap_close_to(struct heap *heap, const struct agent *peer);

/* Exports the block's whole slab, and gives the block's place in it. */
hipError_t heap_export(struct heap *heap, const struct allocation *allocation,
                       struct raw_export *slab, uint64_t *offset);

#endif
