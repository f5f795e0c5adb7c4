/* roctracer's protocol, through which rocprof and PyTorch's profiler see calls and the GPU's work.
 */
#ifndef LIB_TOOLS_ROCTRACER_H
#define LIB_TOOLS_ROCTRACER_H

#include "lib/tools/work.h"

#include <aquila/hip/properties.h>
#include <aquila/hip/tools.h>

/* OpenCL's numbers, by which a record says what kind of work it was. */
enum command {
    COMMAND_INTERNAL_MARKER = 0,
    COMMAND_KERNEL = 0x11f0,
    COMMAND_DOWNLOAD = 0x11f3,
    COMMAND_UPLOAD = 0x11f4,
    COMMAND_COPY = 0x11f5,
    COMMAND_MARKER = 0x11fe,
    COMMAND_DOWNLOAD_2D = 0x1201,
    COMMAND_UPLOAD_2D = 0x1202,
    COMMAND_COPY_2D = 0x1203,
    COMMAND_FILL = 0x1207,
    COMMAND_VALUE_WAIT = 0x4501,
    COMMAND_VALUE_WRITE = 0x4502,
};

/* The profiler fills all but `arguments`, whose layout generate.py describes. Those of
 * hipChooseDevice are the largest. */
struct roctracer_call {
    uint64_t correlation;
    uint32_t phase;
    uint64_t arguments[3 + sizeof(hipDeviceProp_tR0600) / sizeof(uint64_t)];
    uint64_t for_profiler[3];
    void (*enter)(uint32_t id, struct roctracer_call *call);
    void (*leave)(uint32_t id, struct roctracer_call *call);
};

/* Accepts NULL. The callback is never run under the trace's lock. */
void roctracer_set(aquila_tracer_callback callback);
bool roctracer_is_set(void);

/* The second returns what the first did. Work in between is reported as that of the call. */
uint64_t roctracer_enter(struct roctracer_call *call, uint32_t id, const void *arguments,
                         size_t size);
void roctracer_leave(struct roctracer_call *call, uint32_t id, uint64_t outer_correlation);

bool roctracer_wants(enum work_kind kind);

/* The caller of all that follows holds the trace's lock. */

/* On the thread that submits it. */
void roctracer_describe_work(const struct operation *operation, struct work *work);
void roctracer_add_work(const struct work *work, struct interval interval);

/* Whether so much waits for delivery that the program's own threads should help. */
bool roctracer_is_behind(void);

/* Hands over all the work that was added, and drops the lock meanwhile. */
void roctracer_deliver(struct lock *lock);

#endif
