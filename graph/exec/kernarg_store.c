#include "graph/exec/kernarg_store.h"

#include "base/hsa/memory.h"
#include "base/log.h"
#include "pool/tlsf.h"

#include <stdlib.h>

#define SMALLEST_SLAB MIB
#define LARGEST_SHARED_SLAB (16 * MIB)
/* One checkpoint frees every stale block, so this many bytes gather before one is sent. */
#define STALE_BYTES_LIMIT (256 * KIB)

_Static_assert(TLSF_GRANULE % KERNARG_ALIGNMENT == 0, "no two blocks share a GPU cache line");

struct kernarg_slab {
    void *base;
    bool crosses_pcie;
};

struct kernarg_store {
    struct timeline checkpoints;
    size_t slab_bytes;
    /* No kernel will read these again, but the GPU may have them cached. */
    struct kernarg_block *stale;
    size_t stale_bytes;
    struct tlsf tlsf;
};

/* Each GPU's store is made on first use. */
static struct lock locks[AGENT_LIMIT];
static struct kernarg_store *stores[AGENT_LIMIT];

void kernarg_stores_init(void)
{
    for (uint32_t i = 0; i < agent_count; i++)
        lock_init(&locks[i], LOCK_KERNARG_STORE);
}

static struct lock *lock_of(const struct gpu *gpu)
{
    return &locks[gpu->agent->ordinal];
}

static struct kernarg_store *store_of(struct gpu *gpu)
{
    struct kernarg_store **store = &stores[gpu->agent->ordinal];
    if (*store)
        return *store;
    *store = aligned_alloc(_Alignof(struct kernarg_store), sizeof(**store));
    if (*store) {
        memset(*store, 0, sizeof(**store));
        timeline_init(&(*store)->checkpoints, gpu, PRIORITY_NORMAL);
    }
    return *store;
}

static hipError_t add_slab(struct kernarg_store *store, size_t bytes, struct hole **whole)
{
    size_t size =
        align_up(max_u64(bytes, min_u64(store->slab_bytes, LARGEST_SHARED_SLAB)), SMALLEST_SLAB);
    struct kernarg_slab *slab = malloc(sizeof(*slab));
    hipError_t error = slab ? kernargs_allocate(store->checkpoints.gpu->agent, size, &slab->base,
                                                &slab->crosses_pcie)
                            : fail_no_host_memory();
    if (error) {
        free(slab);
        return error;
    }
    store->slab_bytes += size;
    *whole = tlsf_add_zone(&store->tlsf, (uintptr_t)slab->base, size, slab)->whole;
    return hipSuccess;
}

static hipError_t take_space(struct gpu *gpu, size_t bytes, struct kernarg_block *block)
{
    struct kernarg_store *store = store_of(gpu);
    if (!store || !tlsf_reserve(&store->tlsf))
        return fail_no_host_memory();
    struct hole *space = tlsf_find(&store->tlsf, bytes);
    hipError_t error = space ? hipSuccess : add_slab(store, bytes, &space);
    if (error)
        return error;
    *block = (struct kernarg_block){
        .base = (uint8_t *)space->address, .size = bytes, .store = store, .zone = space->zone};
    tlsf_take(&store->tlsf, space, bytes, TLSF_BLANK_LABEL);
    return hipSuccess;
}

hipError_t kernarg_block_create(struct gpu *gpu, size_t bytes, struct kernarg_block **created)
{
    struct kernarg_block *block = malloc(sizeof(*block));
    if (!block)
        return fail_no_host_memory();
    lock_acquire(lock_of(gpu));
    /* The extra byte is the one that kernarg_block_flush writes and reads back. */
    hipError_t error = take_space(gpu, align_up(bytes + 1, TLSF_GRANULE), block);
    lock_release(lock_of(gpu));
    if (error)
        free(block);
    else
        *created = block;
    return error;
}

void kernarg_block_flush(const struct kernarg_block *block)
{
    const struct kernarg_slab *slab = block->zone->owner;
    if (slab->crosses_pcie)
        kernargs_flush(block->base + block->size - 1);
}

/* An empty slab is kept while little else is free, so that a loop does not call ROCr. */
static void give_back(struct kernarg_block *block)
{
    struct kernarg_store *store = block->store;
    struct zone *zone = block->zone;
    tlsf_free(&store->tlsf, zone, (uintptr_t)block->base);
    free(block);
    if (!zone->whole || store->tlsf.free.bytes <= 2 * SMALLEST_SLAB)
        return;
    struct kernarg_slab *slab = zone->owner;
    store->slab_bytes -= zone->whole->size;
    tlsf_remove_zone(&store->tlsf, zone);
    raw_free(slab->base);
    free(slab);
}

static void give_back_list(struct deferral *deferral)
{
    struct kernarg_block *block = CONTAINER_OF(deferral, struct kernarg_block, deferral);
    struct lock *lock = lock_of(block->store->checkpoints.gpu);
    lock_acquire(lock);
    while (block) {
        struct kernarg_block *next = block->next_stale;
        give_back(block);
        block = next;
    }
    lock_release(lock);
}

/* Adds a list of stale blocks. Unless `must_keep`, this returns all the stale blocks once they are
 * worth a checkpoint. */
static struct kernarg_block *add_stale(struct kernarg_block *block, bool must_keep)
{
    struct kernarg_store *store = block->store;
    struct lock *lock = lock_of(store->checkpoints.gpu);
    lock_acquire(lock);
    while (block) {
        struct kernarg_block *next = block->next_stale;
        block->next_stale = store->stale;
        store->stale = block;
        store->stale_bytes += block->size;
        block = next;
    }
    if (!must_keep && store->stale_bytes >= STALE_BYTES_LIMIT) {
        block = store->stale;
        store->stale = NULL;
        store->stale_bytes = 0;
    }
    lock_release(lock);
    return block;
}

static void become_stale(struct deferral *deferral)
{
    struct kernarg_block *list =
        add_stale(CONTAINER_OF(deferral, struct kernarg_block, deferral), false);
    if (!list)
        return;
    struct operation checkpoint = {.kind = OPERATION_MARKER,
                                   .marker = {.reach = REACH_RELEASED, .is_checkpoint = true}};
    struct point point;
    if (timeline_submit(&list->store->checkpoints, &checkpoint, &point))
        add_stale(list, true);
    else
        defer(&list->deferral, point, give_back_list);
}

void kernarg_block_retire(struct kernarg_block *block, struct point last_use)
{
    if (block)
        defer(&block->deferral, last_use, last_use.timeline ? become_stale : give_back_list);
}
