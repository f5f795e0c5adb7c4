/* How much physical memory graphs take for their allocations, and how they share it. */
#include "graph_support.h"

enum {
    STREAMS = 3,
    /* Each allocation of a random graph is checked at this many places. */
    PROBES = 3,
};

static hipStream_t streams[STREAMS];
static uint32_t *results;
static bool is_virtual;

static uint64_t reserved(void)
{
    uint64_t bytes = UINT64_MAX;
    OK(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrReservedMemCurrent, &bytes));
    return bytes;
}

static void begin(hipStream_t stream)
{
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
}

static uint32_t *allocate(size_t size, hipStream_t stream)
{
    void *block = NULL;
    OK(hipMallocAsync(&block, size, stream));
    return block;
}

/* Each launch of the graph steps the word, by way of the last word of a temporary. */
static hipGraphExec_t through_temporary(uint32_t *word, size_t size, struct latch *latch)
{
    begin(streams[0]);
    uint32_t *block = allocate(size, streams[0]);
    uint32_t *last = &block[size / sizeof(*block) - 1];
    launch_step(streams[0], last, word, 1, 1);
    if (latch)
        latch_hold(latch, streams[0]);
    OK(hipMemcpyAsync(word, last, sizeof(*word), hipMemcpyDefault, streams[0]));
    OK(hipFreeAsync(block, streams[0]));
    return consume(end_capture(streams[0]));
}

static int set_up(void **state)
{
    (void)state;
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = new_stream(hipStreamNonBlocking);
    results = device_alloc(MIB);
    hipGraphExec_t exec = through_temporary(results, MIB, NULL);
    is_virtual = reserved() == 0;
    OK(hipGraphExecDestroy(exec));
    return 0;
}

static void start_afresh(void)
{
    only_on_aquila();
    OK(hipMemset(results, 0, MIB));
    OK(hipDeviceSynchronize());
    OK(hipDeviceGraphMemTrim(0));
    assert_int_equal(reserved(), 0);
}

static void start_with_virtual_memory(void)
{
    start_afresh();
    if (!is_virtual)
        skip();
}

static void destroy_all(const hipGraphExec_t *execs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        OK(hipGraphExecDestroy(execs[i]));
}

KERNEL_TEST(graphs_that_cannot_run_together_share_their_temporaries)
{
    start_with_virtual_memory();
    hipGraphExec_t execs[30];
    for (size_t i = 0; i < LENGTH(execs); i++)
        execs[i] = through_temporary(results, 100 * MIB, NULL);
    assert_int_equal(reserved(), 0);

    /* Nothing is complete, so the streams' order and an event's must be enough. */
    struct latch *latch = latch_create();
    hipEvent_t event = new_event(hipEventDisableTiming);
    latch_hold(latch, streams[0]);
    for (size_t i = 0; i < LENGTH(execs); i++) {
        OK(hipStreamWaitEvent(streams[i / 10], event, 0));
        OK(hipGraphLaunch(execs[i], streams[i / 10]));
        OK(hipEventRecord(event, streams[i / 10]));
    }
    latch_open(latch);
    for (size_t i = 0; i < LENGTH(execs); i++) {
        OK(hipDeviceSynchronize());
        OK(hipGraphLaunch(execs[i], streams[i % STREAMS]));
    }
    assert_int_equal(reserved(), 100 * MIB);
    destroy_all(execs, LENGTH(execs));
    OK(hipDeviceSynchronize());
    assert_int_equal(reserved(), 0);
    assert_int_equal(read_word(results), stepped_times(0, 1, 2 * LENGTH(execs)));
    OK(hipEventDestroy(event));
    latch_destroy(latch);
}

/* The second graph's own earlier launch is still pending, so its mappings can change only later. */
KERNEL_TEST(a_graph_that_leaves_for_another_stream_waits_for_no_other_graph)
{
    start_with_virtual_memory();
    struct latch *first = latch_create();
    struct latch *second = latch_create();
    hipGraphExec_t execs[] = {through_temporary(&results[0], 4 * MIB, second),
                              through_temporary(&results[64], 4 * MIB, NULL)};
    OK(hipLaunchHostFunc(streams[0], wait_for_latch, first));
    OK(hipGraphLaunch(execs[1], streams[0]));
    /* Without a marker here, the GPU could learn of that launch's end only behind the next. */
    hipEvent_t event = new_event(hipEventDisableTiming);
    OK(hipEventRecord(event, streams[0]));
    OK(hipGraphLaunch(execs[0], streams[0]));
    assert_int_equal(reserved(), 4 * MIB);
    OK(hipGraphLaunch(execs[1], streams[1]));
    OK(hipGraphLaunch(execs[1], streams[1]));
    assert_int_equal(reserved(), 8 * MIB);
    latch_open(first);
    OK(hipStreamSynchronize(streams[1]));
    latch_open(second);
    OK(hipDeviceSynchronize());
    assert_int_equal(read_word(&results[0]), stepped(0, 1));
    assert_int_equal(read_word(&results[64]), stepped_times(0, 1, 3));
    destroy_all(execs, LENGTH(execs));
    OK(hipEventDestroy(event));
    latch_destroy(first);
    latch_destroy(second);
}

KERNEL_TEST(a_graph_that_moves_has_read_its_pageable_source_when_the_launch_returns)
{
    start_with_virtual_memory();
    uint32_t source = 1;
    begin(streams[0]);
    uint32_t *block = allocate(4 * MIB, streams[0]);
    OK(hipMemcpyAsync(block, &source, sizeof(source), hipMemcpyHostToDevice, streams[0]));
    launch_step(streams[0], results, block, 1, 0);
    OK(hipFreeAsync(block, streams[0]));
    hipGraphExec_t execs[] = {consume(end_capture(streams[0])),
                              through_temporary(&results[64], 4 * MIB, NULL)};
    struct latch *latch = latch_create();
    latch_hold(latch, streams[0]);
    OK(hipGraphLaunch(execs[0], streams[0]));
    OK(hipGraphLaunch(execs[1], streams[0]));
    source = 2;
    OK(hipGraphLaunch(execs[0], streams[1]));
    source = 3;
    assert_int_equal(reserved(), 8 * MIB);
    latch_open(latch);
    OK(hipDeviceSynchronize());
    if (!device_attribute(hipDeviceAttributePageableMemoryAccess))
        assert_int_equal(read_word(results), stepped(2, 0));
    destroy_all(execs, LENGTH(execs));
    latch_destroy(latch);
}

static hipGraphExec_t leave_output(size_t temporary, size_t size, uint32_t value, uint32_t **output)
{
    begin(streams[0]);
    uint32_t *block = temporary ? allocate(temporary, streams[0]) : NULL;
    *output = allocate(size, streams[0]);
    OK(hipMemsetD32Async(*output, (int)value, 1, streams[0]));
    if (block)
        OK(hipFreeAsync(block, streams[0]));
    return consume(end_capture(streams[0]));
}

KERNEL_TEST(what_a_launch_leaves_holds_only_its_own_pages)
{
    start_with_virtual_memory();
    hipGraphExec_t execs[8];
    uint32_t *outputs[LENGTH(execs)];
    for (uint32_t i = 0; i < LENGTH(execs); i++) {
        execs[i] = leave_output(i < 4 ? 64 * MIB : 0, i < 4 ? 2 * MIB : 100, i, &outputs[i]);
        OK(hipGraphLaunch(execs[i], streams[0]));
    }
    assert_int_equal(reserved(), (64 + 4 * 2) * MIB + 16 * KIB);
    OK(hipStreamSynchronize(streams[0]));
    OK(hipDeviceGraphMemTrim(0));
    assert_int_equal(reserved(), 8 * MIB + 16 * KIB);

    void *base = NULL;
    size_t size = 0;
    OK(hipMemGetAddressRange(&base, &size, &outputs[0][5]));
    assert_true(base == outputs[0] && size == 2 * MIB);
    EXPECT(hipErrorInvalidValue, hipMemset(outputs[7], 0, 101));
    EXPECT(hipErrorInvalidValue, hipFree(&outputs[0][5]));
    for (uint32_t i = 0; i < LENGTH(execs); i++) {
        assert_int_equal(read_word(outputs[i]), i);
        OK(hipFreeAsync(outputs[i], streams[0]));
    }
    OK(hipGraphLaunch(execs[0], streams[0]));
    assert_int_equal(reserved(), (64 + 4 * 2) * MIB + 16 * KIB);
    destroy_all(execs, LENGTH(execs));
    OK(hipFree(outputs[0]));
}

TEST(memory_that_no_launch_has_mapped_is_refused_to_streams)
{
    start_with_virtual_memory();
    uint32_t *output = NULL;
    hipGraphExec_t exec = leave_output(0, MIB, 1, &output);
    EXPECT(hipErrorInvalidValue, hipMemset(output, 0, 4));
    EXPECT(hipErrorInvalidValue, hipMemcpy(results, output, 4, hipMemcpyDefault));
    EXPECT(hipErrorInvalidValue, hipStreamWriteValue32(streams[0], output, 0, 0));
    assert_contains(last_message(), "its graph has not been launched");
    OK(hipGraphUpload(exec, streams[0]));
    assert_int_equal(reserved(), MIB);
    EXPECT(hipErrorInvalidValue, hipFree(output));
    OK(hipGraphExecDestroy(exec));
}

TEST(an_instantiation_can_upload)
{
    start_with_virtual_memory();
    begin(streams[0]);
    (void)allocate(MIB, streams[0]);
    hipGraph_t graph = end_capture(streams[0]);
    hipGraphExec_t exec = NULL;
    hipGraphInstantiateParams params = {.flags = hipGraphInstantiateFlagUpload,
                                        .uploadStream = streams[0]};
    OK(hipGraphInstantiateWithParams(&exec, graph, &params));
    assert_int_equal(reserved(), MIB);
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
}

KERNEL_TEST(a_graph_can_grow_after_its_launch)
{
    start_afresh();
    hipGraph_t graph = new_graph();
    hipGraphNode_t last = add_empty(graph, AS_ROOT);
    for (uint32_t round = 1; round <= 3; round++) {
        hipMemAllocNodeParams params = ALLOCATION(MIB << 2 * round);
        OK(hipGraphAddMemAllocNode(&last, graph, AFTER(last), &params));
        last = add_kernel(graph, AFTER(last), STEP(params.dptr, results, 1, 1));
        last = add_copy(graph, AFTER(last), results, params.dptr, sizeof(*results));
        OK(hipGraphAddMemFreeNode(&last, graph, AFTER(last), params.dptr));
        hipGraphExec_t exec = instantiate(graph);
        OK(hipGraphLaunch(exec, streams[round % STREAMS]));
        OK(hipGraphExecDestroy(exec));
    }
    OK(hipGraphDestroy(graph));
    OK(hipDeviceSynchronize());
    assert_int_equal(read_word(results), stepped_times(0, 1, 1 + 2 + 3));
}

TEST(growing_temporaries_need_only_the_largest)
{
    only_without_margins();
    start_afresh();
    begin(streams[0]);
    for (size_t size = MIB; size <= 100 * MIB; size += MIB)
        OK(hipFreeAsync(allocate(size, streams[0]), streams[0]));
    hipGraphExec_t exec = consume(end_capture(streams[0]));
    OK(hipGraphLaunch(exec, streams[0]));
    if (is_virtual)
        assert_int_equal(reserved(), 100 * MIB);
    assert_true(reserved() <= 400 * MIB);
    OK(hipGraphExecDestroy(exec));
}

struct block {
    uint32_t *words;
    size_t size;
    uint32_t id;
};

static uint32_t *probe_of(struct block block, size_t probe)
{
    return &block.words[(block.size / sizeof(uint32_t) - 1) * probe / (PROBES - 1)];
}

struct trace {
    uint64_t random;
    uint32_t *results; /* NULL if the blocks are not touched */
    size_t largest;
    uint32_t count;
    struct block live[24];
    size_t live_bytes;
    size_t peak_bytes;
};

static void free_block(struct trace *trace, struct block *block, hipStream_t stream)
{
    for (size_t i = 0; trace->results && i < PROBES; i++)
        OK(hipMemcpyAsync(&trace->results[(size_t)block->id * PROBES + i], probe_of(*block, i),
                          sizeof(uint32_t), hipMemcpyDefault, stream));
    OK(hipFreeAsync(block->words, stream));
    trace->live_bytes -= block->size;
    block->words = NULL;
}

/* Frees or allocates one of `count` blocks. */
static void take_step(struct trace *trace, struct block *blocks, size_t count, hipStream_t stream)
{
    struct block *block = &blocks[random_below(&trace->random, count)];
    if (block->words) {
        free_block(trace, block, stream);
        return;
    }
    size_t limit = trace->largest >> random_below(&trace->random, 6);
    size_t size = 4 * (PROBES + (size_t)random_below(&trace->random, limit / 4));
    *block = (struct block){allocate(size, stream), size, trace->count++};
    trace->live_bytes += size;
    trace->peak_bytes =
        trace->live_bytes > trace->peak_bytes ? trace->live_bytes : trace->peak_bytes;
    for (size_t i = 0; trace->results && i < PROBES; i++)
        OK(hipMemsetD32Async(probe_of(*block, i), (int)((size_t)block->id * PROBES + i), 1,
                             stream));
}

/* Each of `width` streams has blocks of its own, and they wait for each other at random. */
static hipGraphExec_t capture_trace(struct trace *trace, size_t width, uint32_t steps)
{
    size_t share = LENGTH(trace->live) / width;
    begin(streams[0]);
    for (size_t i = 1; i < width; i++)
        record_and_wait(streams[0], streams[i], hipEventDisableTiming);
    for (uint32_t step = 0; step < steps; step++) {
        size_t at = random_below(&trace->random, width);
        if (random_below(&trace->random, 4) == 0)
            record_and_wait(streams[random_below(&trace->random, width)], streams[at],
                            hipEventDisableTiming);
        take_step(trace, &trace->live[at * share], share, streams[at]);
    }
    for (size_t i = 0; i < LENGTH(trace->live); i++) {
        if (trace->live[i].words)
            free_block(trace, &trace->live[i], streams[i / share]);
    }
    for (size_t i = 1; i < width; i++)
        record_and_wait(streams[i], streams[0], hipEventDisableTiming);
    return consume(end_capture(streams[0]));
}

TEST(a_graph_needs_little_more_than_its_peak)
{
    start_with_virtual_memory();
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct trace trace = {test_seed() * 100 + seed, .largest = (seed % 2 ? 32 : 64) * MIB};
        hipGraphExec_t exec = capture_trace(&trace, 1, 300);
        OK(hipGraphLaunch(exec, streams[0]));
        assert_true(reserved() >= trace.peak_bytes && reserved() <= trace.peak_bytes * 5 / 4);
        OK(hipGraphExecDestroy(exec));
        OK(hipStreamSynchronize(streams[0]));
    }
}

KERNEL_TEST(blocks_that_can_be_live_together_never_overlap)
{
    start_afresh();
    struct trace traces[4];
    hipGraphExec_t execs[LENGTH(traces)];
    uint64_t random = test_seed();
    for (size_t i = 0; i < LENGTH(traces); i++) {
        traces[i] = (struct trace){random_next(&random), &results[i * 1024], 12 * MIB};
        execs[i] = capture_trace(&traces[i], 1 + i % STREAMS, 70);
    }
    for (size_t round = 0; round < 3; round++) {
        OK(hipMemset(results, 0xff, LENGTH(traces) * 4 * KIB));
        OK(hipDeviceSynchronize());
        for (size_t i = 0; i < 2 * LENGTH(execs); i++) {
            OK(hipGraphLaunch(execs[i % LENGTH(execs)], streams[random_below(&random, STREAMS)]));
            if (random_below(&random, 4) == 0)
                OK(hipDeviceGraphMemTrim(0));
        }
        OK(hipDeviceSynchronize());
        for (size_t i = 0; i < LENGTH(traces); i++) {
            uint32_t words[1024];
            OK(hipMemcpy(words, traces[i].results, sizeof(words), hipMemcpyDefault));
            for (uint32_t at = 0; at < traces[i].count * PROBES; at++)
                assert_int_equal(words[at], at);
        }
    }
    destroy_all(execs, LENGTH(execs));
}

/* Most of the device is too much for two at once. */
KERNEL_TEST(memory_that_is_on_its_way_back_is_awaited)
{
    start_afresh();
    size_t size = free_memory() * 3 / 5 / MIB * MIB;
    for (uint32_t round = 0; round < 3; round++) {
        struct latch *latch = latch_create();
        hipGraphExec_t exec = through_temporary(results, size, latch);
        OK(hipGraphLaunch(exec, streams[0]));
        if (round < 2 || !is_virtual)
            OK(hipGraphExecDestroy(exec));
        latch_open_soon(latch);
        if (round == 0) {
            hipGraphExec_t other = through_temporary(&results[64], size, NULL);
            OK(hipGraphLaunch(other, streams[1]));
            OK(hipGraphExecDestroy(other));
        } else {
            void *block = NULL;
            OK(hipMalloc(&block, size));
            if (round == 2 && is_virtual) {
                EXPECT(hipErrorOutOfMemory, hipGraphLaunch(exec, streams[0]));
                assert_contains(last_message(), "the graph's allocations need");
                assert_int_equal(reserved(), 0);
            }
            OK(hipFree(block));
        }
        if (round == 2 && is_virtual) {
            OK(hipGraphLaunch(exec, streams[0]));
            OK(hipGraphExecDestroy(exec));
        }
        OK(hipDeviceSynchronize());
        latch_destroy(latch);
    }
    assert_int_equal(read_word(results), stepped_times(0, 1, 3 + is_virtual));
    assert_true(free_memory() > size);
}

KERNEL_TEST(a_peer_that_is_enabled_later_reaches_what_a_launch_left)
{
    start_afresh();
    require_two_devices();
    uint32_t *output = NULL;
    hipGraphExec_t exec = leave_output(0, 4 * MIB, 5, &output);
    OK(hipGraphLaunch(exec, streams[0]));
    OK(hipStreamSynchronize(streams[0]));
    OK(hipSetDevice(last_device()));
    OK(hipDeviceEnablePeerAccess(0, 0));
    launch_step(NULL, output, output, 1, 1);
    OK(hipDeviceSynchronize());
    OK(hipDeviceDisablePeerAccess(0));
    OK(hipSetDevice(0));
    assert_int_equal(read_word(output), stepped(5, 1));
    OK(hipFree(output));
    OK(hipGraphExecDestroy(exec));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphs_that_cannot_run_together_share_their_temporaries),
        cmocka_unit_test(a_graph_that_leaves_for_another_stream_waits_for_no_other_graph),
        cmocka_unit_test(a_graph_that_moves_has_read_its_pageable_source_when_the_launch_returns),
        cmocka_unit_test(what_a_launch_leaves_holds_only_its_own_pages),
        cmocka_unit_test(memory_that_no_launch_has_mapped_is_refused_to_streams),
        cmocka_unit_test(an_instantiation_can_upload),
        cmocka_unit_test(a_graph_can_grow_after_its_launch),
        cmocka_unit_test(growing_temporaries_need_only_the_largest),
        cmocka_unit_test(a_graph_needs_little_more_than_its_peak),
        cmocka_unit_test(blocks_that_can_be_live_together_never_overlap),
        cmocka_unit_test(memory_that_is_on_its_way_back_is_awaited),
        cmocka_unit_test(a_peer_that_is_enabled_later_reaches_what_a_launch_left),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
