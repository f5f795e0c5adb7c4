/* Sorts the accesses of kernels and transfers by the kind of memory that they touch. */
#include <string.h>

#include "base/util.h"
#include "check/check.h"
#include "check/hidden_writes.h"
#include "check/record.h"

/* An instruction's accesses, as the checks class them. An atomic both reads and writes. */
struct intent {
    bool reads;
    bool writes;
    bool synchronises;
    bool is_cached; /* it is a kernel's data access */
};

static bool hides_writes(const struct region *region)
{
    return region->in_host_memory && !region->fine_grained;
}

/* Fine-grained memory is meant for live sharing, so it orders work and has no races. */
static void touch_fine_grained(struct work *work, struct intent intent, uint64_t address,
                               uint64_t size)
{
    if (intent.reads && intent.synchronises)
        order_shared_read(work);
    if (intent.writes) {
        order_shared_write(work);
        waits_overwritten(address, size);
    }
}

static void touch_coarse_page(struct work *work, struct intent intent, const struct region *region,
                              uint64_t address, unsigned size)
{
    void *host = region_at(region, address);
    if (intent.reads)
        history_touch(work, intent.synchronises ? TOUCH_SYNC_READ : TOUCH_READ, address, host,
                      size);
    if (intent.writes)
        history_touch(work, intent.synchronises ? TOUCH_SYNC_WRITE : TOUCH_WRITE, address, host,
                      size);
    if (intent.is_cached && hides_writes(region)) {
        hidden_prepare(work->queue->setup.gpu, host, size, intent.writes);
        work->record->writes_through |= intent.writes && intent.synchronises;
    }
}

static void touch(struct work *work, struct intent intent, const struct region *region,
                  uint64_t address, uint64_t size)
{
    if (region->fine_grained) {
        touch_fine_grained(work, intent, address, size);
        return;
    }
    for (uint64_t end = address + size; address < end;) {
        uint64_t next = min_u64(end, page_floor(address) + PAGE_BYTES);
        touch_coarse_page(work, intent, region, address, (unsigned)(next - address));
        address = next;
    }
}

void check_transfer(struct work *work, const struct region *region, uint64_t address, uint64_t size,
                    bool writes)
{
    if (work->record)
        touch(work, (struct intent){.reads = !writes, .writes = writes}, region, address, size);
}

/* Returns NULL if the access is going to fault. */
static const struct region *find_region(struct work *work, uint64_t address, bool writes)
{
    struct region *recent = work->record->recent_regions[writes];
    for (size_t i = 0; i < RECENT_REGIONS; i++) {
        if (address >= recent[i].start && address < recent[i].end)
            return &recent[i];
    }
    struct region *region = &recent[work->record->regions_found++ % RECENT_REGIONS];
    return vm_translate(work->queue->setup.gpu, address, writes ? VM_WRITE : VM_READ, region)
               ? region
               : NULL;
}

void check_kernel_access(void *context, enum isa_access access, enum isa_scope scope,
                         const struct isa_range *ranges, size_t count)
{
    struct work *work = context;
    const struct intent intent = {
        .reads = access != ISA_ACCESS_WRITE,
        .writes = access == ISA_ACCESS_WRITE || access == ISA_ACCESS_ATOMIC,
        .synchronises = access == ISA_ACCESS_ATOMIC || scope != ISA_SCOPE_GROUP,
        .is_cached = access != ISA_ACCESS_FETCH,
    };
    for (const struct isa_range *range = ranges; range < ranges + count; range++) {
        if (access == ISA_ACCESS_READ)
            inputs_read(work, range->address, range->size);
        for (uint64_t done = 0; done < range->size;) {
            uint64_t address = range->address + done;
            const struct region *region = find_region(work, address, intent.writes);
            if (!region)
                break;
            uint64_t size = min_u64(range->size - done, region->end - address);
            touch(work, intent, region, address, size);
            done += size;
        }
        if (access == ISA_ACCESS_FETCH)
            inputs_fetch(work, range->address);
    }
}

void check_kernel_cache_op(void *work, enum isa_cache_op op, enum isa_scope scope)
{
    if (scope == ISA_SCOPE_GROUP)
        return;
    hsa_fence_scope_t fence =
        scope == ISA_SCOPE_SYSTEM ? HSA_FENCE_SCOPE_SYSTEM : HSA_FENCE_SCOPE_AGENT;
    if (op == ISA_CACHE_WRITE_BACK)
        order_release(work, fence);
    else
        order_acquire(work, fence);
}

void check_kernel_window(const struct work *work, const struct region *region, uint64_t address,
                         struct isa_window *window)
{
    if (!work->record || !hides_writes(region))
        return;
    uint64_t page = page_floor(address);
    *window = (struct isa_window){
        .base = page,
        .size = PAGE_BYTES,
        .host = hidden_page(work->queue->setup.gpu, region_at(region, page)),
    };
}

void check_kernel_paused(struct work *work)
{
    struct record *record = work->record;
    if (!record)
        return;
    if (record->writes_through)
        hidden_reveal_all(work->queue->setup.gpu);
    record->writes_through = false;
    hidden_tidy(work->queue->setup.gpu);
    /* The page table may change before the next step. */
    memset(record->recent_regions, 0, sizeof(record->recent_regions));
}
