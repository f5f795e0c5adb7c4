/* Decides the scope of every acquire.
 *
 * Between kernels of one GPU, agent scope is enough. What the host, a copy engine or a peer wrote
 * needs a system acquire, and a ring learns of such writes in one of two ways:
 *  - it waits for them itself, and then owes the acquire;
 *  - the host saw them complete. That starts a new epoch, in which every ring owes one. The
 *    program's own writes count too: it must see the GPU finish before it may overwrite anything.
 */
#ifndef AQL_FENCE_H
#define AQL_FENCE_H

#include "aql/packet.h"
#include "base/compiler.h"

#include <stdatomic.h>

/* On a line of its own: every launch reads it, and only synchronisation writes it. */
extern struct fence_epoch {
    _Alignas(CACHE_LINE) _Atomic uint64_t count;
} fence_epoch;

/* Zero is a ring that has acquired nothing yet. */
struct fences {
    uint64_t epoch;
    enum scope owed;
};

/* Relaxed: whatever tells another thread that it may use the data also carries this to it. */
static inline void fence_begin_epoch(void)
{
    atomic_fetch_add_explicit(&fence_epoch.count, 1, memory_order_relaxed);
}

static inline uint64_t fence_current_epoch(void)
{
    return atomic_load_explicit(&fence_epoch.count, memory_order_relaxed);
}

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
    uint64_t epoch = fence_current_epoch();
    bool system = fences_for_marker(fences) == SCOPE_SYSTEM || fences->epoch != epoch;
    fences->epoch = epoch;
    return system ? SCOPE_SYSTEM : SCOPE_AGENT;
}

#endif
