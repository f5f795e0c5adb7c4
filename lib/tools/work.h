/* The GPU's side of a trace. Each operation gets a signal for its timestamps. Once that is done it
 * goes to the file and to the profiler, if they want it. */
#ifndef LIB_TOOLS_WORK_H
#define LIB_TOOLS_WORK_H

#include "base/pointer_map.h"
#include "graph/stream/tracer.h"

enum work_kind {
    WORK_KERNEL,
    WORK_COPY,
    WORK_FILL,
    WORK_WAIT,
    WORK_RECORD,
    WORK_GRAPH,
};

struct work {
    enum work_kind kind;
    struct point point;
    uint64_t stream_id;
    uint64_t amount; /* of threads, bytes or nodes */
    struct wait awaited;

    struct tally *tally; /* for the file, if it has a cost */

    /* For the profiler. */
    bool is_reported;
    uint32_t command;
    uint64_t correlation;
    const char *symbol;

    struct signal *timestamp;
    struct signal *beginning; /* for a graph, a marker before it */
    bool is_done;
};

extern const struct tracer work_tracer;

/* The caller of all that follows holds the trace's lock. */

hipError_t work_start(void);

/* Passes on what has finished, and says whether anything has not. */
bool work_collect(void);

/* Passes the rest on as unfinished, and times nothing from now on. */
void work_abandon(void);

uint64_t work_untimed_count(void);

/* What has been worked out about kernels, by their address. Zero is empty. */
struct kernel_cache {
    struct pointer_map map;
    uint64_t functions_destroyed;
};

/* Emptied first if a kernel was unloaded, since another may have got its address. */
struct pointer_map *kernel_cache_map(struct kernel_cache *cache);

#endif
