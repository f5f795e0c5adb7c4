#include "lib/memory/pool_list.h"

#include "base/handles.h"
#include "base/log.h"

#include <stdlib.h>

hipError_t pools_memory_of_type(hipMemAllocationType type, bool is_on_host,
                                enum pool_memory *memory)
{
    if (type == AQUILA_ALLOCATION_MANAGED)
        *memory = POOL_OF_MANAGED;
    else if (type == hipMemAllocationTypePinned)
        *memory = is_on_host ? POOL_OF_HOST : POOL_OF_DEVICE;
    else
        return fail(hipErrorInvalidValue,
                    "a pool's memory is pinned or managed, and not of type %d", (int)type);
    return hipSuccess;
}

static struct pool_entry *first_of(const struct device *device)
{
    /* Acquire pairs with the release in obtain_entry. */
    return atomic_load_explicit(&device->pools, memory_order_acquire);
}

/* This also empties destroyed pools in a program that never synchronises. */
static struct pool_entry *take_closed(struct device *device, const struct heap *heap)
{
    list_for_each (link, &device->closed_pools) {
        struct pool_entry *entry = CONTAINER_OF(link, struct pool_entry, closed_link);
        /* A closed pool's threshold is zero, so without excess it holds nothing. */
        (void)pool_release_excess(&entry->pool);
        if (entry->pool.heap == heap &&
            !atomic_load_explicit(&entry->pool.has_excess, memory_order_relaxed)) {
            list_remove(link);
            return entry;
        }
    }
    return NULL;
}

static struct pool_entry *obtain_entry(struct device *device, struct heap *heap)
{
    struct pool_entry *spare = take_closed(device, heap);
    if (spare)
        return spare;
    spare = malloc(sizeof(*spare));
    if (spare) {
        pool_init(&spare->pool, heap);
        spare->device = device;
        spare->next = first_of(device);
        /* Release pairs with the acquire in first_of. */
        atomic_store_explicit(&device->pools, spare, memory_order_release);
    }
    return spare;
}

static hipError_t create(struct device *device, enum pool_memory memory, size_t size_limit,
                         enum pool_role role, struct pool_entry **created)
{
    void *handle = NULL;
    enum memory_kind kind = memory == POOL_OF_DEVICE ? MEMORY_DEVICE : MEMORY_HOST;
    struct pool_entry *entry = obtain_entry(device, &device->heaps[kind]);
    hipError_t error = entry ? handle_create(HANDLE_POOL, entry, &handle) : fail_no_host_memory();
    if (error && entry)
        list_append(&device->closed_pools, &entry->closed_link);
    if (error)
        return error;
    entry->role = role;
    entry->read_only_peers = 0;
    pool_open(&entry->pool, handle, size_limit, memory == POOL_OF_MANAGED);
    *created = entry;
    return hipSuccess;
}

hipError_t pools_create(struct device *device, enum pool_memory memory, size_t size_limit,
                        enum pool_role role, hipMemPool_t *handle)
{
    struct pool_entry *entry = NULL;
    lock_acquire(&device->pools_lock);
    hipError_t error = create(device, memory, size_limit, role, &entry);
    if (!error)
        *handle = pool_handle(&entry->pool);
    lock_release(&device->pools_lock);
    return error;
}

hipError_t pools_resolve(hipMemPool_t handle, struct pool_entry **entry)
{
    *entry = handle_lookup(HANDLE_POOL, handle);
    return *entry ? hipSuccess
                  : fail(hipErrorInvalidValue, "%p is not a memory pool, or the pool was destroyed",
                         (void *)handle);
}

static struct pool_entry *current_of(const struct pool_choice *choice)
{
    return atomic_load_explicit(&choice->current, memory_order_relaxed);
}

static void set_current(struct pool_choice *choice, struct pool_entry *entry)
{
    /* Release pairs with the acquire in pools_current. */
    atomic_store_explicit(&choice->current, entry, memory_order_release);
}

hipError_t pools_destroy(hipMemPool_t handle)
{
    struct pool_entry *entry = NULL;
    hipError_t error = pools_resolve(handle, &entry);
    if (error)
        return error;
    struct device *device = entry->device;
    lock_acquire(&device->pools_lock);
    /* Another thread may have destroyed it meanwhile. */
    error = pools_resolve(handle, &entry);
    if (!error && entry->role == POOL_DEFAULT)
        error = fail(hipErrorInvalidValue, "a device's default pool cannot be destroyed");
    if (!error) {
        handle_destroy(HANDLE_POOL, handle);
        struct pool_choice *choice = pools_choice(device, pool_memory_of(entry));
        if (current_of(choice) == entry)
            set_current(choice, choice->by_default);
        pool_close(&entry->pool);
        list_append(&device->closed_pools, &entry->closed_link);
    }
    lock_release(&device->pools_lock);
    return error;
}

hipError_t pools_default(struct device *device, enum pool_memory memory, hipMemPool_t *handle)
{
    struct pool_choice *choice = pools_choice(device, memory);
    lock_acquire(&device->pools_lock);
    hipError_t error = choice->by_default
                           ? hipSuccess
                           : create(device, memory, 0, POOL_DEFAULT, &choice->by_default);
    if (!error)
        *handle = pool_handle(&choice->by_default->pool);
    if (!current_of(choice))
        set_current(choice, choice->by_default);
    lock_release(&device->pools_lock);
    return error;
}

static hipError_t check_may_be_current(const struct pool_entry *entry, const struct device *device,
                                       enum pool_memory memory)
{
    if (pool_memory_of(entry) != memory || entry->role == POOL_IMPORTED)
        return fail(hipErrorInvalidValue, "the pool is imported, or is not one of %s memory",
                    memory == POOL_OF_MANAGED ? "managed" : "device");
    if (entry->device != device)
        return fail(hipErrorInvalidDevice, "the pool belongs to device %u, not to device %u",
                    entry->device->agent->ordinal, device->agent->ordinal);
    return hipSuccess;
}

hipError_t pools_make_current(struct device *device, enum pool_memory memory, hipMemPool_t handle)
{
    struct pool_entry *entry = NULL;
    lock_acquire(&device->pools_lock);
    hipError_t error = pools_resolve(handle, &entry);
    if (!error)
        error = check_may_be_current(entry, device, memory);
    if (!error)
        set_current(pools_choice(device, memory), entry);
    lock_release(&device->pools_lock);
    return error;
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
    for (uint32_t i = 0; i < agent_count; i++) {
        for (struct pool_entry *entry = first_of(&devices[i]); entry; entry = entry->next)
            any |= would_help(entry, heap) && pool_trim(&entry->pool, 0);
    }
    return any;
}

bool pools_list_pending(const struct heap *heap, struct fifo *points)
{
    bool listed = true;
    for (uint32_t i = 0; i < agent_count; i++) {
        for (struct pool_entry *entry = first_of(&devices[i]); entry; entry = entry->next)
            listed &= !would_help(entry, heap) || pool_list_pending(&entry->pool, points);
    }
    return listed;
}

hipError_t pools_open_to(const struct device *owner, const struct agent *peer)
{
    hipError_t error = hipSuccess;
    for (struct pool_entry *entry = first_of(owner); entry && !error; entry = entry->next)
        error = pool_map(&entry->pool, agent_bit(peer));
    return error;
}

static void renew(struct pool_entry *entry)
{
    struct pool *pool = &entry->pool;
    lock_acquire(&pool->lock);
    pool->settings = POOL_DEFAULT_SETTINGS;
    pool_update_excess(pool);
    pool->usage.used_high = pool->usage.used;
    pool->usage.reserved_high = pool->usage.reserved;
    pool->peers = entry->read_only_peers = 0;
    lock_release(&pool->lock);
}

static void restore_default(struct pool_choice *choice)
{
    if (choice->by_default)
        renew(choice->by_default);
    set_current(choice, choice->by_default);
}

void pools_reset(struct device *device)
{
    lock_acquire(&device->pools_lock);
    for (struct pool_entry *entry = first_of(device); entry; entry = entry->next)
        pool_trim(&entry->pool, 0);
    restore_default(&device->device_pools);
    restore_default(&device->managed_pools);
    lock_release(&device->pools_lock);
}

void pools_usage(const struct device *device, bool includes_host, uint64_t *used,
                 uint64_t *reserved)
{
    *used = *reserved = 0;
    for (struct pool_entry *entry = first_of(device); entry; entry = entry->next) {
        if (!includes_host && pool_is_on_host(entry))
            continue;
        lock_acquire(&entry->pool.lock);
        *used += entry->pool.usage.used;
        *reserved += entry->pool.usage.reserved;
        lock_release(&entry->pool.lock);
    }
}
