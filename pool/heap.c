#include "pool/heap.h"

#include "aql/point.h"
#include "base/hsa/spare.h"
#include "base/log.h"
#include "base/recorder.h"
#include "pool/block.h"

/* Each free looks at pending blocks until this many have turned out to be in flight, so that their
 * number shrinks in a program that never synchronises. */
#define LOOKS_PER_FREE 2

struct pending_free {
    struct point point;
    struct zone *zone;
    uintptr_t address;
};

void heap_init(struct heap *heap, const struct agent *agent, enum memory_kind kind)
{
    *heap = (struct heap){.lock = LOCK_INITIALIZER(LOCK_HEAP), .agent = agent, .kind = kind};
    heap->plain_limit = checker ? 0 : TLSF_SIZE_LIMIT;
    list_init(&heap->slabs);
    list_init(&heap->leaving);
    fifo_init(&heap->pending, sizeof(struct pending_free));
}

static void attach_slab(struct heap *heap, struct slab *slab, bool has_small_blocks)
{
    slab->has_small_blocks = has_small_blocks;
    slab->zone = tlsf_add_zone(&heap->tlsf, (uintptr_t)slab->base, slab->size, slab);
    list_append(&heap->slabs, &slab->link);
}

static struct slab *detach_slab(struct heap *heap, struct slab *slab)
{
    tlsf_remove_zone(&heap->tlsf, slab->zone);
    list_remove(&slab->link);
    return slab;
}

static void dismiss_slab(struct heap *heap, struct slab *slab)
{
    list_append(&heap->leaving, &detach_slab(heap, slab)->link);
}

static void unlock(struct heap *heap)
{
    struct list leaving;
    list_init(&leaving);
    list_append_all(&leaving, &heap->leaving);
    lock_release(&heap->lock);
    list_for_each_safe (link, &leaving)
        slab_destroy(CONTAINER_OF(link, struct slab, link));
}

/* This drops the lock for ROCr's calls, during which the heap may get more peers. */
static hipError_t add_slab(struct heap *heap, size_t size, bool has_small_blocks,
                           enum placement placement, struct hole **whole)
{
    struct slab *slab = NULL;
    hipError_t error = hipSuccess;
    while (!error && !(slab && slab_is_mapped_for(slab, heap->peers))) {
        uint64_t peers = heap->peers;
        lock_release(&heap->lock);
        error = slab ? slab_map(slab, peers)
                     : slab_create(heap->agent, heap->kind, size, placement, peers, &slab);
        lock_acquire(&heap->lock);
    }
    if (!error && !tlsf_reserve(&heap->tlsf))
        error = fail_no_host_memory();
    if (!error) {
        attach_slab(heap, slab, has_small_blocks);
        *whole = slab->zone->whole;
    } else if (slab) {
        list_append(&heap->leaving, &slab->link);
    }
    return error;
}

static ALWAYS_INLINE hipError_t take_block(struct heap *heap, size_t size, bool may_share,
                                           enum placement placement, struct zone **zone,
                                           uintptr_t *address)
{
    if (!tlsf_reserve(&heap->tlsf))
        return fail_no_host_memory();
    bool shares_slab = may_share && size <= SMALL_BLOCK_LIMIT && placement == PLACE_ANYWHERE;
    struct hole *hole = shares_slab ? tlsf_find(&heap->tlsf, size) : NULL;
    if (!hole) {
        hipError_t error =
            add_slab(heap, shares_slab ? SMALLEST_SLAB : size, shares_slab, placement, &hole);
        if (error)
            return error;
    }
    if (hole->zone->owner == heap->idle)
        heap->idle = NULL;
    *zone = hole->zone;
    *address = hole->address;
    tlsf_take(&heap->tlsf, hole, size, TLSF_BLANK_LABEL);
    return hipSuccess;
}

static void return_block(struct heap *heap, struct zone *zone, uintptr_t address)
{
    tlsf_free(&heap->tlsf, zone, address);
    if (!zone->whole)
        return;
    struct slab *slab = zone->owner;
    if (slab->has_small_blocks && !slab->is_exported && !heap->idle) {
        heap->idle = slab;
        return;
    }
    /* The checker and the recorder must see the memory go. */
    if (slab->is_plain && !slab->has_small_blocks && !slab->is_exported && !checker &&
        !recorder_installed())
        slab->keeper = heap->agent;
    dismiss_slab(heap, slab);
}

static enum placement placement_of(uint8_t traits)
{
    if (traits & TRAIT_CONTIGUOUS)
        return PLACE_CONTIGUOUS;
    return traits & TRAIT_NUMA_POLICY ? PLACE_NUMA_POLICY : PLACE_ANYWHERE;
}

/* The block takes `room` bytes of its slab. */
static ALWAYS_INLINE hipError_t allocate(struct heap *heap, size_t size, size_t room,
                                         bool may_share, uint32_t flags, uint8_t traits,
                                         void **pointer)
{
    struct zone *zone = NULL;
    uintptr_t address = 0;
    lock_acquire(&heap->lock);
    hipError_t error = take_block(heap, room, may_share, placement_of(traits), &zone, &address);
    if (!error) {
        error = address_map_insert(&(struct allocation){
            .base = address,
            .size = size,
            .partition = &zone->partition,
            .heap = heap,
            .flags = flags,
            .device = (uint8_t)heap->agent->ordinal,
            .kind = (uint8_t)heap->kind,
            .origin = ORIGIN_HEAP,
            .traits = traits,
            .serial = allocation_next_serial(),
        });
        if (error)
            return_block(heap, zone, address);
        else
            *pointer = (void *)address;
    }
    unlock(heap);
    return error;
}

static COLD hipError_t allocate_checked(struct heap *heap, size_t size, uint32_t flags,
                                        uint8_t traits, void **pointer)
{
    if (size > TLSF_SIZE_LIMIT)
        return fail(hipErrorOutOfMemory,
                    "cannot allocate %zu bytes: that is more than the address space", size);
    /* The nearer a block ends to its guard page, the smaller the overruns that fault. */
    bool has_guard = margins == MARGINS_GUARD_PAGES;
    size_t granule = has_guard && !memory_is_host(heap->kind) ? TLSF_GRANULE : BLOCK_GRANULE;
    hipError_t error = allocate(heap, size, (size + block_slack(granule)) & -granule, !has_guard,
                                flags, traits, pointer);
    if (!error)
        block_note_allocation(*pointer, NULL);
    return error;
}

hipError_t heap_allocate(struct heap *heap, size_t size, uint32_t flags, uint8_t traits,
                         void **pointer)
{
    return UNLIKELY(size > heap->plain_limit)
               ? allocate_checked(heap, size, flags, traits, pointer)
               : allocate(heap, size, align_up(size, BLOCK_GRANULE), true, flags, traits, pointer);
}

void heap_take_back(const struct allocation *block)
{
    lock_acquire(&block->heap->lock);
    return_block(block->heap, zone_of(block->partition), block->base);
    unlock(block->heap);
}

bool heap_free(const struct allocation *block)
{
    hipError_t error;
    if (UNLIKELY(checker) && checker->frees(block, (struct free_order){0}, &error))
        return !error;
    struct heap *heap = block->heap;
    lock_acquire(&heap->lock);
    bool is_live = address_map_remove_same(block);
    if (is_live)
        return_block(heap, zone_of(block->partition), block->base);
    unlock(heap);
    return is_live;
}

/* A block whose point is still in flight goes to the back, so that it holds up no other. */
static bool collect(struct heap *heap, size_t looks_in_vain)
{
    struct fifo *pending = &heap->pending;
    size_t before = pending->count;
    for (size_t left = before; left > 0 && looks_in_vain > 0; left--) {
        struct pending_free oldest = *(const struct pending_free *)fifo_oldest(pending);
        fifo_pop(pending);
        if (point_poll(oldest.point)) {
            return_block(heap, oldest.zone, oldest.address);
        } else {
            looks_in_vain--;
            (void)point_try_mark(oldest.point, false);
            *(struct pending_free *)fifo_push(pending) = oldest;
        }
    }
    atomic_store_explicit(&heap->has_pending, pending->count > 0, memory_order_relaxed);
    return pending->count < before;
}

hipError_t heap_free_after(const struct allocation *block, struct point point)
{
    struct heap *heap = block->heap;
    hipError_t error = hipSuccess;
    lock_acquire(&heap->lock);
    if (!fifo_reserve(&heap->pending, 1))
        error = fail_no_host_memory();
    else if (!address_map_remove_same(block))
        error = fail_freed_meanwhile(block);
    else
        *(struct pending_free *)fifo_push(&heap->pending) =
            (struct pending_free){point, zone_of(block->partition), block->base};
    collect(heap, LOOKS_PER_FREE);
    unlock(heap);
    return error;
}

bool heap_collect(struct heap *heap, size_t looks_in_vain)
{
    if (LIKELY(!atomic_load_explicit(&heap->has_pending, memory_order_relaxed)))
        return false;
    lock_acquire(&heap->lock);
    bool any = collect(heap, looks_in_vain);
    unlock(heap);
    return any;
}

bool heap_list_pending(struct heap *heap, struct fifo *points)
{
    lock_acquire(&heap->lock);
    bool has_room = fifo_reserve(points, heap->pending.count);
    for (size_t i = 0; has_room && i < heap->pending.count; i++) {
        struct point point = ((const struct pending_free *)fifo_at(&heap->pending, i))->point;
        if (!point_may_need_host(point))
            *(struct point *)fifo_push(points) = point;
    }
    lock_release(&heap->lock);
    return has_room;
}

bool heap_trim(struct heap *heap)
{
    lock_acquire(&heap->lock);
    struct slab *idle = heap->idle;
    heap->idle = NULL;
    if (idle)
        dismiss_slab(heap, idle);
    unlock(heap);
    bool had_spares = heap->kind == MEMORY_DEVICE && spares_release(heap->agent);
    return idle || had_spares;
}

size_t heap_held_bytes(struct heap *heap)
{
    size_t bytes = 0;
    lock_acquire(&heap->lock);
    list_for_each (link, &heap->slabs) {
        const struct slab *slab = CONTAINER_OF(link, struct slab, link);
        bytes += slab == heap->idle ? 0 : slab->size;
    }
    lock_release(&heap->lock);
    return bytes;
}

size_t heap_idle_bytes(struct heap *heap)
{
    lock_acquire(&heap->lock);
    size_t bytes = heap->idle ? heap->idle->size : 0;
    lock_release(&heap->lock);
    return bytes;
}

/* The caller holds the lock, and calls slab_destroy for each slab that was listed. */
static hipError_t list_unmapped(struct heap *heap, uint64_t gpus, struct fifo *slabs)
{
    list_for_each (link, &heap->slabs) {
        struct slab *slab = CONTAINER_OF(link, struct slab, link);
        if (slab_is_mapped_for(slab, gpus))
            continue;
        if (!fifo_reserve(slabs, 1))
            return fail_no_host_memory();
        *(struct slab **)fifo_push(slabs) = slab_retain(slab);
    }
    return hipSuccess;
}

hipError_t heap_open_to(struct heap *heap, const struct agent *peer)
{
    struct fifo slabs;
    fifo_init(&slabs, sizeof(struct slab *));
    lock_acquire(&heap->lock);
    heap->peers |= agent_bit(peer);
    hipError_t error = list_unmapped(heap, agent_bit(peer), &slabs);
    lock_release(&heap->lock);
    for (size_t i = 0; i < slabs.count; i++) {
        struct slab *slab = *(struct slab **)fifo_at(&slabs, i);
        error = error ? error : slab_map(slab, agent_bit(peer));
        slab_destroy(slab);
    }
    fifo_finish(&slabs);
    if (error)
        heap_close_to(heap, peer);
    return error;
}

void heap_close_to(struct heap *heap, const struct agent *peer)
{
    lock_acquire(&heap->lock);
    heap->peers &= ~agent_bit(peer);
    lock_release(&heap->lock);
}

hipError_t heap_obtain_slab(struct heap *heap, size_t size, uint64_t peers, struct slab **obtained)
{
    struct slab *slab = NULL;
    lock_acquire(&heap->lock);
    peers |= heap->peers;
    if (heap->idle && heap->idle->size == size) {
        slab = detach_slab(heap, heap->idle);
        heap->idle = NULL;
    }
    lock_release(&heap->lock);
    if (!slab)
        return slab_create(heap->agent, heap->kind, size, PLACE_ANYWHERE, peers, obtained);

    hipError_t error = slab_map(slab, peers);
    if (error)
        slab_destroy(slab);
    else
        *obtained = slab;
    return error;
}

void heap_return_slab(struct heap *heap, struct slab *slab)
{
    lock_acquire(&heap->lock);
    bool keep = !heap->idle && slab->size == SMALLEST_SLAB && !slab->is_exported &&
                margins != MARGINS_GUARD_PAGES && !slab->migrates &&
                slab_is_mapped_for(slab, heap->peers) && tlsf_reserve(&heap->tlsf);
    if (keep) {
        attach_slab(heap, slab, true);
        heap->idle = slab;
    }
    lock_release(&heap->lock);
    if (!keep)
        slab_destroy(slab);
}
