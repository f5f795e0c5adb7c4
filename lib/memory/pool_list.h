/* Each device's pools: their handles, the default and the current one, and calls on them all. */
#ifndef LIB_MEMORY_POOL_LIST_H
#define LIB_MEMORY_POOL_LIST_H

#include "lib/device/device.h"
#include "pool/pool.h"

enum pool_role {
    POOL_DEFAULT,
    POOL_EXPLICIT,
    POOL_EXPORTABLE,
    POOL_IMPORTED, /* stands for another process's pool, and has no memory of its own */
};

/* An entry stays in its device's list for good, so that the list can be walked without a lock. Once
 * its pool is destroyed and empty, it serves for the next pool of the same kind of memory. */
struct pool_entry {
    struct pool pool;
    struct pool_entry *next;
    struct device *device; /* for a pool of host memory, a device near that memory */
    enum pool_role role;
    uint64_t read_only_peers; /* for hipMemPoolGetAccess alone; the pool's lock guards it */
};

static inline bool pool_is_on_host(const struct pool_entry *entry)
{
    return memory_is_host(entry->pool.heap->kind);
}

hipError_t pools_create(struct device *device, enum memory_kind kind, size_t size_limit,
                        enum pool_role role, hipMemPool_t *handle);
hipError_t pools_destroy(hipMemPool_t handle);
hipError_t pools_resolve(hipMemPool_t handle, struct pool_entry **entry);

/* Creates the device's default pool on first use. */
hipError_t pools_default(struct device *device, hipMemPool_t *handle);

/* The pool that hipMallocAsync uses, and the handle that it had while it was current. Another
 * thread may destroy the pool at any time, which pool_allocate tells by that handle. */
static inline hipError_t pools_current(struct device *device, struct pool_entry **entry,
                                       hipMemPool_t *handle)
{
    hipError_t error = hipSuccess;
    do {
        /* Acquire pairs with the release in pool_list.c's set_current. */
        *entry = atomic_load_explicit(&device->current_pool, memory_order_acquire);
        *handle = *entry ? pool_handle(&(*entry)->pool) : NULL;
        if (LIKELY(*handle &&
                   *entry == atomic_load_explicit(&device->current_pool, memory_order_relaxed)))
            break;
    } while (!(error = pools_default(device, handle)));
    return error;
}

hipError_t pools_make_current(struct device *device, hipMemPool_t handle);

/* Makes each of the device's pools give back the idle slabs above its release threshold. */
void pools_release_excess(const struct device *device);

/* Gives back the idle slabs of every pool whose memory `heap` could use. Says whether any went. */
bool pools_release_idle(const struct heap *heap);

/* Calls pool_list_pending on every pool whose memory `heap` could use. */
bool pools_list_pending(const struct heap *heap, struct fifo *points);

/* Adds up the bytes of all the pools of a device. */
void pools_usage(const struct device *device, uint64_t *used, uint64_t *reserved);

/* Maps the slabs of all the owner's pools for another GPU. */
hipError_t pools_open_to(const struct device *owner, const struct agent *peer);

/* For a device with no blocks left: empties its pools, and makes the default one as new. */
void pools_reset(struct device *device);

#endif
