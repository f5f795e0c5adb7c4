/* A snapshot made ready to run: planned, with its packets and kernel arguments encoded. */
#ifndef GRAPH_EXEC_PROGRAM_H
#define GRAPH_EXEC_PROGRAM_H

#include "graph/exec/kernarg_store.h"
#include "graph/exec/planner.h"
#include "graph/exec/snapshot.h"
#include "graph/model/graph_alloc.h"

struct slot {
    uint32_t vertex;
    void *kernargs;
    struct kernarg_block *own_block; /* once it has been patched */
    uint64_t launches_at_patch;
};

struct program {
    struct packet_list *packet_list;
    /* It is all packets of one GPU, and small enough to be published in one step. */
    bool is_one_operation;
    bool spans_devices;
    uint8_t lane_devices[LANE_LIMIT];
    struct kernarg_block **lane_blocks;
    struct slot *slots;
    uint32_t *slot_of_vertex;
    struct graph_alloc_task **alloc_tasks; /* in an order in which they could run */
    uint32_t alloc_task_count;
    uint64_t launches;
    struct point last_launch;
};

/* `culprit` receives a node on a cycle, if there is one. */
hipError_t program_init(struct program *program, const struct snapshot *snapshot,
                        hipGraphNode_t *culprit);

/* Its launches may still be pending. */
void program_finish(struct program *program);

/* Whether the plan still holds with `successor` in the place of `task`. */
bool program_can_patch(const struct task *task, const struct task *successor);

/* Encodes a vertex as `wanted` has it. Nothing that a pending launch reads is touched, and after a
 * failure nothing at all. */
hipError_t program_patch(struct program *program, uint32_t index, const struct vertex *present,
                         const struct vertex *wanted);

#endif
