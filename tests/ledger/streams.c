#include "ledger.h"

#include <unistd.h>

static void work_on(hipStream_t stream)
{
    CALL(launch(stream, add, stream == shared.stream ? shared.device : shared.device2, 1));
}

static void record_many(hipEvent_t event)
{
    hold(shared.stream);
    begin();
    for (int round = 0; round < 10; round++) {
        work_on(shared.stream);
        CALL(hipEventRecord(event, shared.stream));
    }
    release_and_follow(shared.stream);
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void record(void)
{
    record_many(shared.event);
}

static void record_timed(void)
{
    record_many(shared.stop);
}

static void record_interprocess(void)
{
    static hipEvent_t event;
    hipIpcEventHandle_t handle;
    if (!event) {
        CALL(hipEventCreateWithFlags(&event, hipEventDisableTiming | hipEventInterprocess));
        CALL(hipIpcGetEventHandle(&handle, event));
    }
    record_many(event);
}

static void time_kernel(void)
{
    float milliseconds;
    begin();
    CALL(hipEventRecord(shared.start, shared.stream));
    work_on(shared.stream);
    CALL(hipEventRecord(shared.stop, shared.stream));
    CALL(hipEventSynchronize(shared.stop));
    CALL(hipEventElapsedTime(&milliseconds, shared.start, shared.stop));
    end();
}

static void hand_over(hipStream_t from, hipStream_t to)
{
    work_on(from);
    CALL(hipEventRecord(shared.event, from));
    CALL(hipStreamWaitEvent(to, shared.event, 0));
}

static void ping_pong(void)
{
    begin();
    for (int round = 0; round < 5; round++) {
        hand_over(shared.stream, shared.other);
        hand_over(shared.other, shared.stream);
    }
    release_and_follow(shared.stream);
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void ping_pong_held(void)
{
    hold(shared.stream);
    ping_pong();
}

static hipError_t query(hipStream_t stream)
{
    hipError_t error = hipStreamQuery(stream);
    return error == hipErrorNotReady ? hipSuccess : error;
}

static void poll_for_a_second(void)
{
    hold(shared.stream);
    begin();
    for (int round = 0; round < 12; round++) {
        CALL(query(shared.stream));
        usleep(100000);
    }
    release();
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void long_stream_wait(void)
{
    hold(shared.stream);
    begin();
    release_during_wait();
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void long_device_wait(void)
{
    hold(shared.stream);
    begin();
    release_during_wait();
    CALL(hipDeviceSynchronize());
    end();
}

static void long_event_wait(void)
{
    hold(shared.stream);
    begin();
    CALL(hipEventRecord(shared.event, shared.stream));
    release_during_wait();
    CALL(hipEventSynchronize(shared.event));
    end();
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void host_function(void)
{
    hold(shared.stream);
    begin();
    CALL(hipLaunchHostFunc(shared.stream, do_nothing, NULL));
    release_and_follow(shared.stream);
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void short_lived_stream(void)
{
    hipStream_t stream;
    begin();
    CALL(hipStreamCreate(&stream));
    work_on(stream);
    CALL(hipStreamSynchronize(stream));
    CALL(hipStreamDestroy(stream));
    end();
}

/* One stream waits for a value that another writes. */
static void pass_value(void *word)
{
    CALL(hipStreamWriteValue32(shared.other, word, 0, 0));
    CALL(hipStreamSynchronize(shared.other));
    hold(shared.other);
    begin();
    CALL(hipStreamWriteValue32(shared.other, word, 1, 0));
    CALL(hipStreamWaitValue32(shared.stream, word, 1, hipStreamWaitValueEq, UINT32_MAX));
    release_and_follow(shared.stream);
    CALL(hipDeviceSynchronize());
    end();
}

static void value_in_device_memory(void)
{
    pass_value(shared.device2);
}

static void value_in_pinned_memory(void)
{
    pass_value(shared.pinned);
}

static void value_in_signal_memory(void)
{
    void *word;
    CALL(hipExtMallocWithFlags(&word, sizeof(uint64_t), hipMallocSignalMemory));
    pass_value(word);
    CALL(hipFree(word));
}

const struct scenario stream_scenarios[] = {
    {"10 launches and records", record},
    {"10 launches and timed records", record_timed},
    {"10 launches and interprocess records", record_interprocess},
    {"Time a kernel with events", time_kernel},
    {"10 waits between streams, the device keeping up", ping_pong},
    {"10 waits between streams, backed up", ping_pong_held},
    {"Query a busy stream for a second", poll_for_a_second, .runs_once = true},
    {"Long wait for a stream", long_stream_wait},
    {"Long wait for the device", long_device_wait},
    {"Long wait for an event", long_event_wait},
    {"Host function between kernels", host_function},
    {"Create, use and destroy a stream", short_lived_stream},
    {"Value wait in device memory", value_in_device_memory},
    {"Value wait in pinned memory", value_in_pinned_memory},
    {"Value wait in signal memory", value_in_signal_memory},
    {NULL},
};
