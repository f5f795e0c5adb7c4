#include "lib/device/device.h"

#include "base/log.h"
#include "graph/memory/graph_alloc.h"
#include "lib/abi/abi.h"
#include "lib/device/properties.h"

#include <aquila/hip/device.h>
#include <stdlib.h>

enum {
    DEFAULT_STACK_BYTES = 1024,
    DEFAULT_HEAP_BYTES = 8 << 20,
};

struct device *devices;

static void init_device(struct device *device, const struct agent *agent)
{
    memset(device, 0, sizeof(*device));
    device->agent = agent;
    lock_init(&device->peer_lock, LOCK_DEVICE_SETUP);
    lock_init(&device->services_lock, LOCK_DEVICE_SETUP);
    lock_init(&device->pools_lock, LOCK_POOL_LIST);
    list_init(&device->closed_pools);

    gpu_init(&device->gpu, agent);
    stream_set_init(&device->streams, &device->gpu);
    for (uint32_t kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        heap_init(&device->heaps[kind], agent, (enum memory_kind)kind);
    graph_memory_init(&device->heaps[MEMORY_DEVICE]);
    properties_fill(agent, &device->properties);
    device_restore_defaults(device);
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

hipError_t device_check_location(hipMemLocation location, hipError_t missing_error)
{
    struct device *device = NULL;
    if (location.type != hipMemLocationTypeDevice)
        return fail(hipErrorInvalidValue, "the location must be a device");
    return device_resolve(location.id, &device) ? missing_error : hipSuccess;
}

hipError_t device_set_flags(struct device *device, uint32_t flags)
{
    const uint32_t stray_bits = hipDeviceScheduleYield | hipDeviceScheduleBlockingSync;
    if (abi.has_early_flags && flags & hipDeviceLmemResizeToMax &&
        (flags & stray_bits) == stray_bits)
        flags &= ~stray_bits;
    uint32_t schedule = flags & hipDeviceScheduleMask;
    if (flags & ~(hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax) ||
        schedule & (schedule - 1))
        return fail(hipErrorInvalidValue,
                    "the device flags 0x%x are unknown, or name two ways to wait", flags);
    enum wait_style style = WAIT_AUTO;
    if (schedule == hipDeviceScheduleSpin)
        style = WAIT_SPINNING;
    else if (schedule == hipDeviceScheduleYield)
        style = WAIT_YIELDING;
    else if (schedule == hipDeviceScheduleBlockingSync)
        style = WAIT_ASLEEP;
    atomic_store_explicit(&device->gpu.wait_style, style, memory_order_relaxed);
    /* hipDeviceMapHost and hipDeviceLmemResizeToMax ask for what is always so. */
    atomic_store_explicit(&device->flags, schedule, memory_order_relaxed);
    return hipSuccess;
}

static uint64_t null_end(struct device *device)
{
    return timeline_end(&device->streams.null_stream.timeline).sequence;
}

void device_restore_defaults(struct device *device)
{
    (void)device_set_flags(device, hipDeviceScheduleAuto);
    atomic_store_explicit(&device->stack_bytes, DEFAULT_STACK_BYTES, memory_order_relaxed);
    atomic_store_explicit(&device->heap_bytes, DEFAULT_HEAP_BYTES, memory_order_relaxed);
    device_deactivate(device);
}

void device_deactivate(struct device *device)
{
    atomic_store_explicit(&device->used, false, memory_order_relaxed);
    atomic_store_explicit(&device->null_end_at_reset, null_end(device), memory_order_relaxed);
}

bool device_is_active(struct device *device)
{
    return atomic_load_explicit(&device->used, memory_order_relaxed) ||
           null_end(device) !=
               atomic_load_explicit(&device->null_end_at_reset, memory_order_relaxed);
}
