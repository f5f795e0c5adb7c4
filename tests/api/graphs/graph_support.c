#include "graph_support.h"

hipGraph_t new_graph(void)
{
    hipGraph_t graph = NULL;
    OK(hipGraphCreate(&graph, 0));
    return graph;
}

hipGraphNode_t add_kernel(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                          const hipKernelNodeParams *params)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddKernelNode(&node, graph, inputs, count, params));
    return node;
}

hipGraphNode_t add_fill(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                        const hipMemsetParams *params)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemsetNode(&node, graph, inputs, count, params));
    return node;
}

hipGraphNode_t add_copy(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count, void *to,
                        const void *from, size_t size)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemcpyNode1D(&node, graph, inputs, count, to, from, size, hipMemcpyDefault));
    return node;
}

hipGraphNode_t add_host(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                        hipHostFn_t function, void *data)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddHostNode(&node, graph, inputs, count, &(hipHostNodeParams){function, data}));
    return node;
}

hipGraphNode_t add_empty(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddEmptyNode(&node, graph, inputs, count));
    return node;
}

hipGraphNode_t add_child(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                         hipGraph_t child)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddChildGraphNode(&node, graph, inputs, count, child));
    return node;
}

size_t node_count(hipGraph_t graph)
{
    size_t count = SIZE_MAX;
    OK(hipGraphGetNodes(graph, NULL, &count));
    return count;
}

size_t edge_count(hipGraph_t graph)
{
    size_t count = SIZE_MAX;
    OK(hipGraphGetEdges(graph, NULL, NULL, &count));
    return count;
}

hipGraphExec_t instantiate(hipGraph_t graph)
{
    hipGraphExec_t exec = NULL;
    OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0));
    return exec;
}

hipGraphExec_t consume(hipGraph_t graph)
{
    hipGraphExec_t exec = instantiate(graph);
    OK(hipGraphDestroy(graph));
    return exec;
}

void run_once(hipGraph_t graph, hipStream_t stream)
{
    hipGraphExec_t exec = consume(graph);
    OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    OK(hipGraphExecDestroy(exec));
}

hipGraph_t end_capture(hipStream_t stream)
{
    hipGraph_t graph = NULL;
    OK(hipStreamEndCapture(stream, &graph));
    return graph;
}

void record_and_wait(hipStream_t recorder, hipStream_t waiter, uint32_t flags)
{
    hipEvent_t event = new_event(flags);
    OK(hipEventRecord(event, recorder));
    OK(hipStreamWaitEvent(waiter, event, 0));
    OK(hipEventDestroy(event));
}

void wait_for_latch(void *latch)
{
    wait_until_at_least(&((struct latch *)latch)->open, 1);
}
