#include "lib/memory/reclaim.h"

#include "aql/point.h"
#include "lib/memory/pool_list.h"
#include "pool/heap_pending.h"

enum {
    /* Two are enough for one thread. The others make up for what other threads take meanwhile. */
    ROUND_LIMIT = 8,
};

bool reclaim_idle(const struct heap *heap)
{
    bool any = deferred_collect();
    any |= pools_release_idle(heap);
    /* Each has one slab at most, so it is not worth asking which would help. */
    for (uint32_t i = 0; i < agent_count; i++) {
        for (size_t kind = 0; kind < MEMORY_KIND_COUNT; kind++)
            any |= heap_trim(&devices[i].heaps[kind]);
    }
    return any;
}

static bool release_idle(const struct shortage *shortage)
{
    return shortage->limited ? pool_trim(shortage->limited, 0) : reclaim_idle(shortage->heap);
}

/* Without room for the whole list, it waits for the part that it has. */
static bool await_frees(const struct shortage *shortage)
{
    struct fifo points;
    fifo_init(&points, sizeof(struct point));
    if (shortage->limited)
        (void)pool_list_pending(shortage->limited, &points);
    else if (pools_list_pending(shortage->heap, &points))
        (void)deferred_list_pending(&points);

    bool any = false;
    for (size_t i = 0; i < points.count; i++)
        any |= point_wait(*(const struct point *)fifo_at(&points, i), REACH_RELEASED) == hipSuccess;
    fifo_finish(&points);
    return any;
}

bool reclaim(struct shortage *shortage)
{
    if (shortage->rounds++ == ROUND_LIMIT ||
        (!memory_is_host(shortage->heap->kind) &&
         shortage->size > agent_pool_size(shortage->heap->agent, shortage->heap->kind)))
        return false;
    if (release_idle(shortage))
        return true;
    bool waited = await_frees(shortage);
    return release_idle(shortage) || waited;
}

hipError_t reclaim_for_pool(struct pool *pool, struct pool_request *request, hipError_t error)
{
    struct shortage shortage = {.heap = pool->heap, .size = request->size};
    while (error == hipErrorOutOfMemory && request->obstacle != OBSTACLE_LIVE_BLOCKS &&
           !request->is_last_try) {
        shortage.limited = request->obstacle == OBSTACLE_SIZE_LIMIT ? pool : NULL;
        request->is_last_try = !reclaim(&shortage);
        error = pool_allocate(pool, request);
    }
    return error;
}
