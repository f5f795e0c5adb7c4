/* A stream-ordered pool: two arenas, and the slabs beneath them. Each call takes its lock, and none
 * waits for a GPU. */
#ifndef POOL_POOL_H
#define POOL_POOL_H

#include "pool/arena.h"
#include "pool/heap.h"

struct pool_settings {
    uint32_t reuse;             /* enum reuse */
    uint64_t release_threshold; /* the bytes that it keeps at a synchronisation */
};

#define POOL_DEFAULT_SETTINGS ((struct pool_settings){.reuse = REUSE_ALL})

struct pool_usage {
    uint64_t used; /* as the program asked for it */
    uint64_t used_high;
    uint64_t reserved;
    uint64_t reserved_high;
};

#define POOL_RECENT_FREES 256

struct freed_block {
    uintptr_t base;
    size_t size;
};

/* Its memory is recycled and never freed, since a stale copy of an allocation leads to its lock. */
struct pool {
    struct lock lock;
    struct heap *heap; /* has the same device and kind of memory, and keeps a slab in reserve */
    bool is_open;
    struct pool_settings settings;
    struct pool_usage usage;
    size_t recent_peak; /* of `used`, since the program last had memory given back */
    size_t size_limit;
    size_t slab_granule;
    size_t growth_limit;
    size_t split_limit; /* a larger slab is for one block */
    uint64_t peers;     /* for which every new slab is mapped */
    uint64_t next_serial;
    uint64_t serials_end;
    struct list slabs;
    size_t small_block_bytes; /* in slabs for small blocks */
    struct arena small_blocks;
    struct arena large_blocks;
    /* Of labelled blocks. Using one cannot fault until its slab has gone, so only then is the
     * address map told, and a free takes no global lock. */
    uint64_t free_count;
    struct freed_block recent_frees[POOL_RECENT_FREES];
};

void pool_init(struct pool *pool);

/* For a new pool, or a closed one that holds nothing. A limit of zero is none. */
void pool_open(struct pool *pool, struct heap *heap, size_t size_limit);

/* Its blocks stay valid until they are freed, and its slabs go back as they become idle. */
void pool_close(struct pool *pool);

static inline struct pool *pool_of(const struct allocation *block)
{
    return CONTAINER_OF(block->guard, struct pool, lock);
}

/* Why a pool is out of memory. */
enum obstacle {
    OBSTACLE_LIVE_BLOCKS, /* so nothing would help */
    OBSTACLE_SIZE_LIMIT,
    OBSTACLE_MEMORY,
};

struct pool_request {
    struct timeline *taker;
    size_t size;      /* not zero */
    bool is_last_try; /* so any block will do, even one that ties up a far larger slab */

    /* The answer. */
    void *pointer;
    struct point wait;
    enum obstacle obstacle;
};

/* Enters the block into the address map. If `wait` then has a timeline, the taker must wait for it.
 */
hipError_t pool_allocate(struct pool *pool, struct pool_request *request);

/* No work after `point` may use the block. The point may be zero. */
hipError_t pool_free(const struct allocation *block, struct point point);

/* Gives idle slabs back until it holds at most `keep` bytes. Says whether there were any. */
bool pool_trim(struct pool *pool, size_t keep);

/* The same, down to the release threshold. Says whether the pool is closed and holds nothing. */
bool pool_release_excess(struct pool *pool);

/* Adds to a fifo of points the frees that are in flight, but none that is parked. */
bool pool_list_pending(struct pool *pool, struct fifo *points);

/* Maps its present slabs for these GPUs. Later ones follow `peers` and the heap's. */
hipError_t pool_map(struct pool *pool, uint64_t gpus);

#endif
