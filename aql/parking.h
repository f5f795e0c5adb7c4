/* Operations that a timeline has accepted and cannot publish yet, and the thread that does so. */
#ifndef AQL_PARKING_H
#define AQL_PARKING_H

#include "aql/timeline.h"

/* Accepts a copy of the operation, to be published later. The caller holds the timeline's lock. */
hipError_t parking_add(struct timeline *timeline, const struct operation *operation,
                       bool may_need_host);

/* The timeline whose host call this thread is running, or NULL. */
const struct timeline *parking_current_caller(void);

#endif
