#include "lib/value.h"

#include "aql/fault.h"
#include "aql/point.h"
#include "base/log.h"
#include "graph/gate.h"

#include <stdlib.h>
#include <time.h>

/* Each nap is a quarter longer than the last, so a wait overruns by a fraction of its length. */
enum {
    FIRST_NAP_NANOSECONDS = 1000,
    LONGEST_NAP_NANOSECONDS = 1000000,
};

hipError_t value_write(struct stream *stream, const struct word *word, uint64_t value)
{
    /* The second release brings a word in coarse-grained memory out of the GPU's cache. */
    const struct operation steps[] = {
        {.kind = OPERATION_MARKER, .marker.reach = REACH_RELEASED},
        {.kind = OPERATION_WORD,
         .word = {.destination = word->range.address, .value = value, .size = word->size}},
        {.kind = OPERATION_MARKER, .marker.reach = REACH_RELEASED},
    };
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < ARRAY_LENGTH(steps) && !error; i++)
        error = gate_submit(stream, &steps[i], NULL);
    return error;
}

struct watch {
    struct word word;
    struct word_condition condition;
    /* The host cannot read device memory, so a kernel on this stream copies the word to `echo`. */
    struct stream *prober;
    void *echo;
};

static hipError_t watch_prepare(struct watch *watch, struct device *device)
{
    if (!range_owner(&watch->word.range))
        return hipSuccess;
    hipError_t error =
        heap_allocate(&device->heaps[MEMORY_HOST], sizeof(uint64_t), 0, &watch->echo);
    return error ? error
                 : stream_create(&device->streams, hipStreamNonBlocking, PRIORITY_NORMAL,
                                 &watch->prober);
}

static void watch_finish(const struct watch *watch)
{
    struct allocation echo;
    /* After a fault a probe may still be queued, so its memory stays. */
    if (watch->prober && stream_destroy(watch->prober))
        return;
    if (address_map_find((uintptr_t)watch->echo, &echo))
        heap_free(&devices[echo.device].heaps[echo.kind], &echo);
}

static hipError_t probe(const struct watch *watch)
{
    struct operation operation = {.kind = OPERATION_WORD,
                                  .word = {.destination = (uintptr_t)watch->echo,
                                           .source = watch->word.range.address,
                                           .size = watch->word.size}};
    struct point point;
    hipError_t error = gate_submit(watch->prober, &operation, &point);
    return error ? error : point_wait_asleep(point, REACH_RELEASED);
}

static bool is_met(const struct watch *watch)
{
    const void *place = watch->echo ? watch->echo : (const void *)watch->word.range.host_address;
    /* Acquire pairs with the release of whoever writes the word. */
    uint64_t word = watch->word.size == sizeof(uint32_t)
                        ? __atomic_load_n((const uint32_t *)place, __ATOMIC_ACQUIRE)
                        : __atomic_load_n((const uint64_t *)place, __ATOMIC_ACQUIRE);
    struct word_condition condition = watch->condition;
    switch (condition.test) {
    case hipStreamWaitValueGte:
        return (word & condition.mask) >= condition.value;
    case hipStreamWaitValueEq:
        return (word & condition.mask) == condition.value;
    case hipStreamWaitValueAnd:
        return (word & condition.mask & condition.value) != 0;
    default:
        return (~(word | condition.value) & condition.mask) != 0;
    }
}

static void run_watch(void *data, hipError_t error)
{
    struct watch *watch = data;
    for (uint64_t nap = FIRST_NAP_NANOSECONDS; !error;
         nap = min_u64(nap + nap / 4, LONGEST_NAP_NANOSECONDS)) {
        error = watch->prober ? probe(watch) : fault_check();
        if (error || is_met(watch))
            break;
        nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    }
    /* What follows in the stream must not run as if the value had come. */
    if (error)
        fault_raise(error, "cannot wait for a value in memory: %s", failure_message());
    watch_finish(watch);
    free(watch);
}

hipError_t value_wait(struct stream *stream, const struct word *word,
                      struct word_condition condition)
{
    struct watch watch = {.word = *word, .condition = condition};
    hipError_t error = watch_prepare(&watch, device_of(stream));
    if (!error)
        error = gate_submit_host_call(stream, run_watch, &watch, sizeof(watch));
    if (error)
        watch_finish(&watch);
    return error;
}
