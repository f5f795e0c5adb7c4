#include "lib/api.h"
#include "lib/checks.h"
#include "lib/device/location.h"
#include "lib/memory/peer.h"
#include "lib/memory/pool_list.h"

hipError_t api_hipMemPoolCreate(hipMemPool_t *pool, const hipMemPoolProps *properties)
{
    if (!pool || !properties)
        return pool ? fail_null(properties) : fail_null(pool);
    /* As in stock HIP, any other type is refused only at an export, so programs leave it unset. */
    bool is_exportable = properties->handleTypes == hipMemHandleTypePosixFileDescriptor;

    struct location home;
    enum pool_memory memory = POOL_OF_DEVICE;
    hipError_t error = location_resolve(properties->location, hipErrorInvalidValue, &home);
    if (!error)
        error = pools_memory_of_type(properties->allocType, home.is_host, &memory);
    if (!error && is_exportable && memory != POOL_OF_DEVICE)
        error = fail(hipErrorNotSupported, "ROCr can share only device memory between processes");
    if (!error)
        error = check_no_capture_since_7("hipMemPoolCreate");
    return error ? error
                 : pools_create(home.device, memory, properties->maxSize,
                                is_exportable ? POOL_EXPORTABLE : POOL_EXPLICIT, pool);
}

hipError_t api_hipMemPoolDestroy(hipMemPool_t pool)
{
    hipError_t error = check_no_capture_since_7("hipMemPoolDestroy");
    checker_trim();
    return error ? error : pools_destroy(pool);
}

hipError_t api_hipMemPoolTrimTo(hipMemPool_t pool, size_t bytes_to_keep)
{
    struct pool_entry *entry = NULL;
    hipError_t error = pools_resolve(pool, &entry);
    checker_trim();
    /* The program wants the memory back, so the heap does not keep a slab of it either. */
    if (!error && pool_trim(&entry->pool, bytes_to_keep))
        heap_trim(entry->pool.heap);
    return error;
}

/* Returns the attribute's `enum reuse`, or zero if it is not one of the three policies. */
static uint32_t policy_of(hipMemPoolAttr attribute)
{
    switch (attribute) {
    case hipMemPoolReuseFollowEventDependencies:
        return REUSE_AWAITED;
    case hipMemPoolReuseAllowOpportunistic:
        return REUSE_COMPLETE;
    case hipMemPoolReuseAllowInternalDependencies:
        return REUSE_BY_WAITING;
    default:
        return 0;
    }
}

static uint64_t *number_of(struct pool *pool, hipMemPoolAttr attribute)
{
    switch (attribute) {
    case hipMemPoolAttrReleaseThreshold:
        return &pool->settings.release_threshold;
    case hipMemPoolAttrReservedMemCurrent:
        return &pool->usage.reserved;
    case hipMemPoolAttrReservedMemHigh:
        return &pool->usage.reserved_high;
    case hipMemPoolAttrUsedMemCurrent:
        return &pool->usage.used;
    case hipMemPoolAttrUsedMemHigh:
        return &pool->usage.used_high;
    default:
        return NULL;
    }
}

static hipError_t resolve_attribute(hipMemPool_t handle, hipMemPoolAttr attribute,
                                    const void *value, struct pool **pool)
{
    struct pool_entry *entry = NULL;
    hipError_t error = value ? pools_resolve(handle, &entry) : fail_null(value);
    if (error)
        return error;
    *pool = &entry->pool;
    return policy_of(attribute) || number_of(*pool, attribute)
               ? hipSuccess
               : fail(hipErrorInvalidValue, "%d is not a hipMemPoolAttr", (int)attribute);
}

static hipError_t set_number(struct pool *pool, hipMemPoolAttr attribute, uint64_t number)
{
    if (attribute == hipMemPoolAttrReleaseThreshold)
        pool->settings.release_threshold = number;
    else if (attribute == hipMemPoolAttrReservedMemHigh && number == 0)
        pool->usage.reserved_high = pool->usage.reserved;
    else if (attribute == hipMemPoolAttrUsedMemHigh && number == 0)
        pool->usage.used_high = pool->usage.used;
    else
        return fail(hipErrorInvalidValue,
                    "of a pool's statistics only the high marks can be set, and only to 0");
    return hipSuccess;
}

hipError_t api_hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void *value)
{
    struct pool *resolved = NULL;
    hipError_t error = resolve_attribute(pool, attribute, value, &resolved);
    if (error)
        return error;
    uint32_t policy = policy_of(attribute);
    lock_acquire(&resolved->lock);
    if (!policy)
        error = set_number(resolved, attribute, *(const uint64_t *)value);
    else if (*(const int *)value)
        resolved->settings.reuse |= policy;
    else
        resolved->settings.reuse &= ~policy;
    pool_update_excess(resolved);
    lock_release(&resolved->lock);
    return error;
}

hipError_t api_hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void *value)
{
    struct pool *resolved = NULL;
    hipError_t error = resolve_attribute(pool, attribute, value, &resolved);
    if (error)
        return error;
    const uint64_t *number = number_of(resolved, attribute);
    lock_acquire(&resolved->lock);
    if (number)
        *(uint64_t *)value = *number;
    else
        *(int *)value = (resolved->settings.reuse & policy_of(attribute)) != 0;
    lock_release(&resolved->lock);
    return hipSuccess;
}

static bool always_has_access(const struct pool_entry *entry, const struct device *device)
{
    return pool_is_on_host(entry) || entry->device == device;
}

struct access {
    uint64_t peers;
    uint64_t read_only;
};

static hipError_t apply_access(const struct pool_entry *entry, const hipMemAccessDesc *wanted,
                               struct access *access)
{
    struct location accessor;
    hipError_t error = location_resolve(wanted->location, hipErrorInvalidDevice, &accessor);
    if (!error)
        error = check_access_flags(wanted->flags);
    if (error)
        return error;
    bool grants = wanted->flags != hipMemAccessFlagsProtNone;
    if (accessor.is_host)
        return grants == pool_is_on_host(entry)
                   ? hipSuccess
                   : fail(hipErrorInvalidValue,
                          "the host always has access to a pool of host or managed memory, and "
                          "never to one of device memory");
    const struct device *device = accessor.device;
    if (always_has_access(entry, device))
        return grants ? hipSuccess
                      : fail(hipErrorInvalidDevice, "device %d cannot lose its access to this pool",
                             wanted->location.id);
    if (grants && !peer_is_reachable(device, entry->device))
        return fail(hipErrorInvalidDevice, "device %d cannot reach the memory of device %u",
                    wanted->location.id, entry->device->agent->ordinal);

    uint64_t bit = agent_bit(device->agent);
    access->peers = grants ? access->peers | bit : access->peers & ~bit;
    access->read_only = wanted->flags == hipMemAccessFlagsProtRead ? access->read_only | bit
                                                                   : access->read_only & ~bit;
    return hipSuccess;
}

hipError_t api_hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc *list, size_t count)
{
    struct pool_entry *entry = NULL;
    hipError_t error = list ? pools_resolve(pool, &entry) : fail_null(list);
    if (error)
        return error;
    if (count > agent_count + (pool_is_on_host(entry) ? 1 : 0))
        return fail(hipErrorInvalidDevice, "the list has %zu entries for %u devices", count,
                    agent_count);

    lock_acquire(&entry->pool.lock);
    struct access access = {entry->pool.peers, entry->read_only_peers};
    for (size_t i = 0; i < count && !error; i++)
        error = apply_access(entry, &list[i], &access);
    if (!error)
        error = slabs_map(&entry->pool.slabs, access.peers);
    if (!error) {
        entry->pool.peers = access.peers;
        entry->read_only_peers = access.read_only;
        device_note_sharers(entry->device, access.peers);
    }
    lock_release(&entry->pool.lock);
    return error;
}

hipError_t api_hipMemPoolGetAccess(hipMemAccessFlags *flags, hipMemPool_t pool,
                                   hipMemLocation *location)
{
    if (!flags || !location)
        return flags ? fail_null(location) : fail_null(flags);
    struct pool_entry *entry = NULL;
    struct location accessor;
    if (pools_resolve(pool, &entry) || location_resolve(*location, hipErrorInvalidValue, &accessor))
        return hipErrorInvalidValue;
    if (accessor.is_host) {
        *flags =
            pool_is_on_host(entry) ? hipMemAccessFlagsProtReadWrite : hipMemAccessFlagsProtNone;
        return hipSuccess;
    }

    const struct device *device = accessor.device;
    lock_acquire(&entry->pool.lock);
    if (entry->read_only_peers & agent_bit(device->agent))
        *flags = hipMemAccessFlagsProtRead;
    else if (always_has_access(entry, device) || entry->pool.peers & agent_bit(device->agent))
        *flags = hipMemAccessFlagsProtReadWrite;
    else
        *flags = hipMemAccessFlagsProtNone;
    lock_release(&entry->pool.lock);
    return hipSuccess;
}
