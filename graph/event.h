/* Events: a point, and for a timed one the signal that holds its timestamp. */
#ifndef GRAPH_EVENT_H
#define GRAPH_EVENT_H

#include "graph/beacon.h"
#include "graph/stream.h"

#include <aquila/hip/event.h>

struct event {
    struct lock lock;
    uint32_t flags;
    uint32_t device;
    struct point point;     /* has no timeline until the first record */
    struct signal *stamped; /* until its time has been read into `ticks` */
    uint64_t ticks;
    struct beacon *beacon; /* takes the place of all three in an interprocess event */
};

hipError_t event_create(uint32_t device, uint32_t flags, hipEvent_t *handle);
hipError_t event_open(uint32_t device, const hipIpcEventHandle_t *exported, hipEvent_t *handle);
hipError_t event_destroy(hipEvent_t handle);
hipError_t event_resolve(hipEvent_t handle, struct event **event);

hipError_t event_record(struct event *event, struct stream *stream);

/* Later work in `stream` waits for the event's latest record, whatever becomes of the event. */
hipError_t event_enqueue_wait(struct event *event, struct stream *stream);

hipError_t event_query(struct event *event);
hipError_t event_synchronize(struct event *event);
hipError_t event_elapsed(struct event *start, struct event *stop, float *milliseconds);

#endif
