#include "lib/api.h"
#include "lib/checks.h"
#include "lib/memory/peer.h"
#include "lib/memory/pool_list.h"

/* Some of these calls answer a wrong ordinal with an invalid value, as stock HIP's do. */
static hipError_t resolve_as_value(int ordinal, struct device **device)
{
    return device_resolve(ordinal, device) ? hipErrorInvalidValue : hipSuccess;
}

hipError_t api_hipDeviceGetDefaultMemPool(hipMemPool_t *pool, int device)
{
    struct device *resolved = NULL;
    hipError_t error = pool ? device_resolve(device, &resolved) : fail_null(pool);
    return error ? error : pools_default(resolved, pool);
}

hipError_t api_hipDeviceGetMemPool(hipMemPool_t *pool, int device)
{
    struct device *resolved = NULL;
    struct pool_entry *entry = NULL;
    hipMemPool_t handle = NULL;
    hipError_t error = pool ? resolve_as_value(device, &resolved) : fail_null(pool);
    if (!error)
        error = pools_current(resolved, &entry, &handle);
    if (!error)
        *pool = handle;
    return error;
}

hipError_t api_hipDeviceSetMemPool(int device, hipMemPool_t pool)
{
    struct device *resolved = NULL;
    hipError_t error = resolve_as_value(device, &resolved);
    if (!error)
        error = check_no_capture_since_7("hipDeviceSetMemPool");
    return error ? error : pools_make_current(resolved, pool);
}

/* Pinned memory comes from the NUMA node that is nearest to some GPU. */
static hipError_t find_device_near(int node, struct device **device)
{
    for (uint32_t i = 0; i < agent_count; i++) {
        uint32_t nearest = UINT32_MAX;
        rocr.agent_get_info(agents[i].nearest_cpu, HSA_AGENT_INFO_NODE, &nearest);
        if (node >= 0 && nearest == (uint32_t)node) {
            *device = &devices[i];
            return hipSuccess;
        }
    }
    return fail(hipErrorInvalidValue, "NUMA node %d is not the nearest to any visible GPU", node);
}

static hipError_t resolve_home(hipMemLocation location, struct device **device,
                               enum memory_kind *kind)
{
    *kind = location.type == hipMemLocationTypeDevice ? MEMORY_DEVICE : MEMORY_HOST;
    *device = device_current();
    if (location.type == hipMemLocationTypeDevice)
        return resolve_as_value(location.id, device);
    if (location.type == AQUILA_LOCATION_HOST_NUMA)
        return find_device_near(location.id, device);
    return location.type == AQUILA_LOCATION_HOST
               ? hipSuccess
               : fail(hipErrorInvalidValue, "%d is no location for a pool", (int)location.type);
}

hipError_t api_hipMemPoolCreate(hipMemPool_t *pool, const hipMemPoolProps *properties)
{
    if (!pool || !properties)
        return pool ? fail_null(properties) : fail_null(pool);
    if (properties->allocType != hipMemAllocationTypePinned)
        return fail(hipErrorInvalidValue, "the allocation type must be hipMemAllocationTypePinned");
    bool is_exportable = properties->handleTypes == hipMemHandleTypePosixFileDescriptor;
    if (!is_exportable && properties->handleTypes != hipMemHandleTypeNone)
        return fail(hipErrorInvalidValue, "a pool can be shared only as a file descriptor");

    struct device *device = NULL;
    enum memory_kind kind = MEMORY_DEVICE;
    hipError_t error = resolve_home(properties->location, &device, &kind);
    if (!error && is_exportable && memory_is_host(kind))
        error = fail(hipErrorNotSupported, "ROCr cannot share host memory between processes");
    if (!error)
        error = check_no_capture_since_7("hipMemPoolCreate");
    return error ? error
                 : pools_create(device, kind, properties->maxSize,
                                is_exportable ? POOL_EXPORTABLE : POOL_EXPLICIT, pool);
}

hipError_t api_hipMemPoolDestroy(hipMemPool_t pool)
{
    hipError_t error = check_no_capture_since_7("hipMemPoolDestroy");
    return error ? error : pools_destroy(pool);
}

hipError_t api_hipMemPoolTrimTo(hipMemPool_t pool, size_t bytes_to_keep)
{
    struct pool_entry *entry = NULL;
    hipError_t error = pools_resolve(pool, &entry);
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

static hipError_t resolve_accessor(hipMemLocation location, struct device **device)
{
    return location.type == hipMemLocationTypeDevice
               ? device_resolve(location.id, device)
               : fail(hipErrorInvalidValue, "access to a pool is given to devices only");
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
    struct device *device = NULL;
    hipError_t error = resolve_accessor(wanted->location, &device);
    if (!error)
        error = check_access_flags(wanted->flags);
    if (error)
        return error;
    bool grants = wanted->flags != hipMemAccessFlagsProtNone;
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
    if (count > agent_count)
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
    struct device *device = NULL;
    if (pools_resolve(pool, &entry) || resolve_accessor(*location, &device))
        return hipErrorInvalidValue;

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
