#include "graph/stream/execution_context.h"
#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/checks.h"
#include "lib/device/units.h"
#include "lib/memory/reclaim.h"
#include "lib/runtime.h"

#include <stdlib.h>

/* HIP's numbers: the lower, the more urgent. */
enum {
    GREATEST_PRIORITY = -1,
    LEAST_PRIORITY = 1
};

static enum priority level_of(int priority)
{
    if (priority == 0)
        return PRIORITY_NORMAL;
    return priority < 0 ? PRIORITY_HIGH : PRIORITY_LOW;
}

/* Gives a new stream to the program, or destroys it if its set-up ended with `error`. */
static hipError_t hand_over(struct stream *stream, hipError_t error, hipStream_t *handle)
{
    if (error) {
        (void)stream_destroy(stream);
        return error;
    }
    stream_adopt(stream);
    device_note_use(device_of(stream));
    *handle = stream->handle;
    return hipSuccess;
}

hipError_t api_hipStreamCreateWithPriority(hipStream_t *stream, unsigned int flags, int priority)
{
    struct stream *created = NULL;
    hipError_t error = stream ? check_flags(flags, hipStreamNonBlocking) : fail_null(stream);
    if (!error)
        error = stream_create(&device_current()->streams, flags, level_of(priority), &created);
    return error ? error : hand_over(created, hipSuccess, stream);
}

hipError_t api_hipStreamCreateWithFlags(hipStream_t *stream, unsigned int flags)
{
    return api_hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t api_hipStreamCreate(hipStream_t *stream)
{
    return api_hipStreamCreateWithPriority(stream, hipStreamDefault, 0);
}

hipError_t api_hipExecutionCtxStreamCreate(hipStream_t *stream, hipExecutionCtx_t context,
                                           unsigned int flags, int priority)
{
    struct execution_context *owner = NULL;
    struct stream *created = NULL;
    hipError_t error = stream ? check_flags(flags, hipStreamNonBlocking) : fail_null(stream);
    if (!error)
        error = execution_context_resolve(context, &owner);
    if (!error)
        error = stream_create(owner->waiter->set, owner->is_primary ? flags : hipStreamNonBlocking,
                              level_of(priority), &created);
    if (error)
        return error;
    return hand_over(
        created, owner->is_primary ? hipSuccess : execution_context_admit(owner, created), stream);
}

hipError_t api_hipExtStreamCreateWithCUMask(hipStream_t *stream, uint32_t word_count,
                                            const uint32_t *mask)
{
    if (!stream)
        return fail(hipErrorInvalidHandle, "the place for the stream is null");
    if (!mask || word_count == 0)
        return fail(hipErrorInvalidValue, "the mask is null or empty");
    struct stream *created = NULL;
    struct cu_mask units = units_from_words(device_current(), mask, word_count);
    hipError_t error =
        stream_create(&device_current()->streams, hipStreamDefault, PRIORITY_NORMAL, &created);
    return error ? error : hand_over(created, stream_set_cu_mask(created, &units), stream);
}

hipError_t api_hipExtStreamGetCUMask(hipStream_t stream, uint32_t word_count, uint32_t *mask)
{
    struct stream *resolved = NULL;
    hipError_t error = mask ? gate_resolve_even_detached(stream, &resolved) : fail_null(mask);
    if (error)
        return error;
    struct cu_mask all = units_of_device(device_of(resolved));
    uint32_t needed = (units_count(&all) + 31) / 32;
    if (word_count < needed)
        return fail(hipErrorInvalidValue, "the mask has %u words, not %u", needed, word_count);
    struct cu_mask units = units_of_stream(resolved);
    memcpy(mask, units.words, needed * sizeof(*mask));
    return hipSuccess;
}

hipError_t api_hipStreamDestroy(hipStream_t stream)
{
    if (!stream || stream == hipStreamLegacy || stream == hipStreamPerThread)
        return fail(hipErrorInvalidHandle, "a default stream cannot be destroyed");
    struct stream *resolved = NULL;
    hipError_t error = gate_resolve_even_detached(stream, &resolved);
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
    hipError_t error = flags ? gate_resolve_even_detached(stream, &resolved) : fail_null(flags);
    if (!error)
        *flags = resolved->flags;
    return error;
}

hipError_t api_hipStreamGetPriority(hipStream_t stream, int *priority)
{
    struct stream *resolved = NULL;
    hipError_t error =
        priority ? gate_resolve_even_detached(stream, &resolved) : fail_null(priority);
    if (!error)
        *priority = (int)resolved->timeline.priority - PRIORITY_NORMAL;
    return error;
}

hipError_t api_hipStreamGetDevice(hipStream_t stream, hipDevice_t *device)
{
    struct stream *resolved = NULL;
    hipError_t error = device ? gate_resolve_even_detached(stream, &resolved) : fail_null(device);
    if (!error)
        *device = (int)stream_device(resolved);
    return error;
}

hipError_t api_hipStreamGetId(hipStream_t stream, unsigned long long *id)
{
    struct stream *resolved = NULL;
    hipError_t error = id ? gate_resolve_even_detached(stream, &resolved) : fail_null(id);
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
    /* Stock HIP answers a destroyed stream with hipErrorInvalidHandle in this call. */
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
    return gate_submit_host_call(stream, (struct host_call){run_host_function, &call},
                                 sizeof(call));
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
    return error ? error
                 : gate_submit_host_call(resolved, (struct host_call){run_callback, &call},
                                         sizeof(call));
}
