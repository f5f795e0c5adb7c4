/* Places the vertices of a graph on lanes, and finds the fewest waits between lanes that keep every
 * edge. It knows nothing of devices but their numbers. */
#ifndef GRAPH_EXEC_PLANNER_H
#define GRAPH_EXEC_PLANNER_H

#include "aql/packet_list.h"
#include "graph/exec/dag.h"
#include "graph/model/task.h"

#define NO_SLOT UINT32_MAX

struct plan_limits {
    uint32_t lanes_per_device;
    uint32_t run_packets;
};

/* A slot is an index into the packet list. Every vertex but those of WEIGHT_NONE has one, and the
 * slots of a run are consecutive. */
struct plan {
    struct schedule schedule;
    uint8_t lane_devices[LANE_LIMIT]; /* ANY_DEVICE if no vertex names one */
    uint32_t *slot_of_vertex;
};

/* A cycle is an invalid value, and `on_cycle` then receives one of its vertices. */
hipError_t plan_init(struct plan *plan, const struct dag *dag, const struct demand *demands,
                     struct plan_limits limits, uint32_t *on_cycle);
void plan_finish(struct plan *plan);

#endif
