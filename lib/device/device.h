/* A HIP device: every layer's state for one GPU. Making one costs host memory only. */
#ifndef LIB_DEVICE_DEVICE_H
#define LIB_DEVICE_DEVICE_H

#include "base/thread.h"
#include "graph/stream/stream.h"
#include "pool/heap.h"

#include <aquila/hip/properties.h>

struct device {
    struct stream_set streams;
    struct gpu gpu;
    const struct agent *agent;
    /* For each work-item of a kernel whose stack has no known bound. */
    _Atomic uint32_t stack_bytes;
    _Atomic uint64_t heap_bytes; /* set aside for malloc in kernels, when one first needs it */
    _Atomic uint64_t sharers;    /* other GPUs for which some of its memory has been mapped */
    uint64_t accessors;          /* those with peer access to it; peer.c guards this */
    _Atomic uint32_t flags;
    /* What device_is_active goes by. The null stream's work shows in its timeline. */
    _Atomic bool used;
    _Atomic uint64_t null_end_at_reset;
    /* The other GPUs whose memory has been freed in this device's streams. */
    _Atomic uint64_t lenders;
    /* lib/memory/pool_list.c owns these three. They are NULL until a pool is first needed. */
    struct pool_entry *_Atomic pools;
    struct pool_entry *default_pool;
    struct pool_entry *_Atomic current_pool;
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

/* Checks hipSetDeviceFlags's flags, and applies them. */
hipError_t device_set_flags(struct device *device, uint32_t flags);

/* Gives its limits and flags their defaults, and makes it inactive. */
void device_restore_defaults(struct device *device);

static inline void device_note_use(struct device *device)
{
    if (!atomic_load_explicit(&device->used, memory_order_relaxed))
        atomic_store_explicit(&device->used, true, memory_order_relaxed);
}

/* So that a free waits for those GPUs too. */
static inline void device_note_sharers(struct device *device, uint64_t gpus)
{
    if (gpus & ~atomic_load_explicit(&device->sharers, memory_order_relaxed))
        atomic_fetch_or_explicit(&device->sharers, gpus, memory_order_relaxed);
}

/* Whether the program has done more than ask about it. */
bool device_is_active(struct device *device);

#endif
