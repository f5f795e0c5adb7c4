/* Sorts the accesses of kernels and transfers by the kind of memory that they touch. */
#include <inttypes.h>
#include <string.h>

#include "base/report.h"
#include "base/util.h"
#include "check/check.h"
#include "check/hidden_writes.h"
#include "check/record.h"

/* What an access does, as bits. An atomic both reads and writes. */
enum {
    READS = 1,
    WRITES = 2,
    SYNCHRONISES = 4,
    USES_CACHE = 8, /* it is a kernel's data access */
};

/* A page in which accesses of one kind need only be remembered, for the rest of a step. */
struct shortcut {
    uint64_t page_and_intent;
    uint64_t step;
    struct byte_set *bytes; /* or NULL */
};

/* The step of the one kernel that is running. Nothing else changes while it lasts. */
static struct {
    uint64_t number;
    struct region regions[2][4]; /* recently read, and recently written */
    unsigned regions_found;
    bool writes_through; /* an atomic or volatile write must not stay hidden */
} step;

static struct shortcut shortcuts[8192];

static struct shortcut *shortcut_for(uint64_t address, unsigned intent)
{
    return &shortcuts[(2 * (address / PAGE_BYTES) + !!(intent & WRITES)) % ARRAY_SIZE(shortcuts)];
}

static bool take_shortcut(const struct isa_range *range, unsigned intent)
{
    const struct shortcut *shortcut = shortcut_for(range->address, intent);
    uint64_t start = range->address % PAGE_BYTES;
    if (shortcut->page_and_intent != (page_floor(range->address) | intent) ||
        shortcut->step != step.number || start + range->size > PAGE_BYTES)
        return false;
    if (shortcut->bytes)
        byte_set_add(shortcut->bytes, (unsigned)start, (unsigned)(start + range->size));
    return true;
}

static bool hides_writes(const struct region *region)
{
    return region->in_host_memory && !region->fine_grained;
}

/* Fine-grained memory is meant for live sharing, so it orders work and has no races. */
static void touch_fine_grained(struct work *work, unsigned intent, uint64_t address, uint64_t size)
{
    if ((intent & READS) && (intent & SYNCHRONISES))
        order_shared_read(work);
    if (intent & WRITES) {
        order_shared_write(work);
        waits_overwritten(address, size);
    }
}

static void report_stale_read(const struct work *work, uint64_t address)
{
    const struct work_label *label = &work->record->actor->label;
    if (finding_is_new(FINDING_STALE_READ, label, label))
        report("weak fence: %s reads %#" PRIx64
               "\n  which is host memory that has changed since this GPU cached it"
               "\n  no system-scope acquire precedes the read",
               label_name(label).text, address);
}

static void touch_coarse_page(struct work *work, unsigned intent, const struct region *region,
                              uint64_t address, unsigned size)
{
    void *host = region_at(region, address);
    bool synchronises = intent & SYNCHRONISES;
    struct touch_result read = {.page_is_harmless = true};
    struct touch_result write = {.page_is_harmless = true};
    if (intent & READS)
        read =
            history_touch(work, synchronises ? TOUCH_SYNC_READ : TOUCH_READ, address, host, size);
    if (intent & WRITES)
        write =
            history_touch(work, synchronises ? TOUCH_SYNC_WRITE : TOUCH_WRITE, address, host, size);
    if (!(intent & USES_CACHE))
        return;

    if (hides_writes(region)) {
        unsigned stale = hidden_prepare(work->queue->setup.gpu, host, size, intent & WRITES);
        if (stale < size && !synchronises)
            report_stale_read(work, address + stale);
        step.writes_through |= synchronises && (intent & WRITES);
    } else if (read.page_is_harmless && write.page_is_harmless) {
        *shortcut_for(address, intent) = (struct shortcut){
            .page_and_intent = page_floor(address) | intent,
            .step = step.number,
            .bytes = write.bytes ? write.bytes : read.bytes,
        };
    }
}

static void touch(struct work *work, unsigned intent, const struct region *region, uint64_t address,
                  uint64_t size)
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
        touch(work, writes ? WRITES : READS, region, address, size);
}

/* Returns NULL if the access is going to fault. */
static const struct region *find_region(unsigned gpu, uint64_t address, bool writes)
{
    struct region *recent = step.regions[writes];
    for (size_t i = 0; i < ARRAY_SIZE(step.regions[0]); i++) {
        if (address >= recent[i].start && address < recent[i].end)
            return &recent[i];
    }
    struct region *region = &recent[step.regions_found++ % ARRAY_SIZE(step.regions[0])];
    return vm_translate(gpu, address, writes ? VM_WRITE : VM_READ, region) ? region : NULL;
}

static void touch_range(struct work *work, unsigned intent, const struct isa_range *range)
{
    for (uint64_t done = 0; done < range->size;) {
        uint64_t address = range->address + done;
        const struct region *region = find_region(work->queue->setup.gpu, address, intent & WRITES);
        if (!region)
            return;
        uint64_t size = min_u64(range->size - done, region->end - address);
        touch(work, intent, region, address, size);
        done += size;
    }
}

void check_kernel_access(void *work, enum isa_access access, enum isa_scope scope,
                         const struct isa_range *ranges, size_t count)
{
    static const unsigned intents[] = {
        [ISA_ACCESS_READ] = USES_CACHE | READS,
        [ISA_ACCESS_WRITE] = USES_CACHE | WRITES,
        [ISA_ACCESS_ATOMIC] = USES_CACHE | READS | WRITES | SYNCHRONISES,
        [ISA_ACCESS_FETCH] = READS,
    };
    unsigned intent = intents[access] | (scope == ISA_SCOPE_GROUP ? 0 : SYNCHRONISES);
    if (access == ISA_ACCESS_READ)
        inputs_read(work, ranges, count);
    for (size_t i = 0; i < count; i++) {
        if (!take_shortcut(&ranges[i], intent))
            touch_range(work, intent, &ranges[i]);
        if (access == ISA_ACCESS_FETCH)
            inputs_fetch(work, ranges[i].address);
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
    if (!work->record)
        return;
    if (step.writes_through)
        hidden_reveal_all(work->queue->setup.gpu);
    hidden_evict_if_full(work->queue->setup.gpu);
    step.number++;
    step.writes_through = false;
    memset(step.regions, 0, sizeof(step.regions));
}
