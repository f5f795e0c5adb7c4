/* What the tests of graphs share. Each helper fails the test unless it succeeds. */
#ifndef TESTS_API_GRAPHS_GRAPH_SUPPORT_H
#define TESTS_API_GRAPHS_GRAPH_SUPPORT_H

#include "tests/api/support.h"

#define NESTING_LIMIT 1024

/* The dependencies of a new node. */
#define AFTER(...)                   \
    (hipGraphNode_t[]){__VA_ARGS__}, \
        sizeof((hipGraphNode_t[]){__VA_ARGS__}) / sizeof(hipGraphNode_t)
#define AS_ROOT NULL, 0

/* A pointer to the parameters of a kernel node. The variable arguments are as for LAUNCH. */
#define KERNEL(kernel, threads, ...)                        \
    (&(hipKernelNodeParams){.func = (void *)kernels.kernel, \
                            .gridDim = DIM(1),              \
                            .blockDim = DIM(threads),       \
                            .kernelParams = (void *[]){__VA_ARGS__}})
#define STEP(out, in, count, term)                                                    \
    KERNEL(step, 64, &(uint32_t *){out}, &(const uint32_t *){in}, &(uint32_t){count}, \
           &(uint32_t){term})
#define STORE(out, value) KERNEL(store, 1, &(uint32_t *){out}, &(uint32_t){value})
#define HOLD(arrived, flag, value) \
    KERNEL(hold, 1, &(uint32_t *){arrived}, &(uint32_t *){flag}, &(uint32_t){value})
#define FILL(to, word, count) \
    (&(hipMemsetParams){      \
        .dst = (to), .elementSize = 4, .value = (word), .width = (count), .height = 1})
/* The parameters of a node that allocates on device 0. */
#define ALLOCATION(size)                                                               \
    ((hipMemAllocNodeParams){.poolProps = {.allocType = hipMemAllocationTypePinned,    \
                                           .location = {hipMemLocationTypeDevice, 0}}, \
                             .bytesize = (size)})

#ifdef TEST_ABI_7
extern __typeof__(hipGraphLaunch) hipGraphLaunch_spt;
extern __typeof__(hipLaunchCooperativeKernel) hipLaunchCooperativeKernel_spt;
extern __typeof__(hipStreamBeginCapture) hipStreamBeginCapture_spt;
extern __typeof__(hipStreamEndCapture) hipStreamEndCapture_spt;
extern __typeof__(hipStreamGetCaptureInfo) hipStreamGetCaptureInfo_spt;
extern __typeof__(hipStreamGetCaptureInfo_v2) hipStreamGetCaptureInfo_v2_spt;
#endif

hipGraph_t new_graph(void);
hipGraphNode_t add_kernel(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                          const hipKernelNodeParams *params);
hipGraphNode_t add_fill(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                        const hipMemsetParams *params);
hipGraphNode_t add_copy(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count, void *to,
                        const void *from, size_t size);
hipGraphNode_t add_host(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                        hipHostFn_t function, void *data);
hipGraphNode_t add_empty(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count);
hipGraphNode_t add_child(hipGraph_t graph, const hipGraphNode_t *inputs, size_t count,
                         hipGraph_t child);
size_t node_count(hipGraph_t graph);
size_t edge_count(hipGraph_t graph);

hipGraphExec_t instantiate(hipGraph_t graph);
/* consume instantiates the graph and destroys it. run_once also launches it once, and waits. */
hipGraphExec_t consume(hipGraph_t graph);
void run_once(hipGraph_t graph, hipStream_t stream);

hipGraph_t end_capture(hipStream_t stream);
/* Makes `waiter` wait for `recorder`, through a new event with these flags. */
void record_and_wait(hipStream_t recorder, hipStream_t waiter, uint32_t flags);

/* A host function that parks its stream until the latch opens. */
void wait_for_latch(void *latch);

#endif
