/* How the host waits, and what its waits cost the device. A thread that gives up its processor has
 * a voluntary context switch, which one that spins or yields has not. */
#include "counting.h"
#include "support.h"
#include "tests/threads.h"

#include <hsa/hsa_ext_amd.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* A wait of 100 ms that napped would have about 130. */
#define FEW_SWITCHES 30

static uint64_t own_switches(void)
{
    struct rusage usage;
    require(getrusage(RUSAGE_THREAD, &usage) == 0);
    return (uint64_t)usage.ru_nvcsw;
}

struct cost {
    uint64_t switches;
    uint64_t interrupts;
};

static struct cost wait_for_a_long_kernel(uint32_t device_flags, uint32_t event_flags)
{
    OK(hipSetDeviceFlags(device_flags));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(event_flags);
    struct latch *latch = latch_create();
    latch_hold(latch, stream);
    wait_until_at_least(&latch->arrived, 1);
    struct simgpu_counters before = counters();
    OK(hipEventRecord(event, stream));
    /* The waiter must not be woken by a marker behind this. */
    struct latch *later = latch_create();
    latch_hold(later, stream);
    latch_open_soon(latch);
    uint64_t switches = own_switches();
    OK(hipEventSynchronize(event));
    switches = own_switches() - switches;
    wait_until_at_least(&later->arrived, 1);
    struct cost cost = {switches, SINCE(before, interrupts)};
    latch_open(later);
    OK(hipStreamDestroy(stream));
    OK(hipEventDestroy(event));
    latch_destroy(latch);
    latch_destroy(later);
    OK(hipSetDeviceFlags(hipDeviceScheduleAuto));
    return cost;
}

TEST(a_wait_keeps_its_processor_and_raises_no_interrupt_unless_told_to_block)
{
    const uint32_t flags[] = {hipDeviceScheduleAuto, hipDeviceScheduleSpin, hipDeviceScheduleYield};
    for (size_t i = 0; i < LENGTH(flags); i++) {
        struct cost cost = wait_for_a_long_kernel(flags[i], 0);
        assert_true(cost.switches <= FEW_SWITCHES);
        assert_int_equal(cost.interrupts, 0);
    }
}

TEST(a_blocking_wait_is_woken_by_one_interrupt)
{
    const struct cost costs[] = {
        wait_for_a_long_kernel(hipDeviceScheduleBlockingSync, 0),
        wait_for_a_long_kernel(hipDeviceScheduleBlockingSync, hipEventDisableTiming),
        wait_for_a_long_kernel(hipDeviceScheduleAuto, hipEventBlockingSync),
    };
    for (size_t i = 0; i < LENGTH(costs); i++)
        assert_int_equal(costs[i].interrupts, 1);
}

static uint32_t waiters;

static void *synchronize(void *stream)
{
    count_call(&waiters);
    return (void *)(uintptr_t)hipStreamSynchronize(stream);
}

TEST(waiters_beyond_the_cores_sleep)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct latch *latch = latch_create();
    latch_hold(latch, stream);
    wait_until_at_least(&latch->arrived, 1);
    struct simgpu_counters before = counters();
    size_t count = (size_t)sysconf(_SC_NPROCESSORS_ONLN) + 1;
    pthread_t *threads = heap_alloc(count * sizeof(*threads));
    for (size_t i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, synchronize, stream) == 0);
    wait_until_at_least(&waiters, (uint32_t)count);
    usleep(500000);
    latch_open(latch);
    for (size_t i = 0; i < count; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_null(result);
    }
    /* A spinner may be done before the sleeper's marker has raised its interrupt. */
    while (SINCE(before, interrupts) == 0)
        usleep(1000);
    free(threads);
    OK(hipStreamDestroy(stream));
    latch_destroy(latch);
}

TEST(an_idle_process_wakes_no_service_thread)
{
    OK(hipStreamAddCallback(NULL, empty_callback, NULL, 0));
    OK(hipDeviceSynchronize());
    uint64_t before = service_threads().switches;
    usleep(200000);
    assert_true(service_threads().switches <= before + FEW_SWITCHES);
}

TEST(a_wait_for_one_stream_makes_no_other_acquire_at_system_scope)
{
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    uint32_t *words = device_alloc(512);
    struct simgpu_counters before = {0};
    for (uint32_t round = 0; round <= 10; round++) {
        launch_store(streams[1], words + 64, round);
        launch_store(streams[0], words, round);
        OK(hipStreamSynchronize(streams[0]));
        if (round == 0) {
            OK(hipDeviceSynchronize());
            before = counters();
        }
    }
    OK(hipStreamSynchronize(streams[1]));
    assert_int_equal(SINCE(before, system_acquires), 11);
    OK(hipStreamDestroy(streams[0]));
    OK(hipStreamDestroy(streams[1]));
    OK(hipFree(words));
}

TEST(a_small_blocking_copy_is_its_own_marker)
{
    uint32_t *word = device_alloc(sizeof(*word));
    launch_store(NULL, word, 3);
    assert_int_equal(read_word(word), 3);
    struct simgpu_counters before = counters();
    assert_int_equal(read_word(word), 3);
    assert_int_equal(SINCE(before, packets), 1);
    OK(hipFree(word));
}

/* It comes last, since ROCr is gone afterwards. */
TEST(the_shutdown_of_rocr_is_no_gpu_fault)
{
    /* ROCr announces its end only from ROCm 7.2 on, and 6.1 may hang in its shutdown. */
    if (HSA_AMD_INTERFACE_VERSION_MINOR < 15)
        skip();
    OK(hipDeviceSynchronize());
    assert_int_equal(hsa_shut_down(), HSA_STATUS_SUCCESS);
    OK(hipDeviceSynchronize());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_keeps_its_processor_and_raises_no_interrupt_unless_told_to_block),
        cmocka_unit_test(a_blocking_wait_is_woken_by_one_interrupt),
        cmocka_unit_test(waiters_beyond_the_cores_sleep),
        cmocka_unit_test(an_idle_process_wakes_no_service_thread),
        cmocka_unit_test(a_wait_for_one_stream_makes_no_other_acquire_at_system_scope),
        cmocka_unit_test(a_small_blocking_copy_is_its_own_marker),
        cmocka_unit_test(the_shutdown_of_rocr_is_no_gpu_fault),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    (void)fflush(stdout);
    /* The destructors would unload this program's kernels through ROCr. */
    _exit(failures);
}
