/* Scenarios of capture and graphs. */
#include "injector.h"
#include "scenario.h"

#define WORD sizeof(uint32_t)

static hipGraphNode_t kernel_node(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                                  const hipKernelNodeParams *params)
{
    hipGraphNode_t node = NULL;
    DO(hipGraphAddKernelNode(&node, graph, inputs, count, params));
    return node;
}

static hipGraphNode_t copy_node(hipGraph_t graph, hipGraphNode_t input, void *to, const void *from)
{
    hipGraphNode_t node = NULL;
    DO(hipGraphAddMemcpyNode1D(&node, graph, &input, 1, to, from, WORD, hipMemcpyDefault));
    return node;
}

static hipGraphExec_t executable_of(hipGraph_t graph)
{
    hipGraphExec_t executable = NULL;
    DO(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    return executable;
}

void use_capture(void)
{
    struct bench bench = bench_open();
    hipStream_t fork = NULL;
    hipEvent_t events[3];
    hipGraph_t graph = NULL;
    uint32_t *block = NULL;
    uint32_t calls = 0;
    DO(hipStreamCreate(&fork));
    for (size_t i = 0; i < LENGTH(events); i++)
        DO(hipEventCreate(&events[i]));

    DO(hipStreamBeginCapture(bench.stream, hipStreamCaptureModeGlobal));
    DO(hipMallocAsync((void **)&block, WORD, bench.stream));
    DO(hipMemsetAsync(block, 0, WORD, bench.stream));
    DO(hipEventRecord(events[0], bench.stream));
    DO(hipStreamWaitEvent(fork, events[0], 0));
    DO(hipExtLaunchKernel(kernels.step, DIM(1), DIM(1),
                          (void *[]){&block, &block, &(uint32_t){1}, &(uint32_t){5}}, 0, fork,
                          events[1], events[2], 0));
    DO(hipLaunchHostFunc(bench.stream, count_call, &calls));
    DO(hipStreamWriteValue32(bench.stream, &bench.host[1], 8, 0));
    DO(hipEventRecord(events[0], fork));
    DO(hipStreamWaitEvent(bench.stream, events[0], 0));
    DO(hipMemcpyAsync(bench.host, block, WORD, hipMemcpyDefault, bench.stream));
    DO(hipFreeAsync(block, bench.stream));
    DO(hipStreamEndCapture(bench.stream, &graph));
    assert_int_equal(node_count(graph), 9);
    assert_int_equal(edge_count(graph), 9);

    hipGraphExec_t executable = executable_of(graph);
    DO(hipGraphDestroy(graph));
    DO(hipGraphLaunch(executable, bench.stream));
    DO(hipGraphExecDestroy(executable));
    DO(hipStreamSynchronize(bench.stream));
    assert_true(bench.host[0] == 5 && bench.host[1] == 8 && calls == 1);
    for (size_t i = 0; i < LENGTH(events); i++)
        DO(hipEventDestroy(events[i]));
    DO(hipStreamDestroy(fork));
    bench_close(bench);
}

/* A store, and two steps from it side by side: words 1 and 2. */
struct fork {
    hipGraph_t graph;
    hipGraphNode_t root;
    hipGraphNode_t leaves[2];
};

static struct fork make_fork(uint32_t *words, uint32_t value)
{
    struct fork fork = {0};
    DO(hipGraphCreate(&fork.graph, 0));
    fork.root = kernel_node(fork.graph, AS_ROOT, STORE(words, value));
    for (uint32_t i = 0; i < LENGTH(fork.leaves); i++)
        fork.leaves[i] = kernel_node(fork.graph, &fork.root, 1, STEP(&words[1 + i], words, 1, i));
    return fork;
}

static void expect_fork(hipStream_t stream, const uint32_t *host, uint32_t value)
{
    DO(hipStreamSynchronize(stream));
    assert_int_equal(host[1], stepped(value, 0));
    assert_int_equal(host[2], stepped(value, 1));
}

void use_graph_edits(void)
{
    static uint32_t *words;
    struct fork fork = make_fork(words, 1);
    hipGraph_t parent = NULL;
    hipGraph_t clone = NULL;
    hipGraphNode_t nodes[3];
    hipGraphNode_t found = NULL;
    hipKernelNodeParams params;
    DO(hipGraphKernelNodeGetParams(fork.root, &params));
    DO(hipGraphKernelNodeSetParams(fork.root, &params));
    DO(hipGraphKernelNodeCopyAttributes(fork.root, fork.leaves[0]));
    DO(hipGraphCreate(&parent, 0));
    DO(hipGraphAddEmptyNode(&nodes[0], parent, AS_ROOT));
    DO(hipGraphAddEmptyNode(&nodes[1], parent, AS_ROOT));
    DO(hipGraphAddChildGraphNode(&nodes[2], parent, nodes, 2, fork.graph));
    DO(hipGraphRemoveDependencies(parent, nodes, (hipGraphNode_t[]){nodes[2], nodes[2]}, 2));
    DO(hipGraphAddDependencies(parent, nodes, &nodes[1], 2));
    DO(hipGraphClone(&clone, parent));
    DO(hipGraphNodeFindInClone(&found, nodes[1], clone));
    DO(hipGraphDestroyNode(found));
    DO(hipGraphDebugDotPrint(parent, "/dev/null", hipGraphDebugDotFlagsVerbose));
    assert_true(node_count(parent) == 3 && edge_count(parent) == 2);
    assert_true(node_count(clone) == 2 && edge_count(clone) == 0);
    DO(hipGraphDestroy(clone));
    DO(hipGraphDestroy(parent));
    DO(hipGraphDestroy(fork.graph));
}

/* A graph of packets is launched whole or not at all, so here each launch is counted. */
void use_graph_playback(void)
{
    struct bench bench = bench_open();
    struct fork fork = make_fork(bench.host, 3);
    struct latch latch = {0};
    hipGraphNode_t fill = NULL;
    hipStream_t other = NULL;
    kernel_node(fork.graph, fork.leaves, 2, STEP(bench.device, bench.device, 1, 1));
    DO(hipGraphAddMemsetNode(&fill, fork.graph, AS_ROOT, FILL(&bench.host[3], 9, 1)));
    hipGraphExec_t executable = executable_of(fork.graph);
    DO(hipStreamCreate(&other));
    DO(hipGraphLaunch(executable, bench.stream));
    DO(hipLaunchHostFunc(other, wait_for_latch, &latch));
    DO(hipGraphLaunch(executable, other));
    DO(hipGraphExecKernelNodeSetParams(executable, fork.root, STORE(bench.host, 4)));
    DO(hipGraphLaunch(executable, other));
    DO(hipGraphExecDestroy(executable));
    latch_open(&latch);
    expect_fork(other, bench.host, 4);
    assert_int_equal(fetch(other, bench.device), stepped(stepped(1, 1), 1));
    assert_int_equal(bench.host[3], 9);
    DO(hipGraphDestroy(fork.graph));
    DO(hipStreamDestroy(other));
    bench_close(bench);
}

/* Any other graph goes out node by node. */
void use_graph_lanes(void)
{
    struct bench bench = bench_open();
    struct fork fork = make_fork(bench.device, 3);
    uint32_t pageable[2] = {0, 21};
    uint32_t calls = 0;
    uint32_t *far = NULL;
    hipEvent_t event = NULL;
    hipGraphNode_t host = NULL;
    hipGraphNode_t unused = NULL;
    DO(hipEventCreate(&event));
    DO(hipGraphAddHostNode(&host, fork.graph, &fork.leaves[0], 1,
                           &(hipHostNodeParams){count_call, &calls}));
    DO(hipGraphAddEventRecordNode(&unused, fork.graph, &host, 1, event));
    copy_node(fork.graph, host, &bench.device[4], &pageable[1]);
    copy_node(fork.graph, fork.leaves[1], &pageable[0], &bench.device[2]);
    DO(hipSetDevice(1));
    DO(hipMalloc((void **)&far, WORD));
    hipGraphNode_t moved = copy_node(fork.graph, fork.leaves[0], far, &bench.device[1]);
    kernel_node(fork.graph, &moved, 1, STEP(bench.host, far, 1, 7));
    DO(hipSetDevice(0));

    hipGraphExec_t executable = executable_of(fork.graph);
    DO(hipGraphLaunch(executable, bench.stream));
    assert_int_equal(fetch(bench.stream, &bench.device[4]), 21);
    assert_int_equal(pageable[0], stepped(3, 1));
    assert_int_equal(bench.host[0], stepped(stepped(3, 0), 7));
    assert_int_equal(calls, 1);
    DO(hipEventSynchronize(event));
    DO(hipGraphExecDestroy(executable));
    DO(hipGraphDestroy(fork.graph));
    DO(hipEventDestroy(event));
    DO(hipFree(far));
    bench_close(bench);
}

/* After each update that fails, the executable runs as it did before. */
struct updating {
    struct bench bench;
    hipGraphExec_t executable;
    uint32_t value;
};

static bool runs_as_before(const struct updating *updating)
{
    injector_spare_this_thread(true);
    updating->bench.host[1] = updating->bench.host[2] = 0;
    return hipGraphLaunch(updating->executable, updating->bench.stream) == hipSuccess &&
           hipStreamSynchronize(updating->bench.stream) == hipSuccess &&
           updating->bench.host[1] == stepped(updating->value, 0) &&
           updating->bench.host[2] == stepped(updating->value, 1);
}

#define UPDATE(updating, new_value, call)  \
    DO(call)                               \
    {                                      \
        require(runs_as_before(updating)); \
        injector_begin_try(false);         \
    }                                      \
    (updating)->value = (new_value);       \
    require(runs_as_before(updating))

static hipGraph_t wrap(hipGraph_t child, hipGraphNode_t *node)
{
    hipGraph_t parent = NULL;
    DO(hipGraphCreate(&parent, 0));
    DO(hipGraphAddChildGraphNode(node, parent, AS_ROOT, child));
    return parent;
}

void use_graph_updates(void)
{
    struct bench bench = bench_open();
    struct fork forks[] = {make_fork(bench.host, 1), make_fork(bench.host, 2)};
    hipGraphNode_t node = NULL;
    hipGraphExecUpdateResult verdict = hipGraphExecUpdateError;
    struct updating flat = {bench, executable_of(forks[0].graph), 1};
    UPDATE(&flat, 2, hipGraphExecUpdate(flat.executable, forks[1].graph, &node, &verdict));
    UPDATE(&flat, 3,
           hipGraphExecKernelNodeSetParams(flat.executable, forks[0].root, STORE(bench.host, 3)));
    UPDATE(&flat, 3, hipGraphNodeSetEnabled(flat.executable, forks[0].root, 0));
    DO(hipGraphExecDestroy(flat.executable));

    hipGraph_t parent = wrap(forks[0].graph, &node);
    struct updating nested = {bench, executable_of(parent), 1};
    UPDATE(&nested, 2,
           hipGraphExecChildGraphNodeSetParams(nested.executable, node, forks[1].graph));
    DO(hipGraphExecDestroy(nested.executable));
    DO(hipGraphDestroy(parent));
    DO(hipGraphDestroy(forks[0].graph));
    DO(hipGraphDestroy(forks[1].graph));
    bench_close(bench);
}

static hipGraphNode_t allocation_node(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                                      uint32_t **block)
{
    hipGraphNode_t node = NULL;
    hipMemAllocNodeParams params = ALLOCATION(2 * MIB);
    DO(hipGraphAddMemAllocNode(&node, graph, inputs, count, &params));
    *block = params.dptr;
    return node;
}

void use_graph_memory(void)
{
    struct bench bench = bench_open();
    hipGraph_t graph = NULL;
    uint32_t *blocks[2];
    uint64_t used = 1;
    DO(hipGraphCreate(&graph, 0));
    hipGraphNode_t node = allocation_node(graph, AS_ROOT, &blocks[0]);
    node = kernel_node(graph, AFTER(node), STORE(blocks[0], 1));
    hipGraphNode_t freeing = NULL;
    DO(hipGraphAddMemFreeNode(&freeing, graph, &node, 1, blocks[0]));
    node = allocation_node(graph, &freeing, 1, &blocks[1]);
    kernel_node(graph, &node, 1, STORE(blocks[1], 2));
    hipGraphExec_t executable = executable_of(graph);
    DO(hipGraphDestroy(graph));
    DO(hipGraphLaunch(executable, bench.stream));
    assert_int_equal(fetch(bench.stream, blocks[1]), 2);
    DO(hipFreeAsync(blocks[1], bench.stream));
    DO(hipGraphLaunch(executable, bench.stream));
    DO(hipGraphExecDestroy(executable));
    DO(hipFreeAsync(blocks[1], bench.stream));
    DO(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrUsedMemCurrent, &used));
    assert_int_equal(used, 0);
    bench_close(bench);
}

void use_user_objects(void)
{
    static uint32_t deaths;
    struct bench bench = bench_open();
    struct fork fork = make_fork(bench.host, 1);
    struct latch latch = {0};
    hipUserObject_t object = NULL;
    hipGraphNode_t node = NULL;
    deaths = 0;
    DO(hipUserObjectCreate(&object, &deaths, count_call, 1, hipUserObjectNoDestructorSync));
    DO(hipGraphRetainUserObject(fork.graph, object, 1, hipGraphUserObjectMove));
    hipGraph_t parent = wrap(fork.graph, &node);
    hipGraphExec_t executable = executable_of(parent);
    DO(hipGraphExecChildGraphNodeSetParams(executable, node, fork.graph));
    DO(hipGraphDestroy(parent));
    DO(hipGraphDestroy(fork.graph));
    DO(hipLaunchHostFunc(bench.stream, wait_for_latch, &latch));
    DO(hipGraphLaunch(executable, bench.stream));
    DO(hipGraphExecDestroy(executable));
    assert_int_equal(__atomic_load_n(&deaths, __ATOMIC_RELAXED), 0);
    latch_open(&latch);
    wait_until_at_least(&deaths, 1);
    expect_fork(bench.stream, bench.host, 1);
    assert_int_equal(deaths, 1);
    bench_close(bench);
}
