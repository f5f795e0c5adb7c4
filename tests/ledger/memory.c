#include "ledger.h"
#include "requests.h"

#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <string.h>

static void allocate_and_free(size_t size)
{
    void *memory;
    begin();
    CALL(hipMalloc(&memory, size));
    CALL(hipFree(memory));
    end();
}

static void allocate_small(void)
{
    allocate_and_free(64 * KIB);
}

static void allocate_large(void)
{
    allocate_and_free(64 * MIB);
}

/* Asking for the free memory ends Aquila's earlier spares, so the only one has another size. */
static void allocate_beside_spare(void)
{
    void *memory;
    CALL(hipMemGetInfo(&(size_t){0}, &(size_t){0}));
    CALL(hipMalloc(&memory, 4 * MIB));
    CALL(hipFree(memory));
    begin();
    CALL(hipMalloc(&memory, 8 * MIB));
    end();
    CALL(hipFree(memory));
}

static void allocate_in_stream(void)
{
    begin();
    for (int round = 0; round < 10; round++) {
        void *memory;
        CALL(hipMallocAsync(&memory, MIB, shared.stream));
        CALL(launch(shared.stream, add, memory, 1));
        CALL(hipFreeAsync(memory, shared.stream));
    }
    CALL(hipStreamSynchronize(shared.stream));
    end();
}

static void allocate_pinned(void)
{
    void *memory;
    begin();
    CALL(hipHostMalloc(&memory, MIB, hipHostMallocDefault));
    CALL(hipHostFree(memory));
    end();
}

static void register_pages(void)
{
    begin();
    CALL(hipHostRegister(shared.pageable, 4 * MIB, hipHostRegisterDefault));
    CALL(hipHostUnregister(shared.pageable));
    end();
}

static void ask_free_memory(void)
{
    size_t available;
    size_t total;
    begin();
    CALL(hipMemGetInfo(&available, &total));
    end();
}

static void use_managed(void)
{
    void *memory;
    begin();
    CALL(hipMallocManaged(&memory, 4 * MIB, hipMemAttachGlobal));
    CALL(launch(shared.stream, add, memory, 1));
    CALL(hipStreamSynchronize(shared.stream));
    CALL(hipFree(memory));
    end();
}

static struct request request_of(const void *memory)
{
    struct request request;
    REQUIRE(request_find(memory, &request));
    return request;
}

static void state_request(const void *memory)
{
    struct request request = request_of(memory);
    const char *grain = "fine";
    if (request.pool_flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)
        grain = "coarse";
    else if (request.pool_flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED)
        grain = "extended-scope";
    else if (request.pool_flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
        grain = "kernarg";
    state("%s %s pool, flags %#x", request.is_on_gpu ? "GPU's" : "CPU's", grain, request.flags);
}

static void state_device(unsigned flags)
{
    void *memory;
    CALL(hipExtMallocWithFlags(&memory, 64 * KIB, flags));
    state_request(memory);
    CALL(hipFree(memory));
}

static void state_pinned(unsigned flags)
{
    void *memory;
    CALL(hipHostMalloc(&memory, 64 * KIB, flags));
    state_request(memory);
    CALL(hipHostFree(memory));
}

static void state_registered(unsigned flags)
{
    CALL(hipHostRegister(shared.pageable, 64 * KIB, flags));
    state_request(shared.pageable);
    CALL(hipHostUnregister(shared.pageable));
}

#define KINDS_OF_MEMORY(X)                               \
    X(state_device, hipDeviceMallocDefault)              \
    X(state_device, hipDeviceMallocFinegrained)          \
    X(state_device, hipDeviceMallocUncached)             \
    X(state_device, hipDeviceMallocContiguous)           \
    X(state_pinned, hipHostMallocDefault)                \
    X(state_pinned, hipHostMallocPortable)               \
    X(state_pinned, hipHostMallocMapped)                 \
    X(state_pinned, hipHostMallocWriteCombined)          \
    X(state_pinned, hipHostMallocNumaUser)               \
    X(state_pinned, hipHostMallocCoherent)               \
    X(state_pinned, hipHostMallocNonCoherent)            \
    X(state_pinned, hipHostMallocUncached)               \
    X(state_registered, hipHostRegisterDefault)          \
    X(state_registered, hipExtHostRegisterCoarseGrained) \
    X(state_registered, hipExtHostRegisterUncached)

#define DEFINE_SCENARIO(function, flags) \
    static void with_##flags(void)       \
    {                                    \
        function(flags);                 \
    }
#define LIST_SCENARIO(function, flags) {#flags, with_##flags, .runs_once = true},

KINDS_OF_MEMORY(DEFINE_SCENARIO)

/* Where kernargs lie is a matter of cost, which other scenarios count. */
static void state_kernargs(void)
{
    CALL(hipStreamSynchronize(shared.stream));
    bool executable =
        request_of(*(void **)shared.pinned).flags & HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG;
    state("%sexecutable", executable ? "" : "not ");
}

static void kernargs_of_launch(void)
{
    CALL(launch(shared.stream, find_kernargs, shared.pinned, 0));
    state_kernargs();
}

static void kernargs_of_graph(void)
{
    hipGraph_t graph;
    hipGraphExec_t instance;
    OK(hipStreamBeginCapture(shared.stream, hipStreamCaptureModeGlobal));
    OK(launch(shared.stream, find_kernargs, shared.pinned, 0));
    OK(hipStreamEndCapture(shared.stream, &graph));
    OK(hipGraphInstantiate(&instance, graph, NULL, NULL, 0));
    CALL(hipGraphLaunch(instance, shared.stream));
    state_kernargs();
    OK(hipGraphExecDestroy(instance));
    OK(hipGraphDestroy(graph));
}

static bool is_advised_huge(const void *memory)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    REQUIRE(maps);
    char line[512];
    bool is_inside = false;
    bool is_advised = false;
    while (fgets(line, sizeof(line), maps)) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            is_inside = (uintptr_t)memory - start < strtoull(rest + 1, NULL, 16) - start;
        else if (is_inside && strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0)
            is_advised = strstr(line, " hg") != NULL;
    }
    fclose(maps);
    return is_advised;
}

static void managed_pages(void)
{
    void *memory;
    CALL(hipMallocManaged(&memory, 8 * MIB, hipMemAttachGlobal));
    state("%s pages", is_advised_huge(memory) ? "huge" : "plain");
    CALL(hipFree(memory));
}

const struct scenario memory_scenarios[] = {
    {"Allocate and free 64 KiB", allocate_small},
    {"Allocate and free 64 MiB", allocate_large},
    {"Allocate 8 MiB after a free of 4 MiB", allocate_beside_spare},
    {"10 allocations in stream order", allocate_in_stream},
    {"Allocate and free 1 MiB, pinned", allocate_pinned},
    {"Register and unregister 4 MiB", register_pages},
    {"Allocate, use and free 4 MiB, managed", use_managed},
    {"Ask for the free memory", ask_free_memory},
    KINDS_OF_MEMORY(LIST_SCENARIO){"Kernargs of a launch", kernargs_of_launch, .runs_once = true},
    {"Kernargs of a graph", kernargs_of_graph, .runs_once = true},
    {"8 MiB of managed memory", managed_pages, .runs_once = true},
    {NULL},
};
