/* Very large graphs, very many, and what launches cost in things that can be counted. Needs Aquila,
 * and simgpu for its counters. Its argument is how many nodes a large graph has. */
#include "graph_support.h"
#include "tests/api/counting.h"

#include <pthread.h>
#include <unistd.h>

enum {
    RING_PACKETS = 16384,
};

static uint32_t large_count;
static uint32_t *words;
static hipStream_t stream;

static int64_t bytes_in_use(void)
{
    return (int64_t)(heap_bytes() + driver_bytes());
}

static hipGraphNode_t add_steps(hipGraph_t graph, uint32_t count)
{
    hipGraphNode_t last = NULL;
    for (uint32_t i = 0; i < count; i++)
        last = add_kernel(graph, &last, i > 0, STEP(words, words, 1, 1));
    return last;
}

static hipGraph_t chain_of(uint32_t count)
{
    hipGraph_t graph = new_graph();
    add_steps(graph, count);
    return graph;
}

static hipGraph_t fan_of(uint32_t count)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t root = add_steps(graph, 1);
    hipGraphNode_t *blades = heap_alloc(count * sizeof(hipGraphNode_t));
    for (uint32_t i = 0; i < count - 2; i++)
        blades[i] = add_kernel(graph, AFTER(root), STEP(&words[i + 1], words, 1, i));
    add_kernel(graph, blades, count - 2, STEP(words, &words[count - 2], 1, 0));
    free((void *)blades);
    return graph;
}

/* Each level is a chain that ends in the next level. */
static hipGraph_t nest_of(uint32_t count)
{
    hipGraph_t top = new_graph();
    hipGraph_t empty = new_graph();
    hipGraph_t level = top;
    for (uint32_t depth = 0; depth < NESTING_LIMIT; depth++) {
        hipGraphNode_t last = add_steps(level, count / NESTING_LIMIT);
        OK(hipGraphChildGraphNodeGetGraph(add_child(level, AFTER(last), empty), &level));
    }
    add_steps(level, count % NESTING_LIMIT);
    hipGraph_t clone = NULL;
    OK(hipGraphClone(&clone, top));
    OK(hipGraphDebugDotPrint(clone, "/dev/null", 0));
    OK(hipGraphDestroy(top));
    OK(hipGraphDestroy(empty));
    return clone;
}

/* Returns the memory that a node takes, in the graph and its executable together. */
static int64_t check_shape(hipGraph_t (*make)(uint32_t), uint32_t count)
{
    OK(hipMemsetAsync(words, 0, sizeof(uint32_t), stream));
    OK(hipStreamSynchronize(stream));
    int64_t before = bytes_in_use();
    hipGraph_t graph = make(count);
    hipGraphExec_t exec = instantiate(graph);
    int64_t bytes = bytes_in_use() - before;

    struct simgpu_counters start = counters();
    OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(SINCE(start, dispatches), count);
    assert_true(SINCE(start, packets) <= count + 32);
    if (!getenv("SIMGPU_NULL"))
        assert_int_equal(read_word(words),
                         make == fan_of ? stepped(stepped(stepped_times(0, 1, 1), count - 3), 0)
                                        : stepped_times(0, 1, count));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    return bytes / count;
}

static void *check_shapes(void *unused)
{
    hipGraph_t (*const shapes[])(uint32_t) = {chain_of, fan_of, nest_of};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        assert_true(check_shape(shapes[i], large_count) <= (int64_t)(2 * KIB));
    return unused;
}

TEST(large_graphs_need_little_stack_and_memory_in_proportion)
{
    pthread_attr_t attributes;
    pthread_t thread;
    require(pthread_attr_init(&attributes) == 0);
    require(pthread_attr_setstacksize(&attributes, 256 * KIB) == 0);
    require(pthread_create(&thread, &attributes, check_shapes, NULL) == 0);
    pthread_join(thread, NULL);
}

TEST(a_graph_is_launched_on_a_nearly_full_ring)
{
    struct latch *latch = latch_create();
    hipGraphExec_t exec = consume(fan_of(3000));
    struct simgpu_counters before = counters();
    latch_hold(latch, stream);
    latch_open_soon(latch);
    const uint32_t launches = 4 * RING_PACKETS / 3000 + 1;
    for (uint32_t i = 0; i < launches; i++)
        OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(SINCE(before, dispatches), launches * 3000 + 1);
    OK(hipGraphExecDestroy(exec));
    latch_destroy(latch);
}

static struct simgpu_counters cost_of_launch(hipGraph_t graph)
{
    hipGraphExec_t exec = consume(graph);
    OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    struct simgpu_counters before = counters();
    OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    struct simgpu_counters cost = {
        .packets = SINCE(before, packets),
        .completion_signals = SINCE(before, completion_signals),
        .system_acquires = SINCE(before, system_acquires),
        .system_releases = SINCE(before, system_releases),
    };
    OK(hipGraphExecDestroy(exec));
    return cost;
}

/* The wait for it is one packet, with a signal and the release. */
TEST(a_chain_is_its_packets_and_nothing_more)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t left = add_fill(graph, AS_ROOT, FILL(&words[1], 1, 1));
    hipGraphNode_t right = add_copy(graph, AS_ROOT, &words[2], &words[3], 4);
    hipGraph_t child = chain_of(100);
    hipGraphNode_t last = add_child(graph, AFTER(add_empty(graph, AFTER(left, right))), child);
    add_kernel(graph, AFTER(left, last), STORE(words, 1));
    OK(hipGraphDestroy(child));
    struct simgpu_counters cost = cost_of_launch(graph);
    assert_int_equal(cost.packets, 103 + 1);
    assert_int_equal(cost.completion_signals, 1);
    assert_int_equal(cost.system_acquires, 1);
    assert_int_equal(cost.system_releases, 1);
}

/* A barrier for each of three side branches and one for the join; the signals are the kernels'. */
TEST(a_fork_costs_a_barrier_and_a_signal_for_each_branch)
{
    struct simgpu_counters cost = cost_of_launch(fan_of(6));
    assert_int_equal(cost.packets, 6 + 4 + 1);
    assert_int_equal(cost.completion_signals, 4 + 1 + 1);
    assert_int_equal(cost.system_acquires, 1);
    assert_int_equal(cost.system_releases, 1);
}

TEST(updates_keep_memory_flat)
{
    enum {
        MOST_QUEUES = 7 + 3 /* the scheduler's and ROCr's own */
    };
    hipGraph_t graph = fan_of(20);
    hipGraphNode_t root = NULL;
    OK(hipGraphGetRootNodes(graph, &root, &(size_t){1}));
    hipGraphExec_t exec = instantiate(graph);
    int64_t before = 0;
    uint64_t queues = 0;
    for (uint32_t i = 0, start = 200; i < start + 2000; i++) {
        OK(hipGraphExecUpdate(exec, graph, &(hipGraphNode_t){NULL},
                              &(hipGraphExecUpdateResult){0}));
        OK(hipGraphExecKernelNodeSetParams(exec, root, STORE(words, i)));
        OK(hipGraphLaunch(exec, stream));
        if (i % 8 == 0)
            OK(hipStreamSynchronize(stream));
        /* A checkpoint that finds every queue busy makes another, so the count begins again. */
        uint64_t made = counters().compute_queues_created;
        start = made > queues ? i + 200 : start;
        queues = made;
        assert_true(queues <= MOST_QUEUES);
        before = i == start ? bytes_in_use() : before;
    }
    /* A service thread gives old kernargs back, and on a busy machine it lags. */
    for (uint32_t naps = 0; naps < 2000 && bytes_in_use() - before > (int64_t)(3 * MIB); naps++)
        usleep(10000);
    assert_true(bytes_in_use() - before <= (int64_t)(3 * MIB));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
}

TEST(small_executables_are_small)
{
    enum {
        COUNT = 2000
    };
    static hipGraphExec_t execs[COUNT];
    hipGraph_t graph = chain_of(2);
    int64_t before = bytes_in_use();
    for (size_t i = 0; i < COUNT; i++) {
        execs[i] = instantiate(graph);
        OK(hipGraphLaunch(execs[i], stream));
    }
    int64_t each = (bytes_in_use() - before) / COUNT;
    print_message("%lld bytes each\n", (long long)each);
    assert_true(each <= (int64_t)(8 * KIB));
    for (size_t i = 0; i < COUNT; i++)
        OK(hipGraphExecDestroy(execs[i]));
    OK(hipGraphDestroy(graph));
    OK(hipStreamSynchronize(stream));
}

TEST(an_update_works_when_the_device_is_full)
{
    void *ballast[64];
    size_t taken = 0;
    hipGraph_t graph = chain_of(6000);
    hipGraphExec_t exec = instantiate(graph);
    for (size_t size = (size_t)1 << 40; size >= 2 * MIB && taken < LENGTH(ballast);) {
        if (hipMalloc(&ballast[taken], size) == hipSuccess)
            taken++;
        else
            size /= 2;
    }
    OK(hipGraphExecUpdate(exec, graph, &(hipGraphNode_t){NULL}, &(hipGraphExecUpdateResult){0}));
    struct simgpu_counters before = counters();
    OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(SINCE(before, dispatches), 6000);
    while (taken > 0)
        OK(hipFree(ballast[--taken]));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
}

TEST(forks_and_joins_make_edges_in_proportion)
{
    enum {
        FORKS = 300
    };
    hipStream_t sides[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    hipEvent_t event = new_event(hipEventDisableTiming);
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipMemsetAsync(words, 0, sizeof(*words), stream));
    uint32_t expected = 0;
    size_t steps = 0;
    for (uint32_t i = 0; i < FORKS; i++) {
        OK(hipEventRecord(event, stream));
        OK(hipStreamWaitEvent(sides[i % 2], event, 0));
        for (uint32_t depth = 0; depth <= i % 3; depth++, steps++) {
            launch_step(sides[i % 2], words, words, 1, i);
            expected = stepped(expected, i);
        }
        OK(hipEventRecord(event, sides[i % 2]));
        OK(hipStreamWaitEvent(stream, event, 0));
    }
    hipGraph_t graph = end_capture(stream);
    assert_true(edge_count(graph) <= steps + (size_t)16 * FORKS);
    run_once(graph, stream);
    assert_int_equal(read_word(words), expected);
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(sides[0]));
    OK(hipStreamDestroy(sides[1]));
}

int main(int count, char **arguments)
{
    require(count == 2);
    large_count = (uint32_t)strtoul(arguments[1], NULL, 10);
    stream = new_stream(hipStreamNonBlocking);
    words = device_alloc(large_count * sizeof(uint32_t));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_is_its_packets_and_nothing_more),
        cmocka_unit_test(a_fork_costs_a_barrier_and_a_signal_for_each_branch),
        cmocka_unit_test(updates_keep_memory_flat),
        cmocka_unit_test(small_executables_are_small),
        cmocka_unit_test(an_update_works_when_the_device_is_full),
        cmocka_unit_test(a_graph_is_launched_on_a_nearly_full_ring),
        cmocka_unit_test(large_graphs_need_little_stack_and_memory_in_proportion),
        cmocka_unit_test(forks_and_joins_make_edges_in_proportion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
