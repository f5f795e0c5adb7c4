#include "base/thread.h"
#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/checks.h"
#include "lib/memory/reclaim.h"

hipError_t api_hipEventCreateWithFlags(hipEvent_t *event, unsigned int flags)
{
    const uint32_t scopes =
        hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    hipError_t error = event ? check_flags(flags, hipEventBlockingSync | hipEventDisableTiming |
                                                      hipEventInterprocess | scopes)
                             : fail_null(event);
    if (error)
        return error;
    if (__builtin_popcount(flags & scopes) > 1)
        return fail(hipErrorInvalidValue, "the flags 0x%x name more than one scope of release",
                    flags);
    if (flags & hipEventInterprocess && !(flags & hipEventDisableTiming))
        return fail(hipErrorInvalidValue, "hipEventInterprocess needs hipEventDisableTiming");
    return event_create(this_thread.device, flags, event);
}

hipError_t api_hipEventCreate(hipEvent_t *event)
{
    return api_hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t api_hipEventDestroy(hipEvent_t event)
{
    hipError_t error = event_destroy(event);
    /* Stock HIP answers a destroyed event with hipErrorContextIsDestroyed in this call alone. */
    return event && error == hipErrorInvalidHandle ? hipErrorContextIsDestroyed : error;
}

hipError_t api_hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned int flags)
{
    struct event *recorded = NULL;
    struct stream *resolved = NULL;
    hipError_t error = check_flags(flags, hipEventRecordExternal);
    if (!error)
        error = event_resolve(event, &recorded);
    if (!error)
        error = gate_resolve(stream, &resolved);
    return error ? error : enqueue_record(resolved, recorded, flags);
}

hipError_t api_hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    return api_hipEventRecordWithFlags(event, stream, 0);
}

hipError_t api_hipEventQuery(hipEvent_t event)
{
    struct event *resolved = NULL;
    hipError_t error = event_resolve(event, &resolved);
    if (!error)
        error = event_query(resolved);
    hipError_t refusal = !error || error == hipErrorNotReady
                             ? check_no_capture_since_7("hipEventQuery")
                             : hipSuccess;
    return refusal ? refusal : error;
}

hipError_t api_hipEventSynchronize(hipEvent_t event)
{
    struct event *resolved = NULL;
    hipError_t error = event_resolve(event, &resolved);
    if (error)
        return error;
    struct device *device = &devices[resolved->device];
    error = event_synchronize(resolved);
    if (!error)
        reclaim_after_wait(device);
    return error;
}

hipError_t api_hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop)
{
    struct event *first = NULL;
    struct event *second = NULL;
    hipError_t error = milliseconds ? event_resolve(start, &first) : fail_null(milliseconds);
    if (!error)
        error = event_resolve(stop, &second);
    return error ? error : event_elapsed(first, second, milliseconds);
}

hipError_t api_hipIpcGetEventHandle(hipIpcEventHandle_t *handle, hipEvent_t event)
{
    if (!handle || !event)
        return handle ? fail_null(event) : fail_null(handle);
    struct event *resolved = NULL;
    hipError_t error = event_resolve(event, &resolved);
    if (error)
        return error;
    if (!resolved->ipc_event)
        return fail(hipErrorInvalidConfiguration,
                    "the event was made without hipEventInterprocess");
    ipc_event_export(resolved->ipc_event, handle);
    return hipSuccess;
}

hipError_t api_hipIpcOpenEventHandle(hipEvent_t *event, hipIpcEventHandle_t handle)
{
    return event ? event_open(this_thread.device, &handle, event) : fail_null(event);
}
