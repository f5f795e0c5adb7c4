/* Allocations: how nodes get them, and how addresses lead to them. */
#include "base/log.h"
#include "graph/memory/space.h"

#include <stdlib.h>

/* A space without virtual memory cannot grow in place. If the allocations seem to be growing, a
 * window of twice the size keeps the sum of all windows within a few times the largest. */
static hipError_t grow_by_block(struct space *space, size_t size, uint64_t nearest_miss)
{
    hipError_t error = hipErrorOutOfMemory;
    if (nearest_miss >= size / 2 && !checker)
        error = window_take_from_heap(space, 2 * size);
    if (error)
        error = window_take_from_heap(space, size);
    if (error != hipErrorOutOfMemory || strcmp(failure_message(), NO_HOST_MEMORY) == 0)
        return error;
    return fail(error,
                "cannot allocate %zu bytes for a node on device %u, where graphs hold %zu; they "
                "share no memory %s",
                size, space->memory->heap->agent->ordinal, (size_t)space->memory->bytes_in_heap,
                vmem_is_supported() ? "while a run is recorded or checked"
                                    : "without the virtual memory of ROCm 6");
}

static hipError_t find_fit(struct space *space, const struct node *node,
                           struct graph_alloc_task *task, struct fit *fit)
{
    struct ancestry ancestry;
    ancestry_find(&ancestry, node);
    size_t size =
        space->layout.style == LAYOUT_WHOLE ? task->bytes : align_up(task->bytes, BLOCK_GRANULE);
    hipError_t error = layout_find(&space->layout, &ancestry, size, fit);
    if (error || fit->count > 0)
        return error;
    error = grow_by_block(space, size, fit->nearest_miss);
    if (error)
        return error;
    fit->window = space->newest_window;
    fit->pieces[fit->count++] = (struct piece){
        fit->window->base, space->layout.style == LAYOUT_WHOLE ? fit->window->size : size};
    return hipSuccess;
}

static hipError_t check_size(const struct graph_memory *memory, uint64_t bytes)
{
    const struct agent *agent = memory->heap->agent;
    size_t limit = agent_pool_size(agent, MEMORY_DEVICE);
    return bytes <= limit ? hipSuccess
                          : fail(hipErrorOutOfMemory,
                                 "the graph would need %zu bytes at once, and device %u has %zu",
                                 (size_t)bytes, agent->ordinal, limit);
}

static hipError_t locate(struct space *space, const struct fit *fit, struct graph_alloc *alloc)
{
    alloc->piece = fit->pieces[0];
    if (!space_is_virtual(space)) {
        alloc->window = fit->window;
        alloc->base = alloc->piece.offset;
        return hipSuccess;
    }
    const struct piece *last = &fit->pieces[fit->count - 1];
    hipError_t error = check_size(space->memory, last->offset + last->size);
    return error ? error : window_show(space, fit, &alloc->window, &alloc->base);
}

static hipError_t place(struct space *space, const struct node *node, struct graph_alloc_task *task,
                        struct graph_alloc *alloc)
{
    struct fit fit = {0};
    hipError_t error = check_size(space->memory, task->bytes);
    if (!error)
        error = space_share(space, task->gpus);
    if (!error)
        error = find_fit(space, node, task, &fit);
    if (!error)
        error = locate(space, &fit, alloc);
    if (!error) {
        alloc->older_at_base = pointer_map_get(&space->by_base, (void *)alloc->base);
        if (!pointer_map_set(&space->by_base, (void *)alloc->base, alloc))
            error = fail_no_host_memory();
    }
    if (!error)
        layout_take(&space->layout, &fit);
    free(fit.pieces);
    return error;
}

static void enrol(struct graph_alloc *alloc, struct graph_alloc_task *task)
{
    struct window *window = alloc->window;
    struct piece *shown = &window->pieces[0];
    if (window == window->space->main_window)
        shown->size = max_u64(shown->size, alloc->piece.offset + alloc->piece.size);
    if (!space_is_virtual(window->space) && !window->newest_alloc)
        task->block_bytes = window->size;
    alloc->older = window->newest_alloc;
    window->newest_alloc = alloc;
    alloc->size = task->bytes;
    alloc->serial = allocation_next_serial();
    alloc->is_kept = true;
    list_init(&alloc->among_freed);
    window->space->references++;
    window->space->version++;
    task->alloc = alloc;
    task->address = (void *)alloc->base;
}

/* The graph's list of spaces holds no references, since its nodes do, and it loses none. */
static hipError_t add_allocation(struct node *node, struct graph_alloc_task *task)
{
    struct graph *graph = node->graph;
    struct graph_memory *memory = &graph_memories[task->device];
    struct space *space = graph->spaces;
    while (space && space->memory != memory)
        space = space->next_in_graph;
    bool is_new = !space;
    struct graph_alloc *alloc = calloc(1, sizeof(*alloc));
    if (!alloc)
        return fail_no_host_memory();

    lock_acquire(&memory->lock);
    hipError_t error = is_new ? space_create(memory, graph->id, &space) : hipSuccess;
    if (!error)
        error = place(space, node, task, alloc);
    if (error)
        free(alloc);
    else
        enrol(alloc, task);
    if (is_new && !error) {
        space->next_in_graph = graph->spaces;
        graph->spaces = space;
    }
    if (is_new && space)
        space_release(space);
    lock_release(&memory->lock);
    return error;
}

static void vacate(struct graph_alloc *alloc, const struct node *freer)
{
    struct space *space = space_of(alloc);
    size_t count = 0;
    const struct piece *pieces = pieces_of(alloc, &count);
    /* While a graph is small, its freed blocks stay apart, so that a later use of one is found. */
    bool is_quarantined = margins && space->layout.live_bytes <= QUARANTINE_BYTES;
    for (size_t i = 0; i < count && !is_quarantined; i++)
        layout_free(&space->layout, freer, pieces[i],
                    space_is_virtual(space) ? NULL : alloc->window);
    alloc->is_kept = false;
    space->version++;
}

static void adopt(struct node *node, struct graph_alloc_task *task)
{
    node->task = task_retain(&task->task);
    ancestry_note_node(node);
}

static hipError_t add_free(struct node *node, struct graph_alloc_task *task)
{
    struct graph_alloc *alloc = task->alloc;
    struct space *space = space_of(alloc);
    lock_acquire(&space->memory->lock);
    bool is_first = !alloc->has_free_node;
    alloc->has_free_node = true;
    if (is_first)
        adopt(node, task);
    if (is_first && space->graph_id == node->graph->id)
        vacate(alloc, node);
    lock_release(&space->memory->lock);
    return is_first ? hipSuccess
                    : fail(hipErrorInvalidValue, "another node frees %p already", task->address);
}

hipError_t graph_alloc_add_node(struct node *node, struct graph_alloc_task *task)
{
    if (node->graph->parent)
        return fail(hipErrorNotSupported, "a child graph cannot have allocation or free nodes");
    if (task->bytes == 0)
        return add_free(node, task);
    hipError_t error = add_allocation(node, task);
    if (!error)
        adopt(node, task);
    return error;
}

/* Unless it returns NULL, this has taken the lock of the window's device. */
static struct window *lock_window(uintptr_t address)
{
    struct allocation entry;
    if (!address_map_find(address, &entry) || !(entry.traits & TRAIT_GRAPH))
        return NULL;
    struct graph_memory *memory = &graph_memories[entry.device];
    lock_acquire(&memory->lock);
    struct window *window = pointer_map_get(&memory->windows, (void *)entry.base);
    if (window && window->space->references > 0)
        return window;
    lock_release(&memory->lock);
    return NULL;
}

struct graph_alloc *graph_alloc_find(const void *base)
{
    struct window *window = lock_window((uintptr_t)base);
    if (!window)
        return NULL;
    struct graph_alloc *alloc = pointer_map_get(&window->space->by_base, base);
    window->space->references += alloc != NULL;
    lock_release(&window->space->memory->lock);
    return alloc;
}

void graph_alloc_release(struct graph_alloc *alloc)
{
    struct graph_memory *memory = space_of(alloc)->memory;
    lock_acquire(&memory->lock);
    space_release(space_of(alloc));
    lock_release(&memory->lock);
}

/* The caller has a reference of its own. */
void graph_alloc_set_allocated(struct graph_alloc *alloc, bool is_allocated)
{
    struct space *space = space_of(alloc);
    if (is_allocated == alloc->is_allocated)
        return;
    alloc->is_allocated = is_allocated;
    space->references += is_allocated ? 1 : UINT32_MAX;
    if (is_allocated)
        list_append(&space->memory->allocated, &alloc->among_allocated);
    else
        list_remove(&alloc->among_allocated);
    graph_memory_count(space->memory, hipGraphMemAttrUsedMemCurrent,
                       is_allocated ? alloc->size : -alloc->size);
}

void graph_alloc_end(struct graph_alloc *alloc, struct point last_use)
{
    struct space *space = space_of(alloc);
    space->references++;
    graph_alloc_set_allocated(alloc, false);
    backing_update_pins(alloc);
    alloc->freed_at = last_use;
    list_remove(&alloc->among_freed);
    list_append(&space->freed, &alloc->among_freed);
    space_release(space);
}

hipError_t graph_alloc_fail_unallocated(const void *address)
{
    return fail(
        hipErrorInvalidValue,
        "no allocation starts at %p: its graph has not been launched, or it was freed since",
        address);
}

hipError_t graph_alloc_free(const void *base, struct point last_use)
{
    struct window *window = lock_window((uintptr_t)base);
    if (!window)
        return graph_alloc_fail_unallocated(base);
    struct graph_memory *memory = window->space->memory;
    /* The graph may have got newer nodes for this address since it was instantiated. */
    struct graph_alloc *alloc = pointer_map_get(&window->space->by_base, base);
    while (alloc && !alloc->is_allocated)
        alloc = alloc->older_at_base;
    hipError_t error = alloc ? hipSuccess : graph_alloc_fail_unallocated(base);
    if (alloc)
        graph_alloc_end(alloc, last_use);
    lock_release(&memory->lock);
    return error;
}

void graph_allocs_free_all(uint32_t device)
{
    struct graph_memory *memory = &graph_memories[device];
    lock_acquire(&memory->lock);
    while (!list_is_empty(&memory->allocated)) {
        struct graph_alloc *alloc =
            CONTAINER_OF(memory->allocated.next, struct graph_alloc, among_allocated);
        if (checker)
            (void)checker->graph_changes(alloc->base, 0, NULL);
        graph_alloc_end(alloc, (struct point){0});
    }
    lock_release(&memory->lock);
}

static bool holds(const struct graph_alloc *alloc, uintptr_t address, size_t size)
{
    return address - alloc->base < alloc->size && size <= alloc->size - (address - alloc->base);
}

static const struct graph_alloc *find_holder(const struct window *window, uintptr_t address,
                                             size_t size)
{
    const struct graph_alloc *alloc = window->newest_alloc;
    while (alloc && !holds(alloc, address, size))
        alloc = alloc->older;
    return alloc;
}

bool graph_alloc_describe(uintptr_t address, size_t size, struct allocation *entry)
{
    const struct window *window = lock_window(address);
    if (!window)
        return false;
    const struct space *space = window->space;
    /* Most pointers are to the start of an allocation, and need no search. */
    const struct graph_alloc *alloc = pointer_map_get(&space->by_base, (void *)address);
    if (!alloc || !holds(alloc, address, size) || !(alloc->is_kept || size > 1))
        alloc = find_holder(window, address, size);
    if (!alloc)
        alloc = find_holder(window, address, 1);
    if (alloc) {
        entry->base = alloc->base;
        entry->size = alloc->size;
    }
    if (alloc && space_is_virtual(space)) {
        entry->serial = alloc->serial;
        entry->is_mapped = alloc->is_allocated ||
                           (space->backing.is_whole && space->backing.version == space->version);
    }
    lock_release(&space->memory->lock);
    return alloc != NULL;
}

hipError_t graph_alloc_share(uintptr_t address, const struct agent *peer)
{
    struct window *window = lock_window(address);
    if (!window)
        return fail_not_allocated(hipErrorInvalidValue, address);
    hipError_t error = space_share(window->space, agent_bit(peer));
    lock_release(&window->space->memory->lock);
    return error;
}
