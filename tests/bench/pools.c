/* The calling thread's time for a pair of stream-ordered calls, on whichever HIP runtime it is
 * given. Prints a row for each case: name, median nanoseconds, and packets for one pair.
 *
 * usage: pools [LIVE_BLOCKS]...    With arguments, it measures only churn among that many. */
#include "tests/bench/bench.h"
#include "tests/bench/timing.h"
#include "tests/random.h"

enum {
    BATCH = 1000,
    WARM_UP_BATCHES = 10,
    BATCHES = 41,
    PAIR_BYTES = 64 << 10,
    CHURN_BYTES = 256 << 10,
};

static hipStream_t stream;
static void *scratch;
static void **live;
static size_t live_count;
static size_t next_victim;
static uint64_t random_state;

static void pair(void)
{
    void *block = NULL;
    check(hipMallocAsync(&block, PAIR_BYTES, stream));
    check(hipFreeAsync(block, stream));
}

static void allocate_any_size(void **block)
{
    check(hipMallocAsync(block, 1 + random_below(&random_state, CHURN_BYTES), stream));
}

/* Each victim is drawn a turn ahead, so that a cache miss in our own table is not in the time. */
static void churn(void)
{
    void **block = &live[next_victim];
    next_victim = random_below(&random_state, live_count);
    __builtin_prefetch((const void *)&live[next_victim], 1);
    check(hipFreeAsync(*block, stream));
    allocate_any_size(block);
}

/* A fill comes first, so that the frees are not known to be complete. */
static double time_batch(void (*operation)(void))
{
    check(hipMemsetAsync(scratch, 0, 4, stream));
    double start = nanoseconds();
    for (int i = 0; i < BATCH; i++)
        operation();
    double elapsed = nanoseconds() - start;
    check(hipStreamSynchronize(stream));
    return elapsed / (double)BATCH;
}

static void measure(const char *name, void (*operation)(void))
{
    /* Long enough that most live blocks have been replaced. */
    for (size_t i = 0; i < WARM_UP_BATCHES + 2 * live_count / BATCH; i++)
        time_batch(operation);
    double times[BATCHES];
    uint64_t before = counters().packets;
    for (size_t i = 0; i < BATCHES; i++)
        times[i] = time_batch(operation);
    printf("%s\t%.1f\t%.4f\n", name, median(times, BATCHES),
           (double)(counters().packets - before) / (double)(BATCH * BATCHES));
}

static void measure_churn(size_t count)
{
    live_count = count;
    next_victim = 0;
    live = (void **)calloc(count, sizeof(*live));
    if (!live)
        check(hipErrorOutOfMemory);
    for (size_t i = 0; i < count; i++)
        allocate_any_size(&live[i]);
    char name[64];
    (void)snprintf(name, sizeof(name), "Churn among %zu blocks", count);
    measure(name, churn);
    for (size_t i = 0; i < count; i++)
        check(hipFreeAsync(live[i], stream));
    free((void *)live);
}

int main(int argc, char **argv)
{
    hipMemPool_t pool = NULL;
    check(hipStreamCreate(&stream));
    check(hipMalloc(&scratch, 4));
    check(hipDeviceGetDefaultMemPool(&pool, 0));
    if (argc == 1)
        measure("Pair of 64 KiB, threshold 0", pair);
    check(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    if (argc == 1) {
        measure("Pair of 64 KiB", pair);
        measure_churn(1000);
    }
    for (int i = 1; i < argc; i++) {
        size_t count = strtoull(argv[i], NULL, 10);
        check(count ? hipSuccess : hipErrorInvalidValue);
        measure_churn(count);
    }
    return EXIT_SUCCESS;
}
