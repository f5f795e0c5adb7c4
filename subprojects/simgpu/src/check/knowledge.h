/*
 * Vector clocks: what some work, or the host, may take to have happened.
 *
 * Every kernel and transfer is a link in a chain, in which each link is ordered after the one
 * before. So one number per chain says which of them have finished, and others say which have had
 * their writes released, and which of those writes each GPU has acquired.
 */
#ifndef SIMGPU_KNOWLEDGE_H
#define SIMGPU_KNOWLEDGE_H

#include <hsa/hsa.h>
#include <stdbool.h>
#include <stdint.h>

enum fact {
    FACT_FINISHED,
    FACT_RELEASED_TO_AGENT,
    FACT_RELEASED_TO_SYSTEM,
    FACT_ACQUIRED, /* plus the index of the GPU that did it */
};

struct link {
    uint32_t chain;
    uint32_t position; /* from 1 */
};

/* Shared, and copied by whoever changes it, so those functions take its address. */
struct knowledge {
    uint32_t references;
    uint32_t chains;
    uint32_t positions[]; /* a row of `chains` for each fact */
};

static inline bool knows(const struct knowledge *knowledge, unsigned fact, struct link link)
{
    return knowledge->positions[fact * knowledge->chains + link.chain] >= link.position;
}

struct knowledge *knowledge_create(void);
struct knowledge *knowledge_ref(struct knowledge *knowledge);
void knowledge_unref(struct knowledge *knowledge); /* accepts NULL */

void knowledge_join(struct knowledge **knowledge, const struct knowledge *other);

/* Every fact about everything that has started. */
void knowledge_join_all(struct knowledge **knowledge);

/* Gives new work a link after what it knows to have finished, and counts it as finished too. */
struct link knowledge_add_link(struct knowledge **knowledge, unsigned gpu, bool is_sdma);

/* A fence acts on a GPU's caches, so it covers all of that GPU's work that has finished. */
void knowledge_release(struct knowledge **knowledge, unsigned gpu, hsa_fence_scope_t scope);
void knowledge_acquire(struct knowledge **knowledge, unsigned gpu, hsa_fence_scope_t scope);

#endif
