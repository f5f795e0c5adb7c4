/* The executor submits a program to a stream. */
#ifndef GRAPH_EXEC_EXECUTOR_H
#define GRAPH_EXEC_EXECUTOR_H

#include "graph/exec/program.h"

/* The points that hipGraphLaunch must wait for, once it has dropped its locks: on each lane, that
 * of the last task with `holds_launcher`. */
struct host_waits {
    uint64_t lanes; /* a bit for each point that is set */
    struct point points[LANE_LIMIT];
};

hipError_t host_waits_finish(const struct host_waits *host_waits);

/* The launch follows the stream's earlier work and the program's last launch, and whatever the
 * stream is given later follows all of it. After a failure, part of it may run. */
hipError_t executor_launch(struct program *program, const struct snapshot *snapshot,
                           bool frees_first, struct stream *stream, struct host_waits *host_waits);

#endif
