#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/checks.h"
#include "lib/device/device.h"
#include "lib/memory/reclaim.h"
#include "lib/runtime.h"

#include <stdlib.h>

/* HIP's numbers: the lower, the more urgent. */
enum {
    GREATEST_PRIORITY = -1,
    LEAST_PRIORITY = 1
};

static hipStream_t hand_over(struct stream *stream)
{
    stream_adopt(stream);
    device_note_use(device_of(stream));
    return stream->handle;
}

hipError_t api_hipStreamCreateWithPriority(hipStream_t *stream, unsigned int flags, int priority)
{
    enum priority level = PRIORITY_NORMAL;
    if (priority != 0)
        level = priority < 0 ? PRIORITY_HIGH : PRIORITY_LOW;
    struct stream *created = NULL;
    hipError_t error = stream ? check_flags(flags, hipStreamNonBlocking) : fail_null(stream);
    if (!error)
        error = stream_create(&device_current()->streams, flags, level, &created);
    if (error)
        return error;
    *stream = hand_over(created);
    return hipSuccess;
}

hipError_t api_hipStreamCreateWithFlags(hipStream_t *stream, unsigned int flags)
{
    return api_hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t api_hipStreamCreate(hipStream_t *stream)
{
    return api_hipStreamCreateWithPriority(stream, hipStreamDefault, 0);
}

static uint32_t unit_count(const struct device *device)
{
    return (uint32_t)min_u64(agent_number(device->agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT),
                             8 * sizeof(struct cu_mask));
}

/* Drops the units that the device lacks. A mask that leaves none means all. */
static struct cu_mask mask_for(const struct device *device, const uint32_t *words,
                               uint32_t word_count)
{
    struct cu_mask all = {0};
    struct cu_mask chosen = {0};
    uint32_t any = 0;
    for (uint32_t unit = 0, count = unit_count(device); unit < count; unit++)
        all.words[unit / 32] |= 1U << unit % 32;
    for (size_t i = 0; i < min_u64(word_count, CU_MASK_WORDS); i++) {
        chosen.words[i] = words[i] & all.words[i];
        any |= chosen.words[i];
    }
    return any ? chosen : all;
}

hipError_t api_hipExtStreamCreateWithCUMask(hipStream_t *stream, uint32_t word_count,
                                            const uint32_t *mask)
{
    if (!stream)
        return fail(hipErrorInvalidHandle, "the place for the stream is null");
    if (!mask || word_count == 0)
        return fail(hipErrorInvalidValue, "the mask is null or empty");
    struct stream *created = NULL;
    struct cu_mask units = mask_for(device_current(), mask, word_count);
    hipError_t error =
        stream_create(&device_current()->streams, hipStreamDefault, PRIORITY_NORMAL, &created);
    if (error)
        return error;
    error = stream_set_cu_mask(created, &units);
    if (error)
        (void)stream_destroy(created);
    else
        *stream = hand_over(created);
    return error;
}

hipError_t api_hipExtStreamGetCUMask(hipStream_t stream, uint32_t word_count, uint32_t *mask)
{
    struct stream *resolved = NULL;
    hipError_t error = mask ? gate_resolve(stream, &resolved) : fail_null(mask);
    if (error)
        return error;
    uint32_t needed = (unit_count(device_of(resolved)) + 31) / 32;
    if (word_count < needed)
        return fail(hipErrorInvalidValue, "the mask has %u words, not %u", needed, word_count);
    struct cu_mask units = resolved->cu_mask_queue ? resolved->cu_mask_queue->mask
                                                   : mask_for(device_of(resolved), NULL, 0);
    memcpy(mask, units.words, needed * sizeof(*mask));
    return hipSuccess;
}

hipError_t api_hipStreamDestroy(hipStream_t stream)
{
    if (!stream || stream == hipStreamLegacy || stream == hipStreamPerThread)
        return fail(hipErrorInvalidHandle, "a default stream cannot be destroyed");
    struct stream *resolved = NULL;
    hipError_t error = gate_resolve(stream, &resolved);
    if (error)
        return error;
    struct device *device = device_of(resolved);
    error = stream_destroy(resolved);
    if (!error)
        reclaim_after_wait(device);
    return error;
}

hipError_t api_hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = LEAST_PRIORITY;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return hipSuccess;
}

hipError_t api_hipStreamGetFlags(hipStream_t stream, unsigned int *flags)
{
    struct stream *resolved = NULL;
    hipError_t error = flags ? gate_resolve(stream, &resolved) : fail_null(flags);
    if (!error)
        *flags = resolved->flags;
    return error;
}

hipError_t api_hipStreamGetPriority(hipStream_t stream, int *priority)
{
    struct stream *resolved = NULL;
    hipError_t error = priority ? gate_resolve(stream, &resolved) : fail_null(priority);
    if (!error)
        *priority = (int)resolved->timeline.priority - PRIORITY_NORMAL;
    return error;
}

hipError_t api_hipStreamGetDevice(hipStream_t stream, hipDevice_t *device)
{
    struct stream *resolved = NULL;
    hipError_t error = device ? gate_resolve(stream, &resolved) : fail_null(device);
    if (!error)
        *device = (int)stream_device(resolved);
    return error;
}

hipError_t api_hipStreamGetId(hipStream_t stream, unsigned long long *id)
{
    struct stream *resolved = NULL;
    hipError_t error = id ? gate_resolve(stream, &resolved) : fail_null(id);
    if (!error)
        *id = resolved->id;
    return error;
}

int api_hipGetStreamDeviceId(hipStream_t stream)
{
    hipDevice_t device = -1;
    return runtime_enter() || api_hipStreamGetDevice(stream, &device) ? -1 : device;
}

static hipError_t resolve_observed(hipStream_t handle, const char *call, struct stream **stream)
{
    hipError_t error = gate_resolve(handle, stream);
    if (!error)
        error = gate_check(*stream);
    return error ? error : capture_forbid(call);
}

hipError_t api_hipStreamQuery(hipStream_t stream)
{
    struct stream *resolved = NULL;
    hipError_t error = resolve_observed(stream, "hipStreamQuery", &resolved);
    return error ? error : gate_query(resolved);
}

hipError_t api_hipStreamSynchronize(hipStream_t stream)
{
    struct stream *resolved = NULL;
    hipError_t error = resolve_observed(stream, "hipStreamSynchronize", &resolved);
    if (error)
        return error;
    struct device *device = device_of(resolved);
    error = gate_synchronize(resolved);
    if (!error)
        reclaim_after_wait(device);
    return error;
}

hipError_t api_hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned int flags)
{
    struct stream *waiter = NULL;
    struct event *awaited = NULL;
    hipError_t error = event_resolve(event, &awaited);
    if (!error)
        error = gate_resolve(stream, &waiter);
    /* Stock HIP answers a destroyed stream with another error in this call alone. */
    if (error == hipErrorContextIsDestroyed)
        return hipErrorInvalidHandle;
    return error ? error : enqueue_wait(waiter, awaited, flags);
}

static void run_host_function(void *data, hipError_t status)
{
    hipHostNodeParams call = *(const hipHostNodeParams *)data;
    free(data);
    if (status == hipSuccess)
        call.fn(call.userData);
}

hipError_t host_function_submit(struct stream *stream, hipHostNodeParams call)
{
    return gate_submit_host_call(stream, run_host_function, &call, sizeof(call));
}

hipError_t api_hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data)
{
    struct stream *resolved = NULL;
    hipError_t error = function ? gate_resolve(stream, &resolved) : fail_null(function);
    return error ? error : enqueue_host_function(resolved, (hipHostNodeParams){function, data});
}

struct callback {
    hipStreamCallback_t function;
    hipStream_t stream;
    void *data;
};

static void run_callback(void *data, hipError_t status)
{
    struct callback callback = *(const struct callback *)data;
    free(data);
    callback.function(callback.stream, status, callback.data);
}

hipError_t api_hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *data,
                                    unsigned int flags)
{
    struct stream *resolved = NULL;
    struct callback call = {callback, stream, data};
    hipError_t error = callback ? check_flags(flags, 0) : fail_null(callback);
    if (!error)
        error = gate_resolve(stream, &resolved);
    return error ? error : gate_submit_host_call(resolved, run_callback, &call, sizeof(call));
}
