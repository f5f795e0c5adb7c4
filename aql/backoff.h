/* For a step that others depend on and that cannot be taken back, such as publishing work whose
 * call returned success long ago. A shortage of memory or threads may pass, so the step is tried
 * again for a while. */
#ifndef AQL_BACKOFF_H
#define AQL_BACKOFF_H

#include "base/compiler.h"

#include <aquila/hip/error.h>

#define BACKOFF_SECONDS 5

/* A backoff starts zeroed. */
struct backoff {
    uint64_t slept_nanoseconds;
    uint64_t began; /* The step itself may take long, if it has a backoff of its own. */
};

/* Returns whether to try again after `error`. If so it has slept, longer each time. */
bool backoff_wait(struct backoff *backoff, hipError_t error);

/* Repeats `call` with a backoff, and leaves its last result in `error`. */
#define RETRY(error, call)                                             \
    for (struct backoff backoff = {0};                                 \
         UNLIKELY((error) = (call)) && backoff_wait(&backoff, error);) \
    continue

#endif
