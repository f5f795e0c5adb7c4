/* Launching, updating and destroying executables, with only the calls that every ABI has. */
#include "graph_support.h"

#include <pthread.h>

enum {
    LARGE_COUNT = 40000, /* words: a copy to or from the host goes to an engine */
};

static hipGraph_t chain_of(uint32_t length, uint32_t *word, uint32_t term)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t last = NULL;
    for (uint32_t i = 0; i < length; i++)
        last = add_kernel(graph, &last, i > 0, STEP(word, word, 1, term));
    return graph;
}

TEST(roots_wait_for_the_stream_and_later_work_for_every_leaf)
{
    if (ON_STOCK_7)
        skip();
    enum {
        WIDTH = 11
    };
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *words = device_alloc((WIDTH + 1) * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    for (uint32_t i = 0; i < WIDTH; i++)
        add_kernel(graph, AS_ROOT, STEP(&words[i], &words[WIDTH], 1, i));
    hipGraphExec_t exec = consume(graph);

    struct latch *latch = latch_create();
    latch_hold(latch, stream);
    launch_store(stream, &words[WIDTH], 7);
    OK(hipGraphLaunch(exec, stream));
    launch_step(stream, words, words, WIDTH + 1, 1);
    latch_open(latch);
    OK(hipStreamSynchronize(stream));
    for (uint32_t i = 0; i < WIDTH; i++)
        assert_int_equal(read_word(&words[i]), stepped(stepped(7, i), 1));

    OK(hipGraphExecDestroy(exec));
    latch_destroy(latch);
    OK(hipFree(words));
    OK(hipStreamDestroy(stream));
}

static void do_nothing(void *data)
{
    (void)data;
}

TEST(kernels_in_parallel_branches_may_wait_for_each_other)
{
    only_on_aquila();
    if (getenv("GPU_MAX_HW_QUEUES"))
        skip();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *counts = pinned_alloc(2 * sizeof(uint32_t), hipHostMallocCoherent);
    uint32_t *words = device_alloc(4 * sizeof(uint32_t));
    for (uint32_t has_host_node = 0; has_host_node < 2; has_host_node++) {
        uint32_t *count = &counts[has_host_node];
        hipGraph_t graph = new_graph();
        hipGraphNode_t root = has_host_node ? add_host(graph, AS_ROOT, do_nothing, NULL)
                                            : add_kernel(graph, AS_ROOT, STORE(words, 1));
        add_kernel(graph, AFTER(root), HOLD(count, count, 4));
        for (uint32_t i = 1; i < 4; i++)
            add_kernel(graph, AFTER(add_fill(graph, AFTER(root), FILL(&words[i], i, 1))),
                       HOLD(count, count, 4));
        run_once(graph, stream);
        assert_int_equal(*count, 4);
    }
    OK(hipHostFree(counts));
    OK(hipFree(words));
    OK(hipStreamDestroy(stream));
}

TEST(a_host_node_holds_up_only_what_depends_on_it)
{
    only_on_aquila();
    struct latch *latch = latch_create();
    uint32_t *word = device_alloc(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    add_kernel(graph, AFTER(add_host(graph, AS_ROOT, wait_for_latch, latch)), STORE(word, 5));
    if (getenv("GPU_MAX_HW_QUEUES"))
        latch_open(latch);
    add_kernel(graph, AS_ROOT, HOLD(&latch->open, &latch->open, 1));
    run_once(graph, NULL);
    assert_int_equal(read_word(word), 5);
    latch_destroy(latch);
    OK(hipFree(word));
}

KERNEL_TEST(a_large_copy_between_kernels_is_in_order_from_the_first_launch)
{
    const size_t size = LARGE_COUNT * sizeof(uint32_t);
    hipStream_t stream = new_stream(hipStreamDefault);
    uint32_t *device = device_alloc(size);
    uint32_t *host = pinned_alloc(size, hipHostMallocNonCoherent);
    hipGraph_t graph = new_graph();
    hipGraphNode_t last = add_kernel(graph, AS_ROOT, STEP(device, device, LARGE_COUNT, 1));
    last = add_copy(graph, AFTER(last), host, device, size);
    last = add_kernel(graph, AFTER(last), STEP(host, host, LARGE_COUNT, 1));
    add_copy(graph, AFTER(last), device, host, size);
    hipGraphExec_t exec = consume(graph);
    for (uint32_t i = 0; i < 3; i++)
        OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(host[LARGE_COUNT - 1], stepped_times(0, 1, 6));
    assert_int_equal(read_word(device), stepped_times(0, 1, 6));

    OK(hipGraphExecDestroy(exec));
    OK(hipHostFree(host));
    OK(hipFree(device));
    OK(hipStreamDestroy(stream));
}

static void step_on_host(void *word)
{
    *(uint32_t *)word = stepped(*(uint32_t *)word, 9);
}

KERNEL_TEST(no_stale_data_passes_between_the_host_and_a_graph)
{
    uint32_t *device = device_alloc(sizeof(uint32_t));
    uint32_t *pinned = pinned_alloc(sizeof(uint32_t), hipHostMallocNonCoherent);
    uint32_t pageable = 0;
    uint32_t *hosts[] = {pinned, &pageable};
    /* Stock HIP 7 does not wait for a host node at the end. */
    for (size_t variant = 0; variant < (ON_STOCK_7 ? 2U : 4U); variant++) {
        uint32_t *host = hosts[variant % 2];
        bool ends_on_host = variant >= 2;
        hipGraph_t graph = new_graph();
        hipGraphNode_t last = add_copy(graph, AS_ROOT, device, host, sizeof(uint32_t));
        last = add_kernel(graph, AFTER(last), STEP(device, device, 1, 2));
        last = add_copy(graph, AFTER(last), host, device, sizeof(uint32_t));
        if (ends_on_host)
            add_host(graph, AFTER(last), step_on_host, host);
        hipGraphExec_t exec = consume(graph);
        for (uint32_t value = 1; value < 4; value++) {
            *host = value;
            OK(hipGraphLaunch(exec, NULL));
            OK(hipStreamSynchronize(NULL));
            assert_int_equal(*host,
                             ends_on_host ? stepped(stepped(value, 2), 9) : stepped(value, 2));
        }
        OK(hipGraphExecDestroy(exec));
    }
    OK(hipHostFree(pinned));
    OK(hipFree(device));
}

TEST(pageable_memory_is_read_when_its_node_runs)
{
    only_on_aquila();
    const size_t count = 3 * MIB / sizeof(uint32_t);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *device = device_alloc(3 * MIB);
    uint32_t *host = heap_alloc(3 * MIB);
    hipGraph_t graph = new_graph();
    add_copy(graph, AFTER(add_host(graph, AS_ROOT, step_on_host, &host[count - 1])), device, host,
             3 * MIB);
    hipGraphExec_t exec = consume(graph);

    struct latch *latch = latch_create();
    latch_hold(latch, stream);
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphExecDestroy(exec));
    latch_open(latch);
    OK(hipStreamSynchronize(stream));
    assert_int_equal(read_word(&device[count - 1]), stepped_times(0, 9, 2));

    latch_destroy(latch);
    free(host);
    OK(hipFree(device));
    OK(hipStreamDestroy(stream));
}

TEST(a_launch_is_done_with_pageable_memory_when_it_returns)
{
    uint32_t *device = device_alloc(sizeof(uint32_t));
    uint32_t in = 0;
    uint32_t out = 0;
    hipGraph_t graph = new_graph();
    hipGraphNode_t last = add_copy(graph, AS_ROOT, device, &in, sizeof(in));
    hipGraphExec_t upload = instantiate(graph);
    last = add_kernel(graph, AFTER(last), STEP(device, device, 1, 2));
    add_copy(graph, AFTER(last), &out, device, sizeof(out));
    hipGraphExec_t round_trip = consume(graph);

    in = 3;
    OK(hipGraphLaunch(round_trip, NULL));
    assert_int_equal(out, stepped(3, 2));
    struct latch *latch = latch_create();
    latch_hold(latch, NULL);
    latch_open_soon(latch);
    OK(hipGraphLaunch(upload, NULL));
    in = 4;
    assert_int_equal(read_word(device), 3);

    latch_destroy(latch);
    OK(hipGraphExecDestroy(upload));
    OK(hipGraphExecDestroy(round_trip));
    OK(hipFree(device));
}

TEST(launches_of_one_executable_keep_their_order_across_streams)
{
    only_on_aquila();
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    uint32_t *word = device_alloc(sizeof(uint32_t));
    hipGraphExec_t exec = consume(chain_of(2, word, 3));
    struct latch *latch = latch_create();
    latch_hold(latch, streams[0]);
    for (size_t i = 0; i < 6; i++)
        OK(hipGraphLaunch(exec, streams[i % 2]));
    EXPECT(hipErrorNotReady, hipStreamQuery(streams[1]));
    latch_open(latch);
    OK(hipStreamSynchronize(streams[1]));
    assert_int_equal(read_word(word), stepped_times(0, 3, 12));

    OK(hipGraphExecDestroy(exec));
    latch_destroy(latch);
    OK(hipFree(word));
    OK(hipStreamDestroy(streams[0]));
    OK(hipStreamDestroy(streams[1]));
}

TEST(each_pending_launch_keeps_its_own_arguments)
{
    only_on_aquila();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *words = device_alloc(2 * sizeof(uint32_t));
    for (uint32_t is_parked = 0; is_parked < 2; is_parked++) {
        hipGraph_t graph = new_graph();
        hipGraphNode_t node = add_kernel(graph, AS_ROOT, STEP(words, words, 1, 1));
        add_kernel(graph, AS_ROOT, STEP(&words[1], &words[1], 1, 1));
        hipGraphExec_t exec = instantiate(graph);
        struct latch *latch = latch_create();
        if (is_parked)
            OK(hipStreamAddCallback(stream, hold_on_host, latch, 0));
        else
            latch_hold(latch, stream);

        OK(hipMemsetAsync(words, 0, 2 * sizeof(uint32_t), stream));
        OK(hipGraphLaunch(exec, stream));
        for (uint32_t term = 2; term < 4; term++) {
            OK(hipGraphExecKernelNodeSetParams(exec, node, STEP(words, words, 1, term)));
            OK(hipGraphLaunch(exec, stream));
        }
        OK(hipGraphKernelNodeSetParams(node, STEP(words, words, 1, 4)));
        OK(hipGraphExecUpdate(exec, graph, &(hipGraphNode_t){NULL},
                              &(hipGraphExecUpdateResult){0}));
        OK(hipGraphLaunch(exec, stream));
        OK(hipGraphExecDestroy(exec));
        OK(hipGraphDestroy(graph));
        /* These would take the memory of the arguments, were it free. */
        OK(hipGraphExecDestroy(consume(chain_of(8, &words[1], 99))));

        latch_open(latch);
        OK(hipStreamSynchronize(stream));
        assert_int_equal(read_word(words), stepped(stepped(stepped(stepped(0, 1), 2), 3), 4));
        assert_int_equal(read_word(&words[1]), stepped_times(0, 1, 4));
        latch_destroy(latch);
    }
    OK(hipFree(words));
    OK(hipStreamDestroy(stream));
}

/* Enough for the memory of the arguments to come round again, behind its checkpoints. */
KERNEL_TEST(reused_arguments_are_never_stale)
{
    only_on_aquila();
    enum {
        ROUNDS = 300
    };
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *out = device_alloc(sizeof(struct large));
    uint32_t *sums = device_alloc(ROUNDS * sizeof(uint32_t));
    struct large *values = heap_alloc(sizeof(*values));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_kernel(graph, AS_ROOT, KERNEL(echo_large, 256, &out, values));
    hipGraphExec_t exec = instantiate(graph);
    for (uint32_t i = 0; i < ROUNDS; i++) {
        values->words[LARGE_WORDS - 1] = i;
        OK(hipGraphExecKernelNodeSetParams(exec, node, KERNEL(echo_large, 256, &out, values)));
        OK(hipGraphLaunch(exec, stream));
        launch_step(stream, &sums[i], &out[LARGE_WORDS - 1], 1, 0);
        if (i % 25 == 0)
            OK(hipStreamSynchronize(stream));
    }
    OK(hipMemcpyWithStream(values, sums, ROUNDS * sizeof(uint32_t), hipMemcpyDefault, stream));
    for (uint32_t i = 0; i < ROUNDS; i++)
        assert_int_equal(values->words[i], stepped(i, 0));

    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    free(values);
    OK(hipFree(out));
    OK(hipFree(sums));
    OK(hipStreamDestroy(stream));
}

struct sharer {
    hipGraphExec_t exec;
    hipStream_t stream;
};

static void *launch_often(void *argument)
{
    const struct sharer *sharer = argument;
    for (uint32_t i = 0; i < 20; i++)
        OK(hipGraphLaunch(sharer->exec, sharer->stream));
    return NULL;
}

/* Each leaves the scratch word as it found it, unless another comes in between. */
TEST(graphs_from_several_threads_take_turns_in_a_stream)
{
    only_on_aquila();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *words = device_alloc(4 * sizeof(uint32_t));
    struct sharer sharers[3];
    pthread_t threads[3];
    for (uint32_t i = 0; i < 3; i++) {
        hipGraph_t graph = new_graph();
        hipGraphNode_t in = add_copy(graph, AS_ROOT, &words[3], &words[i], sizeof(uint32_t));
        hipGraphNode_t pause = add_host(graph, AFTER(in), do_nothing, NULL);
        hipGraphNode_t work = add_kernel(graph, AFTER(in), STEP(&words[3], &words[3], 1, i));
        add_copy(graph, AFTER(pause, work), &words[i], &words[3], sizeof(uint32_t));
        sharers[i] = (struct sharer){consume(graph), stream};
    }
    for (uint32_t i = 0; i < 3; i++)
        require(pthread_create(&threads[i], NULL, launch_often, &sharers[i]) == 0);
    for (uint32_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    OK(hipStreamSynchronize(stream));
    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(read_word(&words[i]), stepped_times(0, i, 20));
        OK(hipGraphExecDestroy(sharers[i].exec));
    }
    OK(hipFree(words));
    OK(hipStreamDestroy(stream));
}

KERNEL_TEST(a_stream_with_a_mask_runs_every_branch)
{
    hipStream_t stream = NULL;
    OK(hipExtStreamCreateWithCUMask(&stream, 1, &(uint32_t){0xf}));
    uint32_t *words = device_alloc(3 * sizeof(uint32_t));
    for (uint32_t has_host_node = 0; has_host_node < 2; has_host_node++) {
        hipGraph_t graph = new_graph();
        hipGraphNode_t left = add_kernel(graph, AS_ROOT, STORE(&words[0], has_host_node));
        hipGraphNode_t right = add_kernel(graph, AS_ROOT, STORE(&words[1], 2));
        add_kernel(graph, AFTER(left, right), STEP(words, words, 2, 5));
        if (has_host_node)
            add_host(graph, AFTER(left), do_nothing, NULL);
        run_once(graph, stream);
        assert_int_equal(read_word(&words[0]), stepped(has_host_node, 5));
        assert_int_equal(read_word(&words[1]), stepped(2, 5));
    }
    OK(hipFree(words));
    OK(hipStreamDestroy(stream));
}

TEST(one_graph_can_span_devices_and_launch_from_any)
{
    only_on_aquila();
    require_two_devices();
    uint32_t *words[2];
    hipStream_t streams[2];
    for (int device = 1; device >= 0; device--) {
        OK(hipSetDevice(device));
        words[device] = device_alloc(sizeof(uint32_t));
        streams[device] = new_stream(hipStreamNonBlocking);
    }
    hipGraph_t graph = new_graph();
    hipGraphNode_t last = add_kernel(graph, AS_ROOT, STEP(words[0], words[0], 1, 1));
    hipGraphExec_t local = instantiate(graph);
    last = add_copy(graph, AFTER(last), words[1], words[0], sizeof(uint32_t));
    OK(hipSetDevice(1));
    last = add_kernel(graph, AFTER(last), STEP(words[1], words[1], 1, 1));
    add_copy(graph, AFTER(last), words[0], words[1], sizeof(uint32_t));
    hipGraphExec_t spanning = consume(graph);
    OK(hipSetDevice(0));

    for (size_t i = 0; i < 2; i++) {
        OK(hipGraphLaunch(spanning, streams[i]));
        OK(hipGraphLaunch(local, streams[i]));
        OK(hipStreamSynchronize(streams[i]));
    }
    assert_int_equal(read_word(words[0]), stepped_times(0, 1, 6));
    OK(hipGraphExecDestroy(local));
    OK(hipGraphExecDestroy(spanning));
    for (size_t i = 0; i < 2; i++) {
        OK(hipFree(words[i]));
        OK(hipStreamDestroy(streams[i]));
    }
}

TEST(an_empty_graph_launches)
{
    hipGraph_t graph = new_graph();
    OK(hipGraphExecDestroy(instantiate(graph)));
    hipGraphNodeType type = hipGraphNodeTypeCount;
    OK(hipGraphNodeGetType(
        add_empty(graph, AFTER(add_empty(graph, AS_ROOT), add_empty(graph, AS_ROOT))), &type));
    /* ABI 5 has the numbers of ROCm 5.2, which the headers of 5.7 no longer have. */
    assert_int_equal(type, TEST_ABI == 5 ? 6 : hipGraphNodeTypeEmpty);
    assert_int_equal(node_count(graph), 3);
    run_once(graph, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roots_wait_for_the_stream_and_later_work_for_every_leaf),
        cmocka_unit_test(kernels_in_parallel_branches_may_wait_for_each_other),
        cmocka_unit_test(a_host_node_holds_up_only_what_depends_on_it),
        cmocka_unit_test(a_large_copy_between_kernels_is_in_order_from_the_first_launch),
        cmocka_unit_test(no_stale_data_passes_between_the_host_and_a_graph),
        cmocka_unit_test(pageable_memory_is_read_when_its_node_runs),
        cmocka_unit_test(a_launch_is_done_with_pageable_memory_when_it_returns),
        cmocka_unit_test(launches_of_one_executable_keep_their_order_across_streams),
        cmocka_unit_test(each_pending_launch_keeps_its_own_arguments),
        cmocka_unit_test(reused_arguments_are_never_stale),
        cmocka_unit_test(graphs_from_several_threads_take_turns_in_a_stream),
        cmocka_unit_test(a_stream_with_a_mask_runs_every_branch),
        cmocka_unit_test(one_graph_can_span_devices_and_launch_from_any),
        cmocka_unit_test(an_empty_graph_launches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
