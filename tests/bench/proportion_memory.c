/* What graphs, captures, slabs and mappings cost as there are more of them. */
#include "proportion.h"
#include "tests/api/counting.h"
#include "tests/api/graphs/graph_support.h"
#include "timing.h"

#include <stdatomic.h>

static double device_megabytes(void)
{
    return (double)counters().vram_bytes_in_use / 1e6;
}

static hipStream_t used_stream(void)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    launch_store(stream, device_alloc(sizeof(uint32_t)), 0);
    OK(hipStreamSynchronize(stream));
    return stream;
}

/* The temporaries follow one another, and the last has `largest` bytes. */
static hipGraphExec_t with_temporaries(hipStream_t stream, size_t count, size_t largest)
{
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (size_t i = 1; i <= count; i++) {
        uint32_t *block = NULL;
        OK(hipMallocAsync((void **)&block, largest / count * i, stream));
        launch_store(stream, block, 1);
        OK(hipFreeAsync(block, stream));
    }
    return consume(end_capture(stream));
}

static double memory_for(size_t graphs, size_t temporaries, size_t largest)
{
    hipStream_t stream = used_stream();
    double before = device_megabytes();
    for (size_t i = 0; i < graphs; i++)
        OK(hipGraphLaunch(with_temporaries(stream, temporaries, largest), stream));
    double held = device_megabytes() - before;
    OK(hipStreamSynchronize(stream));
    return held;
}

static double memory_for_graphs(size_t graphs)
{
    return memory_for(graphs, 1, 100 * MIB);
}

static double memory_for_growing_temporaries(size_t count)
{
    return memory_for(1, count, 200 * MIB);
}

static double time_in_turn(size_t graphs, bool is_first)
{
    hipStream_t stream = used_stream();
    hipGraphExec_t *execs = (hipGraphExec_t *)heap_alloc(graphs * sizeof(hipGraphExec_t));
    for (size_t i = 0; i < graphs; i++)
        execs[i] = with_temporaries(stream, 1, 100 * MIB);
    double times[2];
    for (size_t round = 0; round < LENGTH(times); round++) {
        double start = thread_nanoseconds();
        for (size_t i = 0; i < graphs; i++)
            OK(hipGraphLaunch(execs[i], stream));
        times[round] = thread_nanoseconds() - start;
        OK(hipStreamSynchronize(stream));
    }
    free((void *)execs);
    return times[!is_first] / 1e3 / (double)graphs;
}

static double time_first_launches(size_t graphs)
{
    return time_in_turn(graphs, true);
}

static double time_later_launches(size_t graphs)
{
    return time_in_turn(graphs, false);
}

/* Every other block stays to the end, so that the holes cannot join. */
static double time_to_capture_allocations(size_t count)
{
    hipStream_t stream = used_stream();
    void **blocks = (void **)heap_alloc(count * sizeof(*blocks));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    double start = thread_nanoseconds();
    for (size_t i = 0; i < count; i++) {
        OK(hipMallocAsync(&blocks[i], (1 + i % 7) * 4 * KIB, stream));
        if (i % 2)
            OK(hipFreeAsync(blocks[i / 2], stream));
    }
    double time = thread_nanoseconds() - start;
    free((void *)blocks);
    return time / 1e3 / (double)count;
}

static double memory_for_each_small_block(size_t kept)
{
    enum {
        FREED_FOR_EACH = 63
    };
    used_stream();
    double before = device_megabytes();
    size_t count = kept * (FREED_FOR_EACH + 1);
    void **blocks = (void **)heap_alloc(count * sizeof(*blocks));
    for (size_t i = 0; i < count; i++)
        OK(hipMalloc(&blocks[i], MIB));
    for (size_t i = 0; i < count; i++)
        OK(hipFree(i % (FREED_FOR_EACH + 1) ? blocks[i] : NULL));
    free((void *)blocks);
    return (device_megabytes() - before) / (double)kept;
}

static double memory_for_each_fork(size_t forks)
{
    hipStream_t streams[] = {used_stream(), used_stream()};
    hipEvent_t event = new_event(hipEventDisableTiming);
    uint32_t *word = device_alloc(sizeof(*word));
    size_t before = heap_bytes();
    OK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
    for (size_t i = 0; i < 2 * forks; i++) {
        OK(hipEventRecord(event, streams[i % 2]));
        OK(hipStreamWaitEvent(streams[1 - i % 2], event, 0));
        if (i % 2 == 0)
            launch_store(streams[1], word, 1);
    }
    end_capture(streams[0]);
    return (double)(heap_bytes() - before) / 1e3 / (double)forks;
}

struct builder {
    size_t nodes;
    _Atomic uint32_t rounds;
};

static void *build_for_ever(void *data)
{
    struct builder *builder = data;
    hipStream_t stream = used_stream();
    hipStream_t open = new_stream(hipStreamNonBlocking);
    uint32_t *word = device_alloc(sizeof(*word));
    OK(hipStreamBeginCapture(open, hipStreamCaptureModeThreadLocal));
    for (;; builder->rounds++) {
        OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
        for (size_t i = 0; i < builder->nodes; i++)
            launch_store(stream, word, 1);
        OK(hipGraphExecDestroy(consume(end_capture(stream))));
    }
    return NULL;
}

/* Another thread captures, instantiates and destroys graphs of that many nodes. */
static double time_beside_captures(size_t nodes)
{
    static struct builder builder;
    hipStream_t stream = used_stream();
    pthread_t thread;
    builder.nodes = nodes;
    require(pthread_create(&thread, NULL, build_for_ever, &builder) == 0);
    while (builder.rounds == 0)
        sched_yield();
    double start = thread_nanoseconds();
    size_t queries = 0;
    for (; builder.rounds < 10; queries++)
        OK(hipStreamSynchronize(stream));
    return (thread_nanoseconds() - start) / (double)queries;
}

static double time_mappings(size_t count, bool unmaps)
{
    const size_t size = 64 * KIB;
    hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned,
                                       .location = {hipMemLocationTypeDevice, 0}};
    hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
    char *base = NULL;
    OK(hipMemAddressReserve((void **)&base, count * size, 0, NULL, 0));
    double time = 0;
    for (size_t i = 0; i < count; i++) {
        hipMemGenericAllocationHandle_t memory = NULL;
        OK(hipMemCreate(&memory, size, &properties, 0));
        double start = thread_nanoseconds();
        OK(hipMemMap(base + i * size, size, 0, memory, 0));
        OK(hipMemSetAccess(base + i * size, size, &access, 1));
        time += thread_nanoseconds() - start;
    }
    double start = thread_nanoseconds();
    for (size_t i = 0; unmaps && i < count; i++)
        OK(hipMemUnmap(base + i * size, size));
    return (unmaps ? thread_nanoseconds() - start : time) / 1e3 / (double)count;
}

static double time_to_map(size_t count)
{
    return time_mappings(count, false);
}

static double time_to_unmap(size_t count)
{
    return time_mappings(count, true);
}

const struct row memory_rows[] = {
    {"Graphs with a temporary of 105 MB: MB of the device", 100, memory_for_graphs},
    {"Such graphs in turn: a first launch, µs", 100, time_first_launches},
    {"Such graphs in turn: a later launch, µs", 100, time_later_launches},
    {"Temporaries that grow to 210 MB in a graph: MB of the device", 100,
     memory_for_growing_temporaries},
    {"Allocations in a capture: µs each", 1000, time_to_capture_allocations},
    {"Forks and joins in a capture: kB each", 2000, memory_for_each_fork},
    {"Nodes of another thread's captures: a wait, ns", 1000, time_beside_captures},
    {"Scattered blocks of 1 MiB: MB of the device each", 12, memory_for_each_small_block},
    {"Mappings: mapping, µs each", 1000, time_to_map},
    {"Mappings: unmapping, µs each", 1000, time_to_unmap},
    {NULL},
};
