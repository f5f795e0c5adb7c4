/* Takes the counts of one run of a scenario. */
#include "measure.h"
#include "ledger.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <simgpu/counters.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define HANG_SECONDS 60
#define SPIN_NANOSECONDS 10000000
/* The device settles in each, so a loaded machine gives the runtime's threads longer. */
#define ROUNDS_OF_PATIENCE 200

static simgpu_read_counters_fn *read_counters;
static simgpu_settle_fn *settle_gpus;

/* Words in pinned memory, whose values only rise. */
static atomic_int *gate;
static atomic_int *milestone;

static struct run {
    const char *title; /* NULL while the scenario warms up */
    struct simgpu_counters before;
    uint64_t late;
    uint64_t stalls;
    uint64_t waiting_engines;
    bool has_releaser;
    pthread_t releaser;
    clockid_t caller_clock;
    atomic_bool is_over;
} run;

static struct simgpu_counters counters(void)
{
    struct simgpu_counters now;
    read_counters(&now, sizeof(now));
    return now;
}

void measure_start(void)
{
    read_counters = (simgpu_read_counters_fn *)dlsym(RTLD_DEFAULT, "simgpu_read_counters");
    settle_gpus = (simgpu_settle_fn *)dlsym(RTLD_DEFAULT, "simgpu_settle");
    REQUIRE(read_counters && settle_gpus);
    OK(hipHostMalloc((void **)&gate, 4 * KIB, hipHostMallocCoherent));
    milestone = gate + 64;
    *gate = *milestone = 0;
}

void measure(const struct scenario *scenario, bool prints)
{
    run = (struct run){.title = prints ? scenario->title : NULL};
    alarm(HANG_SECONDS);
    scenario->run();
    release();
    CALL(hipDeviceSynchronize());
}

void settle(void)
{
    role = ROLE_TEST;
    settle_gpus();
}

void begin(void)
{
    settle();
    run.before = counters();
    caller_slept = helper_napped = false;
    bytes_staged = 0;
}

void end(void)
{
    run.is_over = true;
    if (run.has_releaser)
        pthread_join(run.releaser, NULL);
    settle();
    const struct simgpu_counters now = counters();
#define SPENT(counter) (now.counter - run.before.counter)
    const struct {
        const char *name;
        uint64_t value;
    } columns[] = {
        {"packets", SPENT(packets) + SPENT(internal_packets)},
        {"kernels", SPENT(dispatches)},
        {"fences", SPENT(system_acquires) + SPENT(system_releases)},
        {"interrupts", SPENT(interrupts)},
        {"SDMA copies", SPENT(sdma_copies)},
        {"SDMA host bytes", SPENT(sdma_host_bytes)},
        {"SDMA peer bytes", SPENT(sdma_peer_bytes)},
        {"kernel host bytes", SPENT(kernel_host_bytes)},
        {"kernel peer bytes", SPENT(kernel_peer_bytes)},
        {"link waves", SPENT(link_waves)},
        {"kernarg reads", SPENT(kernarg_link_reads)},
        {"BAR reads", SPENT(bar_reads)},
        {"staged bytes", bytes_staged},
        {"pins", SPENT(pins)},
        /* Timing decides how many signals stock creates, and when ROCr reads the clocks. */
        {"driver calls", SPENT(ioctls) - SPENT(event_ioctls) - SPENT(clock_ioctls)},
        {"opens", SPENT(opens)},
        {"sleeps", caller_slept},
        {"naps", helper_napped},
        {"late", run.late},
        {"waiting engines", run.waiting_engines},
        {"stalls", run.stalls},
    };
    for (size_t i = 0; run.title && i < sizeof(columns) / sizeof(columns[0]); i++)
        printf("%s\t%s\t%" PRIu64 "\n", run.title, columns[i].name, columns[i].value);
}

void state(const char *format, ...)
{
    if (!run.title)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("%s\tmemory\t", run.title);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void hold(hipStream_t stream)
{
    CALL(launch(stream, spin, gate, *gate + 1));
}

void release(void)
{
    settle();
    run.waiting_engines += counters().sdma_queues_waiting;
    ++*gate;
    settle();
}

static int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now;
    REQUIRE(clock_gettime(clock, &now) == 0);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *release_later(void *unused)
{
    role = ROLE_TEST;
    int64_t limit = nanoseconds_on(run.caller_clock) + SPIN_NANOSECONDS;
    for (int round = 0; round < 10 * ROUNDS_OF_PATIENCE; round++) {
        if (caller_slept || run.is_over || nanoseconds_on(run.caller_clock) > limit)
            break;
        usleep(1000);
    }
    release();
    return unused;
}

void release_during_wait(void)
{
    REQUIRE(pthread_getcpuclockid(pthread_self(), &run.caller_clock) == 0);
    REQUIRE(pthread_create(&run.releaser, NULL, release_later, NULL) == 0);
    run.has_releaser = true;
}

/* Returns the value that the milestone has once the stream gets there. */
static int add_milestone(hipStream_t stream)
{
    int value = *milestone + 1;
    CALL(launch(stream, put, milestone, value));
    return value;
}

void release_and_follow(hipStream_t stream)
{
    int value = add_milestone(stream);
    /* A helper that polls has time to nap. */
    usleep(3000);
    settle();
    struct simgpu_counters held = counters();
    release();
    while (*milestone != value)
        settle();
    struct simgpu_counters now = counters();
    run.late += now.dispatches + now.sdma_copies > held.dispatches + held.sdma_copies;
}

void expect_progress(hipStream_t stream)
{
    int value = add_milestone(stream);
    for (int round = 0; round < ROUNDS_OF_PATIENCE && *milestone != value; round++) {
        usleep(500);
        settle();
    }
    run.stalls += *milestone != value;
}
