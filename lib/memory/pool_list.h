/* Each device's pools: their handles, the default and the current one, and calls on them all. */
#ifndef LIB_MEMORY_POOL_LIST_H
#define LIB_MEMORY_POOL_LIST_H

#include "lib/device/device.h"
#include "pool/pool.h"

enum pool_memory {
    POOL_OF_DEVICE,
    POOL_OF_HOST,
    POOL_OF_MANAGED,
};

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
    struct list closed_link;
    struct device *device; /* for a pool of host memory, a device near that memory */
    enum pool_role role;
    uint64_t read_only_peers; /* for hipMemPoolGetAccess alone; the pool's lock guards it */
};

static inline bool pool_is_on_host(const struct pool_entry *entry)
{
    return memory_is_host(entry->pool.heap->kind);
}

static inline enum pool_memory pool_memory_of(const struct pool_entry *entry)
{
    if (entry->pool.is_managed)
        return POOL_OF_MANAGED;
    return pool_is_on_host(entry) ? POOL_OF_HOST : POOL_OF_DEVICE;
}

/* Checks a program's hipMemAllocationType, and says what a pool of that type holds. */
hipError_t pools_memory_of_type(hipMemAllocationType type, bool is_on_host,
                                enum pool_memory *memory);

/* A device has a default and a current pool of device memory, and the same of managed memory. */
static inline struct pool_choice *pools_choice(struct device *device, enum pool_memory memory)
{
    return memory == POOL_OF_MANAGED ? &device->managed_pools : &device->device_pools;
}

hipError_t pools_create(struct device *device, enum pool_memory memory, size_t size_limit,
                        enum pool_role role, hipMemPool_t *handle);
hipError_t pools_destroy(hipMemPool_t handle);
hipError_t pools_resolve(hipMemPool_t handle, struct pool_entry **entry);

/* Creates the device's default pool on first use. */
hipError_t pools_default(struct device *device, enum pool_memory memory, hipMemPool_t *handle);

/* The current pool, and the handle that it had while it was current. Another
 * thread may destroy the pool at any time, which pool_allocate tells by that handle. */
static inline hipError_t pools_current(struct device *device, enum pool_memory memory,
                                       struct pool_entry **entry, hipMemPool_t *handle)
{
    const struct pool_choice *choice = pools_choice(device, memory);
    hipError_t error = hipSuccess;
    do {
        /* Acquire pairs with the release in pool_list.c's set_current. */
        *entry = atomic_load_explicit(&choice->current, memory_order_acquire);
        *handle = *entry ? pool_handle(&(*entry)->pool) : NULL;
        if (LIKELY(*handle &&
                   *entry == atomic_load_explicit(&choice->current, memory_order_relaxed)))
            break;
    } while (!(error = pools_default(device, memory, handle)));
    return error;
}

hipError_t pools_make_current(struct device *device, enum pool_memory memory, hipMemPool_t handle);

/* Gives back the idle slabs of every pool whose memory `heap` could use. Says whether any went. */
bool pools_release_idle(const struct heap *heap);

/* Calls pool_list_pending on every pool whose memory `heap` could use. */
bool pools_list_pending(const struct heap *heap, struct fifo *points);

/* Adds up the bytes of a device's pools, with or without those of host and managed memory. */
void pools_usage(const struct device *device, bool includes_host, uint64_t *used,
                 uint64_t *reserved);

/* Maps the slabs of all the owner's pools for another GPU. */
hipError_t pools_open_to(const struct device *owner, const struct agent *peer);

/* Gives back the idle slabs of the device's pools, and makes the default ones as new. */
void pools_reset(struct device *device);

#endif
