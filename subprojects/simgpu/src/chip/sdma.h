/* The SDMA engine. Each function returns whether anything happened. */
#ifndef SIMGPU_SDMA_H
#define SIMGPU_SDMA_H

#include <stdbool.h>

#include "chip/queue.h"

/* Turns newly published commands into work. */
bool sdma_fetch(struct queue *queue);

/* Gives the queue one turn. Commands run one at a time, in order. */
bool sdma_advance(struct queue *queue);

#endif
