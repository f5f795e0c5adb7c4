/* The memory of allocation nodes. A region is taken from the heap when its first node is added, so
 * that its address is fixed. Launches only note whether it is allocated. */
#ifndef GRAPH_MODEL_GRAPH_ALLOC_H
#define GRAPH_MODEL_GRAPH_ALLOC_H

#include "aql/deferral.h"
#include "graph/model/task.h"
#include "pool/heap.h"

struct graph_alloc {
    struct allocation memory;
    /* The graphs' lock guards these two, which concern its latest allocation node. */
    hipGraph_t graph;
    bool has_free_node;
    /* The regions' lock guards the rest. Being allocated counts as a reference. */
    uint32_t references;
    size_t allocated_bytes;
    struct list among_allocated;
    bool would_be_allocated;
    struct point last_use;
    struct deferral deferral;
};

/* An allocation node's or a free node's. It holds a reference to the region. */
struct graph_alloc_task {
    struct task task;
    struct graph_alloc *alloc;
    size_t bytes; /* zero for a free */
};

static inline bool task_has_alloc(const struct task *task)
{
    return task->class->type == hipGraphNodeTypeMemAlloc ||
           task->class->type == hipGraphNodeTypeMemFree;
}

/* Takes over a block of a heap, even after a failure. */
hipError_t graph_alloc_create(void *base, struct graph_alloc **alloc);
void graph_alloc_retain(struct graph_alloc *alloc);
void graph_alloc_release(struct graph_alloc *alloc);

/* Takes no lock. */
bool graph_alloc_exists_at(const void *base);

/* A reference to the region that starts there, or NULL. */
struct graph_alloc *graph_alloc_find(const void *base);

/* Frees it from outside any graph. Its next allocation waits for `last_use`. */
hipError_t graph_alloc_free(struct graph_alloc *alloc, struct point last_use);
void graph_allocs_free_all(uint32_t device);

/* `tasks` are those of a launch, in order. The first checks that it would allocate and free nothing
 * twice, and makes the stream wait for their last users. The second notes what it has done: one
 * that is not whole has only used them. */
hipError_t graph_allocs_prepare_launch(struct graph_alloc_task *const tasks[], size_t count,
                                       bool frees_first, struct stream *stream);
void graph_allocs_note_launch(struct graph_alloc_task *const tasks[], size_t count, bool is_whole,
                              struct point end);

/* In bytes. Resetting a high mark brings it down to the present figure. */
uint64_t graph_allocs_statistic(uint32_t device, hipGraphMemAttributeType which);
void graph_allocs_reset_high_mark(uint32_t device, hipGraphMemAttributeType which);

#endif
