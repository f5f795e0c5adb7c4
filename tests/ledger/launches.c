#include "ledger.h"

static void launch_many(hipStream_t stream, int count)
{
    for (int round = 0; round < count; round++)
        CALL(launch(stream, add, shared.device, 1));
}

static void launch_bound(void)
{
    begin();
    launch_many(shared.stream, 100);
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void backed_up(void)
{
    hold(shared.stream);
    launch_many(shared.stream, 100);
    begin();
    launch_many(shared.stream, 100);
    release();
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void on_null_stream(void)
{
    begin();
    launch_many(NULL, 10);
    CALL(hipDeviceSynchronize());
    end();
}

static void launch_and_synchronize(void)
{
    begin();
    for (int round = 0; round < 10; round++) {
        launch_many(shared.stream, 1);
        CALL(hipStreamSynchronize(shared.stream));
    }
    end();
}

static void launch_with_events(hipEvent_t start)
{
    void *arguments[] = {&shared.device, &(int){1}};
    begin();
    for (int round = 0; round < 10; round++)
        CALL(hipExtLaunchKernel(add, ONE, ONE, arguments, 0, shared.stream, start, shared.stop, 0));
    CALL(hipEventSynchronize(shared.stop));
    end();
}

static void with_stop_event(void)
{
    launch_with_events(NULL);
}

static void with_both_events(void)
{
    launch_with_events(shared.start);
}

static void cooperative(void)
{
    void *arguments[] = {&shared.device, &(int){1}};
    begin();
    CALL(hipLaunchCooperativeKernel(add, ONE, ONE, arguments, 0, shared.stream));
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void launch_with_scratch(void)
{
    CALL(launch(shared.stream, use_scratch, shared.device, 1));
    CALL(hipStreamSynchronize(shared.stream));
}

/* Scratch belongs to a queue, so a stream that moves to another must have it grown again. */
static void scratch_among_busy_streams(void)
{
    hipStream_t others[3];
    for (int i = 0; i < 3; i++) {
        CALL(hipStreamCreateWithFlags(&others[i], hipStreamNonBlocking));
        hold(others[i]);
    }
    release();
    CALL(hipDeviceSynchronize());
    launch_with_scratch();

    begin();
    for (int i = 0; i < 3; i++) {
        for (int busy = 0; busy <= i; busy++)
            hold(others[busy]);
        CALL(launch(shared.stream, use_scratch, shared.device, 1));
        release();
        CALL(hipDeviceSynchronize());
    }
    end();
    for (int i = 0; i < 3; i++)
        CALL(hipStreamDestroy(others[i]));
}

/* The other stream's waits must cost the launching stream no fence. */
static void launch_beside_waits(int device, hipStream_t other, char *memory)
{
    launch_many(shared.stream, 1);
    begin();
    for (int round = 0; round < 10; round++) {
        CALL(hipSetDevice(device));
        CALL(launch(other, add, memory, 1));
        CALL(hipStreamSynchronize(other));
        CALL(hipSetDevice(0));
        launch_many(shared.stream, 1);
    }
    end();
}

static void beside_waits(void)
{
    launch_beside_waits(0, shared.other, shared.device2);
}

static void beside_waits_for_peer(void)
{
    launch_beside_waits(1, shared.peer_stream, shared.peer);
}

const struct scenario launch_scenarios[] = {
    {"100 launches, the device keeping up", launch_bound},
    {"100 launches, the ring backed up", backed_up},
    {"10 launches on the null stream", on_null_stream},
    {"10 launches, each synchronized", launch_and_synchronize},
    {"10 launches with a stop event", with_stop_event},
    {"10 launches with start and stop events", with_both_events},
    {"10 launches beside another stream's waits", beside_waits},
    {"10 launches beside another GPU's waits", beside_waits_for_peer},
    {"Cooperative launch", cooperative},
    {"Scratch, among busy streams", scratch_among_busy_streams, .runs_once = true},
    {NULL},
};
