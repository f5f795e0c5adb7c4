/* The memory behind hipMalloc and hipHostMalloc: one heap for each GPU and kind of memory. Small
 * blocks share slabs of SMALLEST_SLAB bytes, so none holds more than that. A large block has a slab
 * to itself, which at its free goes back to ROCr or becomes a spare. ROCr is never asked for memory
 * or mappings under a heap's lock. */
#ifndef POOL_HEAP_H
#define POOL_HEAP_H

#include "aql/timeline.h"
#include "pool/slab.h"

struct heap {
    struct lock lock;
    const struct agent *agent;
    enum memory_kind kind;
    size_t plain_limit; /* A larger request takes the slow path. The checker makes it zero. */
    uint64_t peers;     /* other GPUs for which every new slab is mapped */
    struct list slabs;
    struct slab *idle;   /* the one empty slab that is kept, so that a loop does not call ROCr */
    struct list leaving; /* slabs that go back to ROCr when the lock is released */
    struct fifo pending; /* blocks from heap_free_after that their stream may still be using */
    _Atomic bool has_pending; /* lets heap_collect skip the lock */
    struct tlsf tlsf;
};

void heap_init(struct heap *heap, const struct agent *agent, enum memory_kind kind);

/* Allocates a block, and enters it into the address map. `size` is not zero. */
hipError_t heap_allocate(struct heap *heap, size_t size, uint32_t flags, uint8_t traits,
                         void **pointer);

/* Frees a block that no GPU is using. False if another thread freed it first. */
bool heap_free(const struct allocation *block);

/* The block leaves the address map now, and returns to its heap once `point` is complete. */
hipError_t heap_free_after(const struct allocation *block, struct point point);

/* For block_take_back. */
void heap_take_back(const struct allocation *block);

/* Takes back the pending blocks whose points have completed, and says whether there were any.
 * The search stops at `looks_in_vain` blocks in flight, and the next call goes on from there. */
bool heap_collect(struct heap *heap, size_t looks_in_vain);

/* Adds to `points` those of the pending blocks that are not parked. False for lack of memory. */
bool heap_list_pending(struct heap *heap, struct fifo *points);

/* Gives the idle slab and the spares back to ROCr, and says whether there were any. */
bool heap_trim(struct heap *heap);

/* The size of all its slabs but the idle one. */
size_t heap_held_bytes(struct heap *heap);

/* The size of the idle slab, or zero. */
size_t heap_idle_bytes(struct heap *heap);

/* Maps the heap's present and future slabs for another GPU. */
hipError_t heap_open_to(struct heap *heap, const struct agent *peer);

/* Stops mapping new slabs for `peer`. The present slabs stay mapped. */
void heap_close_to(struct heap *heap, const struct agent *peer);

/* A pool gets its slabs from a heap, and returns them to it. The heap may keep one of SMALLEST_SLAB
 * bytes, so that a pool which is emptied at every synchronisation does not call ROCr. */
hipError_t heap_obtain_slab(struct heap *heap, size_t size, uint64_t peers, struct slab **slab);
void heap_return_slab(struct heap *heap, struct slab *slab);

#endif
