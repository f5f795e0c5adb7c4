/* roctracer's protocol. This program stands in for roctracer, with the installed HIP's layouts. */
#include "support.h"

#include <hip/amd_detail/hip_prof_str.h>
#include <hsa/hsa.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef int tracer_callback(uint32_t domain, uint32_t id, void *data);
void hipRegisterTracerCallback(tracer_callback *callback);
const char *hipGetCmdName(unsigned int kind);

enum {
    DOMAIN_WORK = 2,
    DOMAIN_CALLS = 3,
    CLASS_DISPATCH = 0,
    CLASS_COPY = 1,
    LOG_LIMIT = 20000,
};

struct call {
    hip_api_data_t data;
    uint64_t began;
    uint64_t phase_data;
    void (*enter)(uint32_t id, struct call *call);
    void (*leave)(uint32_t id, struct call *call);
};

struct activity {
    uint32_t domain;
    uint32_t command;
    uint32_t class;
    uint64_t correlation;
    uint64_t began;
    uint64_t ended;
    int32_t device;
    uint64_t queue;
    union {
        size_t bytes;
        const char *symbol;
    };
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t classes; /* a bit for each that is wanted */
    uint32_t call_count;
    uint32_t left_count;
    uint32_t ids[LOG_LIMIT]; /* by correlation, from 1 */
    hip_api_data_t at_entry; /* of the latest call */
    hip_api_data_t at_exit;
    uint32_t activity_count;
    struct activity activities[LOG_LIMIT];
} seen;

static void leave(uint32_t id, struct call *call)
{
    seen.left_count += id == seen.ids[call->data.correlation_id];
    seen.at_exit = call->data;
}

static void enter(uint32_t id, struct call *call)
{
    (void)id;
    seen.at_entry = call->data;
    call->leave = leave;
}

static int on_event(uint32_t domain, uint32_t id, void *data)
{
    if (domain == DOMAIN_CALLS) {
        struct call *call = data;
        seen.ids[++seen.call_count] = id;
        call->data.correlation_id = seen.call_count;
        call->enter = enter;
        call->leave = NULL;
        return 0;
    }
    if (domain != DOMAIN_WORK || !(seen.classes >> id & 1))
        return -1;
    /* NULL asks whether records are wanted, and with 1 stock HIP 7.2 announces one. */
    if ((uintptr_t)data > 1) {
        pthread_mutex_lock(&mutex);
        struct activity *kept = &seen.activities[seen.activity_count];
        *kept = *(const struct activity *)data;
        if (id == CLASS_DISPATCH)
            kept->symbol = strdup(kept->symbol);
        /* Release pairs with the acquires in count_activities and wait_until_at_least. */
        __atomic_store_n(&seen.activity_count, seen.activity_count + 1, __ATOMIC_RELEASE);
        pthread_mutex_unlock(&mutex);
    }
    return 0;
}

static uint32_t count_activities(void)
{
    /* Acquire pairs with the release in on_event. */
    return __atomic_load_n(&seen.activity_count, __ATOMIC_ACQUIRE);
}

static void attach(uint32_t classes)
{
    for (uint32_t i = 0; i < seen.activity_count; i++) {
        if (seen.activities[i].class == CLASS_DISPATCH)
            free((void *)seen.activities[i].symbol);
    }
    memset(&seen, 0, sizeof(seen));
    seen.classes = classes;
    hipRegisterTracerCallback(on_event);
}

/* Stock HIP may report a little after the wait. */
static void expect_activities_and_detach(uint32_t count)
{
    if (!on_aquila())
        wait_until_at_least(&seen.activity_count, count);
    assert_int_equal(count_activities(), count);
    hipRegisterTracerCallback(NULL);
}

static const struct activity *activity_of(uint32_t id, uint32_t skipped)
{
    for (uint32_t i = 0; i < seen.activity_count; i++) {
        if (seen.ids[seen.activities[i].correlation] == id && skipped-- == 0)
            return &seen.activities[i];
    }
    fail_msg("no record for %s", hip_api_name(id));
    return NULL;
}

static uint64_t now(void)
{
    uint64_t ticks = 0;
    uint64_t frequency = 1;
    hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);
    hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
    return ticks * (1000000000 / frequency);
}

TEST(a_profiler_that_comes_before_the_first_call_sees_it)
{
    void *block = NULL;
    attach(0);
    OK(hipMalloc(&block, 1234));
    hipRegisterTracerCallback(NULL);
    assert_int_equal(seen.ids[1], HIP_API_ID_hipMalloc);
    assert_ptr_equal(seen.at_entry.args.hipMalloc.ptr, &block);
    assert_int_equal(seen.at_entry.args.hipMalloc.size, 1234);
    assert_ptr_equal(seen.at_exit.args.hipMalloc.ptr, &block);
    assert_int_equal(seen.left_count, 1);

    OK(hipFree(block));
    assert_int_equal(seen.call_count, 1);
}

KERNEL_TEST(calls_come_with_their_arguments_even_if_they_fail)
{
    hipStream_t stream = new_stream(0);
    uint32_t *word = device_alloc(sizeof(*word));
    attach(0);
    OK(hipLaunchKernel(kernels.store, DIM(3), DIM(64), (void *[]){&word, &(uint32_t){7}}, 128,
                       stream));
    assert_ptr_equal(seen.at_entry.args.hipLaunchKernel.function_address, kernels.store);
    assert_int_equal(seen.at_entry.args.hipLaunchKernel.numBlocks.x, 3);
    assert_int_equal(seen.at_entry.args.hipLaunchKernel.dimBlocks.x, 64);
    assert_int_equal(seen.at_entry.args.hipLaunchKernel.sharedMemBytes, 128);
    assert_ptr_equal(seen.at_entry.args.hipLaunchKernel.stream, stream);

    EXPECT(hipErrorInvalidDevice, hipSetDevice(99));
    assert_int_equal(seen.at_exit.args.hipSetDevice.deviceId, 99);
    OK(hipStreamSynchronize_spt(stream));
    expect_activities_and_detach(0);
    assert_int_equal(seen.ids[3], HIP_API_ID_hipStreamSynchronize);
    assert_int_equal(seen.left_count, 3);
    assert_int_equal(read_word(word), 7);
    OK(hipStreamDestroy(stream));
    OK(hipFree(word));
}

TEST(calls_that_need_no_gpu_are_reported_too)
{
    int count = 0;
    (void)hipGetLastError();
    attach(0);
    OK(hipGetDeviceCount(&count));
    assert_ptr_equal(seen.at_entry.args.hipGetDeviceCount.count, &count);
    OK(hipGetLastError());
    assert_string_equal(hipGetErrorString(hipSuccess), "no error");
    expect_activities_and_detach(0);
    assert_int_equal(seen.call_count, 2);
    assert_int_equal(seen.ids[1], HIP_API_ID_hipGetDeviceCount);
    assert_int_equal(seen.ids[2], HIP_API_ID_hipGetLastError);
}

KERNEL_TEST(work_is_reported_with_its_call_and_its_time)
{
    hipStream_t streams[] = {new_stream(0), new_stream(0)};
    uint32_t *device = device_alloc(MIB);
    uint32_t *host = pinned_alloc(MIB, 0);
    uint64_t began = now();
    attach(1 << CLASS_DISPATCH | 1 << CLASS_COPY);
    OK(hipMemcpyHtoDAsync(device, host, MIB, streams[0]));
    OK(hipMemsetAsync(device, 0, 4 * KIB, streams[0]));
    OK(LAUNCH(store, 1, 1, streams[0], &device, &(uint32_t){5}));
    OK(hipStreamSynchronize(streams[0]));
    OK(hipMemcpyDtoHAsync(host, device, MIB, streams[1]));
    OK(hipStreamSynchronize(streams[1]));
    expect_activities_and_detach(4);
    assert_int_equal(*host, 5);

    const struct activity *steps[] = {
        activity_of(HIP_API_ID_hipMemcpyHtoDAsync, 0), activity_of(HIP_API_ID_hipMemsetAsync, 0),
        activity_of(HIP_API_ID_hipLaunchKernel, 0), activity_of(HIP_API_ID_hipMemcpyDtoHAsync, 0)};
    const char *commands[] = {"CopyHostToDevice", "FillBuffer", "KernelExecution",
                              "CopyDeviceToHost"};
    /* The GPU's clock is converted to the host's, and is a little off. */
    const uint64_t slack = 1000000;
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(hipGetCmdName(steps[i]->command), commands[i]);
        assert_int_equal(steps[i]->domain, DOMAIN_WORK);
        assert_int_equal(steps[i]->class, i == 2 ? CLASS_DISPATCH : CLASS_COPY);
        assert_int_equal(steps[i]->queue == steps[0]->queue, i < 3);
        /* The driver numbers the CPUs first. */
        assert_true(steps[i]->device > 0);
        assert_true(began - slack <= steps[i]->began && steps[i]->began <= steps[i]->ended);
        began = steps[i]->ended;
    }
    assert_true(began <= now() + slack);
    /* Stock HIP gives no size for a copy from pinned memory. */
    assert_int_equal(steps[0]->bytes, on_aquila() ? MIB : 0);
    assert_int_equal(steps[1]->bytes, 4 * KIB);
    assert_string_equal(steps[2]->symbol, hipKernelNameRefByPtr(kernels.store, NULL));
    for (size_t i = 0; i < 2; i++)
        OK(hipStreamDestroy(streams[i]));
    OK(hipFree(device));
    OK(hipHostFree(host));
}

/* A chain of steps on one word, beside one step on another. The second of the chain is disabled. */
KERNEL_TEST(each_kernel_of_a_graph_is_reported)
{
    only_on_aquila();
    uint32_t *words = device_alloc(2 * sizeof(*words));
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    hipGraphNode_t nodes[4];
    OK(hipGraphCreate(&graph, 0));
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t *word = &words[i == 3];
        hipKernelNodeParams step = {
            .func = (void *)kernels.step,
            .gridDim = DIM(1),
            .blockDim = DIM(1),
            .kernelParams = (void *[]){&word, &word, &(uint32_t){1}, &(uint32_t){i + 1}}};
        OK(hipGraphAddKernelNode(&nodes[i], graph, i % 3 ? &nodes[i - 1] : NULL, i % 3 > 0, &step));
    }
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    OK(hipGraphNodeSetEnabled(executable, nodes[1], 0));

    attach(1 << CLASS_DISPATCH);
    OK(hipGraphLaunch(executable, NULL));
    OK(hipDeviceSynchronize());
    expect_activities_and_detach(3);
    assert_string_equal(activity_of(HIP_API_ID_hipGraphLaunch, 2)->symbol,
                        hipKernelNameRefByPtr(kernels.step, NULL));
    OK(hipGraphLaunch(executable, NULL));
    assert_int_equal(read_word(&words[0]), stepped(stepped(stepped(1, 3), 1), 3));
    assert_int_equal(read_word(&words[1]), stepped(4, 4));
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
    OK(hipFree(words));
}

TEST(work_that_nobody_waits_for_is_reported_too)
{
    only_on_aquila();
    const uint32_t count = 10000;
    uint32_t *word = device_alloc(sizeof(*word));
    attach(1 << CLASS_DISPATCH);
    for (uint32_t i = 1; i <= count; i++)
        OK(LAUNCH(store, 1, 1, NULL, &word, &i));
    wait_until_at_least(&seen.activity_count, count);
    OK(hipDeviceSynchronize());
    expect_activities_and_detach(count);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += seen.activities[i].correlation;
    assert_int_equal(sum, (uint64_t)count * (count + 1) / 2);
    OK(hipFree(word));
}

TEST(a_profiler_may_leave_while_work_is_pending)
{
    only_on_aquila();
    struct latch *latch = latch_create();
    attach(1 << CLASS_DISPATCH);
    latch_hold(latch, NULL);
    hipRegisterTracerCallback(NULL);
    latch_open(latch);
    OK(hipDeviceSynchronize());
    usleep(50000);
    assert_int_equal(count_activities(), 0);
    latch_destroy(latch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profiler_that_comes_before_the_first_call_sees_it),
        cmocka_unit_test(calls_come_with_their_arguments_even_if_they_fail),
        cmocka_unit_test(calls_that_need_no_gpu_are_reported_too),
        cmocka_unit_test(work_is_reported_with_its_call_and_its_time),
        cmocka_unit_test(each_kernel_of_a_graph_is_reported),
        cmocka_unit_test(work_that_nobody_waits_for_is_reported_too),
        cmocka_unit_test(a_profiler_may_leave_while_work_is_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
