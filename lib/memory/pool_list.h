/* The pools of the process: their handles, each device's own two, and what is done to them all. */
#ifndef LIB_MEMORY_POOL_LIST_H
#define LIB_MEMORY_POOL_LIST_H

#include "lib/device/device.h"
#include "pool/pool.h"

#include <aquila/hip/pool.h>

enum pool_role {
    POOL_DEFAULT,
    POOL_EXPLICIT,
    POOL_EXPORTABLE,
    POOL_IMPORTED, /* stands for another process's, and has no memory of its own */
};

struct pool_entry {
    struct pool pool;
    struct list link;
    struct device *device; /* for a pool of host memory, one that is near it */
    hipMemPool_t handle;
    enum pool_role role;
    uint64_t read_only_peers; /* only reported; the pool's lock guards it */
};

static inline bool pool_is_on_host(const struct pool_entry *entry)
{
    return memory_is_host(entry->pool.heap->kind);
}

hipError_t pools_create(struct device *device, enum memory_kind kind, size_t size_limit,
                        enum pool_role role, struct pool_entry **entry);
hipError_t pools_destroy(hipMemPool_t handle);
hipError_t pools_resolve(hipMemPool_t handle, struct pool_entry **entry);

/* NULL once the pool has been destroyed. */
hipMemPool_t pools_handle_of(const struct allocation *block);

/* Made on first use. */
hipError_t pools_default(struct device *device, struct pool_entry **entry);

static inline hipError_t pools_current(struct device *device, struct pool_entry **entry)
{
    /* Acquire pairs with the releases in catalog.c, where a pool is made current. */
    *entry = atomic_load_explicit(&device->current_pool, memory_order_acquire);
    return LIKELY(*entry) ? hipSuccess : pools_default(device, entry);
}

hipError_t pools_make_current(struct device *device, hipMemPool_t handle);

/* Due after each wait that the program asks for: pools give back what exceeds their threshold. */
void pools_release_excess(void);

/* These two cover the pools whose memory would help `heap`. The first says whether any went back.
 */
bool pools_release_idle(const struct heap *heap);
bool pools_list_pending(const struct heap *heap, struct fifo *points);

/* The bytes of all the pools of a device. */
void pools_usage(const struct device *device, uint64_t *used, uint64_t *reserved);

/* Maps the slabs of all the owner's pools for another GPU. */
hipError_t pools_open_to(const struct device *owner, const struct agent *peer);

/* For a device with no blocks left: empties its pools, and makes the default one as new. */
void pools_reset(struct device *device);

#endif
