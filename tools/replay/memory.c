#include "tools/replay/memory.h"

#include "tools/replay/claims.h"
#include "tools/replay/hip.h"
#include "tools/replay/player.h"
#include "tools/replay/regions.h"
#include "tools/replay/resources.h"
#include "tools/replay/streams.h"

#include <errno.h>
#include <sys/mman.h>

/* HIP 7's hipMemAllocationTypeUncached, which is the only fine-grained kind that can be mapped. */
#define ALLOCATION_TYPE_UNCACHED ((hipMemAllocationType)0x40000000)

static struct areas retired;
static struct areas reservations;
static struct pointer_map physicals;

static void enable_peers(uint64_t device)
{
    hip_select(device);
    for (uint64_t peers = player.survey.devices & ~(UINT64_C(1) << device); peers;
         peers &= peers - 1)
        (void)hip.DeviceEnablePeerAccess(hip_ordinal(lowest_bit(peers)), 0);
}

void memory_start(void)
{
    for (uint64_t left = player.survey.devices; left; left &= left - 1) {
        int can_map = 0;
        (void)hip.DeviceGetAttribute(&can_map, hipDeviceAttributeVirtualMemoryManagementSupported,
                                     hip_ordinal(lowest_bit(left)));
        if (!can_map && player.survey.has_virtual_memory)
            refuse_here("it maps virtual memory, which needs the ROCr of ROCm 6 or later");
        if (!can_map && !player.options.relocates)
            refuse_here("memory cannot have its recorded addresses here, since that needs the "
                        "virtual memory management of ROCm 6 or later; --relocate does without");
        if (player.options.relocates)
            enable_peers(lowest_bit(left));
    }
}

static void reserve(struct area area)
{
    void *base = NULL;
    if (claims_cover(area)) {
        claims_give_up(area);
        HIP(MemAddressReserve, &base, area.size, HOST_PAGE, (void *)area.base, 0);
    }
    if ((uintptr_t)base != area.base)
        refuse_here("the %zu bytes at %p cannot have their recorded address, since %s%s", area.size,
                    (void *)area.base, base ? "the runtime chose another" : "it is taken",
                    player.survey.has_virtual_memory ? "" : "; --relocate does without");
}

static void unreserve(struct area area)
{
    HIP(MemAddressFree, (void *)area.base, area.size);
    claims_restore(area);
}

static hipMemGenericAllocationHandle_t create_physical(uint64_t size, uint64_t device,
                                                       uint64_t kind)
{
    hipMemAllocationProp properties = {.type = kind == STORED_DEVICE ? hipMemAllocationTypePinned
                                                                     : ALLOCATION_TYPE_UNCACHED,
                                       .location = {hipMemLocationTypeDevice, hip_ordinal(device)}};
    hipMemGenericAllocationHandle_t physical = NULL;
    if (hip.MemCreate(&physical, size, &properties, 0) != hipSuccess) {
        memory_release_retired();
        HIP(MemCreate, &physical, size, &properties, 0);
    }
    return physical;
}

static hipError_t permit(struct area area, uint64_t device, bool reads, bool writes)
{
    hipMemAccessFlags flags = reads ? hipMemAccessFlagsProtRead : hipMemAccessFlagsProtNone;
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, hip_ordinal(device)},
                               writes ? hipMemAccessFlagsProtReadWrite : flags};
    return hip.MemSetAccess((void *)area.base, area.size, &access, 1);
}

static void place_on_device(struct region *region)
{
    static const unsigned int flags[] = {hipDeviceMallocDefault, hipDeviceMallocFinegrained,
                                         hipDeviceMallocUncached};
    struct area area = region->recorded;
    if (player.options.relocates) {
        size_t alignment = player.survey.has_resources ? RESOURCE_ALIGNMENT : 1;
        hip_select(region->device);
        HIP(ExtMallocWithFlags, &region->allocated, area.size + alignment - 1, flags[region->kind]);
        uintptr_t base = (uintptr_t)region->allocated;
        region->actual.base = base + (area.base - base) % alignment;
        return;
    }
    hipMemGenericAllocationHandle_t physical =
        create_physical(area.size, region->device, region->kind);
    reserve(area);
    HIP(MemMap, (void *)area.base, area.size, 0, physical, 0);
    HIP(MemRelease, physical);
    hip_check(permit(area, region->device, true, true), "hipMemSetAccess");
    region->readers = region->writers = UINT64_C(1) << region->device;
}

/* Registered ranges may share their first and last pages with others. */
static void place_on_host(struct region *region)
{
    struct area area = region->recorded;
    struct area pages = area_rounded(area, HOST_PAGE);
    if (!budget_has_room(area.size))
        memory_release_retired();
    budget_take(area.size);
    uint8_t *first = (uint8_t *)pages.base;
    if (!claims_cover(pages) || mprotect(first, pages.size, PROT_READ | PROT_WRITE) != 0)
        first = mmap(NULL, pages.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED)
        refuse_here("cannot have %zu bytes of host memory: %s", area.size, strerror(errno));
    region->host = first + (area.base - pages.base);
    void *for_gpus = region->host;
    if (player.survey.devices) {
        HIP(HostRegister, region->host, area.size, hipHostRegisterPortable | hipHostRegisterMapped);
        HIP(HostGetDevicePointer, &for_gpus, region->host, 0);
    }
    region->actual.base = (uintptr_t)for_gpus;
}

static void release_on_host(const struct region *region)
{
    struct area area = {(uintptr_t)region->host, region->recorded.size};
    struct area pages = area_rounded(area, HOST_PAGE);
    uintptr_t first_own = align_up(area.base, HOST_PAGE);
    uintptr_t end_of_own = (area.base + area.size) / HOST_PAGE * HOST_PAGE;
    if (player.survey.devices)
        HIP(HostUnregister, region->host);
    if (area.base != region->recorded.base)
        munmap((void *)pages.base, pages.size);
    else if (first_own < end_of_own)
        madvise((void *)first_own, end_of_own - first_own, MADV_DONTNEED);
    budget_return(area.size);
}

static void release(struct region *region)
{
    if (region->host) {
        release_on_host(region);
    } else if (player.options.relocates && !region->is_mapping) {
        HIP(Free, region->allocated);
    } else {
        HIP(MemUnmap, (void *)region->actual.base, region->actual.size);
        if (!region->is_mapping)
            unreserve(region->actual);
    }
    player_free(region);
}

void memory_release_retired(void)
{
    if (areas_any(&retired))
        streams_sync_all();
    for (struct area *area = NULL; (area = areas_any(&retired));) {
        areas_remove(&retired, area);
        release((struct region *)area);
    }
}

static struct area area_of(uint64_t address, uint64_t size)
{
    struct area area = {address, size};
    if (!area_is_possible(area))
        refuse_damaged("it has %zu bytes of memory at %p", area.size, (void *)area.base);
    return area;
}

/* A program may unmap memory that is still registered, and ROCr may then hand out its addresses. */
static void check_vacant(struct area area)
{
    for (struct region *stale = NULL; (stale = regions_find(area)) && stale->host;) {
        regions_remove(stale);
        table_of_areas_add(&retired, &stale->recorded);
    }
    if (regions_find(area) || areas_find(&reservations, area))
        refuse_damaged("its %zu bytes of memory at %p overlap others", area.size,
                       (void *)area.base);
    if (areas_find(&retired, area))
        memory_release_retired();
}

static void obtain(const struct record_memory *memory)
{
    if (memory->kind > STORED_HOST)
        refuse_damaged("it has memory of an unknown kind");
    struct region wanted = {.recorded = area_of(memory->address, memory->size),
                            .kind = (enum stored_kind)memory->kind,
                            .device = memory->device};
    if (wanted.kind != STORED_HOST)
        wanted.recorded = area_rounded(wanted.recorded, HOST_PAGE);
    wanted.actual = wanted.recorded;

    struct region *region = (struct region *)areas_find(&retired, wanted.recorded);
    if (region && !memcmp(&region->recorded, &wanted.recorded, sizeof(struct area)) &&
        region->kind == wanted.kind && region->device == wanted.device) {
        areas_remove(&retired, &region->recorded);
    } else {
        check_vacant(wanted.recorded);
        region = memcpy(player_allocate(sizeof(*region)), &wanted, sizeof(wanted));
        if (wanted.kind == STORED_HOST)
            place_on_host(region);
        else
            place_on_device(region);
    }
    regions_add(region);
}

static void unmap(const struct record_memory *memory)
{
    struct region *region = regions_at(memory->address);
    bool is_registration = memory->kind == STORED_HOST;
    if (is_registration &&
        !(region && region->host && !region->has_blocks && region->recorded.size == memory->size))
        return;
    if (!region || region->variables)
        refuse_damaged("it unmaps %p, where it has no memory", (void *)memory->address);
    regions_remove(region);
    /* The program's own hipMemUnmap waited too. */
    if (region->is_mapping)
        streams_sync_device(region->device);
    if (region->is_mapping || streams_are_idle())
        release(region);
    else
        table_of_areas_add(&retired, &region->recorded);
}

static void reserve_for_program(struct area area)
{
    if (area.base % HOST_PAGE != 0 || area.size % HOST_PAGE != 0)
        refuse_damaged("it reserves part of a page");
    check_vacant(area);
    reserve(area);
    table_of_areas_add_copy(&reservations, area);
}

static void unreserve_for_program(uintptr_t address)
{
    struct area *area = areas_at(&reservations, address);
    if (!area || regions_find(*area))
        refuse_damaged("it frees the addresses at %p, which are not reserved and empty",
                       (void *)address);
    areas_remove(&reservations, area);
    unreserve(*area);
    player_free(area);
}

struct physical {
    hipMemGenericAllocationHandle_t handle;
    struct record_physical recorded;
};

static void create_for_program(const struct record_physical *recorded)
{
    struct physical *physical = player_allocate(sizeof(*physical));
    *physical = (struct physical){create_physical(recorded->size, recorded->device, recorded->kind),
                                  *recorded};
    table_set(&physicals, recorded->id, physical);
}

static struct physical *physical_of(uint64_t id)
{
    struct physical *physical = table_get(&physicals, id);
    if (!physical)
        refuse_damaged("it uses physical memory that it does not have");
    return physical;
}

static void release_for_program(uint64_t id)
{
    struct physical *physical = physical_of(id);
    HIP(MemRelease, physical->handle);
    table_set(&physicals, id, NULL);
    player_free(physical);
}

static void map_for_program(struct area area, const struct physical *physical)
{
    const struct area *reservation = areas_at(&reservations, area.base);
    if (!reservation || !area_contains(*reservation, area) || area.size > physical->recorded.size)
        refuse_damaged("it maps %zu bytes at %p, which it has not reserved and created", area.size,
                       (void *)area.base);
    struct region *region = player_allocate(sizeof(*region));
    *region = (struct region){area, area,
                              physical->recorded.kind == STORED_DEVICE ? STORED_DEVICE
                                                                       : STORED_DEVICE_UNCACHED,
                              physical->recorded.device, .is_mapping = true};
    regions_add(region);
    HIP(MemMap, (void *)area.base, area.size, 0, physical->handle, 0);
}

/* A peer that cannot be given access here matters only if its kernels use the memory. */
static void set_access(const struct record_access *access)
{
    struct region *region = regions_at(access->address);
    if (!region || region->variables)
        refuse_damaged("it gives access to %p, where it has no memory", (void *)access->address);
    if (region->host || (player.options.relocates && !region->is_mapping))
        return;
    uint64_t changed = (access->readers ^ region->readers) | (access->writers ^ region->writers);
    for (uint64_t left = changed & player.survey.devices; left; left &= left - 1) {
        uint32_t device = lowest_bit(left);
        (void)permit(region->actual, device, access->readers >> device & 1,
                     access->writers >> device & 1);
    }
    region->readers = access->readers;
    region->writers = access->writers;
}

void memory_replay(const struct record *record)
{
    const struct record_memory *memory = &record->memory;
    switch (record->type) {
    case RECORD_MEMORY:
        obtain(memory);
        break;
    case RECORD_RESERVE:
        reserve_for_program(area_of(memory->address, memory->size));
        break;
    case RECORD_PHYSICAL:
        create_for_program(&record->physical);
        break;
    case RECORD_RELEASE:
        release_for_program(record->id);
        break;
    case RECORD_MAP:
        map_for_program(area_of(record->map.address, record->map.size),
                        physical_of(record->map.physical));
        break;
    case RECORD_ACCESS:
        set_access(&record->access);
        break;
    case RECORD_UNMAP:
        unmap(memory);
        break;
    case RECORD_UNRESERVE:
        unreserve_for_program(memory->address);
        break;
    default:
        regions_add_block((struct area){memory->address, memory->size});
    }
}
