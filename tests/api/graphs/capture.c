/* Stream capture. */
#include "graph_support.h"

#include <pthread.h>

static hipStream_t origin;
static hipStream_t side;
static hipEvent_t event;
static uint32_t *words;

enum {
    WORD_COUNT = 16
};

static int set_up(void **state)
{
    (void)state;
    origin = new_stream(hipStreamDefault);
    side = new_stream(hipStreamNonBlocking);
    event = new_event(hipEventDefault);
    words = device_alloc(WORD_COUNT * sizeof(uint32_t));
    return 0;
}

static void begin(void)
{
    OK(hipMemset(words, 0, WORD_COUNT * sizeof(uint32_t)));
    OK(hipDeviceSynchronize());
    OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
}

static void follow(hipStream_t waiter, hipStream_t leader)
{
    OK(hipEventRecord(event, leader));
    OK(hipStreamWaitEvent(waiter, event, 0));
}

static hipStreamCaptureStatus status_of(hipStream_t stream)
{
    hipStreamCaptureStatus status = (hipStreamCaptureStatus)7;
    OK(hipStreamIsCapturing(stream, &status));
    return status;
}

/* Ends a capture that has gone wrong, and shows that both streams are usable again. */
static void end_with(hipError_t expected)
{
    hipGraph_t graph = (hipGraph_t)words;
    EXPECT(expected, hipStreamEndCapture(origin, &graph));
    assert_null(graph);
    assert_int_equal(status_of(origin), hipStreamCaptureStatusNone);
    assert_int_equal(status_of(side), hipStreamCaptureStatusNone);
    launch_store(side, words, 3);
    follow(origin, side);
    launch_step(origin, words, words, 1, 4);
    OK(hipEventSynchronize(event));
    assert_int_equal(read_word(words), stepped(3, 4));
}

static void expect_invalidated(void)
{
    assert_int_equal(status_of(origin), hipStreamCaptureStatusInvalidated);
    EXPECT(hipErrorStreamCaptureInvalidated, hipMemsetAsync(words, 0, 4, origin));
    end_with(hipErrorStreamCaptureInvalidated);
}

KERNEL_TEST(streams_fork_and_join_through_events)
{
    begin();
    launch_store(origin, &words[0], 2);
    follow(side, origin);
    assert_int_equal(status_of(side), hipStreamCaptureStatusActive);
    launch_step(origin, &words[1], &words[0], 1, 1);
    launch_step(side, &words[2], &words[0], 1, 2);
    follow(origin, side);
    launch_step(origin, &words[1], &words[1], 2, 3);
    hipGraph_t graph = end_capture(origin);

    assert_int_equal(node_count(graph), 4);
    assert_int_equal(edge_count(graph), 4);
    assert_int_equal(status_of(side), hipStreamCaptureStatusNone);
    assert_int_equal(read_word(words), 0);
    run_once(graph, side);
    assert_int_equal(read_word(&words[1]), stepped(stepped(2, 1), 3));
    assert_int_equal(read_word(&words[2]), stepped(stepped(2, 2), 3));
}

TEST(every_call_that_can_be_captured_adds_a_node_and_runs_nothing)
{
    only_on_aquila();
    uint32_t calls = 0;
    uint32_t host[2] = {5, 0};
    hipMemcpy3DParms box = {.srcPtr = {&words[1], 4, 4, 1},
                            .dstPtr = {&words[8], 4, 4, 1},
                            .extent = {4, 1, 1},
                            .kind = hipMemcpyDeviceToDevice};
    hipStreamBatchMemOpParams write = {.writeValue = {.operation = hipStreamMemOpWriteValue32,
                                                      .address = &words[10],
                                                      .value = 11}};
    begin();
    OK(hipMemsetAsync(words, 1, 0, origin));
    OK(hipMemcpyAsync(words, host, 0, hipMemcpyDefault, origin));
    OK(hipMemsetD32Async(&words[0], 1, 1, origin));
    OK(hipMemcpyHtoDAsync(&words[1], host, 4, origin));
    OK(hipMemcpyPeerAsync(&words[2], 0, &words[1], 0, 4, origin));
    OK(hipMemset2DAsync(&words[3], 8, 2, 4, 2, origin));
    OK(hipMemcpy2DAsync(&words[6], 4, &words[3], 8, 4, 2, hipMemcpyDefault, origin));
    OK(hipMemcpy3DAsync(&box, origin));
    OK(hipMemcpyToSymbolAsync(kernels.table, &words[1], 4, 4, hipMemcpyDefault, origin));
    OK(hipMemcpyFromSymbolAsync(&host[1], kernels.table, 4, 4, hipMemcpyDefault, origin));
    OK(hipStreamWriteValue32(origin, &words[9], 10, 0));
    OK(hipStreamWaitValue32(origin, &words[9], 2, hipStreamWaitValueEq, 3));
    OK(hipStreamBatchMemOp(origin, 1, &write, 0));
    OK(hipLaunchHostFunc(origin, count_call, &calls));
    hipGraph_t graph = end_capture(origin);
    assert_int_equal(node_count(graph), 12);

    uint32_t seen[11];
    OK(hipMemcpy(seen, words, sizeof(seen), hipMemcpyDefault));
    assert_memory_equal(seen, (uint32_t[11]){0}, sizeof(seen));
    assert_int_equal(calls + host[1], 0);
    run_once(graph, origin);
    OK(hipMemcpy(seen, words, sizeof(seen), hipMemcpyDefault));
    const uint32_t twos = 0x02020202;
    const uint32_t expected[] = {1, 5, 5, twos, 0, twos, twos, twos, 5, 10, 11};
    assert_memory_equal(seen, expected, sizeof(seen));
    assert_int_equal(host[1], 5);
    assert_int_equal(calls, 1);
}

KERNEL_TEST(every_other_call_fails_and_runs_nothing)
{
    only_on_aquila();
    uint32_t host = 0;
    hipGraph_t graph = new_graph();
    add_host(graph, AS_ROOT, count_call, &host);
    hipGraphExec_t exec = consume(graph);
    void *managed = NULL;
    OK(hipMallocManaged(&managed, 4096, hipMemAttachGlobal));
    for (uint32_t call = 0; call < 8; call++) {
        hipError_t error = hipSuccess;
        begin();
        if (call == 0)
            error = hipStreamSynchronize(origin);
        else if (call == 1)
            error = hipStreamQuery(origin);
        else if (call == 2)
            error = hipStreamAddCallback(origin, count_success, &host, 0);
        else if (call == 3)
            error = hipMemcpyWithStream(&host, &call, 4, hipMemcpyHostToHost, origin);
        else if (call == 4)
            error = hipMemcpyWithStream(words, &call, 4, hipMemcpyHostToDevice, origin);
        else if (call == 5)
            error = hipGraphLaunch(exec, origin);
        else if (call == 6)
            error = hipGraphUpload(exec, origin);
        else
            error = hipMemPrefetchAsync(managed, 4096, 0, origin);
        EXPECT(hipErrorStreamCaptureUnsupported, error);
        expect_invalidated();
        assert_int_equal(host, 0);
    }
    OK(hipFree(managed));
    OK(hipGraphExecDestroy(exec));
}

struct attempt {
    hipStreamCaptureMode thread_mode;
    hipError_t (*call)(void);
    hipError_t result;
};

static void *make_attempt(void *argument)
{
    struct attempt *attempt = argument;
    hipStreamCaptureMode mode = attempt->thread_mode;
    OK(hipThreadExchangeStreamCaptureMode(&mode));
    assert_int_equal(mode, hipStreamCaptureModeGlobal);
    attempt->result = attempt->call();
    OK(hipThreadExchangeStreamCaptureMode(&mode));
    assert_int_equal(mode, attempt->thread_mode);
    return NULL;
}

static hipError_t attempt_in(bool is_other_thread, hipStreamCaptureMode mode,
                             hipError_t (*call)(void))
{
    struct attempt attempt = {mode, call, hipErrorUnknown};
    pthread_t thread;
    if (is_other_thread) {
        require(pthread_create(&thread, NULL, make_attempt, &attempt) == 0);
        pthread_join(thread, NULL);
    } else {
        make_attempt(&attempt);
    }
    return attempt.result;
}

static hipError_t allocate_and_free(void)
{
    void *memory = NULL;
    hipError_t error = hipMalloc(&memory, 64);
    return error ? error : hipFree(memory);
}

static hipError_t synchronize_side(void)
{
    return hipStreamSynchronize(side);
}

static hipError_t synchronize_event(void)
{
    return hipEventSynchronize(event);
}

KERNEL_TEST(the_modes_decide_whom_a_capture_binds)
{
    only_on_aquila();
    hipError_t (*const calls[])(void) = {allocate_and_free, hipDeviceSynchronize, synchronize_side,
                                         synchronize_event};
    for (uint32_t variant = 0; variant < LENGTH(calls) * 3 * 3 * 2; variant++) {
        hipStreamCaptureMode capture_mode = (hipStreamCaptureMode)(variant % 3);
        hipStreamCaptureMode thread_mode = (hipStreamCaptureMode)(variant / 3 % 3);
        bool is_other_thread = variant / 9 % 2;
        bool is_bound = is_other_thread ? capture_mode == hipStreamCaptureModeGlobal &&
                                              thread_mode == hipStreamCaptureModeGlobal
                                        : capture_mode != hipStreamCaptureModeRelaxed &&
                                              thread_mode != hipStreamCaptureModeRelaxed;
        is_bound |=
            (TEST_ABI >= 7 || !is_other_thread) && calls[variant / 18] == hipDeviceSynchronize;
        OK(hipStreamBeginCapture(origin, capture_mode));
        EXPECT(is_bound ? hipErrorStreamCaptureUnsupported : hipSuccess,
               attempt_in(is_other_thread, thread_mode, calls[variant / 18]));
        if (is_bound)
            expect_invalidated();
        else
            OK(hipGraphDestroy(end_capture(origin)));
    }
}

TEST(a_capture_may_end_with_no_place_for_its_graph)
{
    only_on_aquila();
    begin();
    OK(hipStreamEndCapture(origin, NULL));
    assert_int_equal(status_of(origin), hipStreamCaptureStatusNone);

    hipGraph_t graph = new_graph();
    OK(hipStreamBeginCaptureToGraph(origin, graph, NULL, NULL, 0, hipStreamCaptureModeGlobal));
    OK(hipLaunchHostFunc(origin, count_call, NULL));
    OK(hipStreamEndCapture(origin, NULL));
    assert_int_equal(node_count(graph), 1);
    OK(hipGraphDestroy(graph));
}

TEST(the_end_names_what_invalidated_the_capture)
{
    only_on_aquila();
    begin();
    EXPECT(hipErrorStreamCaptureUnsupported, attempt_in(true, 0, allocate_and_free));
    EXPECT(hipErrorStreamCaptureInvalidated, hipStreamEndCapture(origin, &(hipGraph_t){NULL}));
    assert_contains(last_message(), "hipMalloc is not allowed while another thread captures");
}

static hipError_t query_event(void)
{
    return hipEventQuery(event);
}

TEST(a_watchdog_may_poll_an_unrelated_event)
{
    OK(hipEventRecord(event, side));
    begin();
    OK(attempt_in(true, hipStreamCaptureModeThreadLocal, query_event));
    OK(attempt_in(true, hipStreamCaptureModeRelaxed, query_event));
    OK(hipGraphDestroy(end_capture(origin)));
}

KERNEL_TEST(a_captured_event_cannot_be_asked_about)
{
    only_on_aquila();
    for (uint32_t waits = 0; waits < 2; waits++) {
        begin();
        OK(hipEventRecord(event, origin));
        EXPECT(hipErrorCapturedEvent, waits ? hipEventSynchronize(event) : hipEventQuery(event));
        expect_invalidated();
    }
}

KERNEL_TEST(a_capture_cannot_wait_for_work_outside_it)
{
    only_on_aquila();
    hipEvent_t unused = new_event(hipEventDefault);
    OK(hipEventRecord(event, side));
    begin();
    OK(hipStreamWaitEvent(origin, unused, 0));
    EXPECT(hipErrorStreamCaptureIsolation, hipStreamWaitEvent(origin, event, 0));
    expect_invalidated();
    OK(hipEventDestroy(unused));
}

KERNEL_TEST(the_null_stream_cannot_be_used_beside_a_blocking_capture)
{
    only_on_aquila();
    uint32_t host = 0;
    begin();
    EXPECT(hipErrorStreamCaptureImplicit, hipStreamIsCapturing(NULL, &(hipStreamCaptureStatus){0}));
    assert_int_equal(status_of(origin), hipStreamCaptureStatusActive);
    EXPECT(hipErrorStreamCaptureImplicit, LAUNCH(store, 1, 1, NULL, &words, &host));
    expect_invalidated();
    begin();
    EXPECT(hipErrorStreamCaptureImplicit, hipMemcpy(&host, words, 4, hipMemcpyDefault));
    expect_invalidated();

    OK(hipStreamBeginCapture(side, hipStreamCaptureModeGlobal));
    launch_store(NULL, words, 8);
    assert_int_equal(read_word(words), 8);
    OK(hipGraphDestroy(end_capture(side)));
    EXPECT(hipErrorStreamCaptureUnsupported, hipStreamBeginCapture(NULL, 0));
}

KERNEL_TEST(a_fork_must_be_joined)
{
    only_on_aquila();
    for (uint32_t origin_works = 0; origin_works < 2; origin_works++) {
        begin();
        follow(side, origin);
        launch_store(side, words, 1);
        if (origin_works)
            launch_store(origin, &words[1], 1);
        end_with(hipErrorStreamCaptureUnjoined);
    }
}

static hipError_t end_origin(void)
{
    hipGraph_t graph = NULL;
    hipError_t error = hipStreamEndCapture(origin, &graph);
    return error ? error : hipGraphDestroy(graph);
}

KERNEL_TEST(a_capture_ends_once_where_it_began)
{
    only_on_aquila();
    EXPECT(hipErrorIllegalState, end_origin());
    begin();
    follow(side, origin);
    EXPECT(hipErrorIllegalState, hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    EXPECT(hipErrorIllegalState, hipStreamBeginCapture(side, hipStreamCaptureModeGlobal));
    EXPECT(hipErrorStreamCaptureWrongThread, attempt_in(true, 0, end_origin));
    EXPECT(hipErrorStreamCaptureUnmatched, hipStreamEndCapture(side, &(hipGraph_t){NULL}));
    expect_invalidated();

    OK(hipStreamBeginCapture(origin, hipStreamCaptureModeRelaxed));
    OK(attempt_in(true, 0, end_origin));
}

KERNEL_TEST(two_captures_cannot_merge)
{
    only_on_aquila();
    begin();
    OK(hipStreamBeginCapture(side, hipStreamCaptureModeGlobal));
    OK(hipEventRecord(event, side));
    EXPECT(hipErrorStreamCaptureMerge, hipStreamWaitEvent(origin, event, 0));
    EXPECT(hipErrorStreamCaptureInvalidated, hipStreamEndCapture(side, &(hipGraph_t){NULL}));
    expect_invalidated();
}

TEST(an_event_that_is_recorded_anew_forgets_the_capture)
{
    only_on_aquila();
    OK(hipStreamBeginCapture(origin, hipStreamCaptureModeRelaxed));
    OK(hipEventRecord(event, origin));
    OK(hipEventRecord(event, side));
    OK(hipEventSynchronize(event));
    OK(hipStreamWaitEvent(side, event, 0));
    assert_int_equal(status_of(side), hipStreamCaptureStatusNone);
    OK(end_origin());
}

KERNEL_TEST(streams_and_events_may_be_destroyed_during_a_capture)
{
    only_on_aquila();
    hipStream_t passing = new_stream(hipStreamDefault);
    hipEvent_t joining = new_event(hipEventDisableTiming);
    begin();
    follow(passing, origin);
    launch_store(passing, words, 6);
    OK(hipEventRecord(joining, passing));
    OK(hipStreamDestroy(passing));
    OK(hipStreamWaitEvent(origin, joining, 0));
    OK(hipEventDestroy(joining));
    run_once(end_capture(origin), NULL);
    assert_int_equal(read_word(words), 6);

    passing = new_stream(hipStreamDefault);
    OK(hipStreamBeginCapture(passing, hipStreamCaptureModeGlobal));
    follow(side, passing);
    OK(hipStreamDestroy(passing));
    assert_int_equal(status_of(side), hipStreamCaptureStatusNone);
    OK(allocate_and_free());
}

static void *keep_joining(void *stop)
{
    while (!__atomic_load_n((uint32_t *)stop, __ATOMIC_RELAXED)) {
        hipError_t error = hipStreamWaitEvent(side, event, 0);
        if (!error)
            error = hipMemsetAsync(&words[1], 1, 4, side);
        require(!error || (error >= hipErrorStreamCaptureUnsupported &&
                           error <= hipErrorStreamCaptureWrongThread));
        (void)hipStreamQuery(side);
    }
    return NULL;
}

TEST(one_thread_joins_a_capture_while_another_ends_it)
{
    only_on_aquila();
    uint32_t stop = 0;
    pthread_t thread;
    require(pthread_create(&thread, NULL, keep_joining, &stop) == 0);
    for (uint32_t round = 0; round < 3000; round++) {
        OK(hipStreamBeginCapture(origin, hipStreamCaptureModeRelaxed));
        (void)hipEventRecord(event, origin);
        (void)hipMemsetAsync(words, 1, 4, origin);
        if (round % 3 == 0)
            (void)hipEventQuery(event);
        hipError_t error = end_origin();
        require(!error || error == hipErrorStreamCaptureInvalidated ||
                error == hipErrorStreamCaptureUnjoined);
    }
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    assert_int_equal(status_of(side), hipStreamCaptureStatusNone);
    OK(hipDeviceSynchronize());
}

KERNEL_TEST(a_program_can_add_its_own_nodes_to_a_capture)
{
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    unsigned long long id = 0;
    unsigned long long same_id = 0;
    hipGraph_t graph = NULL;
    const hipGraphNode_t *frontier = NULL;
    size_t count = 0;
    begin();
    launch_store(origin, words, 1);
    OK(hipStreamGetCaptureInfo_v2(origin, &status, &id, &graph, &frontier, &count));
    assert_int_equal(count, 1);
    hipGraphNode_t own = add_kernel(graph, frontier, count, STEP(words, words, 1, 2));
    hipGraphNode_t root = add_kernel(graph, AS_ROOT, STORE(&words[1], 3));
    OK(hipStreamUpdateCaptureDependencies(origin, &own, 1, hipStreamSetCaptureDependencies));
    OK(hipStreamUpdateCaptureDependencies(origin, &root, 1, hipStreamAddCaptureDependencies));
    EXPECT(hipErrorInvalidValue, hipStreamUpdateCaptureDependencies(origin, &root, 1, 2));
    launch_step(origin, words, words, 2, 4);
    OK(hipStreamGetCaptureInfo(origin, &status, &same_id));
    assert_int_equal(id, same_id);
    assert_ptr_equal(end_capture(origin), graph);
    assert_int_equal(edge_count(graph), 3);
    run_once(graph, origin);
    assert_int_equal(read_word(&words[0]), stepped(stepped(1, 2), 4));
    assert_int_equal(read_word(&words[1]), stepped(3, 4));

    EXPECT(hipErrorIllegalState, hipStreamUpdateCaptureDependencies(origin, NULL, 0, 0));
    begin();
    OK(hipStreamGetCaptureInfo(origin, &status, &id));
    assert_int_not_equal(id, same_id);
    OK(end_origin());
}

KERNEL_TEST(a_capture_can_go_into_a_graph_that_exists)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_kernel(graph, AS_ROOT, STORE(words, 1));
    OK(hipStreamBeginCaptureToGraph(origin, graph, &first, NULL, 1, hipStreamCaptureModeGlobal));
    launch_step(origin, words, words, 1, 2);
    if (on_aquila())
        EXPECT(hipErrorIllegalState, hipGraphDestroy(graph));
    assert_ptr_equal(end_capture(origin), graph);
    assert_int_equal(edge_count(graph), 1);
    run_once(graph, origin);
    assert_int_equal(read_word(words), stepped(1, 2));
}

TEST(external_records_and_waits_become_nodes)
{
    only_on_aquila();
    hipEvent_t done = new_event(hipEventDefault);
    begin();
    OK(hipStreamWaitEvent(origin, event, hipEventWaitExternal));
    launch_step(origin, words, words, 1, 2);
    OK(hipEventRecordWithFlags(done, origin, hipEventRecordExternal));
    hipGraph_t graph = end_capture(origin);
    assert_int_equal(node_count(graph), 3);
    hipGraphExec_t exec = consume(graph);

    struct latch *latch = latch_create();
    latch_hold(latch, side);
    launch_store(side, words, 1);
    OK(hipEventRecord(event, side));
    OK(hipGraphLaunch(exec, origin));
    EXPECT(hipErrorNotReady, hipEventQuery(done));
    latch_open(latch);
    OK(hipEventSynchronize(done));
    assert_int_equal(read_word(words), stepped(1, 2));
    latch_destroy(latch);
    OK(hipGraphExecDestroy(exec));
    OK(hipEventDestroy(done));
}

KERNEL_TEST(a_captured_launch_keeps_its_start_and_stop_events)
{
    only_on_aquila();
    hipEvent_t start = new_event(hipEventDefault);
    hipEvent_t stop = new_event(hipEventDefault);
    void *arguments[] = {&words, &(uint32_t){4}};
    begin();
    EXPECT(hipErrorLaunchFailure, hipExtLaunchKernel(kernels.bounded, DIM(1), DIM(128), arguments,
                                                     0, origin, start, stop, 0));
    OK(hipExtLaunchKernel(kernels.store, DIM(1), DIM(1), arguments, 0, origin, start, stop, 0));
    hipGraph_t graph = end_capture(origin);
    assert_int_equal(node_count(graph), 3);
    run_once(graph, origin);
    float milliseconds = -1;
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    assert_true(milliseconds >= 0);
    assert_int_equal(read_word(words), 4);
    OK(hipEventDestroy(start));
    OK(hipEventDestroy(stop));
}

KERNEL_TEST(the_per_thread_stream_can_be_captured)
{
    only_on_aquila();
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    hipGraph_t graph = NULL;
    OK(hipStreamBeginCapture_spt(NULL, hipStreamCaptureModeThreadLocal));
    launch_store(hipStreamPerThread, words, 12);
    OK(hipStreamGetCaptureInfo_spt(NULL, &status, NULL));
    assert_int_equal(status, hipStreamCaptureStatusActive);
    OK(hipStreamGetCaptureInfo_v2_spt(NULL, &status, NULL, &graph, NULL, NULL));
    assert_int_equal(node_count(graph), 1);
    OK(hipStreamEndCapture_spt(NULL, &graph));
    hipGraphExec_t exec = consume(graph);
    OK(hipGraphLaunch_spt(exec, NULL));
    assert_int_equal(read_word(words), 12);
    OK(hipGraphExecDestroy(exec));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_fork_and_join_through_events),
        cmocka_unit_test(every_call_that_can_be_captured_adds_a_node_and_runs_nothing),
        cmocka_unit_test(every_other_call_fails_and_runs_nothing),
        cmocka_unit_test(the_modes_decide_whom_a_capture_binds),
        cmocka_unit_test(a_capture_may_end_with_no_place_for_its_graph),
        cmocka_unit_test(the_end_names_what_invalidated_the_capture),
        cmocka_unit_test(a_watchdog_may_poll_an_unrelated_event),
        cmocka_unit_test(a_captured_event_cannot_be_asked_about),
        cmocka_unit_test(a_capture_cannot_wait_for_work_outside_it),
        cmocka_unit_test(the_null_stream_cannot_be_used_beside_a_blocking_capture),
        cmocka_unit_test(a_fork_must_be_joined),
        cmocka_unit_test(a_capture_ends_once_where_it_began),
        cmocka_unit_test(two_captures_cannot_merge),
        cmocka_unit_test(an_event_that_is_recorded_anew_forgets_the_capture),
        cmocka_unit_test(streams_and_events_may_be_destroyed_during_a_capture),
        cmocka_unit_test(one_thread_joins_a_capture_while_another_ends_it),
        cmocka_unit_test(a_program_can_add_its_own_nodes_to_a_capture),
        cmocka_unit_test(a_capture_can_go_into_a_graph_that_exists),
        cmocka_unit_test(external_records_and_waits_become_nodes),
        cmocka_unit_test(a_captured_launch_keeps_its_start_and_stop_events),
        cmocka_unit_test(the_per_thread_stream_can_be_captured),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
