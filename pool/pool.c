#include "pool/pool.h"

#include "aql/progress.h"
#include "base/log.h"
#include "pool/supply.h"

enum {
    /* A slab that is too large to share still serves a block that is this part smaller. */
    CLOSE_FIT_DIVISOR = 8,
    SERIALS_AT_A_TIME = 256,
};

void pool_init(struct pool *pool)
{
    memset(pool, 0, sizeof(*pool));
    lock_init(&pool->lock, LOCK_POOL);
    list_init(&pool->slabs);
    arena_init(&pool->small_blocks);
    arena_init(&pool->large_blocks);
}

void pool_open(struct pool *pool, struct heap *heap, size_t size_limit)
{
    lock_acquire(&pool->lock);
    INVARIANT(!pool->is_open && list_is_empty(&pool->slabs));
    pool->heap = heap;
    pool->is_open = true;
    pool->settings = POOL_DEFAULT_SETTINGS;
    pool->usage = (struct pool_usage){0};
    pool->recent_peak = 0;
    pool->last_awaited = (struct point){0};
    pool->peers = 0;
    pool->size_limit = size_limit ? min_u64(size_limit, TLSF_SIZE_LIMIT) : TLSF_SIZE_LIMIT;
    supply_configure(pool);
    lock_release(&pool->lock);
}

static bool is_close_fit(const struct block *block, size_t size)
{
    return block->size - size <= block->size / CLOSE_FIT_DIVISOR;
}

static struct block *if_suitable(const struct pool *pool, struct block *block, size_t size)
{
    return block && (LIKELY(block->size <= pool->split_limit) || is_close_fit(block, size)) ? block
                                                                                            : NULL;
}

static struct block *search_anywhere(struct pool *pool, struct timeline *taker, size_t size)
{
    struct block *block = arena_search(&pool->small_blocks, taker, size, pool->settings.reuse);
    return block ? block : arena_search(&pool->large_blocks, taker, size, pool->settings.reuse);
}

static COLD hipError_t find_slowly(struct pool *pool, struct arena *arena, size_t size,
                                   struct pool_request *request, struct block **block)
{
    *block =
        if_suitable(pool, arena_search(arena, request->taker, size, pool->settings.reuse), size);
    hipError_t error = *block ? hipSuccess : supply_grow(pool, size, request, block);
    if (error != hipErrorOutOfMemory)
        return error;

    request->obstacle = supply_has_room(pool, size) ? OBSTACLE_MEMORY : OBSTACLE_SIZE_LIMIT;
    if (request->is_last_try)
        *block = search_anywhere(pool, request->taker, size);
    if (!*block && pool->settings.reuse & REUSE_BY_WAITING)
        *block = if_suitable(pool, arena_find_pending(arena, size, &request->wait), size);
    return *block ? hipSuccess : error;
}

static hipError_t find(struct pool *pool, size_t size, struct pool_request *request,
                       struct block **block)
{
    bool is_small = size <= SMALL_BLOCK_LIMIT;
    struct arena *arena = is_small ? &pool->small_blocks : &pool->large_blocks;
    *block = arena_find(arena, request->taker, size);
    if (!is_small && *block &&
        UNLIKELY(supply_should_regroup(pool, *block, size, request->taker))) {
        hipError_t error = supply_regroup(pool, request);
        if (error)
            return error;
        *block = arena_find(arena, request->taker, size);
    }
    return LIKELY(if_suitable(pool, *block, size)) ? hipSuccess
                                                   : find_slowly(pool, arena, size, request, block);
}

static COLD hipError_t refuse(const struct pool *pool, size_t size)
{
    if (!pool->is_open)
        return fail(hipErrorInvalidValue, "another thread destroyed the pool");
    if (pool->size_limit == TLSF_SIZE_LIMIT)
        return fail(hipErrorOutOfMemory,
                    "cannot allocate %zu bytes: that is more than the address space", size);
    return fail(hipErrorOutOfMemory,
                "%zu bytes of the pool are in use, and %zu more would pass its limit of %zu",
                pool->usage.used, size, pool->size_limit);
}

static uint64_t next_serial(struct pool *pool)
{
    if (UNLIKELY(pool->next_serial == pool->serials_end)) {
        pool->next_serial = allocation_take_serials(SERIALS_AT_A_TIME);
        pool->serials_end = pool->next_serial + SERIALS_AT_A_TIME;
    }
    return pool->next_serial++;
}

static hipError_t allocate(struct pool *pool, struct pool_request *request)
{
    if (UNLIKELY(!pool->is_open || request->size > pool->size_limit - pool->usage.used))
        return refuse(pool, request->size);

    size_t size = slab_block_size(pool->heap->kind, request->size);
    struct block *block = NULL;
    hipError_t error = find(pool, size, request, &block);
    if (UNLIKELY(error))
        return error;
    block_prefetch(block->next_free);
    block_prefetch(block->after);
    struct tlsf *tlsf = &supply_arena(pool, block->region)->tlsf;
    if (UNLIKELY(!tlsf_reserve(tlsf)))
        return fail_no_host_memory();
    error = address_map_insert(&(struct allocation){
        .base = block->address,
        .size = request->size,
        .owner = block,
        .guard = &pool->lock,
        .device = (uint8_t)pool->heap->agent->ordinal,
        .kind = (uint8_t)pool->heap->kind,
        .origin = ORIGIN_POOL,
        .traits = TRAIT_PROGRAMS,
        .serial = next_serial(pool),
    });
    if (UNLIKELY(error))
        return error;

    if (UNLIKELY(block->size > pool->split_limit) && is_close_fit(block, size))
        size = block->size;
    tlsf_take(tlsf, block, size);
    pool->usage.used += request->size;
    pool->usage.used_high = max_u64(pool->usage.used_high, pool->usage.used);
    pool->recent_peak = max_u64(pool->recent_peak, pool->usage.used);
    request->pointer = (void *)block->address;
    return hipSuccess;
}

hipError_t pool_allocate(struct pool *pool, struct pool_request *request)
{
    request->wait = (struct point){0};
    request->obstacle = OBSTACLE_LIVE_BLOCKS;
    lock_acquire(&pool->lock);
    hipError_t error = allocate(pool, request);
    lock_release(&pool->lock);
    return error;
}

static bool is_past(const struct pool *pool, struct point point)
{
    return !point.timeline || point.sequence <= (pool->settings.reuse & REUSE_COMPLETE
                                                     ? progress_known(point.timeline)
                                                     : progress_seen(point.timeline));
}

static hipError_t free_block(struct pool *pool, const struct allocation *allocation,
                             struct point point)
{
    /* The record may belong to another block by now, but records are never freed. */
    struct block *block = allocation->owner;
    block_prefetch(block);
    if (is_past(pool, point))
        point.timeline = NULL;
    else if (UNLIKELY(!arena_reserve(&pool->small_blocks, point.timeline) ||
                      !arena_reserve(&pool->large_blocks, point.timeline)))
        return fail_no_host_memory();
    if (UNLIKELY(!address_map_remove_same(allocation)))
        return fail_freed_meanwhile(allocation);

    block_prefetch(block->before);
    block_prefetch(block->after);
    struct arena *arena = supply_arena(pool, block->region);
    pool->usage.used -= allocation->size;
    arena_free(arena, block, point);
    /* Nothing will ask a closed pool for memory, and so send the marker. */
    if (UNLIKELY(!pool->is_open && pool->usage.used == 0)) {
        arena_mark(&pool->small_blocks);
        arena_mark(&pool->large_blocks);
    }
    return hipSuccess;
}

hipError_t pool_free(const struct allocation *block, struct point point)
{
    struct pool *pool = pool_of(block);
    lock_acquire(&pool->lock);
    hipError_t error = free_block(pool, block, point);
    lock_release(&pool->lock);
    return error;
}

static bool give_back(struct pool *pool, size_t keep, uint32_t reuse)
{
    if (pool->usage.reserved <= keep)
        return false;
    arena_settle(&pool->small_blocks, reuse);
    arena_settle(&pool->large_blocks, reuse);
    bool any = supply_release(pool, keep) > 0;
    if (any)
        pool->recent_peak = min_u64(pool->recent_peak, pool->usage.reserved);
    return any;
}

/* What is still pending gets a marker, so that asking again can succeed. */
static bool trim(struct pool *pool, size_t keep)
{
    bool any = give_back(pool, keep, REUSE_COMPLETE);
    if (pool->usage.reserved > keep) {
        arena_mark(&pool->small_blocks);
        arena_mark(&pool->large_blocks);
    }
    return any;
}

bool pool_trim(struct pool *pool, size_t keep)
{
    lock_acquire(&pool->lock);
    bool any = trim(pool, keep);
    lock_release(&pool->lock);
    return any;
}

void pool_close(struct pool *pool)
{
    lock_acquire(&pool->lock);
    pool->is_open = false;
    pool->settings = POOL_DEFAULT_SETTINGS;
    trim(pool, 0);
    lock_release(&pool->lock);
}

bool pool_release_excess(struct pool *pool)
{
    lock_acquire(&pool->lock);
    give_back(pool, pool->settings.release_threshold, pool->settings.reuse);
    bool is_spent = !pool->is_open && pool->usage.reserved == 0;
    lock_release(&pool->lock);
    return is_spent;
}

bool pool_list_pending(struct pool *pool, struct fifo *points)
{
    lock_acquire(&pool->lock);
    bool listed = arena_list_pending(&pool->small_blocks, points) &&
                  arena_list_pending(&pool->large_blocks, points);
    lock_release(&pool->lock);
    return listed;
}

hipError_t pool_map(struct pool *pool, uint64_t gpus)
{
    lock_acquire(&pool->lock);
    hipError_t error = slabs_map(&pool->slabs, gpus);
    lock_release(&pool->lock);
    return error;
}
