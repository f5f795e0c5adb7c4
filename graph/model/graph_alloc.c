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
} allocs = {.lock = LOCK_INITIALIZER(LOCK_GRAPH_MEMORY),
            .allocated = {&allocs.allocated, &allocs.allocated}};

static void update_statistic(const struct graph_alloc *alloc, hipGraphMemAttributeType current,
                             size_t before, size_t after)
{
    uint64_t *figure = &allocs.statistics[alloc->memory.device][current];
    figure[0] += after - before;
    figure[1] = max_u64(figure[0], figure[1]);
}

hipError_t graph_alloc_create(void *base, struct graph_alloc **created)
{
    struct allocation memory;
    address_map_find((uintptr_t)base, &memory);
    struct graph_alloc *alloc = malloc(sizeof(*alloc));
    lock_acquire(&allocs.lock);
    bool is_listed = alloc && pointer_map_set(&allocs.by_base, base, alloc);
    if (is_listed) {
        *alloc = (struct graph_alloc){.memory = memory, .references = 1};
        update_statistic(alloc, hipGraphMemAttrReservedMemCurrent, 0, memory.size);
        *created = alloc;
    }
    lock_release(&allocs.lock);
    if (is_listed)
        return hipSuccess;
    free(alloc);
    heap_free(&memory);
    return fail_no_host_memory();
}

void graph_alloc_retain(struct graph_alloc *alloc)
{
    lock_acquire(&allocs.lock);
    alloc->references++;
    lock_release(&allocs.lock);
}

static void give_back(struct deferral *deferral)
{
    struct graph_alloc *alloc = CONTAINER_OF(deferral, struct graph_alloc, deferral);
    heap_free(&alloc->memory);
    lock_acquire(&allocs.lock);
    update_statistic(alloc, hipGraphMemAttrReservedMemCurrent, alloc->memory.size, 0);
    lock_release(&allocs.lock);
    free(alloc);
}

void graph_alloc_release(struct graph_alloc *alloc)
{
    lock_acquire(&allocs.lock);
    bool is_last = --alloc->references == 0;
    if (is_last)
        pointer_map_set(&allocs.by_base, (const void *)alloc->memory.base, NULL);
    lock_release(&allocs.lock);
    if (is_last)
        defer(&alloc->deferral, alloc->last_use, give_back);
}

bool graph_alloc_exists_at(const void *base)
{
    return pointer_map_get(&allocs.by_base, base) != NULL;
}

struct graph_alloc *graph_alloc_find(const void *base)
{
    lock_acquire(&allocs.lock);
    struct graph_alloc *alloc = pointer_map_get(&allocs.by_base, base);
    if (alloc)
        alloc->references++;
    lock_release(&allocs.lock);
    return alloc;
}

/* The caller has a reference of its own. */
static void set_allocated(struct graph_alloc *alloc, size_t bytes)
{
    if (bytes && !alloc->allocated_bytes) {
        alloc->references++;
        list_append(&allocs.allocated, &alloc->among_allocated);
    } else if (!bytes && alloc->allocated_bytes) {
        alloc->references--;
        list_remove(&alloc->among_allocated);
    }
    update_statistic(alloc, hipGraphMemAttrUsedMemCurrent, alloc->allocated_bytes, bytes);
    alloc->allocated_bytes = bytes;
}

static hipError_t not_allocated(const struct graph_alloc *alloc)
{
    return fail(hipErrorInvalidValue,
                "%p is not allocated: its graph has not been launched, or it was freed since",
                (void *)alloc->memory.base);
}

hipError_t graph_alloc_free(struct graph_alloc *alloc, struct point last_use)
{
    lock_acquire(&allocs.lock);
    bool was_allocated = alloc->allocated_bytes > 0;
    if (was_allocated) {
        set_allocated(alloc, 0);
        alloc->last_use = last_use;
    }
    lock_release(&allocs.lock);
    return was_allocated ? hipSuccess : not_allocated(alloc);
}

static struct graph_alloc *find_allocated(uint32_t device)
{
    struct graph_alloc *found = NULL;
    lock_acquire(&allocs.lock);
    for (struct list *link = allocs.allocated.next; !found && link != &allocs.allocated;
         link = link->next) {
        struct graph_alloc *alloc = CONTAINER_OF(link, struct graph_alloc, among_allocated);
        if (alloc->memory.device == device) {
            found = alloc;
            found->references++;
            set_allocated(found, 0);
        }
    }
    lock_release(&allocs.lock);
    return found;
}

void graph_allocs_free_all(uint32_t device)
{
    for (struct graph_alloc *alloc = find_allocated(device); alloc; alloc = find_allocated(device))
        graph_alloc_release(alloc);
}

static hipError_t check_launch(struct graph_alloc_task *const tasks[], size_t count,
                               bool frees_first)
{
    for (size_t i = count; i-- > 0;) {
        struct graph_alloc *alloc = tasks[i]->alloc;
        alloc->would_be_allocated = alloc->allocated_bytes && !(frees_first && tasks[i]->bytes);
    }
    for (size_t i = 0; i < count; i++) {
        struct graph_alloc *alloc = tasks[i]->alloc;
        if (tasks[i]->bytes && alloc->would_be_allocated)
            return fail(hipErrorInvalidValue,
                        "%p is still allocated by the last launch; free it, or instantiate the "
                        "graph with hipGraphInstantiateFlagAutoFreeOnLaunch",
                        (void *)alloc->memory.base);
        if (!tasks[i]->bytes && !alloc->would_be_allocated)
            return not_allocated(alloc);
        alloc->would_be_allocated = tasks[i]->bytes > 0;
    }
    return hipSuccess;
}

hipError_t graph_allocs_prepare_launch(struct graph_alloc_task *const tasks[], size_t count,
                                       bool frees_first, struct stream *stream)
{
    lock_acquire(&allocs.lock);
    hipError_t error = check_launch(tasks, count, frees_first);
    for (size_t i = 0; i < count && !error; i++) {
        struct point last_use = tasks[i]->alloc->last_use;
        if (last_use.timeline && last_use.timeline != &stream->timeline) {
            lock_release(&allocs.lock);
            error = gate_submit_waits(stream, &last_use, 1);
            lock_acquire(&allocs.lock);
        }
    }
    lock_release(&allocs.lock);
    return error;
}

void graph_allocs_note_launch(struct graph_alloc_task *const tasks[], size_t count, bool is_whole,
                              struct point end)
{
    lock_acquire(&allocs.lock);
    for (size_t i = 0; i < count; i++) {
        if (is_whole)
            set_allocated(tasks[i]->alloc, tasks[i]->bytes);
        tasks[i]->alloc->last_use = end;
    }
    lock_release(&allocs.lock);
}

uint64_t graph_allocs_statistic(uint32_t device, hipGraphMemAttributeType which)
{
    lock_acquire(&allocs.lock);
    uint64_t bytes = allocs.statistics[device][which];
    lock_release(&allocs.lock);
    return bytes;
}

void graph_allocs_reset_high_mark(uint32_t device, hipGraphMemAttributeType which)
{
    lock_acquire(&allocs.lock);
    allocs.statistics[device][which] = allocs.statistics[device][which - 1];
    lock_release(&allocs.lock);
}
