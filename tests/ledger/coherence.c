/*
 * usage: coherence CASE
 * Correct programs in which a runtime's mistake shows only as a report of simgpu's.
 */
#include "calls.h"

#include <dlfcn.h>
#include <simgpu/counters.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* The device finishes without the runtime's having seen it do so. */
static void settle(void)
{
    simgpu_settle_fn *function = (simgpu_settle_fn *)dlsym(RTLD_DEFAULT, "simgpu_settle");
    REQUIRE(function);
    function();
}

static hipStream_t new_stream(void)
{
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static int *new_device_words(void)
{
    int *words;
    OK(hipMalloc((void **)&words, 4 * KIB));
    OK(hipMemset(words, 0, 4 * KIB));
    OK(hipDeviceSynchronize());
    return words;
}

/* A running kernel reads, with plain loads, what the host has written beside what it read before.
 */
static void talk_through(int *host)
{
    atomic_int *words = (atomic_int *)host;
    void *for_device;
    memset(host, 0, 4 * KIB);
    OK(hipHostGetDevicePointer(&for_device, host, 0));
    OK(launch(NULL, receive, for_device, 1));
    while (!words[RECEIVE_READY])
        settle();
    host[1] = 42;
    words[RECEIVE_GO] = 1;
    OK(hipDeviceSynchronize());
    REQUIRE(host[RECEIVE_RESULT] == 42);
}

/* RCCL asks for such memory. */
static void uncached_memory(void)
{
    int *host;
    OK(hipHostMalloc((void **)&host, 4 * KIB, hipHostMallocUncached));
    talk_through(host);
}

static void uncached_registration(void)
{
    static _Alignas(4096) int host[1024];
    OK(hipHostRegister(host, sizeof(host), hipExtHostRegisterUncached));
    talk_through(host);
}

static void neighbouring_uploads(void)
{
    enum {
        PIECE = 16,
        PIECES = 8
    };
    hipStream_t stream = new_stream();
    char *device = (char *)new_device_words();
    char *host;
    OK(hipHostMalloc((void **)&host, 4 * KIB, hipHostMallocNonCoherent));
    for (size_t i = 0; i < PIECES; i++) {
        memset(host + i * PIECE, (int)i + 1, PIECE);
        OK(hipMemcpyAsync(device + i * PIECE, host + i * PIECE, PIECE, hipMemcpyHostToDevice,
                          stream));
        settle();
    }
    OK(hipStreamSynchronize(stream));
    char result[PIECES * PIECE];
    OK(hipMemcpy(result, device, sizeof(result), hipMemcpyDeviceToHost));
    REQUIRE(memcmp(result, host, sizeof(result)) == 0);
}

static void expect_sum(hipStream_t stream, const int *sum, int expected)
{
    int result;
    settle();
    OK(hipStreamSynchronize(stream));
    OK(hipMemcpy(&result, sum, sizeof(result), hipMemcpyDeviceToHost));
    REQUIRE(result == expected);
}

/* Each step settles, or a later flush could cover for one that is missing. */
static void kernargs_of_launches(void)
{
    hipStream_t stream = new_stream();
    int *sum = new_device_words();
    int *gate;
    OK(hipHostMalloc((void **)&gate, 4 * KIB, hipHostMallocCoherent));
    *gate = 0;
    OK(hipMemcpyAsync(sum, &(int){1000}, sizeof(int), hipMemcpyHostToDevice, stream));
    settle();
    OK(launch(stream, spin, gate, 1));
    for (int i = 0; i < 100; i++) {
        settle();
        OK(launch(stream, add, sum, 1));
    }
    settle();
    *(atomic_int *)gate = 1;
    expect_sum(stream, sum, 1100);
}

static void launch_graph(bool updates)
{
    hipStream_t stream = new_stream();
    int *sum = new_device_words();
    int addend = 200;
    const hipKernelNodeParams parameters = {
        .func = (void *)add,
        .gridDim = ONE,
        .blockDim = ONE,
        .kernelParams = (void *[]){&sum, &addend},
    };
    hipGraph_t graph;
    hipGraphNode_t node;
    hipGraphExec_t instance;
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphAddKernelNode(&node, graph, NULL, 0, &parameters));
    OK(hipGraphInstantiate(&instance, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(instance, stream));
    expect_sum(stream, sum, 200);
    if (!updates)
        return;
    addend = 30;
    OK(hipGraphExecKernelNodeSetParams(instance, node, &parameters));
    OK(hipGraphLaunch(instance, stream));
    expect_sum(stream, sum, 230);
}

static void kernargs_of_graph(void)
{
    launch_graph(false);
}

static void kernargs_of_update(void)
{
    launch_graph(true);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"uncached-memory", uncached_memory},
        {"uncached-registration", uncached_registration},
        {"neighbouring-uploads", neighbouring_uploads},
        {"kernargs-of-launches", kernargs_of_launches},
        {"kernargs-of-graph", kernargs_of_graph},
        {"kernargs-of-update", kernargs_of_update},
    };
    for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    errx(EXIT_FAILURE, "usage: CASE");
}
