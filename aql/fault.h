/* The sticky error. After a GPU fault the driver stops every queue of the process, and a stopped
 * queue blocks whatever waits on it, so one error serves all devices. */
#ifndef AQL_FAULT_H
#define AQL_FAULT_H

#include "base/hsa/rocr.h"

#include <stdatomic.h>

extern _Atomic hipError_t fault_sticky_error;

/* Takes over from ROCr, which would abort the process. */
hipError_t fault_watch(void);

/* The first fault is kept and printed. */
void fault_raise(hipError_t error, const char *format, ...) PRINTF_LIKE(2) COLD;

/* A queue's error callback; `agent` is its `struct agent`. */
void fault_on_queue_error(hsa_status_t status, hsa_queue_t *queue, void *agent);

hipError_t fault_explain(void) COLD;

/* Success, or the fault, which is then this thread's latest failure. */
static inline hipError_t fault_check(void)
{
    return UNLIKELY(atomic_load_explicit(&fault_sticky_error, memory_order_relaxed))
               ? fault_explain()
               : hipSuccess;
}

#endif
