/* The AQL packet processor. Each function returns whether anything happened. */
#ifndef SIMGPU_AQL_H
#define SIMGPU_AQL_H

#include <stdbool.h>

#include "chip/queue.h"

/* Turns newly published packets into work. */
bool aql_fetch(struct queue *queue);

/* Gives the queue one turn. */
bool aql_advance(struct queue *queue);

/* Under SIMGPU_NULL, does the job of both. `host_may_wait` is set if a signal was written. */
bool aql_retire_unrun(struct queue *queue, bool *host_may_wait);

#endif
