/* Streams: timelines with HIP's identity, grouped by device. */
#ifndef GRAPH_STREAM_STREAM_H
#define GRAPH_STREAM_STREAM_H

#include "aql/timeline.h"

#include <aquila/hip/stream.h>

/* The streams that have done something since the last time it mattered. Visiting only these keeps
 * the null stream and device synchronisation independent of how many streams exist. */
enum busy_list {
    BUSY_UNJOINED, /* blocking streams with work that the null stream has not waited for */
    BUSY_UNSYNCED, /* streams with work that the host has not waited for */
    BUSY_LIST_COUNT,
};

/* The hardware queue of a stream that may use only some compute units. */
struct cu_mask_queue {
    struct ring *ring;
    struct cu_mask mask;
    struct cu_mask_queue *next_spare;
};

struct stream {
    struct timeline timeline;
    struct stream_set *set;
    uint32_t busy_lists;        /* a bit for each that its work puts it on */
    _Atomic uint32_t listed;    /* a bit for each that it is on; changed under the set's lock */
    _Atomic uint64_t null_seen; /* how much of the null stream it has waited for */
    struct capture_member *_Atomic capture; /* or NULL; changed under the graphs' lock */
    uint32_t flags;
    uint64_t id; /* never reused within the process */
    hipStream_t handle;
    struct list busy_links[BUSY_LIST_COUNT];
    struct cu_mask_queue *cu_mask_queue; /* or NULL */
    struct list adoption;
    struct stream *lanes; /* for its graph launches; whoever claims the timeline may use them */
    struct stream *next_lane;
    const struct stream *trunk; /* whose lane it is, or NULL */
    uint64_t id_in_trace;       /* the ID under which a trace last named it */
    struct stream *next_spare;
};

struct stream_set {
    struct stream null_stream;
    struct lock lock;
    struct gpu *gpu;
    struct list busy_lists[BUSY_LIST_COUNT];
    _Atomic uint32_t busy_sizes[BUSY_LIST_COUNT];
    _Atomic uint32_t blocking_captures; /* its blocking streams that are capturing */
    struct list adopted;
    struct cu_mask_queue *spare_cu_mask_queues; /* kept for the next such stream, as rings last */
    struct stream *spares; /* a stream's memory is recycled, never freed: points refer to it */
};

/* By device ordinal. */
extern struct stream_set *stream_sets[AGENT_LIMIT];

void stream_set_init(struct stream_set *set, struct gpu *gpu);

hipError_t stream_create(struct stream_set *set, uint32_t flags, enum priority priority,
                         struct stream **stream);

/* For the runtime's own work, which must wait for none of the program's. */
static inline hipError_t stream_create_private(struct stream_set *set, struct stream **stream)
{
    return stream_create(set, hipStreamNonBlocking, PRIORITY_NORMAL, stream);
}

/* Waits for its work first, as stock HIP does. */
hipError_t stream_destroy(struct stream *stream);

/* For a new stream. After a failure it can only be destroyed. */
hipError_t stream_set_cu_mask(struct stream *stream, const struct cu_mask *mask);

/* Marks a stream as one that the program made, and destroys all such. */
void stream_adopt(struct stream *stream);
hipError_t stream_destroy_adopted(struct stream_set *set);

/* This thread's own stream on that device, made on first use and destroyed when the thread ends. */
hipError_t stream_of_this_thread(struct stream_set *set, struct stream **stream);

/* A stream on that device for a branch of this one's graphs, made on first use. */
hipError_t stream_lane(struct stream *stream, uint32_t device, uint32_t index,
                       struct stream **lane);

static inline bool stream_is_blocking(const struct stream *stream)
{
    return stream->busy_lists & 1U << BUSY_UNJOINED;
}

static inline bool stream_is_capturing(const struct stream *stream)
{
    return atomic_load_explicit(&stream->capture, memory_order_relaxed) != NULL;
}

static inline bool stream_set_has_blocking_capture(const struct stream_set *set)
{
    return atomic_load_explicit(&set->blocking_captures, memory_order_relaxed) != 0;
}

static inline bool stream_is_null(const struct stream *stream)
{
    return stream == &stream->set->null_stream;
}

static inline uint32_t stream_device(const struct stream *stream)
{
    return stream->timeline.gpu->agent->ordinal;
}

#endif
