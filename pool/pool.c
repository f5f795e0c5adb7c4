#include "pool/pool.h"

#include "aql/progress.h"
#include "base/log.h"

enum {
    /* Each new slab adds at least this fraction, so little is left unused at the peak. */
    GROWTH_DIVISOR = 16,
    /* What is wasted may come to this fraction: of a slab for one block, and of the whole pool. */
    SLACK_DIVISOR = 8,
    /* One block keeps its whole slab from going back, so a shared one is at most this part of the
     * device's memory. */
    SPLIT_DIVISOR = 8,
    /* A pool with a size limit has slabs that are multiples of at most this part of it. */
    LIMIT_DIVISOR = 64,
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
    size_t capacity = agent_pool_size(heap->agent, heap->kind);
    lock_acquire(&pool->lock);
    INVARIANT(!pool->is_open && list_is_empty(&pool->slabs));
    pool->heap = heap;
    pool->is_open = true;
    pool->settings = POOL_DEFAULT_SETTINGS;
    pool->usage = (struct pool_usage){0};
    pool->recent_peak = 0;
    pool->peers = 0;
    pool->size_limit = size_limit ? min_u64(size_limit, TLSF_SIZE_LIMIT) : TLSF_SIZE_LIMIT;
    pool->slab_granule = min_u64(
        SMALLEST_SLAB, (size_t)1 << highest_bit(pool->size_limit / LIMIT_DIVISOR | HOST_PAGE));
    pool->split_limit = max_u64(capacity / SPLIT_DIVISOR, LARGEST_SMALL_BLOCK_SLAB);
    lock_release(&pool->lock);
}

static struct arena *arena_of(struct pool *pool, const struct slab *slab)
{
    return slab->has_small_blocks ? &pool->small_blocks : &pool->large_blocks;
}

static bool is_idle(struct pool *pool, const struct slab *slab)
{
    return slab->first->bins == &arena_of(pool, slab)->tlsf.free && block_spans_region(slab->first);
}

static void remove_slab(struct pool *pool, struct slab *slab)
{
    tlsf_remove_region(&arena_of(pool, slab)->tlsf, slab->first);
    list_remove(&slab->link);
    pool->usage.reserved -= slab->size;
    pool->small_block_bytes -= slab->has_small_blocks ? slab->size : 0;
    heap_return_slab(pool->heap, slab);
}

/* Returns the bytes that went back. Slabs that leave at least `keep` go first. */
static size_t release_idle(struct pool *pool, size_t keep)
{
    size_t before = pool->usage.reserved;
    if (!pool->small_blocks.may_have_idle_region && !pool->large_blocks.may_have_idle_region)
        return 0;
    for (uint32_t may_undershoot = 0; may_undershoot < 2; may_undershoot++) {
        list_for_each_safe (link, &pool->slabs) {
            struct slab *slab = CONTAINER_OF(link, struct slab, link);
            if (pool->usage.reserved > keep && is_idle(pool, slab) &&
                (may_undershoot || pool->usage.reserved - slab->size >= keep))
                remove_slab(pool, slab);
        }
    }
    if (pool->usage.reserved > keep)
        pool->small_blocks.may_have_idle_region = pool->large_blocks.may_have_idle_region = false;
    return before - pool->usage.reserved;
}

static bool has_room(const struct pool *pool, size_t slab_size)
{
    return pool->usage.reserved + slab_size <= align_up(pool->size_limit, HOST_PAGE);
}

static hipError_t add_slab(struct pool *pool, size_t size, bool has_small_blocks,
                           struct block **whole)
{
    if (!has_room(pool, size))
        return fail(hipErrorOutOfMemory,
                    "the pool holds %zu bytes, and %zu more would pass its limit of %zu",
                    pool->usage.reserved, size, pool->size_limit);
    struct slab *slab = NULL;
    hipError_t error = heap_obtain_slab(pool->heap, size, pool->peers, &slab);
    if (error)
        return error;
    slab->has_small_blocks = has_small_blocks;
    *whole = slab->first =
        tlsf_add_region(&arena_of(pool, slab)->tlsf, (uintptr_t)slab->base, size, slab);
    arena_of(pool, slab)->may_have_idle_region = true;
    list_append(&pool->slabs, &slab->link);
    pool->small_block_bytes += has_small_blocks ? size : 0;
    pool->usage.reserved += size;
    pool->usage.reserved_high = max_u64(pool->usage.reserved_high, pool->usage.reserved);
    return hipSuccess;
}

/* Programs ask for one size again and again, so a slab holds a whole number of such blocks. */
static size_t next_slab_size(const struct pool *pool, size_t block_size, size_t released)
{
    size_t goal = block_size <= SMALL_BLOCK_LIMIT
                      ? min_u64(pool->small_block_bytes / 2, LARGEST_SMALL_BLOCK_SLAB)
                      : min_u64(max_u64(pool->usage.reserved / GROWTH_DIVISOR, released),
                                pool->split_limit - SMALLEST_SLAB);
    return align_up(max_u64(goal - goal % block_size, block_size), pool->slab_granule);
}

static hipError_t grow(struct pool *pool, size_t size, struct block **whole)
{
    /* Idle slabs are all too small. Past the slack, the new one takes their place. */
    bool is_small = size <= SMALL_BLOCK_LIMIT;
    size_t peak = max_u64(pool->recent_peak, pool->usage.used + size);
    size_t released = !is_small && pool->usage.reserved + size > peak + peak / SLACK_DIVISOR
                          ? release_idle(pool, 0)
                          : 0;

    size_t generous = next_slab_size(pool, size, released);
    size_t least = align_up(size, HOST_PAGE);
    hipError_t error = add_slab(pool, generous, is_small, whole);
    if (error == hipErrorOutOfMemory && (release_idle(pool, 0) > 0 || least < generous))
        error = add_slab(pool, least, is_small, whole);
    return error;
}

static bool is_close_fit(const struct block *block, size_t size)
{
    return block->size - size <= block->size / SLACK_DIVISOR;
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
    hipError_t error = *block ? hipSuccess : grow(pool, size, block);
    if (error != hipErrorOutOfMemory)
        return error;

    request->obstacle = has_room(pool, size) ? OBSTACLE_MEMORY : OBSTACLE_SIZE_LIMIT;
    if (request->is_last_try)
        *block = search_anywhere(pool, request->taker, size);
    if (!*block && pool->settings.reuse & REUSE_BY_WAITING)
        *block = if_suitable(pool, arena_find_pending(arena, size, &request->wait), size);
    return *block ? hipSuccess : error;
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

static hipError_t allocate(struct pool *pool, struct pool_request *request)
{
    if (UNLIKELY(!pool->is_open || request->size > pool->size_limit - pool->usage.used))
        return refuse(pool, request->size);
    if (UNLIKELY(!tlsf_reserve(&pool->small_blocks.tlsf) ||
                 !tlsf_reserve(&pool->large_blocks.tlsf)))
        return fail_no_host_memory();

    size_t size = slab_block_size(pool->heap->kind, request->size);
    struct arena *arena = size <= SMALL_BLOCK_LIMIT ? &pool->small_blocks : &pool->large_blocks;
    struct block *block = if_suitable(pool, arena_find(arena, request->taker, size), size);
    hipError_t error = LIKELY(block) ? hipSuccess : find_slowly(pool, arena, size, request, &block);
    if (LIKELY(!error))
        error = address_map_insert(&(struct allocation){
            .base = block->address,
            .size = request->size,
            .owner = block,
            .guard = &pool->lock,
            .device = (uint8_t)pool->heap->agent->ordinal,
            .kind = (uint8_t)pool->heap->kind,
            .origin = ORIGIN_POOL,
            .traits = TRAIT_PROGRAMS,
            .serial = allocation_next_serial(),
        });
    if (UNLIKELY(error))
        return error;

    if (UNLIKELY(block->size > pool->split_limit) && is_close_fit(block, size))
        size = block->size;
    tlsf_take(&arena_of(pool, block->region)->tlsf, block, size);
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
    __builtin_prefetch(block, 1);
    if (is_past(pool, point))
        point.timeline = NULL;
    else if (UNLIKELY(!arena_reserve(&pool->small_blocks, point.timeline) ||
                      !arena_reserve(&pool->large_blocks, point.timeline)))
        return fail_no_host_memory();
    if (UNLIKELY(!address_map_remove_same(allocation)))
        return fail(hipErrorInvalidValue, "another thread freed %p first",
                    (void *)allocation->base);

    struct arena *arena = arena_of(pool, block->region);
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
    bool any = release_idle(pool, keep) > 0;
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
