/* The memory of allocation nodes. A block is taken from the heap when its first node is added, so
 * that its address is fixed. Launches only note whether the program has it allocated. */
#ifndef GRAPH_MODEL_GRAPH_ALLOC_H
#define GRAPH_MODEL_GRAPH_ALLOC_H

#include "aql/deferral.h"
#include "graph/model/task.h"
#include "pool/heap.h"

struct graph_alloc {
    struct allocation memory;
    /* The graphs' lock guards `graph` and `has_free_node`, which describe the latest allocation
     * node. */
    hipGraph_t graph;
    bool has_free_node;
    /* A lock in graph_alloc.c guards the rest. Being allocated counts as a reference. */
    uint32_t references;
    size_t allocated_bytes;
    struct list among_allocated;
    bool would_be_allocated;
    struct point last_use;
    struct deferral deferral;
};

/* The task of an allocation node or a free node. It holds a reference to `alloc`. */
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

/* Takes over the heap's block at `base`, even after a failure. */
hipError_t graph_alloc_create(void *base, struct graph_alloc **alloc);
void graph_alloc_retain(struct graph_alloc *alloc);
void graph_alloc_release(struct graph_alloc *alloc);

/* graph_alloc_exists_at takes no lock, so that every free can ask it. */
bool graph_alloc_exists_at(const void *base);

/* Returns a reference to the graph_alloc that starts at `base`, or NULL. */
struct graph_alloc *graph_alloc_find(const void *base);

/* Frees `alloc` for hipFree or hipFreeAsync. Its next allocation waits for `last_use`. */
hipError_t graph_alloc_free(struct graph_alloc *alloc, struct point last_use);
void graph_allocs_free_all(uint32_t device);

/* Checks that a launch with these `tasks`, in this order, would allocate and free nothing twice,
 * and makes the stream wait for the memory's last users. */
hipError_t graph_allocs_prepare_launch(struct graph_alloc_task *const tasks[], size_t count,
                                       bool frees_first, struct stream *stream);

/* Records what the launch allocated and freed. Unless `is_whole`, it has only used the memory. */
void graph_allocs_note_launch(struct graph_alloc_task *const tasks[], size_t count, bool is_whole,
                              struct point end);

/* Statistics are in bytes. Resetting a high mark brings it down to the present figure. */
uint64_t graph_allocs_statistic(uint32_t device, hipGraphMemAttributeType which);
void graph_allocs_reset_high_mark(uint32_t device, hipGraphMemAttributeType which);

#endif
