/* The sticky error. After a GPU fault the driver stops every queue of the process, and a stopped
 * queue blocks whatever waits on it, so one error serves all devices. */
#ifndef AQL_FAULT_H
#define AQL_FAULT_H

#include "base/hsa/agent.h"
#include "base/text.h"
#include "base/worker.h"

#include <stdatomic.h>

extern _Atomic hipError_t fault_sticky_error;

/* What the driver says of a fault. */
struct gpu_fault {
    const struct agent *agent; /* or NULL */
    const hsa_queue_t *queue;  /* or NULL */
    bool has_address;
    uintptr_t address;
};

/* `explain` adds to a fault's message, and `announce` receives it on a thread that holds no lock.
 */
struct fault_hooks {
    void (*explain)(const struct gpu_fault *fault, struct text_buffer *out);
    void (*announce)(const char *message);
    struct job *aftermath; /* runs on a service thread once the sticky error is set */
};

/* Takes the handling of faults over from ROCr, which would abort the process. */
hipError_t fault_watch(struct fault_hooks hooks);

/* An old ROCr does not pass a GPU's reset on, and waits would never end. fault_note_use then notes
 * how often the GPU has lost its memory, and a long wait calls fault_look_for_reset, which asks the
 * driver again once a second at most. With a recent ROCr neither asks anything. */
void fault_note_use(const struct agent *agent);
void fault_look_for_reset(void);

/* Sets and prints the sticky error, unless one is set already. */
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
