// A mistake for each kind of block, free and report. `reports NAME` makes it, and
// `reports NAME right` is its corrected twin. The tests find lines by the comments that name them.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call)                                                      \
    do {                                                                \
        if (hipError_t error = (call)) {                                \
            fprintf(stderr, "%s: %s\n", #call, hipGetErrorName(error)); \
            exit(3);                                                    \
        }                                                               \
    } while (0)

static bool right;

__device__ char table[100];

static __device__ __forceinline__ void store(char *at)
{
    *at = 1; // store
}

namespace demo
{
template <class T> __global__ void poke(T *at)
{
    if (blockIdx.y == 1 && threadIdx.x == 70)
        store(at); // poke
}
} // namespace demo

__global__ void mark(char *at)
{
    *at = 2;
}

__global__ void fill(int *values)
{
    values[threadIdx.x] = 7;
}

static void poke(void *block, long offset, hipStream_t stream = nullptr)
{
    demo::poke<<<dim3(1, 2), 128, 0, stream>>>((char *)block + offset); // launch
}

static hipStream_t new_stream()
{
    hipStream_t stream;
    MUST(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking)); // create
    printf("%p\n", (void *)stream);
    return stream;
}

static void finish()
{
    MUST(hipDeviceSynchronize());
}

// Touches the bytes on either side of a block, or its first and last.
static void poke_around(void *block, long size)
{
    poke(block, right ? size - 1 : size);
    finish();
    mark<<<1, 1>>>((char *)block - !right);
    finish();
}

static void around(hipError_t (*allocate)(void **, size_t), size_t size)
{
    void *blocks[3];
    for (void *&block : blocks)
        MUST(allocate(&block, size));
    poke_around(blocks[size < 1 << 20], static_cast<long>(size));
    for (void *block : blocks)
        MUST(hipFree(block));
}

static hipError_t pooled(void **block, size_t size)
{
    return hipMallocAsync(block, size, nullptr);
}

static hipError_t pinned(void **block, size_t size)
{
    return hipHostMalloc(block, size, 0);
}

static hipError_t managed(void **block, size_t size)
{
    return hipMallocManaged(block, size, hipMemAttachGlobal);
}

static void overrun()
{
    hipStream_t stream = new_stream();
    void *block;
    MUST(hipMalloc(&block, 1024)); // allocate
    for (int i = 0; i < 3; i++)
        poke(block, 1024 - right, stream); // overrun
    finish();
    MUST(hipFree(block));
}

template <class Body> __global__ void apply(Body body)
{
    body();
}

static void overrun_in_lambda()
{
    char *block;
    MUST(hipMalloc(&block, 1024));
    char *at = block + 1024 - right;
    apply<<<1, 1>>>([at] __device__() { *at = 1; });
    finish();
    MUST(hipFree(block));
}

static void registered()
{
    alignas(4096) static char pages[8192];
    void *block;
    MUST(hipHostRegister(pages + 64, 1000, 0));
    MUST(hipHostGetDevicePointer(&block, pages + 64, 0));
    poke_around(block, 1000);
    MUST(hipHostUnregister(pages + 64));
}

static void variable()
{
    void *block;
    MUST(hipGetSymbolAddress(&block, HIP_SYMBOL(table)));
    poke_around(block, sizeof(table));
}

// The new block would take the freed one's place.
static void after_free(hipError_t (*allocate)(void **, size_t))
{
    void *block, *next;
    MUST(allocate(&block, 1000));
    MUST(hipFree(block));
    MUST(allocate(&next, 1000));
    poke(right ? next : block, 10);
    finish();
    MUST(hipFree(next));
}

static void after_free_async(hipError_t (*allocate)(void **, size_t))
{
    hipStream_t stream = new_stream();
    void *block, *next;
    MUST(allocate(&block, 1000));
    finish();
    fill<<<1, 64, 0, stream>>>((int *)block);
    MUST(hipFreeAsync(block, stream));
    MUST(hipMallocAsync(&next, 1000, stream));
    poke(right ? next : block, 10, stream);
    MUST(hipFreeAsync(next, stream));
    finish();
}

// The kernel has all the time to run before the free, but only the twin orders the two.
static void unordered_free()
{
    hipStream_t user = new_stream(), freer = new_stream();
    hipEvent_t used;
    void *block;
    MUST(hipEventCreate(&used));
    MUST(hipMalloc(&block, 1000));
    poke(block, 10, user);
    if (right) {
        MUST(hipEventRecord(used, user));
        MUST(hipStreamWaitEvent(freer, used, 0));
    }
    usleep(20000);
    MUST(hipFreeAsync(block, freer));
    finish();
}

static void graph(long offset, bool uses_after_free, bool frees)
{
    hipStream_t stream = new_stream();
    hipGraph_t graph;
    hipGraphExec_t exec;
    void *block;
    MUST(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    MUST(hipMallocAsync(&block, 1024, stream));
    poke(block, offset, stream);
    if (frees)
        MUST(hipFreeAsync(block, stream));
    if (uses_after_free)
        poke(block, 10, stream);
    MUST(hipStreamEndCapture(stream, &graph));
    MUST(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    for (int i = 0; i < 1 + frees; i++)
        MUST(hipGraphLaunch(exec, stream));
    if (!frees && right)
        MUST(hipFreeAsync(block, stream));
    finish();
    MUST(hipGraphExecDestroy(exec));
    MUST(hipGraphDestroy(graph));
}

static void unmapped()
{
    const size_t size = 2 << 20;
    hipMemAllocationProp properties = {};
    properties.type = hipMemAllocationTypePinned;
    properties.location.type = hipMemLocationTypeDevice;
    hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t memory;
    void *block;
    if (hipMemAddressReserve(&block, size, 0, nullptr, 0) == hipErrorNotSupported)
        exit(77);
    MUST(hipMemCreate(&memory, size, &properties, 0));
    MUST(hipMemMap(block, size, 0, memory, 0));
    MUST(hipMemSetAccess(block, size, &access, 1));
    if (right)
        poke(block, 10);
    MUST(hipMemUnmap(block, size));
    if (!right)
        poke(block, 10);
    finish();
}

static void copies()
{
    static char bytes[2000];
    void *block;
    MUST(hipMalloc(&block, 1000));
    (void)hipMemcpy(block, bytes, right ? 1000 : 1001, hipMemcpyHostToDevice);
    if (!right)
        MUST(hipFree(block));
    (void)hipMemcpy(bytes, block, 8, hipMemcpyDefault);
    (void)hipMemset(block, 0, 8);
    (void)hipFree(block);
}

static void race()
{
    hipStream_t first = new_stream(), second = new_stream();
    void *block;
    MUST(hipMalloc(&block, 1000));
    fill<<<1, 64, 0, first>>>((int *)block); // fill first
    if (right)
        finish();
    usleep(20000);
    poke(block, 10, second);
    finish();
    MUST(hipFree(block));
}

// A block that a static destructor frees is no leak.
static struct owner {
    void *block;
    ~owner()
    {
        if (block)
            (void)hipFree(block);
    }
} owner;

static void leak()
{
    void *blocks[5];
    MUST(hipMalloc(&owner.block, 64));
#pragma nounroll
    for (int i = 0; i < 3; i++)
        MUST(hipMalloc(&blocks[i], 1000)); // leak three
    MUST(pinned(&blocks[3], 5000));
    MUST(pooled(&blocks[4], 1));
    for (int i = 0; right && i < 5; i++)
        MUST(hipFree(blocks[i]));
    // A child that inherits the blocks does not report them.
    fflush(stdout);
    if (fork() == 0) {
        owner.block = nullptr;
        exit(0);
    }
    int status;
    if (wait(&status) < 0 || status != 0)
        exit(4);
}

// All these frees must come back from quarantine in time, on a GPU with 256 MiB. They are so many
// that some end just as an allocation fails.
static void churn()
{
    hipStream_t stream = new_stream();
    for (int i = 0; i < 1200; i++) {
        void *block;
        MUST(i % 3 ? hipMallocAsync(&block, 100 << 20, stream) : hipMalloc(&block, 100 << 20));
        MUST(i % 2 ? hipFreeAsync(block, stream) : hipFree(block));
    }
}

static constexpr struct {
    const char *name;
    void (*run)();
} mistakes[] = {
    {"overrun", overrun},
    {"lambda", overrun_in_lambda},
    {"small", [] { around(hipMalloc, 4096); }},
    {"large", [] { around(hipMalloc, 2 << 20); }},
    {"pooled", [] { around(pooled, 256); }},
    {"pooled-large", [] { around(pooled, 2 << 20); }},
    {"pinned", [] { around(pinned, 4096); }},
    {"managed", [] { around(managed, 4096); }},
    {"registered", registered},
    {"variable", variable},
    {"graph", [] { graph(1024 - right, false, true); }},
    {"freed", [] { after_free(hipMalloc); }},
    {"freed-pooled", [] { after_free(pooled); }},
    {"freed-pinned", [] { after_free(pinned); }},
    {"freed-managed", [] { after_free(managed); }},
    {"freed-async", [] { after_free_async(pooled); }},
    {"freed-async-heap", [] { after_free_async(hipMalloc); }},
    {"freed-graph", [] { graph(0, !right, true); }},
    {"unordered-free", unordered_free},
    {"unmapped", unmapped},
    {"copies", copies},
    {"race", race},
    {"leak", leak},
    {"leak-graph", [] { graph(0, false, false); }},
    {"churn", churn},
};

// With several names, it makes them all.
int main(int count, char **arguments)
{
    right = strcmp(arguments[count - 1], "right") == 0;
    int made = 0;
    for (int i = 1; i < count; i++) {
        for (const auto &mistake : mistakes) {
            if (strcmp(arguments[i], mistake.name) == 0) {
                mistake.run();
                made++;
            }
        }
    }
    return made + right == count - 1 ? 0 : 2;
}
