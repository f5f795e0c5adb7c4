/* roctracer's protocol, by which rocprof and PyTorch's profiler see calls and the GPU's work. */
#ifndef LIB_TOOLS_ROCTRACER_H
#define LIB_TOOLS_ROCTRACER_H

#include "lib/tools/layer.h"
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

struct roctracer_call {
    /* roctracer knows this part, and fills all of it but `arguments`. Their layout is
     * roctracer_layout in lib/abi/generate.py, and those of hipChooseDevice are the largest. */
    uint64_t correlation;
    uint32_t phase;
    uint64_t arguments[3 + sizeof(hipDeviceProp_tR0600) / sizeof(uint64_t)];
    uint64_t for_roctracer[3];
    void (*enter)(uint32_t id, struct roctracer_call *call);
    void (*leave)(uint32_t id, struct roctracer_call *call);

    uint32_t id;
    uint64_t outer_correlation;
};

/* NULL detaches roctracer. The callback is never run under the trace's lock. */
void roctracer_set(aquila_tracer_callback callback);
bool roctracer_is_set(void);

/* Work that this thread submits between roctracer_enter and roctracer_leave is reported as the
 * call's. */
void roctracer_enter(struct roctracer_call *reported, const struct call *call);
void roctracer_leave(struct roctracer_call *reported);

bool roctracer_wants(enum work_kind kind);

/* The caller of each function below holds the trace's lock. */

/* Notes what a record of the work will need. The thread that submits the work calls this. */
void roctracer_describe_work(const struct operation *operation, struct work *work);

/* Queues a record of finished work for roctracer_deliver. */
void roctracer_add_work(const struct work *work, struct interval interval);

/* Whether so many records are queued that the program's own threads should deliver them. */
bool roctracer_is_behind(void);

/* Hands every queued record to roctracer, and drops `lock` around each callback. */
void roctracer_deliver(struct lock *lock);

#endif
