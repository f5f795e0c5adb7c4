#include "check/knowledge.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "base/util.h"

/* Each GPU has chains for kernels, and after them chains for SDMA. */
enum {
    KERNEL_CHAINS = 24,
    SDMA_CHAINS = 8,
    CHAINS_PER_GPU = KERNEL_CHAINS + SDMA_CHAINS,
};

static uint32_t chain_lengths[MAX_GPUS * CHAINS_PER_GPU];
static uint64_t chain_last_used[MAX_GPUS * CHAINS_PER_GPU];
static uint64_t links_made;

static size_t fact_count(void)
{
    return FACT_ACQUIRED + settings.gpus;
}

static size_t position_count(const struct knowledge *knowledge)
{
    return fact_count() * knowledge->chains;
}

static uint32_t *row(struct knowledge *knowledge, size_t fact)
{
    return &knowledge->positions[fact * knowledge->chains];
}

struct knowledge *knowledge_create(void)
{
    uint32_t chains = settings.gpus * CHAINS_PER_GPU;
    struct knowledge *knowledge =
        must_calloc(1, sizeof(*knowledge) + fact_count() * chains * sizeof(uint32_t));
    knowledge->references = 1;
    knowledge->chains = chains;
    return knowledge;
}

struct knowledge *knowledge_ref(struct knowledge *knowledge)
{
    knowledge->references++;
    return knowledge;
}

void knowledge_unref(struct knowledge *knowledge)
{
    if (knowledge && --knowledge->references == 0)
        free(knowledge);
}

static struct knowledge *unshare_for_change(struct knowledge **knowledge)
{
    struct knowledge *shared = *knowledge;
    if (shared->references > 1) {
        *knowledge = knowledge_create();
        memcpy((*knowledge)->positions, shared->positions,
               position_count(shared) * sizeof(uint32_t));
        shared->references--;
    }
    return *knowledge;
}

static void raise_to(uint32_t *positions, const uint32_t *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        positions[i] = positions[i] > others[i] ? positions[i] : others[i];
}

void knowledge_join(struct knowledge **knowledge, const struct knowledge *other)
{
    if (*knowledge != other)
        raise_to(unshare_for_change(knowledge)->positions, other->positions, position_count(other));
}

void knowledge_join_all(struct knowledge **knowledge)
{
    struct knowledge *own = unshare_for_change(knowledge);
    for (size_t fact = 0; fact < fact_count(); fact++)
        raise_to(row(own, fact), chain_lengths, own->chains);
}

/*
 * With more unordered work than chains, some is chained that is not ordered. That can hide a race,
 * but cannot make one up.
 */
static uint32_t choose_chain(const uint32_t *finished, uint32_t first, uint32_t count)
{
    uint32_t stalest = first;
    for (uint32_t chain = first; chain < first + count; chain++) {
        if (finished[chain] == chain_lengths[chain])
            return chain;
        if (chain_last_used[chain] < chain_last_used[stalest])
            stalest = chain;
    }
    return stalest;
}

struct link knowledge_add_link(struct knowledge **knowledge, unsigned gpu, bool is_sdma)
{
    struct knowledge *own = unshare_for_change(knowledge);
    uint32_t chain =
        choose_chain(row(own, FACT_FINISHED), gpu * CHAINS_PER_GPU + (is_sdma ? KERNEL_CHAINS : 0),
                     is_sdma ? SDMA_CHAINS : KERNEL_CHAINS);
    uint32_t position = ++chain_lengths[chain];
    chain_last_used[chain] = ++links_made;
    row(own, FACT_FINISHED)[chain] = position;
    /* SDMA has no cache to write back. */
    if (is_sdma)
        row(own, FACT_RELEASED_TO_SYSTEM)[chain] = position;
    return (struct link){chain, position};
}

void knowledge_release(struct knowledge **knowledge, unsigned gpu, hsa_fence_scope_t scope)
{
    if (scope == HSA_FENCE_SCOPE_NONE)
        return;
    struct knowledge *own = unshare_for_change(knowledge);
    size_t first = (size_t)gpu * CHAINS_PER_GPU;
    const uint32_t *finished = row(own, FACT_FINISHED) + first;
    raise_to(row(own, FACT_RELEASED_TO_AGENT) + first, finished, KERNEL_CHAINS);
    if (scope == HSA_FENCE_SCOPE_SYSTEM)
        raise_to(row(own, FACT_RELEASED_TO_SYSTEM) + first, finished, KERNEL_CHAINS);
}

void knowledge_acquire(struct knowledge **knowledge, unsigned gpu, hsa_fence_scope_t scope)
{
    if (scope == HSA_FENCE_SCOPE_NONE)
        return;
    struct knowledge *own = unshare_for_change(knowledge);
    size_t first = (size_t)gpu * CHAINS_PER_GPU;
    uint32_t *acquired = row(own, (size_t)FACT_ACQUIRED + gpu);
    raise_to(acquired + first, row(own, FACT_RELEASED_TO_AGENT) + first, KERNEL_CHAINS);
    if (scope == HSA_FENCE_SCOPE_SYSTEM)
        raise_to(acquired, row(own, FACT_RELEASED_TO_SYSTEM), own->chains);
}
