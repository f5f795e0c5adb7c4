#include "lib/launch/multi_device.h"

#include "aql/deferral.h"
#include "base/log.h"
#include "graph/stream/gate.h"
#include "lib/launch/cooperative.h"

#include <aquila/hip/launch.h>
#include <stdlib.h>

/* Makes each launch's stream wait for the work that all the streams have been given so far. */
static hipError_t join_streams(const struct device_launch *launches, size_t count)
{
    const struct operation marker = {.kind = OPERATION_MARKER, .marker.reach = REACH_RELEASED};
    struct point ends[AGENT_LIMIT];
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < count && !error; i++)
        error = gate_submit(launches[i].stream, &marker, &ends[i]);
    for (size_t i = 0; i < count && !error; i++)
        error = gate_submit_waits(launches[i].stream, ends, count);
    return error;
}

/* The counters of one launch's grids, in host memory that every GPU updates atomically. */
struct grid_counters {
    struct deferral deferral;
    struct allocation memory;
    size_t running;
    struct point ends[];
};

static hipError_t grid_counters_create(struct device *device, size_t count,
                                       struct grid_counters **created)
{
    void *words = NULL;
    struct grid_counters *counters = calloc(1, sizeof(*counters) + count * sizeof(struct point));
    hipError_t error =
        counters ? heap_allocate(&device->heaps[MEMORY_HOST], 2 * sizeof(uint32_t), 0, 0, &words)
                 : fail_no_host_memory();
    if (error) {
        free(counters);
        return error;
    }
    memset(words, 0, 2 * sizeof(uint32_t));
    address_map_find((uintptr_t)words, &counters->memory);
    *created = counters;
    return hipSuccess;
}

/* Waits for one grid at a time. The calls nest once for each that has ended already. */
static void grid_counters_close(struct deferral *deferral) /* NOLINT(misc-no-recursion) */
{
    struct grid_counters *counters = CONTAINER_OF(deferral, struct grid_counters, deferral);
    if (counters->running > 0) {
        defer(deferral, counters->ends[--counters->running], grid_counters_close);
        return;
    }
    heap_free(&counters->memory);
    free(counters);
}

static void number_grids(struct device_launch *launches, size_t count)
{
    uint64_t items = 0;
    for (size_t i = 0; i < count; i++) {
        struct grid_sync *sync = &launches[i].sync;
        *sync = grid_sync_of(&launches[i].launch);
        launches[i].launch.sync = sync;
        sync->grid = (uint32_t)i;
        sync->grid_count = (uint32_t)count;
        sync->items_before = items;
        items += sync->items_in_all;
    }
    for (size_t i = 0; i < count; i++)
        launches[i].sync.items_in_all = items;
}

/* This avoids launch_submit, which waits for the kernel under HIP_LAUNCH_BLOCKING: a grid cannot
 * end before its partners are launched. If `end` is null, the launch is only checked. */
static hipError_t submit_launch(const struct device_launch *one, struct point *end)
{
    struct operation operation;
    uint8_t *buffer = malloc((size_t)one->kernel->layout.bytes + 1);
    hipError_t error = buffer ? gate_check(one->stream) : fail_no_host_memory();
    if (!error)
        error = launch_lower(device_of(one->stream), one->kernel, &one->launch, buffer, &operation);
    if (!error && end)
        error = gate_submit(one->stream, &operation, end);
    free(buffer);
    return error;
}

static hipError_t submit_all(struct device_launch *launches, size_t count, bool is_cooperative)
{
    struct grid_counters *counters = NULL;
    hipError_t error = is_cooperative
                           ? grid_counters_create(device_of(launches[0].stream), count, &counters)
                           : hipSuccess;
    for (size_t i = 0; i < count && !error; i++) {
        struct point end = {0};
        launches[i].sync.between_grids = counters ? counters->memory.base : 0;
        error = submit_launch(&launches[i], &end);
        if (counters)
            counters->ends[counters->running++] = end;
    }
    if (counters)
        grid_counters_close(&counters->deferral);
    return error;
}

hipError_t launch_on_devices(struct device_launch *launches, size_t count, bool is_cooperative,
                             uint32_t flags)
{
    hipError_t error = hipSuccess;
    if (is_cooperative)
        number_grids(launches, count);
    for (size_t i = 0; i < count && !error; i++)
        error = submit_launch(&launches[i], NULL);
    if (!error && !(flags & hipCooperativeLaunchMultiDeviceNoPreSync))
        error = join_streams(launches, count);
    if (!error)
        error = submit_all(launches, count, is_cooperative);
    if (!error && !(flags & hipCooperativeLaunchMultiDeviceNoPostSync))
        error = join_streams(launches, count);
    for (size_t i = 0; i < count && !error; i++)
        error = launch_serialize_after(launches[i].stream);
    return error;
}
