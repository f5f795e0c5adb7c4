#include "ledger.h"

static hipGraph_t graph;

static hipGraphNode_t add_kernel(const hipGraphNode_t *after, size_t count)
{
    const hipKernelNodeParams parameters = {
        .func = (void *)add,
        .gridDim = ONE,
        .blockDim = ONE,
        .kernelParams = (void *[]){&shared.device, &(int){1}},
    };
    hipGraphNode_t node;
    OK(hipGraphAddKernelNode(&node, graph, after, count, &parameters));
    return node;
}

/* Returns the last node. */
static hipGraphNode_t build_chain(void)
{
    OK(hipGraphCreate(&graph, 0));
    hipGraphNode_t last = add_kernel(NULL, 0);
    for (int round = 0; round < 19; round++)
        last = add_kernel(&last, 1);
    return last;
}

static hipGraphExec_t instantiate(void)
{
    hipGraphExec_t instance;
    CALL(hipGraphInstantiate(&instance, graph, NULL, NULL, 0));
    return instance;
}

static void replay(hipGraphExec_t instance)
{
    CALL(hipGraphLaunch(instance, shared.stream));
    CALL(hipStreamSynchronize(shared.stream));
}

static void destroy(hipGraphExec_t instance)
{
    CALL(hipGraphExecDestroy(instance));
    CALL(hipGraphDestroy(graph));
}

/* The stream is held, or a runtime could leave out the waits whose producers happen to be done. */
static void measure_replay(void)
{
    hipGraphExec_t instance = instantiate();
    replay(instance);
    hold(shared.stream);
    begin();
    CALL(hipGraphLaunch(instance, shared.stream));
    release_and_follow(shared.stream);
    CALL(hipStreamSynchronize(shared.stream));
    end();
    destroy(instance);
}

static void chain(void)
{
    build_chain();
    measure_replay();
}

static void forks(void)
{
    OK(hipGraphCreate(&graph, 0));
    hipGraphNode_t join = add_kernel(NULL, 0);
    for (int round = 0; round < 5; round++) {
        hipGraphNode_t branches[] = {add_kernel(&join, 1), add_kernel(&join, 1),
                                     add_kernel(&join, 1)};
        join = add_kernel(branches, 3);
    }
    measure_replay();
}

static void captured_step(void)
{
    hipStream_t stream = shared.stream;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipMemcpyAsync(shared.device, shared.pinned, KIB, hipMemcpyHostToDevice, stream));
    OK(hipMemsetAsync(shared.device2, 0, KIB, stream));
    OK(launch(stream, add, shared.device, 1));
    OK(hipMemcpyAsync(shared.pinned2, shared.device, KIB, hipMemcpyDeviceToHost, stream));
    OK(hipStreamEndCapture(stream, &graph));
    measure_replay();
}

static void first_launch(void)
{
    build_chain();
    begin();
    hipGraphExec_t instance = instantiate();
    replay(instance);
    end();
    destroy(instance);
}

static void update_and_replay(void)
{
    hipGraphNode_t last = build_chain();
    hipGraphExec_t instance = instantiate();
    replay(instance);
    const hipKernelNodeParams parameters = {
        .func = (void *)add,
        .gridDim = ONE,
        .blockDim = ONE,
        .kernelParams = (void *[]){&shared.device2, &(int){2}},
    };
    begin();
    CALL(hipGraphExecKernelNodeSetParams(instance, last, &parameters));
    replay(instance);
    end();
    destroy(instance);
}

const struct scenario graph_scenarios[] = {
    {"Graph: replay a chain of 20", chain},
    {"Graph: replay 5 forks of 3", forks},
    {"Graph: replay copies, a fill and a kernel", captured_step},
    {"Graph: instantiate and launch the chain", first_launch},
    {"Graph: update a node and replay", update_and_replay},
    {NULL},
};
