/* Shows calls and the GPU's work to the file that AQUILA_TRACE names, and to a profiler. While
 * there is neither, no call comes here. */
#ifndef LIB_TOOLS_TRACE_H
#define LIB_TOOLS_TRACE_H

#include "lib/tools/roctracer.h"

/* Once the devices exist. It declares the runtime ready. A file that cannot be written is named. */
void trace_start(void);

/* At any time, even while ROCr starts and loads its tools. Accepts NULL. */
void trace_set_roctracer(aquila_tracer_callback callback);

struct traced_call {
    uint32_t id; /* as profilers know it, or zero */
    uint64_t began;
    uint64_t epoch;
    uint64_t outer_correlation;
    struct roctracer_call profiled;
};

/* Starts the runtime too. The second follows even if that fails. */
hipError_t trace_begin_call(struct traced_call *call, uint32_t id, const void *arguments,
                            size_t size) COLD;
void trace_end_call(struct traced_call *call, const char *name, hipError_t result) COLD;

/* Marks the moment, and what never finished, and writes all out. */
void trace_fault(const char *message);

/* Guards the whole tracer. Unlocking starts the thread that collects. */
void trace_lock(void);
void trace_unlock(void);

#endif
