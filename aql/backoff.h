/* For a step that others depend on and that cannot be taken back, such as publishing work whose
 * call returned success long ago. A shortage of memory or threads may pass, so the step is tried
 * again for a while. */
#ifndef AQL_BACKOFF_H
#define AQL_BACKOFF_H

#include "base/compiler.h"

#include <aquila/hip/error.h>

#define PATIENCE_SECONDS 5

/* Starts as zero. */
struct patience {
    uint64_t slept_nanoseconds;
    uint64_t began; /* the step itself may take long, if it has patience of its own */
};

/* Whether to try again after `error`. If so it has slept, longer each time. */
bool patience_wait(struct patience *patience, hipError_t error);

/* A statement that leaves the call's last result in `error`. */
#define PATIENTLY(error, call)                                           \
    for (struct patience patience = {0};                                 \
         UNLIKELY((error) = (call)) && patience_wait(&patience, error);) \
    continue

#endif
