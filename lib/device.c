#include "lib/device.h"

#include "base/log.h"
#include "graph/gate.h"
#include "lib/properties.h"

#include <stdlib.h>

enum {
    DEFAULT_STACK_BYTES = 1024
};

struct device *devices;

static void init_device(struct device *device, const struct agent *agent)
{
    memset(device, 0, sizeof(*device));
    device->agent = agent;
    atomic_init(&device->stack_bytes, DEFAULT_STACK_BYTES);
    gpu_init(&device->gpu, agent);
    stream_set_init(&device->streams, &device->gpu);
    for (uint32_t kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        heap_init(&device->heaps[kind], agent, (enum memory_kind)kind);
    properties_fill(agent, &device->properties);
}

hipError_t devices_create(void)
{
    devices = aligned_alloc(_Alignof(struct device), agent_count * sizeof(*devices));
    if (!devices)
        return fail_no_host_memory();
    for (uint32_t i = 0; i < agent_count; i++)
        init_device(&devices[i], &agents[i]);
    return hipSuccess;
}

hipError_t device_resolve(int ordinal, struct device **device)
{
    if (ordinal < 0 || (uint32_t)ordinal >= agent_count)
        return fail(hipErrorInvalidDevice, "there is no device %d; they are numbered 0 to %u",
                    ordinal, agent_count - 1);
    *device = &devices[ordinal];
    return hipSuccess;
}

hipError_t devices_synchronize(uint64_t gpus)
{
    hipError_t error = hipSuccess;
    for (uint32_t i = 0; i < agent_count && !error; i++) {
        if (gpus & agent_bit(&agents[i]))
            error = gate_synchronize_device(&devices[i].streams);
    }
    return error;
}
