/* Decides the scope of every acquire.
 *
 * Between kernels of one GPU, agent scope is enough. What the host, a copy engine or a peer writes
 * is safe to read if no older copy of it is in the GPU's L2 cache. Such a writer can follow the
 * GPU's earlier readers only through a marker that releases to system scope, so that marker also
 * acquires at system scope, as stock HIP's does. A host wait thus costs other rings nothing.
 *
 * Two things add to that:
 *  - A ring *owes* an acquire when its own timeline has waited for such a writer.
 *  - A GPU begins an *epoch*, in which each of its rings owes one, after the few events that no
 *    marker covers: loading code, mapping memory, an engine's copy that ends within a cache line,
 *    and a dispatch that serves as a marker, whose acquire comes before its own reads. */
#ifndef AQL_FENCE_H
#define AQL_FENCE_H

#include "aql/packet.h"
#include "base/hsa/agent.h"

#include <stdatomic.h>

#define GPU_CACHE_LINE 128

/* Each GPU's count has a host cache line to itself, since every launch reads it. */
extern struct fence_epoch {
    _Alignas(CACHE_LINE) _Atomic uint64_t count;
} fence_epochs[AGENT_LIMIT];

/* A ring's state. It starts with a system acquire owed. */
struct fences {
    const struct fence_epoch *current;
    uint64_t epoch; /* in which the ring last acquired at system scope */
    enum scope owed;
};

/* `gpus` is a mask of agent_bit. */
void fence_begin_epoch(uint64_t gpus);

static inline void fences_owe(struct fences *fences, enum scope scope)
{
    if (scope > fences->owed)
        fences->owed = scope;
}

/* A marker touches no memory, but others order themselves by it, so it pays what a wait owes. */
static inline enum scope fences_for_marker(struct fences *fences)
{
    enum scope scope = fences->owed;
    fences->owed = SCOPE_NONE;
    return scope;
}

static inline enum scope fences_for_dispatch(struct fences *fences)
{
    uint64_t epoch = atomic_load_explicit(&fences->current->count, memory_order_relaxed);
    bool system = fences_for_marker(fences) == SCOPE_SYSTEM || fences->epoch != epoch;
    fences->epoch = epoch;
    return system ? SCOPE_SYSTEM : SCOPE_AGENT;
}

#endif
