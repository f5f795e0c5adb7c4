/* What must not grow with the number of binaries, GPUs, modules, streams or calls. Needs Aquila,
 * and simgpu with eight GPUs. usage: scale MANY_BINARIES MODULE LOADS TURNS */
#include "counting.h"
#include "support.h"
#include "tests/descriptors.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static const char *many_binaries;
static const char *module_file;
static unsigned long loads;
static unsigned long turns;

TEST(registering_400_fat_binaries_parses_and_creates_nothing)
{
    void *early = dlopen(many_binaries, RTLD_NOW);
    assert_int_equal(counters().ioctls, 0);
    OK(hipInit(0));
    struct simgpu_counters before = counters();
    require(early && dlclose(early) == 0);
    void *late = dlopen(many_binaries, RTLD_NOW);
    require(late && dlclose(late) == 0);
    assert_int_equal(SINCE(before, ioctls), 0);
}

static size_t free_memory_of(int device)
{
    OK(hipSetDevice(device));
    return free_memory();
}

TEST(of_eight_gpus_only_the_one_in_use_gets_queues_or_memory)
{
    enum {
        GPUS = 8,
        USED = 5
    };
    size_t free_before[GPUS];
    for (int device = 0; device < GPUS; device++)
        free_before[device] = free_memory_of(device);
    struct simgpu_counters before = counters();
    OK(hipSetDevice(USED));
    uint32_t *word = device_alloc(sizeof(*word));
    launch_store(NULL, word, 1);
    OK(hipDeviceSynchronize());
    /* One is ROCr's own. */
    assert_true(SINCE(before, compute_queues_created) <= 3);
    for (int device = GPUS - 1; device >= 0; device--)
        assert_int_equal(free_memory_of(device) < free_before[device], device == USED);
    OK(hipFree(word));
}

struct holdings {
    size_t descriptors;
    size_t heap_bytes;
    size_t driver_bytes;
};

static struct holdings holdings(void)
{
    return (struct holdings){count_descriptors(), heap_bytes(), driver_bytes()};
}

static void expect_flat(struct holdings before, size_t slack)
{
    struct holdings now = holdings();
    assert_int_equal(now.descriptors, before.descriptors);
    print_message("the heap grew by %zd bytes, and the driver's memory by %zd\n",
                  (ssize_t)(now.heap_bytes - before.heap_bytes),
                  (ssize_t)(now.driver_bytes - before.driver_bytes));
    assert_true(now.heap_bytes <= before.heap_bytes + slack);
    assert_true(now.driver_bytes <= before.driver_bytes + slack);
}

static void load_and_unload(unsigned long count)
{
    for (unsigned long i = 0; i < count; i++) {
        hipModule_t module = NULL;
        hipFunction_t function = NULL;
        OK(hipModuleLoad(&module, module_file));
        OK(hipModuleGetFunction(&function, module, "combine"));
        OK(hipModuleGetGlobal(&(void *){NULL}, NULL, module, "offset"));
        OK(hipModuleUnload(module));
    }
}

TEST(loading_and_unloading_modules_keeps_descriptors_and_memory_flat)
{
    load_and_unload(20);
    struct holdings before = holdings();
    load_and_unload(loads);
    /* ROCr keeps a pointer for each executable that there ever was, in a vector that doubles. */
    expect_flat(before, 8 * KIB + 2 * sizeof(void *) * loads);
}

static void take_turns(const hipStream_t streams[2], hipEvent_t event, uint32_t *word,
                       unsigned long count)
{
    for (unsigned long turn = 0; turn < count; turn++) {
        launch_store(streams[turn % 2], word, 1);
        OK(hipEventRecord(event, streams[turn % 2]));
        OK(hipStreamWaitEvent(streams[(turn + 1) % 2], event, 0));
    }
}

/* How far the host runs ahead varies, up to the depth of the queues. A signal takes 64 bytes. */
TEST(streams_that_take_turns_with_no_host_wait_keep_memory_and_signals_flat)
{
    hipStream_t streams[2] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    hipEvent_t event = new_event(hipEventDisableTiming);
    uint32_t *word = device_alloc(sizeof(*word));
    take_turns(streams, event, word, 20000);
    struct holdings before = holdings();
    take_turns(streams, event, word, turns);
    expect_flat(before, 4 * MIB);
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(streams[0]));
    OK(hipStreamDestroy(streams[1]));
    OK(hipFree(word));
}

static void *launch_on_own_stream(void *word)
{
    launch_store(hipStreamPerThread, word, 1);
    return NULL;
}

static void run_threads(uint32_t *word, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, launch_on_own_stream, word) == 0);
        pthread_join(thread, NULL);
    }
}

TEST(a_threads_own_stream_is_released_when_the_thread_ends)
{
    uint32_t *word = device_alloc(sizeof(*word));
    run_threads(word, 20);
    struct holdings before = holdings();
    run_threads(word, 200);
    expect_flat(before, 16 * KIB);
    OK(hipFree(word));
}

#ifdef __x86_64__
enum {
    TRAP_FLAG = 0x100
};

static volatile uint64_t instructions;

static void count_instruction(int number)
{
    (void)number;
    instructions++;
}

static void set_trap_flag(int number, siginfo_t *information, void *context)
{
    (void)information;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = number == SIGUSR1 ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

/* The processor traps after each instruction. The fewest of several tries leaves out rare steps. */
static uint64_t instructions_of_calls(hipStream_t stream, hipEvent_t event, uint32_t *word)
{
    struct sigaction action = {.sa_sigaction = set_trap_flag, .sa_flags = SA_SIGINFO};
    require(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0 &&
            sigaction(SIGTRAP, &(struct sigaction){.sa_handler = count_instruction}, NULL) == 0);
    uint64_t fewest = UINT64_MAX;
    for (uint32_t try = 0; try < 6; try++) {
        void *block = NULL;
        OK(hipDeviceSynchronize());
        instructions = 0;
        require(try == 0 || raise(SIGUSR1) == 0);
        launch_store(stream, word, 1);
        hipError_t error = hipEventRecord(event, stream);
        launch_store(NULL, word, 2);
        error = error ? error : hipMalloc(&block, 100);
        require(raise(SIGUSR2) == 0);
        OK(error);
        OK(hipFree(block));
        fewest = try > 0 && instructions < fewest ? instructions : fewest;
    }
    return fewest;
}
#endif

/* Even a glance at each idle stream would take more than one instruction. */
TEST(calls_take_no_more_instructions_beside_a_thousand_idle_streams)
{
#ifndef __x86_64__
    skip();
#else
    static hipStream_t idle[1000];
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(0);
    uint32_t *word = device_alloc(sizeof(*word));
    uint64_t alone = instructions_of_calls(stream, event, word);
    for (size_t i = 0; i < LENGTH(idle); i++)
        launch_store(idle[i] = new_stream(hipStreamDefault), word, 1);
    uint64_t in_company = instructions_of_calls(stream, event, word);
    print_message("%zu instructions alone, %zu in company\n", alone, in_company);
    assert_true(alone > 500 && in_company < alone + LENGTH(idle));
    for (size_t i = 0; i < LENGTH(idle); i++)
        OK(hipStreamDestroy(idle[i]));
    OK(hipEventDestroy(event));
    OK(hipStreamDestroy(stream));
    OK(hipFree(word));
#endif
}

static double processor_seconds(void)
{
    struct timespec now;
    require(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Other programs' load can only lower the figure. It includes simgpu's own polling. */
TEST(a_program_that_sleeps_after_its_work_uses_no_processor)
{
    uint32_t *word = device_alloc(sizeof(*word));
    OK(hipStreamAddCallback(NULL, empty_callback, NULL, 0));
    launch_store(NULL, word, 1);
    usleep(200000);
    double before = processor_seconds();
    usleep(500000);
    assert_true(processor_seconds() - before < 0.025);
    OK(hipFree(word));
}

struct feeder {
    hipStream_t stream;
    uint32_t *out;
    uint32_t fed;
};

#define LAUNCHES_IN_64_MIB (64 * MIB / sizeof(struct large))

static void *feed(void *data)
{
    static const struct large large;
    struct feeder *feeder = data;
    for (size_t i = 0; i < 2 * LAUNCHES_IN_64_MIB; i++) {
        OK(LAUNCH(echo_large, 1, 1, feeder->stream, (void *)&feeder->out, (void *)&large));
        count_call(&feeder->fed);
    }
    return NULL;
}

static void feed_in_callback(hipStream_t stream, hipError_t status, void *data)
{
    (void)stream;
    (void)status;
    feed(data);
}

TEST(a_held_stream_takes_a_bounded_amount_of_work_except_from_its_own_callback)
{
    struct latch *latch = latch_create();
    struct feeder outside = {new_stream(hipStreamNonBlocking), device_alloc(sizeof(struct large))};
    struct feeder inside = {new_stream(hipStreamNonBlocking), outside.out};
    OK(hipStreamAddCallback(outside.stream, hold_on_host, latch, 0));
    pthread_t thread;
    require(pthread_create(&thread, NULL, feed, &outside) == 0);
    OK(hipStreamAddCallback(inside.stream, feed_in_callback, &inside, 0));
    wait_until_at_least(&inside.fed, 2 * LAUNCHES_IN_64_MIB);
    wait_until_at_least(&outside.fed, LAUNCHES_IN_64_MIB * 9 / 10);
    usleep(50000);
    assert_true(__atomic_load_n(&outside.fed, __ATOMIC_RELAXED) <= LAUNCHES_IN_64_MIB);
    latch_open(latch);
    pthread_join(thread, NULL);
    OK(hipStreamDestroy(outside.stream));
    OK(hipStreamDestroy(inside.stream));
    OK(hipFree(outside.out));
    latch_destroy(latch);
}

int main(int count, char **arguments)
{
    require(count == 5);
    many_binaries = arguments[1];
    module_file = arguments[2];
    loads = strtoul(arguments[3], NULL, 10);
    turns = strtoul(arguments[4], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registering_400_fat_binaries_parses_and_creates_nothing),
        cmocka_unit_test(of_eight_gpus_only_the_one_in_use_gets_queues_or_memory),
        cmocka_unit_test(loading_and_unloading_modules_keeps_descriptors_and_memory_flat),
        cmocka_unit_test(streams_that_take_turns_with_no_host_wait_keep_memory_and_signals_flat),
        cmocka_unit_test(a_threads_own_stream_is_released_when_the_thread_ends),
        cmocka_unit_test(calls_take_no_more_instructions_beside_a_thousand_idle_streams),
        cmocka_unit_test(a_program_that_sleeps_after_its_work_uses_no_processor),
        cmocka_unit_test(a_held_stream_takes_a_bounded_amount_of_work_except_from_its_own_callback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
