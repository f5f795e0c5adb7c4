#include "pool/slivers.h"

/* False for lack of host memory. */
static bool recover_from(struct pool *pool, const struct slab *slab)
{
    struct tlsf *tlsf = &pool->small_blocks.tlsf;
    const struct partition *partition = &slab->zone->partition;
    for (uintptr_t address = (uintptr_t)slab->base; address < (uintptr_t)slab->base + slab->size;) {
        struct cell cell = partition_find(partition, address);
        size_t size = cell_size(partition, cell);
        size_t needed = slab_block_size(pool->heap->kind, address_map_label_size(cell_word(cell)));
        address = cell_address(partition, cell) + size;
        if (needed == 0 || needed == size)
            continue;
        if (!tlsf_reserve(tlsf))
            return false;
        tlsf_shrink(tlsf, slab->zone, cell, needed);
    }
    return true;
}

bool slivers_recover(struct pool *pool)
{
    if (!pool->has_slivers || arena_has_pending_slivers(&pool->small_blocks))
        return false;
    pool->has_slivers = false;
    list_for_each (link, &pool->slabs) {
        const struct slab *slab = CONTAINER_OF(link, struct slab, link);
        if (slab->has_small_blocks && !recover_from(pool, slab))
            pool->has_slivers = true;
    }
    return true;
}
