/* A HIP device: every layer's state for one GPU. Making one costs host memory only. */
#ifndef LIB_DEVICE_H
#define LIB_DEVICE_H

#include "base/thread.h"
#include "graph/stream.h"
#include "pool/heap.h"

#include <aquila/hip/properties.h>

struct device {
    struct stream_set streams;
    struct gpu gpu;
    const struct agent *agent;
    _Atomic uint32_t
        stack_bytes;          /* for each work-item of a kernel whose stack has no known bound */
    _Atomic uint64_t sharers; /* other GPUs for which some of its memory has been mapped */
    hipDeviceProp_tR0600 properties;
    struct heap heaps[MEMORY_KIND_COUNT];
};

/* `agent_count` of them. */
extern struct device *devices;

hipError_t devices_create(void);

hipError_t device_resolve(int ordinal, struct device **device);

static inline struct device *device_current(void)
{
    return &devices[this_thread.device];
}

static inline struct device *device_of(const struct stream *stream)
{
    return CONTAINER_OF(stream->set, struct device, streams);
}

/* Waits for all the work of each GPU in the mask. */
hipError_t devices_synchronize(uint64_t gpus);

#endif
