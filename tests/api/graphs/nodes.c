/* Building, reading and editing graphs and their executables. */
#include "graph_support.h"

#include <unistd.h>

enum {
    WORD_COUNT = 64,
};

static uint32_t *words;
static hipGraphNode_t unused;

static int set_up(void **state)
{
    (void)state;
    words = device_alloc(WORD_COUNT * sizeof(uint32_t));
    return 0;
}

static void launch_and_wait(hipGraphExec_t exec)
{
    OK(hipGraphLaunch(exec, NULL));
    OK(hipStreamSynchronize(NULL));
}

static void destroy_both(hipGraphExec_t exec, hipGraph_t graph)
{
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
}

TEST(a_graph_shows_its_shape)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t top = add_empty(graph, AS_ROOT);
    hipGraphNode_t left = add_fill(graph, AFTER(top), FILL(words, 1, 1));
    hipGraphNode_t right = add_empty(graph, AS_ROOT);
    OK(hipGraphAddDependencies(graph, &top, &right, 1));

    hipGraphNode_t from[3] = {top, top, top};
    hipGraphNode_t to[3] = {top, top, top};
    size_t count = 3;
    OK(hipGraphGetEdges(graph, from, to, &count));
    assert_int_equal(count, 2);
    assert_memory_equal(from, ((hipGraphNode_t[]){top, top, NULL}), sizeof(from));
    assert_memory_equal(to, ((hipGraphNode_t[]){left, right, NULL}), sizeof(to));
    count = 1;
    OK(hipGraphNodeGetDependentNodes(top, from, &count));
    assert_true(count == 1 && from[0] == left && from[1] == top);
    OK(hipGraphNodeGetDependencies(right, from, &count));
    assert_ptr_equal(from[0], top);
    hipGraphNodeType type = hipGraphNodeTypeCount;
    OK(hipGraphNodeGetType(left, &type));
    assert_int_equal(type, hipGraphNodeTypeMemset);

    OK(hipGraphRemoveDependencies(graph, &top, &left, 1));
    OK(hipGraphGetRootNodes(graph, NULL, &count));
    assert_int_equal(count, 2);
    OK(hipGraphDestroyNode(top));
    assert_int_equal(node_count(graph), 2);
    assert_int_equal(edge_count(graph), 0);
    OK(hipGraphDestroy(graph));
}

TEST(a_bad_edge_is_refused_and_changes_nothing)
{
    only_on_aquila();
    hipGraph_t graph = new_graph();
    hipGraph_t other = new_graph();
    hipGraphNode_t a = add_empty(graph, AS_ROOT);
    hipGraphNode_t b = add_empty(graph, AFTER(a));
    hipGraphNode_t c = add_empty(graph, AS_ROOT);
    hipGraphNode_t foreign = add_empty(other, AS_ROOT);
    hipGraphNode_t gone = add_empty(graph, AS_ROOT);
    OK(hipGraphDestroyNode(gone));

    hipGraphNode_t bad_ends[] = {b, a, c, foreign, gone, NULL, (hipGraphNode_t)graph};
    for (size_t i = 0; i < LENGTH(bad_ends); i++) {
        hipGraphNode_t from[] = {a, a};
        EXPECT(hipErrorInvalidValue,
               hipGraphAddDependencies(graph, from, (hipGraphNode_t[]){c, bad_ends[i]}, 2));
        EXPECT(hipErrorInvalidValue,
               hipGraphRemoveDependencies(graph, from, (hipGraphNode_t[]){b, bad_ends[i]}, 2));
        if (bad_ends[i] != b && bad_ends[i] != c)
            EXPECT(hipErrorInvalidValue,
                   hipGraphAddEmptyNode(&unused, graph, AFTER(a, bad_ends[i])));
        assert_int_equal(edge_count(graph), 1);
        assert_int_equal(node_count(graph), 3);
    }
    OK(hipGraphDestroy(other));
    OK(hipGraphDestroy(graph));
}

TEST(a_cycle_is_refused_with_one_of_its_nodes)
{
    only_on_aquila();
    hipGraph_t graph = new_graph();
    hipGraphNode_t after = add_empty(graph, AS_ROOT);
    hipGraphNode_t a = add_empty(graph, AS_ROOT);
    hipGraphNode_t b = add_kernel(graph, AFTER(a), STORE(words, 1));
    OK(hipGraphAddDependencies(graph, (hipGraphNode_t[]){b, b}, (hipGraphNode_t[]){a, after}, 2));

    hipGraphExec_t exec = NULL;
    hipGraphNode_t culprit = NULL;
    char log[64] = "";
    EXPECT(hipErrorInvalidValue, hipGraphInstantiate(&exec, graph, &culprit, log, sizeof(log)));
    assert_true(culprit == a || culprit == b);
    assert_contains(log, "cycle");
    hipGraphInstantiateParams params = {0};
    EXPECT(hipErrorInvalidValue, hipGraphInstantiateWithParams(&exec, graph, &params));
    assert_int_equal(params.result_out, hipGraphInstantiateInvalidStructure);
    assert_null(exec);

    OK(hipGraphRemoveDependencies(graph, &b, &a, 1));
    params.flags = hipGraphInstantiateFlagUpload;
    OK(hipGraphInstantiateWithParams(&exec, graph, &params));
    unsigned long long flags = 0;
    OK(hipGraphExecGetFlags(exec, &flags));
    assert_int_equal(flags, hipGraphInstantiateFlagUpload);
    destroy_both(exec, graph);
}

KERNEL_TEST(a_clone_is_a_graph_of_its_own)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_kernel(graph, AFTER(add_fill(graph, AS_ROOT, FILL(words, 2, 1))),
                                     STEP(words, words, 1, 1));
    hipGraph_t clone = NULL;
    hipGraphNode_t twin = NULL;
    OK(hipGraphClone(&clone, graph));
    OK(hipGraphNodeFindInClone(&twin, node, clone));
    EXPECT(hipErrorInvalidValue,
           hipGraphNodeFindInClone(&unused, add_empty(graph, AS_ROOT), clone));
    EXPECT(hipErrorInvalidValue, hipGraphNodeFindInClone(&unused, twin, graph));
    OK(hipGraphKernelNodeSetParams(twin, STEP(words, words, 1, 7)));
    run_once(graph, NULL);
    assert_int_equal(read_word(words), stepped(2, 1));
    run_once(clone, NULL);
    assert_int_equal(read_word(words), stepped(2, 7));
}

KERNEL_TEST(a_child_is_cloned_and_runs_between_its_neighbours)
{
    hipGraph_t child = new_graph();
    add_kernel(child, AS_ROOT, STEP(&words[0], &words[0], 1, 1));
    hipGraphNode_t inner = add_kernel(child, AS_ROOT, STEP(&words[1], &words[1], 1, 2));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node =
        add_child(graph, AFTER(add_fill(graph, AS_ROOT, FILL(words, 5, 2))), child);
    add_kernel(graph, AFTER(node), STEP(words, words, 2, 3));
    OK(hipGraphKernelNodeSetParams(inner, STEP(&words[1], &words[1], 1, 9)));

    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[0]), stepped(stepped(5, 1), 3));
    assert_int_equal(read_word(&words[1]), stepped(stepped(5, 2), 3));
    OK(hipGraphExecChildGraphNodeSetParams(exec, node, child));
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[1]), stepped(stepped(5, 9), 3));
    add_empty(child, AS_ROOT);
    EXPECT(hipErrorUnknown, hipGraphExecChildGraphNodeSetParams(exec, node, child));

    hipGraph_t owned = NULL;
    OK(hipGraphChildGraphNodeGetGraph(node, &owned));
    assert_int_equal(node_count(owned), 2);
    OK(hipGraphDestroy(child));
    destroy_both(exec, graph);
}

TEST(a_graph_may_take_a_copy_of_itself_but_not_nest_without_end)
{
    only_on_aquila();
    hipGraph_t top = new_graph();
    hipGraph_t leaf = new_graph();
    hipGraph_t bottom = NULL;
    for (uint32_t nodes = 0; nodes < 3; nodes++) {
        OK(hipGraphChildGraphNodeGetGraph(add_child(top, AS_ROOT, top), &bottom));
        assert_int_equal(node_count(bottom), nodes);
    }
    bottom = top;
    for (uint32_t depth = 0; depth < NESTING_LIMIT; depth++)
        OK(hipGraphChildGraphNodeGetGraph(add_child(bottom, AS_ROOT, leaf), &bottom));
    EXPECT(hipErrorInvalidValue, hipGraphDestroy(bottom));
    EXPECT(hipErrorInvalidValue, hipGraphAddChildGraphNode(&unused, bottom, AS_ROOT, top));
    EXPECT(hipErrorInvalidValue, hipGraphAddChildGraphNode(&unused, bottom, AS_ROOT, leaf));
    EXPECT(hipErrorInvalidValue, hipGraphAddChildGraphNode(&unused, leaf, AS_ROOT, top));
    assert_contains(last_message(), "at most 1024 deep");
    assert_int_equal(node_count(leaf) + node_count(bottom), 0);
    OK(hipGraphDestroy(leaf));
    OK(hipGraphDestroy(top));
}

/* llama.cpp reads a node's arguments once, and passes the same list back before each launch. */
KERNEL_TEST(a_kernel_node_shows_its_arguments_and_takes_them_back)
{
    only_on_aquila();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_kernel(graph, AS_ROOT, STORE(words, 1));
    hipKernelNodeParams params;
    OK(hipGraphKernelNodeGetParams(node, &params));
    assert_ptr_equal(params.func, kernels.store);
    assert_ptr_equal(*(void **)params.kernelParams[0], words);
    assert_int_equal(*(uint32_t *)params.kernelParams[1], 1);
    for (uint32_t value = 2; value < 4; value++) {
        params.kernelParams[1] = &value;
        OK(hipGraphKernelNodeSetParams(node, &params));
    }
    run_once(graph, NULL);
    assert_int_equal(read_word(words), 3);
}

KERNEL_TEST(a_kernel_node_keeps_its_attributes)
{
    only_on_aquila();
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_kernel(graph, AS_ROOT, STORE(words, 21));
    hipGraphNode_t second = add_kernel(graph, AFTER(first), STEP(words, words, 1, 1));
    hipLaunchAttributeValue value = {.cooperative = 1};
    OK(hipGraphKernelNodeSetAttribute(first, hipLaunchAttributeCooperative, &value));
    OK(hipGraphKernelNodeCopyAttributes(first, second));
    OK(hipGraphKernelNodeSetParams(second, STEP(words, words, 1, 2)));
    value.cooperative = 0;
    OK(hipGraphKernelNodeGetAttribute(second, hipLaunchAttributeCooperative, &value));
    assert_int_equal(value.cooperative, 1);
    value.accessPolicyWindow = (hipAccessPolicyWindow){.hitRatio = 2};
    EXPECT(hipErrorInvalidValue,
           hipGraphKernelNodeSetAttribute(first, hipLaunchAttributeAccessPolicyWindow, &value));
    EXPECT(hipErrorInvalidValue, hipGraphKernelNodeGetAttribute(first, 77, &value));
    run_once(graph, NULL);
    assert_int_equal(read_word(words), stepped(21, 2));
}

static hipMemcpy3DParms two_rows(uint32_t *to, uint32_t *from, size_t row)
{
    return (hipMemcpy3DParms){.srcPtr = {from, 8, 8, 4},
                              .srcPos = {4, row, 0},
                              .dstPtr = {to, 4, 4, 2},
                              .extent = {4, 2, 1},
                              .kind = hipMemcpyDeviceToDevice};
}

static void number_words(void)
{
    uint32_t numbers[WORD_COUNT];
    for (uint32_t i = 0; i < WORD_COUNT; i++)
        numbers[i] = i;
    OK(hipMemcpy(words, numbers, sizeof(numbers), hipMemcpyHostToDevice));
}

KERNEL_TEST(a_copy_node_takes_a_box_in_either_spelling)
{
    only_on_aquila();
    number_words();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipMemcpy3DParms box = two_rows(&words[32], words, 0);
    OK(hipGraphAddMemcpyNode(&node, graph, AS_ROOT, &box));
    box = two_rows(&words[32], words, 1);
    OK(hipGraphMemcpyNodeSetParams(node, &box));
    OK(hipGraphMemcpyNodeGetParams(node, &box));
    assert_int_equal(box.srcPos.y, 1);

    HIP_MEMCPY3D driver;
    hipCtx_t context = (hipCtx_t)words;
    hipGraphNode_t other = NULL;
    OK(hipDrvGraphMemcpyNodeGetParams(node, &driver));
    OK(hipDrvGraphAddMemcpyNode(&other, graph, AFTER(node), &driver, context));
    driver.dstXInBytes = driver.dstPitch = 0;
    driver.dstDevice = &words[34];
    OK(hipDrvGraphMemcpyNodeSetParams(other, &driver));
    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);
    box = two_rows(&words[36], words, 2);
    driver.dstDevice = &words[38];
    OK(hipGraphExecMemcpyNodeSetParams(exec, node, &box));
    OK(hipDrvGraphExecMemcpyNodeSetParams(exec, other, &driver, context));
    launch_and_wait(exec);

    uint32_t seen[8];
    OK(hipMemcpy(seen, &words[32], sizeof(seen), hipMemcpyDeviceToHost));
    assert_memory_equal(seen, ((uint32_t[]){3, 5, 3, 5, 5, 7, 3, 5}), sizeof(seen));
    destroy_both(exec, graph);
}

KERNEL_TEST(a_copy_node_takes_symbols)
{
    number_words();
    const hipMemcpyKind kind = hipMemcpyDeviceToDevice;
    hipGraph_t graph = new_graph();
    hipGraphNode_t in = NULL;
    hipGraphNode_t out = NULL;
    OK(hipGraphAddMemcpyNodeToSymbol(&in, graph, AS_ROOT, kernels.table, words, 4, 0, kind));
    OK(hipGraphAddMemcpyNodeFromSymbol(&out, graph, AFTER(in), words, kernels.table, 4, 0, kind));
    OK(hipGraphMemcpyNodeSetParamsToSymbol(in, kernels.table, &words[7], 4, 8, kind));
    OK(hipGraphMemcpyNodeSetParamsFromSymbol(out, &words[1], kernels.table, 4, 8, kind));
    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);
    OK(hipGraphExecMemcpyNodeSetParamsToSymbol(exec, in, kernels.table, &words[9], 4, 4, kind));
    OK(hipGraphExecMemcpyNodeSetParamsFromSymbol(exec, out, &words[2], kernels.table, 4, 4, kind));
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[1]), 7);
    assert_int_equal(read_word(&words[2]), 9);
    EXPECT(hipErrorInvalidValue,
           hipGraphMemcpyNodeSetParamsToSymbol(in, kernels.table, words, 8, 28, kind));
    destroy_both(exec, graph);
}

KERNEL_TEST(a_fill_and_a_copy_are_changed_in_the_graph_and_after_an_upload)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t fill = add_fill(graph, AS_ROOT, FILL(words, 1, 1));
    hipGraphNode_t copy = add_copy(graph, AFTER(fill), &words[1], words, 4);
    OK(hipMemset(words, 0, 3 * sizeof(*words)));
    OK(hipGraphMemsetNodeSetParams(fill, FILL(words, 2, 1)));
    hipGraphExec_t exec = instantiate(graph);
    OK(hipGraphUpload(exec, NULL));
    assert_int_equal(read_word(&words[1]), 0);
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[1]), 2);

    OK(hipGraphExecMemsetNodeSetParams(exec, fill, FILL(words, 3, 1)));
    OK(hipGraphExecMemcpyNodeSetParams1D(exec, copy, &words[2], words, 4, hipMemcpyDefault));
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[1]), 2);
    assert_int_equal(read_word(&words[2]), 3);
    destroy_both(exec, graph);
}

KERNEL_TEST(a_range_that_leaves_its_allocation_is_refused_at_every_step)
{
    only_on_aquila();
    const size_t size = WORD_COUNT * sizeof(uint32_t);
    hipGraph_t graph = new_graph();
    hipGraphNode_t fill = add_fill(graph, AS_ROOT, FILL(words, 6, 1));
    hipGraphNode_t copy = add_copy(graph, AFTER(fill), &words[1], words, 4);
    hipGraphExec_t exec = instantiate(graph);

    const hipMemsetParams bad_fills[] = {
        *FILL(words, 0, WORD_COUNT + 1),
        *FILL(words, 0, SIZE_MAX / 2),
        *FILL(&unused, 0, 1),
        {.dst = words, .elementSize = 3, .width = 1, .height = 1},
        {.dst = words, .elementSize = 4, .width = 2, .pitch = 4, .height = 2},
        {.dst = words, .elementSize = 4, .width = 1, .pitch = SIZE_MAX / 2, .height = 4},
    };
    for (size_t i = 0; i < LENGTH(bad_fills); i++) {
        EXPECT(hipErrorInvalidValue, hipGraphAddMemsetNode(&unused, graph, AS_ROOT, &bad_fills[i]));
        EXPECT(hipErrorInvalidValue, hipGraphMemsetNodeSetParams(fill, &bad_fills[i]));
        EXPECT(hipErrorInvalidValue, hipGraphExecMemsetNodeSetParams(exec, fill, &bad_fills[i]));
    }
    const size_t bad_sizes[] = {0, size, SIZE_MAX};
    for (size_t i = 0; i < LENGTH(bad_sizes); i++) {
        const hipMemcpyKind kind = hipMemcpyDefault;
        EXPECT(hipErrorInvalidValue, hipGraphAddMemcpyNode1D(&unused, graph, AS_ROOT, &words[1],
                                                             words, bad_sizes[i], kind));
        EXPECT(hipErrorInvalidValue,
               hipGraphMemcpyNodeSetParams1D(copy, &words[1], words, bad_sizes[i], kind));
        EXPECT(hipErrorInvalidValue,
               hipGraphExecMemcpyNodeSetParams1D(exec, copy, &words[1], words, bad_sizes[i], kind));
    }
    EXPECT(hipErrorInvalidValue, hipGraphMemsetNodeSetParams(copy, FILL(words, 0, 1)));
    EXPECT(hipErrorInvalidValue, hipGraphExecKernelNodeSetParams(exec, copy, STORE(words, 0)));
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[1]), 6);

    uint32_t *passing = device_alloc(4);
    OK(hipGraphMemcpyNodeSetParams1D(copy, passing, words, 4, hipMemcpyDefault));
    OK(hipFree(passing));
    hipGraphNode_t culprit = NULL;
    EXPECT(hipErrorInvalidValue,
           hipGraphInstantiate(&(hipGraphExec_t){NULL}, graph, &culprit, NULL, 0));
    assert_ptr_equal(culprit, copy);
    assert_contains(last_message(), "freed");
    destroy_both(exec, graph);
}

KERNEL_TEST(a_fill_node_takes_rows_of_elements)
{
    only_on_aquila();
    number_words();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipMemsetParams shown;
#if TEST_ABI >= 7
    hipMemsetParams rows = {
        .dst = words, .pitch = 8, .value = 7, .elementSize = 2, .width = 2, .height = 2};
#else
    HIP_MEMSET_NODE_PARAMS rows = {words, 8, 7, 2, 2, 2};
#endif
    OK(hipDrvGraphAddMemsetNode(&node, graph, AS_ROOT, (void *)&rows, NULL));
    OK(hipGraphMemsetNodeGetParams(node, &shown));
    assert_true(shown.dst == words && shown.pitch == 8 && shown.width == 2 && shown.height == 2);
    hipGraphExec_t exec = instantiate(graph);
    rows.value = 9;
    OK(hipDrvGraphExecMemsetNodeSetParams(exec, node, (void *)&rows, NULL));
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[1]), 1);
    assert_int_equal(read_word(&words[2]), 0x00090009);
    destroy_both(exec, graph);
}

TEST(a_host_node_can_be_changed)
{
    uint32_t counts[3] = {0};
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_host(graph, AS_ROOT, count_call, &counts[0]);
    hipHostNodeParams params = {count_call, &counts[1]};
    OK(hipGraphHostNodeSetParams(node, &params));
    OK(hipGraphHostNodeGetParams(node, &params));
    assert_ptr_equal(params.userData, &counts[1]);
    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);
    OK(hipGraphExecHostNodeSetParams(exec, node, &(hipHostNodeParams){count_call, &counts[2]}));
    launch_and_wait(exec);
    assert_memory_equal(counts, ((uint32_t[]){0, 1, 1}), sizeof(counts));
    destroy_both(exec, graph);
}

TEST(event_nodes_hold_their_events_and_renew_their_times)
{
    only_on_aquila();
    hipEvent_t events[4];
    for (size_t i = 0; i < LENGTH(events); i++)
        events[i] = new_event(hipEventDefault);
    hipGraph_t graph = new_graph();
    hipGraphNode_t record = NULL;
    hipGraphNode_t wait = NULL;
    hipEvent_t shown = NULL;
    OK(hipGraphAddEventRecordNode(&record, graph, AS_ROOT, events[0]));
    OK(hipGraphAddEventWaitNode(&wait, graph, AFTER(record), events[0]));
    OK(hipGraphEventRecordNodeSetEvent(record, events[1]));
    OK(hipGraphEventWaitNodeSetEvent(wait, events[1]));
    OK(hipGraphEventRecordNodeGetEvent(record, &shown));
    assert_ptr_equal(shown, events[1]);
    shown = NULL;
    OK(hipGraphEventWaitNodeGetEvent(wait, &shown));
    assert_ptr_equal(shown, events[1]);
    EXPECT(hipErrorInvalidValue, hipGraphEventWaitNodeGetEvent(record, &shown));
    OK(hipEventDestroy(events[1]));
    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);

    OK(hipGraphExecEventRecordNodeSetEvent(exec, record, events[2]));
    OK(hipGraphExecEventWaitNodeSetEvent(exec, wait, events[0]));
    for (uint32_t round = 0; round < 2; round++) {
        float milliseconds = -1;
        OK(hipEventRecord(events[3], NULL));
        launch_and_wait(exec);
        OK(hipEventElapsedTime(&milliseconds, events[3], events[2]));
        assert_true(milliseconds > 0);
    }
    OK(hipEventDestroy(events[0]));
    OK(hipEventDestroy(events[2]));
    OK(hipEventDestroy(events[3]));
    launch_and_wait(exec);
    destroy_both(exec, graph);
}

TEST(a_batch_waits_in_one_branch_for_a_write_in_another)
{
    only_on_aquila();
    if (getenv("GPU_MAX_HW_QUEUES"))
        skip();
    OK(hipMemset(words, 0, 16));
    hipStreamBatchMemOpParams steps[] = {
        {.waitValue = {hipStreamMemOpWaitValue32, words, {.value = 4}, hipStreamWaitValueGte}},
        {.memoryBarrier = {hipStreamMemOpBarrier}},
        {.writeValue = {hipStreamMemOpWriteValue64, &words[2], {.value64 = 5}}},
    };
    hipBatchMemOpNodeParams params = {(hipCtx_t)words, 1, steps, 0};
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    OK(hipGraphAddBatchMemOpNode(&node, graph, AS_ROOT, &params));
    add_kernel(graph, AS_ROOT, KERNEL(hold, 1, &words, &words, &(uint32_t){0}));
    params.count = 3;
    steps[0].waitValue.value = 1;
    OK(hipGraphBatchMemOpNodeSetParams(node, &params));
    OK(hipGraphBatchMemOpNodeGetParams(node, &params));
    assert_true(params.count == 3 && params.paramArray[2].writeValue.value64 == 5);
    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[2]), 5);

    params.paramArray[2].writeValue.value64 = 6;
    OK(hipGraphExecBatchMemOpNodeSetParams(exec, node, &params));
    launch_and_wait(exec);
    assert_int_equal(read_word(&words[2]), 6);
    steps[2].writeValue.address = &words[1];
    EXPECT(hipErrorInvalidValue, hipStreamBatchMemOp(NULL, 3, steps, 0));
    EXPECT(hipErrorInvalidValue, hipStreamBatchMemOp(NULL, 0, steps, 0));
    EXPECT(hipErrorInvalidValue, hipStreamBatchMemOp(NULL, 257, steps, 0));
    destroy_both(exec, graph);
}

KERNEL_TEST(one_structure_describes_any_node)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipGraphNodeParams params = {.type = hipGraphNodeTypeMemset, .memset = *FILL(words, 1, 1)};
    OK(hipGraphAddNode(&node, graph, AS_ROOT, &params));
    params.memset.value = 2;
    OK(hipGraphNodeSetParams(node, &params));
    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);
    assert_int_equal(read_word(words), 2);
    params.memset.value = 3;
    OK(hipGraphExecNodeSetParams(exec, node, &params));
    launch_and_wait(exec);
    assert_int_equal(read_word(words), 3);
    params.type = hipGraphNodeTypeCount;
    EXPECT(hipErrorInvalidValue, hipGraphAddNode(&unused, graph, AS_ROOT, &params));
    destroy_both(exec, graph);
}

static hipGraphExecUpdateResult update(hipGraphExec_t exec, hipGraph_t graph,
                                       hipGraphNode_t expected_culprit)
{
    hipGraphNode_t culprit = NULL;
    hipGraphExecUpdateResult result = hipGraphExecUpdateError;
    hipError_t error = hipGraphExecUpdate(exec, graph, &culprit, &result);
    EXPECT(result ? hipErrorGraphExecUpdateFailure : hipSuccess, error);
    assert_ptr_equal(culprit, expected_culprit);
    OK(hipGraphDestroy(graph));
    return result;
}

KERNEL_TEST(an_update_keeps_disabled_nodes_and_fails_whole)
{
    only_on_aquila();
    hipGraph_t original = new_graph();
    hipGraphNode_t first = add_kernel(original, AS_ROOT, STORE(words, 1));
    hipGraphNode_t second = add_kernel(original, AFTER(first), STEP(words, words, 1, 1));
    hipGraphExec_t exec = instantiate(original);
    uint32_t is_enabled = 1;
    OK(hipGraphNodeSetEnabled(exec, second, 0));

    hipGraph_t graph = new_graph();
    hipGraphNode_t late = add_kernel(graph, AS_ROOT, STEP(words, words, 1, 3));
    OK(hipGraphAddDependencies(
        graph, (hipGraphNode_t[]){add_kernel(graph, AS_ROOT, STORE(words, 2))}, &late, 1));
    assert_int_equal(update(exec, graph, NULL), hipGraphExecUpdateSuccess);

    graph = new_graph();
    add_kernel(graph, AS_ROOT, STORE(words, 8));
    assert_int_equal(update(exec, graph, NULL), hipGraphExecUpdateErrorTopologyChanged);
    graph = new_graph();
    add_kernel(graph, AS_ROOT, STORE(words, 8));
    assert_int_equal(update(exec, graph, add_kernel(graph, AS_ROOT, STORE(words, 8))),
                     hipGraphExecUpdateErrorTopologyChanged);
    graph = new_graph();
    late = add_empty(graph, AFTER(add_kernel(graph, AS_ROOT, STORE(words, 8))));
    assert_int_equal(update(exec, graph, late), hipGraphExecUpdateErrorNodeTypeChanged);

    launch_and_wait(exec);
    assert_int_equal(read_word(words), 2);
    OK(hipGraphNodeGetEnabled(exec, second, &is_enabled));
    assert_false(is_enabled);
    OK(hipGraphNodeSetEnabled(exec, second, 1));
    launch_and_wait(exec);
    assert_int_equal(read_word(words), stepped(2, 3));
    destroy_both(exec, original);
}

TEST(stale_handles_are_refused)
{
    only_on_aquila();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_fill(graph, AS_ROOT, FILL(words, 1, 1));
    hipGraphExec_t exec = consume(graph);
    EXPECT(hipErrorInvalidValue, hipGraphExecMemsetNodeSetParams(exec, node, FILL(words, 1, 1)));
    EXPECT(hipErrorInvalidValue, hipGraphDestroyNode(node));
    EXPECT(hipErrorInvalidValue, hipGraphAddEmptyNode(&unused, graph, AS_ROOT));
    EXPECT(hipErrorInvalidValue, hipGraphInstantiateWithFlags(&exec, graph, 0));
    EXPECT(hipErrorIllegalState, hipGraphDestroy(graph));
    OK(hipGraphExecDestroy(exec));
    EXPECT(hipErrorInvalidValue, hipGraphLaunch(exec, NULL));
    EXPECT(hipErrorInvalidValue, hipGraphUpload(exec, NULL));
    EXPECT(hipErrorInvalidValue, hipGraphExecDestroy(exec));
}

static hipFunction_t load_function(const char *name, hipModule_t *module)
{
    hipFunction_t function = NULL;
    OK(hipModuleLoad(module, getenv("NAMED_MODULE")));
    OK(hipModuleGetFunction(&function, *module, name));
    return function;
}

TEST(a_graph_whose_module_was_unloaded_is_refused)
{
    only_on_aquila();
    hipModule_t module = NULL;
    hipKernelNodeParams params = {
        .func = load_function("plain", &module), .gridDim = DIM(1), .blockDim = DIM(1)};
    hipGraph_t graph = new_graph();
    add_kernel(graph, AS_ROOT, &params);
    hipGraphExec_t exec = instantiate(graph);
    launch_and_wait(exec);
    OK(hipModuleUnload(module));
    EXPECT(hipErrorInvalidDeviceFunction, hipGraphLaunch(exec, NULL));
    EXPECT(hipErrorInvalidDeviceFunction, hipGraphInstantiateWithFlags(&exec, graph, 0));
    destroy_both(exec, graph);
}

TEST(a_drawing_keeps_names_as_text)
{
    only_on_aquila();
    hipModule_t module = NULL;
    hipKernelNodeParams params = {
        .func = load_function("a\"];b\\&<\xff", &module), .gridDim = DIM(2), .blockDim = DIM(3)};
    hipGraph_t child = new_graph();
    add_kernel(child, AS_ROOT, &params);
    hipGraph_t graph = new_graph();
    add_child(graph, AFTER(add_copy(graph, AS_ROOT, words, &params, 4)), child);

    char path[] = "/tmp/aquila-graph-XXXXXX";
    int file = mkstemp(path);
    require(file >= 0);
    OK(hipGraphDebugDotPrint(graph, path, hipGraphDebugDotFlagsKernelNodeParams));
    char text[1024] = "";
    require(read(file, text, sizeof(text) - 1) > 0);
    close(file);
    unlink(path);
    assert_contains(text, "n0 [label=\"0: MEMCPY\\nHtoD\"];\nsubgraph cluster_1 {\n");
    assert_contains(text, "KERNEL\\na\\\"];b\\\\&amp;<\\\\xff\\n<<<(2, 1, 1), (3, 1, 1), 0>>>");
    assert_contains(text, "n0 -> n1;");
    EXPECT(hipErrorOperatingSystem, hipGraphDebugDotPrint(graph, "/tmp", 0));
    OK(hipGraphDestroy(child));
    OK(hipGraphDestroy(graph));
    OK(hipModuleUnload(module));
}

TEST(a_user_object_lives_as_long_as_a_launch_may_use_it)
{
    only_on_aquila();
    uint32_t destroyed = 0;
    hipUserObject_t object = NULL;
    struct latch *latch = latch_create();
    hipGraph_t child = new_graph();
    hipGraph_t graph = new_graph();
    OK(hipUserObjectCreate(&object, &destroyed, count_call, 1, hipUserObjectNoDestructorSync));
    OK(hipUserObjectRetain(object, 2));
    OK(hipGraphRetainUserObject(child, object, 1, hipGraphUserObjectMove));
    OK(hipGraphRetainUserObject(child, object, 3, 0));
    OK(hipGraphReleaseUserObject(child, object, 2));
    OK(hipGraphReleaseUserObject(child, object, 3));
    OK(hipUserObjectRelease(object, 9));
    OK(hipUserObjectRelease(object, 2));
    add_child(graph, AFTER(add_host(graph, AS_ROOT, wait_for_latch, latch)), child);
    OK(hipGraphDestroy(child));
    hipGraphExec_t exec = consume(graph);
    OK(hipGraphLaunch(exec, NULL));
    OK(hipGraphExecDestroy(exec));
    usleep(10000);
    assert_int_equal(__atomic_load_n(&destroyed, __ATOMIC_RELAXED), 0);
    latch_open(latch);
    wait_until_at_least(&destroyed, 1);
    latch_destroy(latch);
    assert_int_equal(destroyed, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_shows_its_shape),
        cmocka_unit_test(a_bad_edge_is_refused_and_changes_nothing),
        cmocka_unit_test(a_cycle_is_refused_with_one_of_its_nodes),
        cmocka_unit_test(a_clone_is_a_graph_of_its_own),
        cmocka_unit_test(a_child_is_cloned_and_runs_between_its_neighbours),
        cmocka_unit_test(a_graph_may_take_a_copy_of_itself_but_not_nest_without_end),
        cmocka_unit_test(a_kernel_node_shows_its_arguments_and_takes_them_back),
        cmocka_unit_test(a_kernel_node_keeps_its_attributes),
        cmocka_unit_test(a_copy_node_takes_a_box_in_either_spelling),
        cmocka_unit_test(a_copy_node_takes_symbols),
        cmocka_unit_test(a_fill_and_a_copy_are_changed_in_the_graph_and_after_an_upload),
        cmocka_unit_test(a_range_that_leaves_its_allocation_is_refused_at_every_step),
        cmocka_unit_test(a_fill_node_takes_rows_of_elements),
        cmocka_unit_test(a_host_node_can_be_changed),
        cmocka_unit_test(event_nodes_hold_their_events_and_renew_their_times),
        cmocka_unit_test(a_batch_waits_in_one_branch_for_a_write_in_another),
        cmocka_unit_test(one_structure_describes_any_node),
        cmocka_unit_test(an_update_keeps_disabled_nodes_and_fails_whole),
        cmocka_unit_test(stale_handles_are_refused),
        cmocka_unit_test(a_graph_whose_module_was_unloaded_is_refused),
        cmocka_unit_test(a_drawing_keeps_names_as_text),
        cmocka_unit_test(a_user_object_lives_as_long_as_a_launch_may_use_it),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
