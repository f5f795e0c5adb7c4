/* The calling thread's CPU time for one hipMemcpyBatchAsync, on whichever HIP runtime it is given.
 * Prints a row for each case: name, median microseconds, and packets and engine commands for one
 * call. */
#include "tests/bench/bench.h"
#include "tests/bench/timing.h"
#include "tests/random.h"

enum {
    COPIES = 8192,
    COPY_BYTES = 1024,
    WARM_UPS = 2,
    CALLS = 9,
};

static hipStream_t stream;

/* As in a cache of pages, the copies are in no order at either end. */
static void scatter(void **pointers, char *memory, uint64_t seed)
{
    for (size_t i = 0; i < COPIES; i++) {
        size_t other = random_below(&seed, i + 1);
        pointers[i] = pointers[other];
        pointers[other] = memory + i * COPY_BYTES;
    }
}

static void measure(const char *name, char *to, char *from)
{
    static void *destinations[COPIES];
    static void *sources[COPIES];
    static size_t sizes[COPIES];
    scatter(destinations, to, 1);
    scatter(sources, from, 2);
    for (size_t i = 0; i < COPIES; i++)
        sizes[i] = COPY_BYTES;

    double times[WARM_UPS + CALLS];
    struct simgpu_counters before = counters();
    for (size_t i = 0; i < WARM_UPS + CALLS; i++) {
        size_t failed = 0;
        before = counters();
        double start = thread_nanoseconds();
        check(hipMemcpyBatchAsync(destinations, sources, sizes, COPIES, NULL, NULL, 0, &failed,
                                  stream));
        times[i] = (thread_nanoseconds() - start) / 1e3;
        check(hipStreamSynchronize(stream));
    }
    struct simgpu_counters after = counters();
    printf("%s\t%.1f\t%llu\n", name, median(times + WARM_UPS, CALLS),
           (unsigned long long)(after.packets + after.sdma_copies - before.packets -
                                before.sdma_copies));
}

int main(void)
{
    const size_t size = (size_t)COPIES * COPY_BYTES;
    char *device = NULL;
    char *pinned = NULL;
    char *pageable = malloc(size);
    check(pageable ? hipStreamCreate(&stream) : hipErrorOutOfMemory);
    check(hipMalloc((void **)&device, 2 * size));
    check(hipHostMalloc((void **)&pinned, size, 0));
    memset(pageable, 1, size);
    measure("Within the device", device, device + size);
    measure("From pinned memory", device, pinned);
    measure("To pinned memory", pinned, device);
    measure("From pageable memory", device, pageable);
    measure("To pageable memory", pageable, device);
    free(pageable);
    return EXIT_SUCCESS;
}
