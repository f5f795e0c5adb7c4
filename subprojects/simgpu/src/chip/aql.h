/* The AQL packet processor. Each function returns whether anything happened. */
#ifndef SIMGPU_AQL_H
#define SIMGPU_AQL_H

#include <stdbool.h>

#include "chip/queue.h"

/* Turns newly published packets into work. */
bool aql_fetch(struct queue *queue);

/* Gives the queue one turn. */
bool aql_advance(struct queue *queue);

/*
 * Takes the place of aql_fetch and aql_advance under SIMGPU_NULL. It sets `host_may_wait` if it has
 * written a signal.
 */
bool aql_retire_unrun(struct queue *queue, bool *host_may_wait);

#endif
