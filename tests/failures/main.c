/* Fails every step of every scenario. usage: failures FIRST_RUN_LENGTH MODULE MANAGED_MODULE
 * A step of one-time set-up can be seen only once in a process, so the first argument says whether
 * it fails alone (1) or with those after it. */
#include "census.h"
#include "hooks.h"
#include "injector.h"
#include "scenario.h"
#include "tests/channel.h"

#include <aquila/aquila.h>
#include <stdio.h>

enum {
    /* More than any fallback or retry of a call gets past, so that the clean-up fails too. */
    LONG_RUN = 8,
    NOTHING_FAILED = 42,
};

const char *module_path;
const char *managed_module_path;
static uint32_t first_run_length;

/* Whether any step failed. */
static bool run(void (*scenario)(void), uint32_t step, uint32_t run_length)
{
    uint64_t before = injector_failures();
    injector_plan(step, run_length);
    scenario();
    injector_plan(0, 0);
    return injector_failures() > before;
}

static void sweep(void (*scenario)(void))
{
    injector_plan(0, 0);
    injector_spare_this_thread(true);
    OK(hipSetDevice(0));
    uint64_t failures = injector_failures();
    struct census before = census_take();
    assert_true(run(scenario, EACH_NEW_STEP, first_run_length));
    assert_true(census_is_as(&before, true));

    before = census_take();
    uint32_t runs = 1;
    for (uint32_t step = 0; runs++, run(scenario, step, 1); step++)
        runs += run(scenario, step, LONG_RUN);
    assert_true(census_is_as(&before, false));
    print_message("%u runs, in which %llu steps failed\n", runs,
                  (unsigned long long)(injector_failures() - failures));
}

/* ROCr cannot be started twice, so a failed start is final, and each call says why. */
static int start_up(uint32_t step)
{
    injector_plan(step, 1);
    injector_begin_try(true);
    hipError_t error = hipInit(0);
    bool is_accounted_for = injector_end_try(error);
    if (!error)
        return injector_failures() ? EXIT_SUCCESS : NOTHING_FAILED;
    void *memory = NULL;
    return is_accounted_for && hipMalloc(&memory, 1) == error && *aquila_last_error_message() &&
                   hipDeviceSynchronize() == error && ledger_find_lost(true) == 0
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

TEST(a_failed_start_is_reported_by_every_call)
{
    int result = EXIT_SUCCESS;
    uint32_t step = 0;
    while (result == EXIT_SUCCESS)
        result = in_a_child(start_up, step++);
    assert_int_equal(result, NOTHING_FAILED);
    assert_true(step > 5);
}

static int park_work(uint32_t run_length)
{
    struct latch latch = {0};
    uint32_t *word = pinned_alloc(sizeof(*word), hipHostMallocCoherent);
    OK(hipLaunchHostFunc(NULL, wait_for_latch, &latch));
    launch_store(NULL, word, 1);
    injector_plan(0, run_length);
    latch_open(&latch);
    hipError_t error = hipDeviceSynchronize();
    require(*word == !error && hipStreamQuery(NULL) == error);
    if (error)
        assert_contains(aquila_last_error_message(), "could not be started");
    return (int)error;
}

TEST(parked_work_outlasts_a_shortage_but_not_one_that_never_ends)
{
    assert_int_equal(in_a_child(park_work, 50), hipSuccess);
    assert_int_equal(in_a_child(park_work, UINT32_MAX), hipErrorOutOfMemory);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the leak is the point. */
static __attribute__((noinline)) uintptr_t leak_in_disguise(void)
{
    void *volatile memory = malloc(1);
    return ~(uintptr_t)memory;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

TEST(a_leak_would_be_found)
{
    uintptr_t disguised = leak_in_disguise();
    assert_int_equal(ledger_find_lost(false), 1);
    free((void *)~disguised);
    assert_int_equal(ledger_find_lost(false), 0);
}

#define DEFINE_TEST(name)                 \
    TEST(every_step_of_##name##_can_fail) \
    {                                     \
        sweep(use_##name);                \
    }
SCENARIOS(DEFINE_TEST)

#define LIST_TEST(name) cmocka_unit_test(every_step_of_##name##_can_fail),

static void report_cancellation(void *unused)
{
    (void)unused;
    (void)fputs("a call of HIP was a cancellation point\n", stderr);
    abort();
}

int main(int count, char **arguments)
{
    require(count == 4);
    first_run_length = (uint32_t)strtoul(arguments[1], NULL, 10);
    module_path = arguments[2];
    managed_module_path = arguments[3];
    injector_spare_this_thread(true);
    hook_rocr();
    exporter_start();

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_would_be_found),
        cmocka_unit_test(a_failed_start_is_reported_by_every_call),
        cmocka_unit_test(parked_work_outlasts_a_shortage_but_not_one_that_never_ends),
        SCENARIOS(LIST_TEST)};
    static int failed;
    pthread_cleanup_push(report_cancellation, NULL);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    require(pthread_cancel(pthread_self()) == 0);
    failed = cmocka_run_group_tests(tests, NULL, NULL);
    pthread_cleanup_pop(false);
    exporter_stop();
    return failed;
}
