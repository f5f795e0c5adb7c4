/* Scenarios of devices, and of the order of work. */
#include "injector.h"
#include "scenario.h"

#include <pthread.h>

void use_devices(void)
{
    struct bench bench = bench_open();
    hipDeviceProp_tR0600 properties;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    void *block = NULL;
    DO(hipGetDevicePropertiesR0600(&properties, 1));
    DO(hipMemGetInfo(&free_bytes, &total_bytes));
    assert_true(free_bytes > 0 && free_bytes < total_bytes);
    DO(hipMallocAsync(&block, 4 * MIB, bench.stream));
    DO(hipFreeAsync(block, bench.stream));
    DO(LAUNCH(store, 1, 1, bench.stream, &bench.host, &(uint32_t){7}));
    DO(hipDeviceReset());
    assert_int_equal(bench.host[0], 7);
    DO(hipHostFree(bench.host));
}

static hipError_t query(hipStream_t stream)
{
    hipError_t answer = hipStreamQuery(stream);
    return answer == hipErrorNotReady ? hipSuccess : answer;
}

void use_streams(void)
{
    struct bench bench = bench_open();
    hipStream_t streams[4] = {bench.stream};
    DO(hipStreamCreateWithPriority(&streams[1], hipStreamDefault, -1));
    DO(hipExtStreamCreateWithCUMask(&streams[2], 1, &(uint32_t){3}));
    uint32_t expected = 0;
    /* The last is the null stream, which orders the others. */
    for (uint32_t i = 0; i < LENGTH(streams); i++) {
        DO(STEP_IN(streams[i], bench.device, i));
        DO(STEP_IN(NULL, bench.device, 9));
        expected = stepped(stepped(expected, i), 9);
    }
    DO(query(streams[1]));
    DO(hipStreamSynchronize(NULL));
    assert_int_equal(fetch(NULL, bench.device), expected);
    DO(hipStreamDestroy(streams[1]));
    DO(hipStreamDestroy(streams[2]));
    bench_close(bench);
}

void use_execution_contexts(void)
{
    struct bench bench = bench_open();
    hipDevResource units;
    hipDevResourceDesc_t description = NULL;
    hipExecutionCtx_t context = NULL;
    hipStream_t member = NULL;
    hipEvent_t event = NULL;
    DO(hipDeviceGetDevResource(0, &units, hipDevResourceTypeSm));
    DO(hipDevResourceGenerateDesc(&description, &units, 1));
    DO(hipGreenCtxCreate(&context, description, 0, 0));
    DO(hipExecutionCtxStreamCreate(&member, context, 0, -1));
    DO(hipEventCreate(&event));
    DO(STEP_IN(bench.stream, bench.host, 1));
    DO(hipEventRecord(event, bench.stream));
    DO(hipExecutionCtxWaitEvent(context, event));
    DO(STEP_IN(member, bench.host, 2));
    DO(hipExecutionCtxRecordEvent(context, event));
    DO(hipStreamWaitEvent(bench.stream, event, 0));
    DO(STEP_IN(bench.stream, bench.host, 3));
    DO(hipExecutionCtxSynchronize(context));
    DO(hipExecutionCtxDestroy(context));
    DO(hipStreamSynchronize(bench.stream));
    assert_int_equal(*bench.host, stepped(stepped(1, 2), 3));
    DO(hipStreamDestroy(member));
    DO(hipEventDestroy(event));
    bench_close(bench);
}

void use_events(void)
{
    struct bench bench = bench_open();
    hipStream_t other = NULL;
    hipEvent_t events[3];
    float milliseconds = -1;
    DO(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    DO(hipEventCreate(&events[0]));
    DO(hipEventCreate(&events[1]));
    DO(hipEventCreateWithFlags(&events[2], hipEventDisableTiming));
    DO(hipEventRecord(events[0], bench.stream));
    DO(STEP_IN(bench.stream, bench.device, 1));
    DO(hipEventRecord(events[2], bench.stream));
    DO(hipStreamWaitEvent(other, events[2], 0));
    DO(STEP_IN(other, bench.device, 2));
    DO(hipEventRecord(events[1], other));
    DO(hipEventSynchronize(events[1]));
    DO(hipEventSynchronize(events[0]));
    DO(hipEventElapsedTime(&milliseconds, events[0], events[1]));
    assert_true(milliseconds >= 0);
    assert_int_equal(fetch(other, bench.device), stepped(1, 2));
    for (size_t i = 0; i < LENGTH(events); i++)
        DO(hipEventDestroy(events[i]));
    DO(hipStreamDestroy(other));
    bench_close(bench);
}

/* All that follows the first callback is published by a service thread. */
void use_callbacks(void)
{
    static uint32_t words[8 * KIB];
    struct bench bench = bench_open();
    struct latch latch = {0};
    hipStream_t other = NULL;
    hipEvent_t event = NULL;
    uint32_t *large = NULL;
    uint32_t calls = 0;
    words[0]++;
    DO(hipMalloc((void **)&large, sizeof(words)));
    DO(hipStreamCreateWithPriority(&other, hipStreamNonBlocking, 1));
    DO(hipEventCreate(&event));
    DO(hipLaunchHostFunc(bench.stream, wait_for_latch, &latch));
    DO(hipMemcpyAsync(large, words, sizeof(words), hipMemcpyDefault, bench.stream));
    DO(STEP_IN(bench.stream, large, 1));
    DO(hipEventRecord(event, bench.stream));
    DO(hipStreamWaitEvent(other, event, 0));
    DO(STEP_IN(other, large, 2));
    DO(hipStreamAddCallback(other, count_success, &calls, 0));
    DO(hipLaunchHostFunc(other, count_call, &calls));
    latch_open(&latch);
    assert_int_equal(fetch(other, large), stepped(stepped(words[0], 1), 2));
    assert_int_equal(calls, 2);
    DO(hipEventDestroy(event));
    DO(hipStreamDestroy(other));
    DO(hipFree(large));
    bench_close(bench);
}

void use_value_waits(void)
{
    struct bench bench = bench_open();
    hipStream_t writer = NULL;
    DO(hipStreamSynchronize(bench.stream));
    DO(hipStreamCreateWithFlags(&writer, hipStreamNonBlocking));
    DO(hipStreamWaitValue32(bench.stream, &bench.device[1], 5, hipStreamWaitValueEq, UINT32_MAX));
    DO(hipStreamWaitValue32(bench.stream, bench.host, 6, hipStreamWaitValueEq, UINT32_MAX));
    DO(STEP_IN(bench.stream, bench.device, 2));
    DO(STEP_IN(writer, bench.device, 1));
    DO(hipStreamWriteValue32(writer, &bench.device[1], 5, 0));
    DO(hipStreamWriteValue32(writer, bench.host, 6, 0));
    assert_int_equal(fetch(bench.stream, bench.device), stepped(1, 2));
    DO(hipStreamDestroy(writer));
    bench_close(bench);
}

/* Its stream is destroyed as it ends, and those steps fail as a service thread's do. */
static void *step_in_own_stream(void *word)
{
    DO(STEP_IN(hipStreamPerThread, word, 3));
    injector_spare_this_thread(false);
    return NULL;
}

void use_thread_streams(void)
{
    struct bench bench = bench_open();
    pthread_t thread;
    DO(hipStreamSynchronize(bench.stream));
    require(pthread_create(&thread, NULL, step_in_own_stream, bench.device) == 0);
    require(pthread_join(thread, NULL) == 0);
    assert_int_equal(fetch(NULL, bench.device), 3);
    bench_close(bench);
}
