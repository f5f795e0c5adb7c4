#include "graph/model/graph_alloc.h"

#include "base/log.h"
#include "base/pointer_map.h"
#include "graph/stream/gate.h"

#include <stdlib.h>

/* Each current figure is followed by its high mark. */
#define STATISTIC_COUNT (hipGraphMemAttrReservedMemHigh + 1)

static struct {
    struct lock lock;
    struct pointer_map by_base;
    struct list allocated;
    uint64_t statistics[AGENT_LIMIT][STATISTIC_COUNT];
} regions = {.lock = LOCK_INITIALIZER(LOCK_GRAPH_MEMORY),
             .allocated = {&regions.allocated, &regions.allocated}};

static void tally(const struct region *region, hipGraphMemAttributeType current, size_t before,
                  size_t after)
{
    uint64_t *figure = &regions.statistics[region->memory.device][current];
    figure[0] += after - before;
    figure[1] = max_u64(figure[0], figure[1]);
}

hipError_t region_create(void *base, struct region **created)
{
    struct allocation memory;
    address_map_find((uintptr_t)base, &memory);
    struct region *region = malloc(sizeof(*region));
    lock_acquire(&regions.lock);
    bool is_listed = region && pointer_map_set(&regions.by_base, base, region);
    if (is_listed) {
        *region = (struct region){.memory = memory, .references = 1};
        tally(region, hipGraphMemAttrReservedMemCurrent, 0, memory.size);
        *created = region;
    }
    lock_release(&regions.lock);
    if (is_listed)
        return hipSuccess;
    free(region);
    heap_free(&memory);
    return fail_no_host_memory();
}

void region_retain(struct region *region)
{
    lock_acquire(&regions.lock);
    region->references++;
    lock_release(&regions.lock);
}

static void give_back(struct deferral *deferral)
{
    struct region *region = CONTAINER_OF(deferral, struct region, deferral);
    heap_free(&region->memory);
    lock_acquire(&regions.lock);
    tally(region, hipGraphMemAttrReservedMemCurrent, region->memory.size, 0);
    lock_release(&regions.lock);
    free(region);
}

void region_release(struct region *region)
{
    lock_acquire(&regions.lock);
    bool is_last = --region->references == 0;
    if (is_last)
        pointer_map_set(&regions.by_base, (const void *)region->memory.base, NULL);
    lock_release(&regions.lock);
    if (is_last)
        defer(&region->deferral, region->last_use, give_back);
}

bool region_exists_at(const void *base)
{
    return pointer_map_get(&regions.by_base, base) != NULL;
}

struct region *region_find(const void *base)
{
    lock_acquire(&regions.lock);
    struct region *region = pointer_map_get(&regions.by_base, base);
    if (region)
        region->references++;
    lock_release(&regions.lock);
    return region;
}

/* The caller has a reference of its own. */
static void set_allocated(struct region *region, size_t bytes)
{
    if (bytes && !region->allocated_bytes) {
        region->references++;
        list_append(&regions.allocated, &region->among_allocated);
    } else if (!bytes && region->allocated_bytes) {
        region->references--;
        list_remove(&region->among_allocated);
    }
    tally(region, hipGraphMemAttrUsedMemCurrent, region->allocated_bytes, bytes);
    region->allocated_bytes = bytes;
}

static hipError_t not_allocated(const struct region *region)
{
    return fail(hipErrorInvalidValue,
                "%p is not allocated: its graph has not been launched, or it was freed since",
                (void *)region->memory.base);
}

hipError_t region_free(struct region *region, struct point last_use)
{
    lock_acquire(&regions.lock);
    bool was_allocated = region->allocated_bytes > 0;
    if (was_allocated) {
        set_allocated(region, 0);
        region->last_use = last_use;
    }
    lock_release(&regions.lock);
    return was_allocated ? hipSuccess : not_allocated(region);
}

static struct region *find_allocated(uint32_t device)
{
    struct region *found = NULL;
    lock_acquire(&regions.lock);
    for (struct list *link = regions.allocated.next; !found && link != &regions.allocated;
         link = link->next) {
        struct region *region = CONTAINER_OF(link, struct region, among_allocated);
        if (region->memory.device == device) {
            found = region;
            found->references++;
            set_allocated(found, 0);
        }
    }
    lock_release(&regions.lock);
    return found;
}

void regions_free_all(uint32_t device)
{
    for (struct region *region = find_allocated(device); region; region = find_allocated(device))
        region_release(region);
}

static hipError_t rehearse(struct region_task *const tasks[], size_t count, bool frees_first)
{
    for (size_t i = count; i-- > 0;) {
        struct region *region = tasks[i]->region;
        region->would_be_allocated = region->allocated_bytes && !(frees_first && tasks[i]->bytes);
    }
    for (size_t i = 0; i < count; i++) {
        struct region *region = tasks[i]->region;
        if (tasks[i]->bytes && region->would_be_allocated)
            return fail(hipErrorInvalidValue,
                        "%p is still allocated by the last launch; free it, or instantiate the "
                        "graph with hipGraphInstantiateFlagAutoFreeOnLaunch",
                        (void *)region->memory.base);
        if (!tasks[i]->bytes && !region->would_be_allocated)
            return not_allocated(region);
        region->would_be_allocated = tasks[i]->bytes > 0;
    }
    return hipSuccess;
}

hipError_t regions_prepare_launch(struct region_task *const tasks[], size_t count, bool frees_first,
                                  struct stream *stream)
{
    lock_acquire(&regions.lock);
    hipError_t error = rehearse(tasks, count, frees_first);
    for (size_t i = 0; i < count && !error; i++) {
        struct point last_use = tasks[i]->region->last_use;
        if (last_use.timeline && last_use.timeline != &stream->timeline) {
            lock_release(&regions.lock);
            error = gate_submit_waits(stream, &last_use, 1);
            lock_acquire(&regions.lock);
        }
    }
    lock_release(&regions.lock);
    return error;
}

void regions_note_launch(struct region_task *const tasks[], size_t count, bool is_whole,
                         struct point end)
{
    lock_acquire(&regions.lock);
    for (size_t i = 0; i < count; i++) {
        if (is_whole)
            set_allocated(tasks[i]->region, tasks[i]->bytes);
        tasks[i]->region->last_use = end;
    }
    lock_release(&regions.lock);
}

uint64_t regions_statistic(uint32_t device, hipGraphMemAttributeType which)
{
    lock_acquire(&regions.lock);
    uint64_t bytes = regions.statistics[device][which];
    lock_release(&regions.lock);
    return bytes;
}

void regions_reset_high_mark(uint32_t device, hipGraphMemAttributeType which)
{
    lock_acquire(&regions.lock);
    regions.statistics[device][which] = regions.statistics[device][which - 1];
    lock_release(&regions.lock);
}
