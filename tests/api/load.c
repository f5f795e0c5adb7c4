/* Threads and memory stay in proportion when many streams are held up. Needs Aquila and simgpu. */
#include "interpose.h"
#include "support.h"
#include "tests/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <hsa/hsa_ext_amd.h>
#include <unistd.h>

enum {
    STREAMS = 200,
    /* Those that run, those that sleep until the GPU wakes them, one that keeps time, and room for
     * the few that a loaded machine makes look blocked. */
    FEW_THREADS = 24,
};

static _Atomic int32_t threads_allowed = INT32_MAX;

/* This takes the place of the C library's, and refuses only Aquila. */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
                            void *(*start_routine)(void *), void *arg)
{
    Dl_info caller;
    if (dladdr((void *)start_routine, &caller) && strstr(caller.dli_fname, "libamdhip64") &&
        threads_allowed-- <= 0)
        return EAGAIN;
    return NEXT(pthread_create)(thread, attr, start_routine, arg);
}

/* This counts the allocations of their size, of which the runtime has a few others. */
#define FEW_OTHERS 4
static _Atomic size_t staging_buffers;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): ROCr's names vary. */
EXPORTED hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size,
                                                   uint32_t flags, void **memory)
{
    staging_buffers += size == MIB;
    return NEXT(hsa_amd_memory_pool_allocate)(pool, size, flags, memory);
}

EXPORTED hsa_status_t hsa_amd_memory_pool_free(void *memory)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    require(hsa_amd_pointer_info(memory, &info, NULL, NULL, NULL) == HSA_STATUS_SUCCESS);
    staging_buffers -= info.sizeInBytes == MIB;
    return NEXT(hsa_amd_memory_pool_free)(memory);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

struct crowd {
    hipStream_t first;
    hipEvent_t event;
    hipStream_t streams[STREAMS];
    struct latch *latch;
    uint32_t *words;
};

static struct crowd crowd_create(void)
{
    struct crowd crowd = {new_stream(hipStreamNonBlocking), new_event(hipEventDisableTiming),
                          .latch = latch_create(),
                          .words = pinned_alloc(STREAMS * sizeof(uint32_t), hipHostMallocCoherent)};
    for (size_t i = 0; i < STREAMS; i++)
        crowd.streams[i] = new_stream(hipStreamNonBlocking);
    return crowd;
}

static void park_behind_first(const struct crowd *crowd)
{
    OK(hipEventRecord(crowd->event, crowd->first));
    for (size_t i = 0; i < STREAMS; i++) {
        OK(hipStreamWaitEvent(crowd->streams[i], crowd->event, 0));
        launch_store(crowd->streams[i], &crowd->words[i], 1);
    }
}

/* Each stream's word must become 1, and only once the latch is open. */
static void crowd_release(const struct crowd *crowd)
{
    usleep(20000);
    for (size_t i = 0; i < STREAMS; i++)
        assert_int_equal(__atomic_load_n(&crowd->words[i], __ATOMIC_RELAXED), 0);
    latch_open(crowd->latch);
    OK(hipDeviceSynchronize());
    for (size_t i = 0; i < STREAMS; i++) {
        assert_int_equal(crowd->words[i], 1);
        OK(hipStreamDestroy(crowd->streams[i]));
    }
    OK(hipStreamDestroy(crowd->first));
    OK(hipEventDestroy(crowd->event));
    OK(hipHostFree(crowd->words));
    latch_destroy(crowd->latch);
}

/* These two come first, while the runtime has no service thread yet. */
TEST(without_any_thread_streams_still_wait_for_each_other)
{
    threads_allowed = 0;
    struct crowd crowd = crowd_create();
    latch_hold(crowd.latch, crowd.first);
    EXPECT(hipErrorOperatingSystem, hipStreamAddCallback(crowd.first, empty_callback, NULL, 0));
    assert_non_null(strstr(last_message(), "ulimit -u"));
    park_behind_first(&crowd);
    crowd_release(&crowd);
    assert_int_equal(service_threads().count, 0);
}

TEST(one_thread_is_enough_for_all_parked_streams)
{
    threads_allowed = 1;
    struct crowd crowd = crowd_create();
    OK(hipStreamAddCallback(crowd.first, hold_on_host, crowd.latch, 0));
    wait_until_at_least(&crowd.latch->arrived, 1);
    park_behind_first(&crowd);
    crowd_release(&crowd);
    assert_int_equal(service_threads().count, 1);
    threads_allowed = INT32_MAX;
}

TEST(streams_behind_a_callback_share_a_few_threads)
{
    struct crowd crowd = crowd_create();
    OK(hipStreamAddCallback(crowd.first, hold_on_host, crowd.latch, 0));
    park_behind_first(&crowd);
    crowd_release(&crowd);
    assert_true(service_threads().count < FEW_THREADS);
}

TEST(callbacks_behind_a_kernel_share_a_few_threads)
{
    struct crowd crowd = crowd_create();
    latch_hold(crowd.latch, crowd.first);
    OK(hipEventRecord(crowd.event, crowd.first));
    for (size_t i = 0; i < STREAMS; i++) {
        OK(hipStreamWaitEvent(crowd.streams[i], crowd.event, 0));
        OK(hipStreamAddCallback(crowd.streams[i], count_success, &crowd.words[i], 0));
    }
    crowd_release(&crowd);
    assert_true(service_threads().count < FEW_THREADS);
}

TEST(waits_for_values_share_a_few_threads)
{
    struct crowd crowd = crowd_create();
    uint32_t *on_device = device_alloc(sizeof(*on_device));
    OK(hipStreamAddCallback(crowd.first, hold_on_host, crowd.latch, 0));
    OK(hipStreamWriteValue32(crowd.first, on_device, 1, 0));
    for (size_t i = 0; i < STREAMS; i++) {
        uint32_t *word = i % 20 == 19 ? on_device : &crowd.latch->open;
        OK(hipStreamWaitValue32(crowd.streams[i], word, 1, hipStreamWaitValueGte, UINT32_MAX));
        launch_store(crowd.streams[i], &crowd.words[i], 1);
    }
    crowd_release(&crowd);
    assert_true(service_threads().count < FEW_THREADS);
    OK(hipFree(on_device));
}

TEST(clean_up_behind_a_kernel_shares_a_few_threads)
{
    struct crowd crowd = crowd_create();
    latch_hold(crowd.latch, crowd.first);
    OK(hipEventRecord(crowd.event, crowd.first));
    for (size_t i = 0; i < STREAMS; i++) {
        hipGraph_t graph = NULL;
        hipGraphExec_t exec = NULL;
        OK(hipStreamBeginCapture(crowd.streams[i], hipStreamCaptureModeGlobal));
        launch_store(crowd.streams[i], &crowd.words[i], 1);
        OK(hipStreamEndCapture(crowd.streams[i], &graph));
        OK(hipGraphInstantiate(&exec, graph, NULL, NULL, 0));
        OK(hipStreamWaitEvent(crowd.streams[i], crowd.event, 0));
        OK(hipGraphLaunch(exec, crowd.streams[i]));
        OK(hipGraphExecDestroy(exec));
        OK(hipGraphDestroy(graph));
    }
    crowd_release(&crowd);
    assert_true(service_threads().count < FEW_THREADS);
}

TEST(held_streams_pin_a_bounded_amount_and_give_it_back)
{
    const size_t size = 20000;
    struct crowd crowd = crowd_create();
    uint8_t *on_device = device_alloc(STREAMS * size);
    uint8_t *bytes = heap_alloc(STREAMS * size);
    OK(hipStreamAddCallback(crowd.first, hold_on_host, crowd.latch, 0));
    park_behind_first(&crowd);
    for (size_t i = 0; i < STREAMS; i++) {
        memset(bytes, (int)i, size);
        OK(hipMemcpyAsync(on_device + i * size, bytes, size, hipMemcpyHostToDevice,
                          crowd.streams[i]));
    }
    size_t peak = staging_buffers;
    crowd_release(&crowd);
    assert_true(peak >= 64 && peak <= 64 + FEW_OTHERS);
    assert_true(staging_buffers <= 32 + FEW_OTHERS);
    OK(hipMemcpy(bytes, on_device, STREAMS * size, hipMemcpyDeviceToHost));
    for (size_t i = 0; i < STREAMS * size; i += size / 2)
        assert_int_equal(bytes[i], i / size);
    OK(hipFree(on_device));
    free(bytes);
}

/* It comes after the tests that count threads. */
TEST(callbacks_that_block_hold_up_no_other)
{
    struct crowd crowd = crowd_create();
    for (size_t i = 0; i < STREAMS; i++) {
        if (i < 2 * (size_t)FEW_THREADS)
            OK(hipStreamAddCallback(crowd.streams[i], hold_on_host, crowd.latch, 0));
        else
            OK(hipStreamWaitValue32(crowd.streams[i], &crowd.latch->open, 1, 0, UINT32_MAX));
        OK(hipStreamAddCallback(crowd.streams[i], count_success, &crowd.words[i], 0));
    }
    wait_until_at_least(&crowd.latch->arrived, 2 * FEW_THREADS);
    OK(hipStreamAddCallback(crowd.first, empty_callback, NULL, 0));
    OK(hipStreamSynchronize(crowd.first));
    crowd_release(&crowd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_any_thread_streams_still_wait_for_each_other),
        cmocka_unit_test(one_thread_is_enough_for_all_parked_streams),
        cmocka_unit_test(streams_behind_a_callback_share_a_few_threads),
        cmocka_unit_test(callbacks_behind_a_kernel_share_a_few_threads),
        cmocka_unit_test(waits_for_values_share_a_few_threads),
        cmocka_unit_test(clean_up_behind_a_kernel_shares_a_few_threads),
        cmocka_unit_test(held_streams_pin_a_bounded_amount_and_give_it_back),
        cmocka_unit_test(callbacks_that_block_hold_up_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
