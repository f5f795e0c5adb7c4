/* A thread that is stuck in ROCr on behalf of one GPU holds up no thread that uses another. This
 * program takes the place of ROCr's slow calls, and stops a thread in each of them in turn. It
 * needs Aquila and three GPUs. */
#include "interpose.h"
#include "pools/pools.h"

#include <hsa/hsa_ext_amd.h>

static struct latch latch;
static _Thread_local int32_t calls_before_stop = -1;

static void maybe_stop(void)
{
    if (calls_before_stop < 0)
        return;
    if (calls_before_stop-- == 0)
        hold_on_host(NULL, hipSuccess, &latch);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): ROCr's names vary. */
#define STOPS_IN(name, arguments, ...)      \
    EXPORTED hsa_status_t name(__VA_ARGS__) \
    {                                       \
        maybe_stop();                       \
        return NEXT(name) arguments;        \
    }

STOPS_IN(hsa_amd_memory_pool_allocate, (pool, size, flags, memory), hsa_amd_memory_pool_t pool,
         size_t size, uint32_t flags, void **memory)
STOPS_IN(hsa_amd_memory_pool_free, (memory), void *memory)
STOPS_IN(hsa_amd_agents_allow_access, (count, agents, flags, memory), uint32_t count,
         const hsa_agent_t *agents, const uint32_t *flags, const void *memory)
STOPS_IN(hsa_amd_memory_lock_to_pool, (host, size, agents, count, pool, flags, pinned), void *host,
         size_t size, hsa_agent_t *agents, int count, hsa_amd_memory_pool_t pool, uint32_t flags,
         void **pinned)
STOPS_IN(hsa_amd_memory_unlock, (host), void *host)
STOPS_IN(hsa_executable_freeze, (executable, options), hsa_executable_t executable,
         const char *options)
#if HSA_AMD_INTERFACE_VERSION_MINOR >= 4
STOPS_IN(hsa_amd_vmem_map, (base, size, offset, memory, flags), void *base, size_t size,
         size_t offset, hsa_amd_vmem_alloc_handle_t memory, uint64_t flags)
STOPS_IN(hsa_amd_vmem_unmap, (base, size), void *base, size_t size)
STOPS_IN(hsa_amd_vmem_handle_release, (memory), hsa_amd_vmem_alloc_handle_t memory)
STOPS_IN(hsa_amd_vmem_set_access, (base, size, list, count), void *base, size_t size,
         const hsa_amd_memory_access_desc_t *list, size_t count)
#endif
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* A copy from this block of the first GPU's takes the lock of its heap. */
static void *first_block;

static void use_heaps(hipStream_t stream)
{
    void *block = NULL;
    OK(hipMalloc(&block, 3 * MIB));
    OK(hipMemcpyAsync(block, first_block, 1, hipMemcpyDefault, stream));
    OK(hipFree(block));
    OK(hipHostMalloc(&block, 3 * MIB, hipHostMallocDefault));
    OK(hipHostFree(block));
}

static void use_pools(hipStream_t stream)
{
    int device = 0;
    hipMemPool_t pool = NULL;
    OK(hipGetDevice(&device));
    OK(hipDeviceGetDefaultMemPool(&pool, device));
    OK(hipFreeAsync(pool_alloc(pool, 3 * MIB, stream), stream));
    OK(hipStreamSynchronize(stream));
    hipMemPoolProps properties = pool_properties(device, 0);
    OK(hipMemPoolCreate(&pool, &properties));
    set_threshold(pool, UINT64_MAX);
    OK(hipFreeAsync(pool_alloc(pool, 3 * MIB, stream), stream));
    OK(hipStreamSynchronize(stream));
    OK(hipMemPoolDestroy(pool));
}

static void register_memory(hipStream_t stream)
{
    (void)stream;
    void *memory = aligned_alloc(4096, 4096);
    OK(hipHostRegister(memory, 4096, hipHostRegisterDefault));
    OK(hipHostUnregister(memory));
    free(memory);
}

/* Its arguments need a slab of their own. */
static void use_a_graph(hipStream_t stream)
{
    static const struct large large;
    uint32_t *out = device_alloc(sizeof(large));
    hipGraph_t graph = NULL;
    hipGraphExec_t exec = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    for (size_t i = 0; i < 600; i++)
        OK(LAUNCH(echo_large, 1, 1, stream, (void *)&out, (void *)&large));
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
    OK(hipFree(out));
}

/* The graph goes last, so that its memory goes back under its lock. */
static void use_graph_memory(hipStream_t stream)
{
    void *block = NULL;
    hipGraph_t graph = NULL;
    hipGraphExec_t exec = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    OK(hipMallocAsync(&block, 4 * MIB, stream));
    OK(hipFreeAsync(block, stream));
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(exec, stream));
    OK(hipStreamSynchronize(stream));
    OK(hipGraphExecDestroy(exec));
    OK(hipGraphDestroy(graph));
}

#if TEST_ABI >= 6
static void map_memory(hipStream_t stream)
{
    hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned,
                                       .location.type = hipMemLocationTypeDevice};
    OK(hipGetDevice(&properties.location.id));
    hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t memory = NULL;
    void *base = NULL;
    OK(hipMemAddressReserve(&base, 2 * MIB, 0, NULL, 0));
    OK(hipMemCreate(&memory, 2 * MIB, &properties, 0));
    OK(hipMemMap(base, 2 * MIB, 0, memory, 0));
    OK(hipMemRelease(memory));
    OK(hipMemSetAccess(base, 2 * MIB, &access, 1));
    OK(hipMemsetAsync(base, 0, 1, stream));
    OK(hipMemUnmap(base, 2 * MIB));
    OK(hipMemAddressFree(base, 2 * MIB));
}
#endif

static void open_to_a_peer(hipStream_t stream)
{
    (void)stream;
    int device = 0;
    OK(hipGetDevice(&device));
    void *block = device_alloc(3 * MIB);
    OK(hipSetDevice(2));
    OK(hipDeviceEnablePeerAccess(device, 0));
    OK(hipDeviceDisablePeerAccess(device));
    OK(hipSetDevice(device));
    OK(hipFree(block));
}

static void use_a_shared_event(hipStream_t stream)
{
    (void)stream;
    OK(hipEventDestroy(new_event(hipEventInterprocess | hipEventDisableTiming)));
}

static void (*const uses[])(hipStream_t) = {
    use_heaps,        use_pools,      register_memory,    use_a_graph,
    use_graph_memory, open_to_a_peer, use_a_shared_event,
#if TEST_ABI >= 6
    map_memory,
#endif
};

struct user {
    int device;
    size_t use;
    int32_t calls_before_stop;
};

static void *use(void *argument)
{
    const struct user *user = argument;
    OK(hipSetDevice(user->device));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    calls_before_stop = user->calls_before_stop;
    uses[user->use](stream);
    bool has_stopped = calls_before_stop < 0;
    calls_before_stop = -1;
    OK(hipStreamDestroy(stream));
    if (!has_stopped)
        count_call(&latch.arrived);
    return has_stopped ? argument : NULL;
}

TEST(a_call_of_rocr_for_one_gpu_holds_up_no_other)
{
    first_block = device_alloc(1);
    for (size_t i = 0; i < LENGTH(uses); i++) {
        int32_t calls = 0;
        for (void *has_stopped = &latch; has_stopped; calls++) {
            pthread_t stuck;
            pthread_t other;
            latch = (struct latch){0};
            struct user users[] = {{0, i, calls}, {1, i, -1}};
            require(pthread_create(&stuck, NULL, use, &users[0]) == 0);
            wait_until_at_least(&latch.arrived, 1);
            require(pthread_create(&other, NULL, use, &users[1]) == 0);
            if (!ends_before_latch_opens(other, &latch))
                fail_msg("use %zu was held up by call %d of the other GPU's", i, calls);
            latch_open(&latch);
            pthread_join(stuck, &has_stopped);
        }
        assert_true(calls > 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_of_rocr_for_one_gpu_holds_up_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
