#include "graph/memory/alloc_launch.h"

#include "aql/point.h"
#include "base/hsa/memory.h"
#include "base/log.h"
#include "graph/memory/space.h"
#include "graph/stream/gate.h"

#include <stdlib.h>

/* The entries of one space. Those of the graph's own space begin with an allocation, and those of
 * another graph's space are all frees. */
struct group {
    struct space *space;
    const struct alloc_entry *first;
    const struct alloc_entry *end;
};

/* Nodes that share memory are ordered by edges as they were added, so the vertices' order holds. */
static int compare_entries(const void *first, const void *second)
{
    const struct alloc_entry *a = first;
    const struct alloc_entry *b = second;
    uintptr_t spaces[] = {(uintptr_t)space_of(a->task->alloc), (uintptr_t)space_of(b->task->alloc)};
    if (spaces[0] != spaces[1])
        return spaces[0] < spaces[1] ? -1 : 1;
    return (a->vertex > b->vertex) - (a->vertex < b->vertex);
}

void alloc_list_sort(struct alloc_list *list)
{
    qsort(list->entries, list->count, sizeof(*list->entries), compare_entries);
    for (uint32_t i = list->count; i-- > 0;) {
        bool is_last = i + 1 == list->count || space_of(list->entries[i].task->alloc) !=
                                                   space_of(list->entries[i + 1].task->alloc);
        list->entries[i].rest_of_space = is_last ? 1 : list->entries[i + 1].rest_of_space + 1;
    }
}

static struct group group_at(const struct alloc_entry *first)
{
    return (struct group){space_of(first->task->alloc), first, first + first->rest_of_space};
}

static bool is_own(struct group group)
{
    return group.first->task->bytes > 0;
}

static hipError_t check(struct group group, enum alloc_mode mode)
{
    if (mode == ALLOCS_UPLOADED)
        return hipSuccess;
    for (const struct alloc_entry *entry = group.first; entry < group.end; entry++) {
        const struct graph_alloc_task *task = entry->task;
        if (!is_own(group) && !task->alloc->is_allocated)
            return graph_alloc_fail_unallocated(task->address);
        if (task->bytes && task->alloc->is_allocated && mode != ALLOCS_AUTO_FREED)
            return fail(hipErrorInvalidValue,
                        "%p is still allocated by the last launch; free it, or instantiate the "
                        "graph with hipGraphInstantiateFlagAutoFreeOnLaunch",
                        task->address);
    }
    return hipSuccess;
}

/* Makes the stream wait for the point or, without a stream, waits for it. It drops the lock. */
static hipError_t follow(const struct space *space, struct stream *stream, struct point point)
{
    if (!point.timeline || (stream && point.timeline == &stream->timeline))
        return hipSuccess;
    lock_release(&space->memory->lock);
    hipError_t error =
        stream ? gate_submit_waits(stream, &point, 1) : point_wait(point, REACH_RELEASED);
    lock_acquire(&space->memory->lock);
    return error;
}

/* Only the launch itself takes anything off `freed`, so the walk survives a dropped lock. */
static hipError_t follow_uses(struct space *space, struct stream *stream)
{
    hipError_t error = follow(space, stream, space->last_launch);
    for_each_linked (struct graph_alloc, alloc, &space->freed, among_freed)
        error = error ? error : follow(space, stream, alloc->freed_at);
    return error;
}

/* This is the first launch, or the graph has got more memory nodes since the last one. */
static COLD hipError_t plan(struct group group)
{
    hipError_t error = group.space->backing.slots ? follow_uses(group.space, NULL) : hipSuccess;
    if (error)
        return error;
    for (const struct alloc_entry *entry = group.first; entry < group.end; entry++) {
        graph_alloc_set_allocated(entry->task->alloc, false);
        backing_update_pins(entry->task->alloc);
    }
    return backing_plan(group.space);
}

/* The space's earlier launch may still be running, so a service thread changes the mappings. */
static COLD hipError_t remap_in_stream(struct space *space, struct stream *stream,
                                       struct remap *remap)
{
    lock_release(&space->memory->lock);
    hipError_t error = gate_submit_callback(
        stream, (struct host_call){backing_remap, remap, .ends_by_itself = true});
    lock_acquire(&space->memory->lock);
    if (error) {
        free(remap);
        space->backing.is_whole = space->backing.is_own = false;
    }
    return error;
}

static COLD bool make_room(const struct space *space, uint32_t *rounds)
{
    lock_release(&space->memory->lock);
    bool may_help = device_memory_make_room(space->memory->heap->agent, rounds);
    lock_acquire(&space->memory->lock);
    return may_help;
}

static hipError_t back(struct space *space, struct stream *stream)
{
    struct remap *remap = NULL;
    hipError_t error = hipSuccess;
    uint32_t rounds = 0;
    do {
        error = backing_claim(space, &stream->timeline, &remap);
    } while (error == hipErrorOutOfMemory && make_room(space, &rounds));
    if (error == hipErrorOutOfMemory && strcmp(failure_message(), NO_HOST_MEMORY) != 0)
        return fail(error,
                    "the graph's allocations need %zu bytes on device %u, which has too few free; "
                    "allocated blocks and pending launches of graphs hold %zu",
                    (size_t)space->layout.top, space->memory->heap->agent->ordinal,
                    (size_t)space->memory->statistics[hipGraphMemAttrReservedMemCurrent]);
    return remap ? remap_in_stream(space, stream, remap) : error;
}

static void note_use(struct space *space, struct point end)
{
    space->last_launch = end;
    while (!list_is_empty(&space->freed))
        list_remove(space->freed.next);
    space->is_launching = false;
}

static bool has_allocated(struct group group)
{
    for (const struct alloc_entry *entry = group.first; entry < group.end; entry++) {
        if (entry->task->alloc->is_allocated)
            return true;
    }
    return false;
}

static hipError_t prepare_own(struct group group, enum alloc_mode mode, struct stream *stream)
{
    struct space *space = group.space;
    bool is_virtual = space_is_virtual(space);
    space->is_launching = true;
    hipError_t error = follow_uses(space, stream);
    if (error) {
        space->is_launching = false;
        return error;
    }
    if (UNLIKELY(mode == ALLOCS_UPLOADED) && has_allocated(group))
        return hipSuccess;
    if (is_virtual && UNLIKELY(space->backing.version != space->version))
        error = plan(group);
    if (is_virtual && !error && !space->backing.is_own)
        error = back(space, stream);
    if (error)
        note_use(space, timeline_end(&stream->timeline));
    return error;
}

static hipError_t prepare(struct group group, enum alloc_mode mode, struct stream *stream)
{
    lock_acquire(&group.space->memory->lock);
    hipError_t error = check(group, mode);
    if (!error && is_own(group))
        error = prepare_own(group, mode, stream);
    else if (!error && mode != ALLOCS_UPLOADED)
        error = follow(group.space, stream, group.space->last_launch);
    lock_release(&group.space->memory->lock);
    return error;
}

hipError_t alloc_list_prepare_launch(const struct alloc_list *list, enum alloc_mode mode,
                                     struct stream *stream)
{
    /* The waits of the null stream's order come first, since they can make chunks available. */
    hipError_t error = gate_position(stream, &(struct point){0});
    struct alloc_list prepared = {list->entries, 0};
    while (!error && prepared.count < list->count) {
        const struct alloc_entry *next = &list->entries[prepared.count];
        error = prepare(group_at(next), mode, stream);
        prepared.count += error ? 0 : next->rest_of_space;
    }
    if (error)
        alloc_list_note_launch(&prepared, false, timeline_end(&stream->timeline));
    return error;
}

static void note_own(struct group group, bool is_whole, struct point end)
{
    for (const struct alloc_entry *entry = group.first; is_whole && entry < group.end; entry++)
        graph_alloc_set_allocated(entry->task->alloc, entry->task->bytes > 0);
    for (const struct alloc_entry *entry = group.first; is_whole && entry < group.end; entry++) {
        if (entry->task->alloc->pins_chunks != entry->task->alloc->is_allocated)
            backing_update_pins(entry->task->alloc);
    }
    note_use(group.space, end);
}

void alloc_list_note_launch(const struct alloc_list *list, bool is_whole, struct point end)
{
    for (uint32_t at = 0; at < list->count; at += list->entries[at].rest_of_space) {
        struct group group = group_at(&list->entries[at]);
        lock_acquire(&group.space->memory->lock);
        if (is_own(group))
            note_own(group, is_whole, end);
        for (const struct alloc_entry *entry = group.first;
             is_whole && !is_own(group) && entry < group.end; entry++)
            graph_alloc_end(entry->task->alloc, end);
        lock_release(&group.space->memory->lock);
    }
}
