/* Turns one operation of a timeline into packets, or into a copy on an engine. */
#ifndef AQL_PUBLISH_H
#define AQL_PUBLISH_H

#include "aql/timeline.h"

/* What publishing needs and cannot get under the timeline's lock. */
struct preparation {
    struct place awaited[BARRIER_SIGNAL_LIMIT]; /* for a wait, with references */
    bool publishable;       /* false for a host call, and for a wait whose producer is parked */
    bool follows_open_wait; /* for a wait */
    bool may_need_host;     /* a host call, or a wait that only the program may be able to end */
};

hipError_t publish_prepare(struct timeline *timeline, const struct operation *operation,
                           struct preparation *preparation);
void publish_finish(const struct operation *operation, struct preparation *preparation);

/* The caller holds the timeline's lock. As with a ring, RETRY_AFTER_STALL means that the caller
 * should wait on `stall` and try again. It may also return RETRY_WHILE_PARKED. No failure leaves a
 * trace in the timeline. */
hipError_t publish(struct timeline *timeline, const struct operation *operation,
                   const struct preparation *preparation, uint64_t sequence, struct stall *stall);

#endif
