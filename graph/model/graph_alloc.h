/* The memory of allocation nodes. A region is taken from the heap when its first node is added, so
 * that its address is fixed. Launches only note whether it is allocated. */
#ifndef GRAPH_MODEL_GRAPH_ALLOC_H
#define GRAPH_MODEL_GRAPH_ALLOC_H

#include "aql/deferral.h"
#include "graph/model/task.h"
#include "pool/heap.h"

struct region {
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
struct region_task {
    struct task task;
    struct region *region;
    size_t bytes; /* zero for a free */
};

static inline bool task_has_region(const struct task *task)
{
    return task->class->type == hipGraphNodeTypeMemAlloc ||
           task->class->type == hipGraphNodeTypeMemFree;
}

/* Takes over a block of a heap, even after a failure. */
hipError_t region_create(void *base, struct region **region);
void region_retain(struct region *region);
void region_release(struct region *region);

/* Takes no lock. */
bool region_exists_at(const void *base);

/* A reference to the region that starts there, or NULL. */
struct region *region_find(const void *base);

/* Frees it from outside any graph. Its next allocation waits for `last_use`. */
hipError_t region_free(struct region *region, struct point last_use);
void regions_free_all(uint32_t device);

/* `tasks` are those of a launch, in order. The first checks that it would allocate and free nothing
 * twice, and makes the stream wait for their last users. The second notes what it has done: one
 * that is not whole has only used them. */
hipError_t regions_prepare_launch(struct region_task *const tasks[], size_t count, bool frees_first,
                                  struct stream *stream);
void regions_note_launch(struct region_task *const tasks[], size_t count, bool is_whole,
                         struct point end);

/* In bytes. Resetting a high mark brings it down to the present figure. */
uint64_t regions_statistic(uint32_t device, hipGraphMemAttributeType which);
void regions_reset_high_mark(uint32_t device, hipGraphMemAttributeType which);

#endif
