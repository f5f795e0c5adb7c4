/* Launches a program. */
#ifndef GRAPH_EXEC_EXECUTOR_H
#define GRAPH_EXEC_EXECUTOR_H

#include "graph/exec/program.h"

/* What the caller must still wait for, once it has dropped its locks. */
struct holdups {
    uint64_t lanes; /* a bit for each point that is set */
    struct point points[LANE_LIMIT];
};

hipError_t holdups_wait(const struct holdups *holdups);

/* The launch follows the stream's earlier work and the program's last launch, and whatever the
 * stream is given later follows all of it. After a failure, part of it may run. */
hipError_t executor_launch(struct program *program, const struct outline *outline, bool frees_first,
                           struct stream *stream, struct holdups *holdups);

#endif
