#include "pool/heap.h"

#include "base/log.h"

#include <stdlib.h>

/* ROCr carves anything smaller out of blocks of this size, and maps those with large pages. */
#define SMALLEST_SLAB (2 * MIB)
#define LARGEST_SHARED_SLAB (64 * MIB)
#define HOST_PAGE 4096

struct slab {
    struct list link;
    void *base;
    size_t size;
    uint64_t gpus; /* that have it mapped */
    bool is_shared;
    bool is_exported; /* others may have it mapped, so it is not kept once it is empty */
};

void heap_init(struct heap *heap, const struct agent *agent, enum memory_kind kind)
{
    *heap = (struct heap){.lock = LOCK_INITIALIZER(LOCK_HEAP), .agent = agent, .kind = kind};
    list_init(&heap->slabs);
}

static hipError_t map_slab(struct slab *slab, uint64_t gpus)
{
    if (!(gpus & ~slab->gpus))
        return hipSuccess;
    hipError_t error = raw_set_access(slab->base, slab->gpus | gpus);
    if (!error)
        slab->gpus |= gpus;
    return error;
}

static hipError_t add_slab(struct heap *heap, size_t size, bool is_shared, struct block **whole)
{
    struct slab *slab = malloc(sizeof(*slab));
    if (!slab)
        return fail_no_host_memory();
    *slab = (struct slab){.size = size, .gpus = agent_bit(heap->agent), .is_shared = is_shared};
    hipError_t error = raw_allocate(heap->agent, heap->kind, size, &slab->base);
    if (!error)
        error = map_slab(slab, heap->peers);
    if (error) {
        raw_free(slab->base);
        free(slab);
        return error;
    }
    list_append(&heap->slabs, &slab->link);
    heap->shared_bytes += is_shared ? size : 0;
    *whole = tlsf_add_region(&heap->tlsf, (uintptr_t)slab->base, size, slab);
    return hipSuccess;
}

static void remove_slab(struct heap *heap, struct block *whole)
{
    struct slab *slab = whole->region;
    tlsf_remove_region(&heap->tlsf, whole);
    heap->shared_bytes -= slab->is_shared ? slab->size : 0;
    list_remove(&slab->link);
    raw_free(slab->base);
    free(slab);
}

/* Each new slab about doubles the heap. When memory is short, a smaller one will do. */
static hipError_t grow(struct heap *heap, struct block **whole)
{
    size_t size = min_u64(max_u64(heap->shared_bytes, SMALLEST_SLAB), LARGEST_SHARED_SLAB);
    hipError_t error = add_slab(heap, size, true, whole);
    return error == hipErrorOutOfMemory && size > SMALLEST_SLAB
               ? add_slab(heap, SMALLEST_SLAB, true, whole)
               : error;
}

static hipError_t take_block(struct heap *heap, size_t size, struct block **taken)
{
    if (!tlsf_reserve(&heap->tlsf))
        return fail_no_host_memory();
    /* Programs hand pinned memory to O_DIRECT and to RDMA, so it keeps stock's page alignment. */
    size = align_up(size, memory_is_host(heap->kind) ? HOST_PAGE : TLSF_GRANULE);
    struct block *block = size <= HEAP_SMALL_LIMIT ? tlsf_find(&heap->tlsf, size) : NULL;
    if (!block) {
        hipError_t error =
            size <= HEAP_SMALL_LIMIT ? grow(heap, &block) : add_slab(heap, size, false, &block);
        if (error)
            return error;
    }
    if (block == heap->idle)
        heap->idle = NULL;
    tlsf_take(&heap->tlsf, block, size);
    *taken = block;
    return hipSuccess;
}

static void return_block(struct heap *heap, struct block *block)
{
    block = tlsf_free(&heap->tlsf, block);
    if (!block_spans_region(block))
        return;
    const struct slab *slab = block->region;
    if (slab->is_shared && !slab->is_exported && (!heap->idle || block->size < heap->idle->size)) {
        struct block *larger = heap->idle;
        heap->idle = block;
        block = larger;
    }
    if (block)
        remove_slab(heap, block);
}

hipError_t heap_allocate(struct heap *heap, size_t size, uint32_t flags, void **pointer)
{
    return heap_allocate_with_traits(heap, size, flags, 0, pointer);
}

hipError_t heap_allocate_with_traits(struct heap *heap, size_t size, uint32_t flags, uint8_t traits,
                                     void **pointer)
{
    if (size > TLSF_SIZE_LIMIT)
        return fail(hipErrorOutOfMemory,
                    "cannot allocate %zu bytes: that is more than the address space", size);

    struct block *block = NULL;
    lock_acquire(&heap->lock);
    hipError_t error = take_block(heap, size, &block);
    if (!error) {
        error = address_map_insert(&(struct allocation){
            .base = block->address,
            .size = size,
            .owner = block,
            .flags = flags,
            .device = (uint8_t)heap->agent->ordinal,
            .kind = (uint8_t)heap->kind,
            .origin = ORIGIN_HEAP,
            .traits = traits,
            .serial = allocation_next_serial(),
        });
        if (error)
            return_block(heap, block);
        else
            *pointer = (void *)block->address;
    }
    lock_release(&heap->lock);
    return error;
}

/* The caller's copy is as old as its wait for the GPU; under the lock the map is the truth. */
static struct block *live_block(const struct heap *heap, const struct allocation *allocation)
{
    struct allocation now;
    bool same = address_map_find(allocation->base, &now) && now.base == allocation->base &&
                now.origin == ORIGIN_HEAP && now.device == heap->agent->ordinal &&
                now.kind == heap->kind;
    return same ? now.owner : NULL;
}

bool heap_free(struct heap *heap, const struct allocation *allocation)
{
    lock_acquire(&heap->lock);
    struct block *block = live_block(heap, allocation);
    if (block) {
        address_map_remove(allocation->base);
        return_block(heap, block);
    }
    lock_release(&heap->lock);
    return block != NULL;
}

bool heap_trim(struct heap *heap)
{
    lock_acquire(&heap->lock);
    struct block *idle = heap->idle;
    heap->idle = NULL;
    if (idle)
        remove_slab(heap, idle);
    lock_release(&heap->lock);
    return idle != NULL;
}

size_t heap_idle_bytes(struct heap *heap)
{
    lock_acquire(&heap->lock);
    size_t bytes = heap->idle ? heap->idle->size : 0;
    lock_release(&heap->lock);
    return bytes;
}

hipError_t heap_share(struct heap *heap, const struct allocation *allocation,
                      const struct agent *peer)
{
    hipError_t error = hipSuccess;
    lock_acquire(&heap->lock);
    const struct block *block = live_block(heap, allocation);
    struct slab *slab = block ? block->region : NULL;
    if (!slab)
        error = fail(hipErrorInvalidValue, "%p was freed while it was being copied",
                     (void *)allocation->base);
    else
        error = map_slab(slab, agent_bit(peer));
    lock_release(&heap->lock);
    return error;
}

hipError_t heap_open_to(struct heap *heap, const struct agent *peer)
{
    hipError_t error = hipSuccess;
    lock_acquire(&heap->lock);
    for (struct list *link = heap->slabs.next; link != &heap->slabs && !error; link = link->next)
        error = map_slab(CONTAINER_OF(link, struct slab, link), agent_bit(peer));
    if (!error)
        heap->peers |= agent_bit(peer);
    lock_release(&heap->lock);
    return error;
}

void heap_close_to(struct heap *heap, const struct agent *peer)
{
    lock_acquire(&heap->lock);
    heap->peers &= ~agent_bit(peer);
    lock_release(&heap->lock);
}

hipError_t heap_export(struct heap *heap, const struct allocation *allocation,
                       struct raw_export *exported, uint64_t *offset)
{
    lock_acquire(&heap->lock);
    const struct block *block = live_block(heap, allocation);
    struct slab *slab = block ? block->region : NULL;
    hipError_t error = slab ? raw_export(slab->base, exported)
                            : fail(hipErrorInvalidValue, "%p was freed while it was being exported",
                                   (void *)allocation->base);
    if (!error) {
        slab->is_exported = true;
        *offset = allocation->base - (uintptr_t)slab->base;
    }
    lock_release(&heap->lock);
    return error;
}
