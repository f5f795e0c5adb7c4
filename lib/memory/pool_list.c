#include "lib/memory/pool_list.h"

#include "base/handles.h"
#include "base/log.h"
#include "pool/heap_pending.h"

#include <stdlib.h>

static struct {
    struct lock lock;
    struct list pools; /* open ones, and closed ones that still hold memory */
    struct list spares;
    _Atomic bool is_in_use; /* lets a synchronisation skip the lock */
} catalog = {
    .lock = LOCK_INITIALIZER(LOCK_POOL_LIST),
    .pools = {&catalog.pools, &catalog.pools},
    .spares = {&catalog.spares, &catalog.spares},
};

static struct pool_entry *entry_at(struct list *link)
{
    return CONTAINER_OF(link, struct pool_entry, link);
}

static void move_to(struct list *list, struct pool_entry *entry)
{
    list_remove(&entry->link);
    list_append(list, &entry->link);
}

static void release_excess(struct pool_entry *entry)
{
    if (pool_release_excess(&entry->pool))
        move_to(&catalog.spares, entry);
}

/* Also what empties destroyed pools in a program that never synchronises. */
static struct pool_entry *obtain_spare(void)
{
    list_for_each_safe (link, &catalog.pools) {
        if (!entry_at(link)->handle)
            release_excess(entry_at(link));
    }
    if (!list_is_empty(&catalog.spares))
        return entry_at(catalog.spares.next);
    struct pool_entry *entry = malloc(sizeof(*entry));
    if (entry) {
        pool_init(&entry->pool);
        list_append(&catalog.spares, &entry->link);
    }
    return entry;
}

static hipError_t create(struct device *device, enum memory_kind kind, size_t size_limit,
                         enum pool_role role, struct pool_entry **created)
{
    void *handle = NULL;
    struct pool_entry *entry = obtain_spare();
    hipError_t error = entry ? handle_create(HANDLE_POOL, entry, &handle) : fail_no_host_memory();
    if (error)
        return error;
    entry->device = device;
    entry->handle = handle;
    entry->role = role;
    entry->read_only_peers = 0;
    pool_open(&entry->pool, &device->heaps[kind], size_limit);
    move_to(&catalog.pools, entry);
    atomic_store_explicit(&catalog.is_in_use, true, memory_order_relaxed);
    *created = entry;
    return hipSuccess;
}

hipError_t pools_create(struct device *device, enum memory_kind kind, size_t size_limit,
                        enum pool_role role, struct pool_entry **entry)
{
    lock_acquire(&catalog.lock);
    hipError_t error = create(device, kind, size_limit, role, entry);
    lock_release(&catalog.lock);
    return error;
}

hipError_t pools_resolve(hipMemPool_t handle, struct pool_entry **entry)
{
    *entry = handle_lookup(HANDLE_POOL, handle);
    return *entry ? hipSuccess
                  : fail(hipErrorInvalidValue, "%p is not a memory pool, or the pool was destroyed",
                         (void *)handle);
}

hipMemPool_t pools_handle_of(const struct allocation *block)
{
    lock_acquire(&catalog.lock);
    hipMemPool_t handle = CONTAINER_OF(pool_of(block), struct pool_entry, pool)->handle;
    lock_release(&catalog.lock);
    return handle;
}

static struct pool_entry *current_of(const struct device *device)
{
    return atomic_load_explicit(&device->current_pool, memory_order_relaxed);
}

static void set_current(struct device *device, struct pool_entry *entry)
{
    /* Release pairs with the acquire in pools_current. */
    atomic_store_explicit(&device->current_pool, entry, memory_order_release);
}

hipError_t pools_destroy(hipMemPool_t handle)
{
    struct pool_entry *entry = NULL;
    lock_acquire(&catalog.lock);
    hipError_t error = pools_resolve(handle, &entry);
    if (!error && entry->role == POOL_DEFAULT)
        error = fail(hipErrorInvalidValue, "a device's default pool cannot be destroyed");
    if (!error) {
        handle_destroy(HANDLE_POOL, handle);
        entry->handle = NULL;
        if (current_of(entry->device) == entry)
            set_current(entry->device, entry->device->default_pool);
        pool_close(&entry->pool);
        release_excess(entry);
    }
    lock_release(&catalog.lock);
    return error;
}

hipError_t pools_default(struct device *device, struct pool_entry **entry)
{
    lock_acquire(&catalog.lock);
    hipError_t error = device->default_pool
                           ? hipSuccess
                           : create(device, MEMORY_DEVICE, 0, POOL_DEFAULT, &device->default_pool);
    *entry = device->default_pool;
    if (!current_of(device))
        set_current(device, *entry);
    lock_release(&catalog.lock);
    return error;
}

static hipError_t check_may_be_current(const struct pool_entry *entry, const struct device *device)
{
    if (pool_is_on_host(entry) || entry->role == POOL_IMPORTED)
        return fail(hipErrorInvalidValue,
                    "hipMallocAsync cannot use an imported pool, or one of host memory");
    if (entry->device != device)
        return fail(hipErrorInvalidDevice, "the pool belongs to device %u, not to device %u",
                    entry->device->agent->ordinal, device->agent->ordinal);
    return hipSuccess;
}

hipError_t pools_make_current(struct device *device, hipMemPool_t handle)
{
    struct pool_entry *entry = NULL;
    lock_acquire(&catalog.lock);
    hipError_t error = pools_resolve(handle, &entry);
    if (!error)
        error = check_may_be_current(entry, device);
    if (!error)
        set_current(device, entry);
    lock_release(&catalog.lock);
    return error;
}

void pools_release_excess(void)
{
    deferred_collect();
    if (!atomic_load_explicit(&catalog.is_in_use, memory_order_relaxed))
        return;
    lock_acquire(&catalog.lock);
    list_for_each_safe (link, &catalog.pools)
        release_excess(entry_at(link));
    lock_release(&catalog.lock);
}

/* On an APU, host and device memory are the same. */
static bool would_help(const struct pool_entry *entry, const struct heap *heap)
{
    if (entry->device->properties.integrated)
        return true;
    return pool_is_on_host(entry)
               ? memory_is_host(heap->kind)
               : !memory_is_host(heap->kind) && entry->device->agent == heap->agent;
}

bool pools_release_idle(const struct heap *heap)
{
    bool any = false;
    lock_acquire(&catalog.lock);
    list_for_each (link, &catalog.pools)
        any |= would_help(entry_at(link), heap) && pool_trim(&entry_at(link)->pool, 0);
    lock_release(&catalog.lock);
    return any;
}

bool pools_list_pending(const struct heap *heap, struct fifo *points)
{
    bool listed = true;
    lock_acquire(&catalog.lock);
    list_for_each (link, &catalog.pools)
        listed &=
            !would_help(entry_at(link), heap) || pool_list_pending(&entry_at(link)->pool, points);
    lock_release(&catalog.lock);
    return listed;
}

hipError_t pools_open_to(const struct device *owner, const struct agent *peer)
{
    hipError_t error = hipSuccess;
    lock_acquire(&catalog.lock);
    list_for_each (link, &catalog.pools) {
        if (!error && entry_at(link)->device == owner)
            error = pool_map(&entry_at(link)->pool, agent_bit(peer));
    }
    lock_release(&catalog.lock);
    return error;
}

static void renew(struct pool_entry *entry)
{
    struct pool *pool = &entry->pool;
    lock_acquire(&pool->lock);
    pool->settings = POOL_DEFAULT_SETTINGS;
    pool->usage.used_high = pool->usage.used;
    pool->usage.reserved_high = pool->usage.reserved;
    pool->peers = entry->read_only_peers = 0;
    lock_release(&pool->lock);
}

void pools_reset(struct device *device)
{
    lock_acquire(&catalog.lock);
    list_for_each (link, &catalog.pools) {
        if (entry_at(link)->device == device)
            pool_trim(&entry_at(link)->pool, 0);
    }
    if (device->default_pool)
        renew(device->default_pool);
    set_current(device, device->default_pool);
    lock_release(&catalog.lock);
}

void pools_usage(const struct device *device, uint64_t *used, uint64_t *reserved)
{
    *used = *reserved = 0;
    lock_acquire(&catalog.lock);
    list_for_each (link, &catalog.pools) {
        struct pool_entry *entry = entry_at(link);
        if (entry->device != device)
            continue;
        lock_acquire(&entry->pool.lock);
        *used += entry->pool.usage.used;
        *reserved += entry->pool.usage.reserved;
        lock_release(&entry->pool.lock);
    }
    lock_release(&catalog.lock);
}
