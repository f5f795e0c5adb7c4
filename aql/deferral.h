/* Clean-up that must wait for the GPU, for callers that must not. */
#ifndef AQL_DEFERRAL_H
#define AQL_DEFERRAL_H

#include "aql/timeline.h"

struct deferral {
    struct list link;
    struct point point;
    void (*run)(struct deferral *deferral);
};

/* Calls `run` once the point is released or the GPU has failed: at once if that is so already, else
 * on a service thread. */
void defer(struct deferral *deferral, struct point point, void (*run)(struct deferral *));

/* Does what defer does for several points. It fails only if the host is out of memory. */
hipError_t defer_after_all(const struct point *points, size_t count, void (*run)(void *data),
                           void *data);

#endif
