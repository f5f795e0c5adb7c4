/* The GPU's side of a trace. Each operation gets a signal for its timestamps, and is written once
 * that is done. */
#ifndef LIB_TRACE_WORK_H
#define LIB_TRACE_WORK_H

#include "graph/tracer.h"
#include "lib/trace/tally.h"

extern const struct tracer work_tracer;

/* Guards the whole tracer. Unlocking starts the thread that writes, if there is anything for it. */
void trace_lock(void);
void trace_unlock(void);

/* The caller of all that follows holds the lock. */

hipError_t work_start(void);

/* Writes what has finished, and says whether anything has not. */
bool work_collect(void);

/* Writes the rest as unfinished, and times nothing from now on. */
void work_abandon(void);

void work_print_summary(void);

/* Where a device's tracks are. No process has such an ID. */
static inline uint32_t process_of_device(uint32_t device)
{
    return 1000000000 + device;
}

#endif
