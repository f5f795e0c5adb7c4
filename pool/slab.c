#include "pool/slab.h"

#include "base/lock.h"
#include "base/log.h"

#include <stdlib.h>

hipError_t slab_create(const struct agent *agent, enum memory_kind kind, size_t size,
                       bool is_contiguous, uint64_t peers, struct slab **created)
{
    struct slab *slab = malloc(sizeof(*slab));
    if (!slab)
        return fail_no_host_memory();
    *slab =
        (struct slab){.size = size, .gpus = memory_is_host(kind) ? UINT64_MAX : agent_bit(agent)};
    hipError_t error = is_contiguous ? raw_allocate_contiguous(agent, size, &slab->base)
                                     : raw_allocate(agent, kind, size, &slab->base);
    if (!error)
        error = slab_map(slab, peers);
    if (error)
        slab_destroy(slab);
    else
        *created = slab;
    return error;
}

void slab_destroy(struct slab *slab)
{
    raw_free(slab->base);
    free(slab);
}

hipError_t slab_map(struct slab *slab, uint64_t gpus)
{
    if (!(gpus & ~slab->gpus))
        return hipSuccess;
    hipError_t error = raw_set_access(slab->base, slab->gpus | gpus);
    if (!error)
        slab->gpus |= gpus;
    return error;
}

hipError_t slabs_map(struct list *slabs, uint64_t gpus)
{
    hipError_t error = hipSuccess;
    for (struct list *link = slabs->next; link != slabs && !error; link = link->next)
        error = slab_map(CONTAINER_OF(link, struct slab, link), gpus);
    return error;
}

/* The caller's copy may be old; under the owner's lock the map is the truth. */
static struct slab *slab_if_live(const struct allocation *block)
{
    struct allocation now;
    return address_map_find(block->base, &now) && now.serial == block->serial
               ? zone_of(block->partition)->owner
               : NULL;
}

hipError_t slab_share(const struct allocation *block, const struct agent *peer)
{
    lock_acquire(block->guard);
    struct slab *slab = slab_if_live(block);
    hipError_t error = slab ? slab_map(slab, agent_bit(peer))
                            : fail(hipErrorInvalidValue, "%p was freed while it was being copied",
                                   (void *)block->base);
    lock_release(block->guard);
    return error;
}

hipError_t slab_export(const struct allocation *block, struct raw_export *exported,
                       uint64_t *offset)
{
    lock_acquire(block->guard);
    struct slab *slab = slab_if_live(block);
    hipError_t error = slab ? raw_export(slab->base, exported)
                            : fail(hipErrorInvalidValue, "%p was freed while it was being exported",
                                   (void *)block->base);
    if (!error) {
        slab->is_exported = true;
        *offset = block->base - (uintptr_t)slab->base;
    }
    lock_release(block->guard);
    return error;
}
