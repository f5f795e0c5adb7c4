/* Allocation and free nodes. */
#include "graph_support.h"

static hipStream_t stream;
static uint32_t *result;

static int set_up(void **state)
{
    (void)state;
    stream = new_stream(hipStreamNonBlocking);
    result = device_alloc(sizeof(uint32_t));
    return 0;
}

static hipGraphNode_t add_allocation(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                                     size_t size, uint32_t **memory)
{
    hipGraphNode_t node = NULL;
    hipMemAllocNodeParams params = ALLOCATION(size);
    OK(hipGraphAddMemAllocNode(&node, graph, inputs, count, &params));
    *memory = params.dptr;
    return node;
}

static hipGraphNode_t add_free(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                               void *memory)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemFreeNode(&node, graph, inputs, count, memory));
    return node;
}

static uint64_t statistic(hipGraphMemAttributeType which)
{
    uint64_t bytes = UINT64_MAX;
    OK(hipDeviceGetGraphMemAttribute(0, which, &bytes));
    return bytes;
}

TEST(only_allocations_whose_lives_are_ordered_share_memory)
{
    only_on_aquila();
    only_without_margins();
    uint32_t *first = NULL;
    uint32_t *beside = NULL;
    uint32_t *later = NULL;
    uint32_t *another = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t made = add_allocation(graph, AS_ROOT, MIB, &first);
    hipGraphNode_t freed = add_free(graph, AFTER(made), first);
    hipGraphNode_t branch = add_allocation(graph, AFTER(made), MIB, &beside);
    hipGraphNode_t last = freed;
    for (uint32_t i = 0; i < 1000; i++)
        last = add_empty(graph, AFTER(last));
    last = add_allocation(graph, AFTER(add_empty(graph, AFTER(branch, last))), MIB - 100, &later);
    add_allocation(graph, AFTER(last), MIB, &another);
    assert_ptr_equal(later, first);
    assert_true(beside != first && another != first && another != beside);

    hipMemAllocNodeParams params;
    void *pointer = NULL;
    OK(hipGraphMemAllocNodeGetParams(last, &params));
    OK(hipGraphMemFreeNodeGetParams(freed, &pointer));
    assert_true(params.dptr == later && params.bytesize == MIB - 100 && pointer == first);
    OK(hipGraphDestroy(graph));
    assert_int_equal(statistic(hipGraphMemAttrReservedMemCurrent), 0);
}

KERNEL_TEST(captured_allocations_reuse_one_block)
{
    only_on_aquila();
    only_without_margins();
    uint32_t expected = 0;
    OK(hipDeviceSetGraphMemAttribute(0, hipGraphMemAttrReservedMemHigh, &(uint64_t){0}));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipMemsetAsync(result, 0, sizeof(*result), stream));
    for (uint32_t i = 0; i < 50; i++) {
        uint32_t *scratch = NULL;
        OK(hipMallocAsync((void **)&scratch, 2 * MIB, stream));
        launch_step(stream, scratch, result, 1, i);
        launch_step(stream, result, scratch, 1, 1);
        OK(hipFreeAsync(scratch, stream));
        expected = stepped(stepped(expected, i), 1);
    }
    EXPECT(hipErrorInvalidValue, hipFreeAsync(result, stream));
    hipGraphExec_t exec = consume(end_capture(stream));
    for (uint32_t i = 0; i < 2; i++)
        OK(hipGraphLaunch(exec, stream));
    OK(hipGraphExecDestroy(exec));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(read_word(result), expected);
    assert_int_equal(statistic(hipGraphMemAttrUsedMemCurrent), 0);
    assert_int_equal(statistic(hipGraphMemAttrUsedMemHigh), 2 * MIB);
    assert_int_equal(statistic(hipGraphMemAttrReservedMemHigh), 2 * MIB);
}

TEST(a_graph_with_allocations_is_one_of_a_kind)
{
    uint32_t *memory = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_allocation(graph, AS_ROOT, 64, &memory);
    add_free(graph, AFTER(node), memory);
    hipGraphExec_t exec = instantiate(graph);
    EXPECT(hipErrorNotSupported, hipGraphClone(&(hipGraph_t){NULL}, graph));
    EXPECT(hipErrorNotSupported, hipGraphInstantiateWithFlags(&(hipGraphExec_t){NULL}, graph, 0));
    EXPECT(hipErrorNotSupported, hipGraphDestroyNode(node));
    EXPECT(hipErrorInvalidValue, hipGraphAddMemFreeNode(&node, graph, AFTER(node), memory));
    OK(hipGraphExecDestroy(exec));
    if (on_aquila())
        OK(hipGraphExecDestroy(instantiate(graph)));
    OK(hipGraphDestroy(graph));
}

TEST(a_failed_update_leaves_the_graph_free_for_an_executable_of_its_own)
{
    only_on_aquila();
    hipGraph_t graph = new_graph();
    uint32_t *memory = NULL;
    add_allocation(graph, AS_ROOT, 100, &memory);
    hipGraphExec_t other = consume(new_graph());
    EXPECT(hipErrorGraphExecUpdateFailure, hipGraphExecUpdate(other, graph, &(hipGraphNode_t){NULL},
                                                              &(hipGraphExecUpdateResult){0}));
    OK(hipGraphExecDestroy(consume(graph)));
    OK(hipGraphExecDestroy(other));
}

KERNEL_TEST(what_a_launch_leaves_must_be_freed_before_the_next)
{
    only_on_aquila();
    uint32_t *memory = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_allocation(graph, AS_ROOT, 64, &memory);
    add_kernel(graph, AFTER(node), STORE(memory, 7));
    hipGraph_t freeing = new_graph();
    OK(hipDrvGraphAddMemFreeNode(&node, freeing, AS_ROOT, memory));
    hipGraphExec_t freer = consume(freeing);
    hipGraphExec_t exec = instantiate(graph);
    EXPECT(hipErrorInvalidValue, hipFree(memory));
    EXPECT(hipErrorInvalidValue, hipGraphLaunch(freer, stream));

    for (uint32_t way = 0; way < 3; way++) {
        OK(hipGraphLaunch(exec, stream));
        EXPECT(hipErrorInvalidValue, hipGraphLaunch(exec, stream));
        assert_int_equal(statistic(hipGraphMemAttrUsedMemCurrent), 64);
        if (way == 0)
            OK(hipFree(memory));
        else
            OK(way == 1 ? hipFreeAsync(memory, stream) : hipGraphLaunch(freer, stream));
    }
    OK(hipGraphExecDestroy(freer));
    OK(hipGraphExecDestroy(exec));

    OK(hipGraphInstantiateWithFlags(&exec, graph, hipGraphInstantiateFlagAutoFreeOnLaunch));
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphLaunch(exec, stream));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    OK(hipStreamSynchronize(stream));
    OK(hipDeviceGraphMemTrim(0));
    assert_int_equal(read_word(memory), 7);
    OK(hipFree(memory));
    EXPECT(hipErrorInvalidValue, hipFree(memory));
    assert_int_equal(statistic(hipGraphMemAttrUsedMemCurrent), 0);
}

TEST(the_next_allocation_waits_for_a_free_in_another_stream)
{
    only_on_aquila();
    uint32_t *memory = NULL;
    hipStream_t reader = new_stream(hipStreamNonBlocking);
    struct latch *latch = latch_create();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_allocation(graph, AS_ROOT, 64, &memory);
    node = add_kernel(graph, AFTER(node), STORE(memory, 1));
    hipGraphExec_t exec = instantiate(graph);
    OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));

    latch_hold(latch, reader);
    launch_step(reader, result, memory, 1, 0);
    OK(hipFreeAsync(memory, reader));
    OK(hipGraphExecKernelNodeSetParams(exec, node, STORE(memory, 2)));
    OK(hipGraphLaunch(exec, stream));
    EXPECT(hipErrorNotReady, hipStreamQuery(stream));
    latch_open(latch);
    OK(hipFree(memory));
    assert_int_equal(read_word(result), stepped(1, 0));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    latch_destroy(latch);
    OK(hipStreamDestroy(reader));
}

TEST(a_bad_allocation_node_changes_nothing)
{
    only_on_aquila();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipMemAllocNodeParams bad[] = {ALLOCATION(0), ALLOCATION(64), ALLOCATION(64), ALLOCATION(64)};
    bad[1].poolProps.location.id = 64;
    bad[2].poolProps.allocType = hipMemAllocationTypeInvalid;
    bad[3].accessDescCount = 1;
    for (size_t i = 0; i < LENGTH(bad); i++)
        EXPECT(hipErrorInvalidValue, hipGraphAddMemAllocNode(&node, graph, AS_ROOT, &bad[i]));
    hipMemAllocNodeParams params = ALLOCATION(SIZE_MAX / 2);
    EXPECT(hipErrorOutOfMemory, hipGraphAddMemAllocNode(&node, graph, AS_ROOT, &params));
    params = ALLOCATION(64);
    EXPECT(hipErrorInvalidValue, hipGraphAddMemAllocNode(&node, graph, AFTER(NULL), &params));
    assert_null(params.dptr);
    EXPECT(hipErrorInvalidValue, hipGraphAddMemFreeNode(&node, graph, AS_ROOT, result));
    EXPECT(hipErrorInvalidValue,
           hipDeviceSetGraphMemAttribute(0, hipGraphMemAttrUsedMemCurrent, &(uint64_t){0}));
    assert_int_equal(node_count(graph), 0);
    OK(hipGraphDestroy(graph));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_allocations_whose_lives_are_ordered_share_memory),
        cmocka_unit_test(captured_allocations_reuse_one_block),
        cmocka_unit_test(a_graph_with_allocations_is_one_of_a_kind),
        cmocka_unit_test(a_failed_update_leaves_the_graph_free_for_an_executable_of_its_own),
        cmocka_unit_test(what_a_launch_leaves_must_be_freed_before_the_next),
        cmocka_unit_test(the_next_allocation_waits_for_a_free_in_another_stream),
        cmocka_unit_test(a_bad_allocation_node_changes_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
