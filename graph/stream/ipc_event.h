/* What the processes that share an event know of it: a page with the number of its latest record,
 * and the numbers of those that are complete. Host calls write and watch it, so no queue waits. */
#ifndef GRAPH_STREAM_IPC_EVENT_H
#define GRAPH_STREAM_IPC_EVENT_H

#include "graph/stream/stream.h"

#include <aquila/hip/ipc.h>

struct beacon;

hipError_t beacon_create(struct beacon **beacon);

/* The exporter must still have the event when the handle is opened. */
void beacon_export(const struct beacon *beacon, hipIpcEventHandle_t *handle);
hipError_t beacon_open(const hipIpcEventHandle_t *handle, struct beacon **beacon);

/* Pending records and waits keep it alive. Accepts NULL. */
void beacon_release(struct beacon *beacon);

hipError_t beacon_record(struct beacon *beacon, struct stream *stream);

/* Each concerns the latest record that any process has made so far. */
hipError_t beacon_enqueue_wait(struct beacon *beacon, struct stream *stream);
hipError_t beacon_query(const struct beacon *beacon);
hipError_t beacon_synchronize(const struct beacon *beacon);

#endif
