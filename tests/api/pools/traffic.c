/* Blocks move at random among streams and threads. Kernels write each block and read it back, so a
 * block that is handed out early shows as a wrong value, or as a race that simgpu reports. */
#include "pools.h"

#include <pthread.h>

enum {
    THREADS = 3,
    STREAMS = 5,
    SLOTS = 12,
    STEPS = 150,
    PROBES = 3, /* words that are used: the first, the last, and the first of the second granule */
};

struct slot {
    pthread_mutex_t mutex;
    uint32_t *block; /* or NULL */
    size_t words;
    uint32_t value;
    hipStream_t stream; /* that used it last */
    hipEvent_t event;
};

struct worker {
    pthread_t thread;
    uint64_t random;
    uint32_t *results; /* pinned */
    uint32_t expected[STEPS * PROBES];
    size_t count;
};

static hipMemPool_t pool;
static hipStream_t streams[STREAMS];
static struct slot slots[SLOTS];

static uint32_t *probe(const struct slot *slot, size_t index)
{
    const size_t places[PROBES] = {0, 64, slot->words - 1};
    return slot->block + places[index];
}

static void allocate(struct worker *worker, struct slot *slot, hipStream_t stream)
{
    /* Few sizes, so that the words of successive owners coincide. */
    static const size_t sizes[] = {512, 1024, 64 * KIB, 512 * KIB, MIB, 2 * MIB, 4 * MIB};
    slot->words = sizes[random_below(&worker->random, LENGTH(sizes))] / sizeof(uint32_t);
    slot->block = pool_alloc(pool, slot->words * sizeof(uint32_t), stream);
    slot->value = (uint32_t)random_next(&worker->random);
    slot->stream = stream;
    for (size_t i = 0; i < PROBES; i++)
        launch_store(stream, probe(slot, i), slot->value);
}

static void hand_over(struct slot *slot, hipStream_t stream)
{
    if (slot->stream == stream)
        return;
    OK(hipEventRecord(slot->event, slot->stream));
    OK(hipStreamWaitEvent(stream, slot->event, 0));
    slot->stream = stream;
}

static void verify(struct worker *worker, const struct slot *slot)
{
    for (size_t i = 0; i < PROBES; i++) {
        launch_step(slot->stream, &worker->results[worker->count], probe(slot, i), 1, 0);
        worker->expected[worker->count++] = stepped(slot->value, 0);
    }
}

static void act_on_a_block(struct worker *worker, hipStream_t stream)
{
    struct slot *slot = &slots[random_below(&worker->random, SLOTS)];
    pthread_mutex_lock(&slot->mutex);
    if (!slot->block) {
        allocate(worker, slot, stream);
    } else {
        hand_over(slot, random_below(&worker->random, 2) ? stream : slot->stream);
        verify(worker, slot);
        if (random_below(&worker->random, 4)) {
            OK(hipFreeAsync(slot->block, slot->stream));
            slot->block = NULL;
        }
    }
    pthread_mutex_unlock(&slot->mutex);
}

static bool may_park;

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (uint32_t step = 0; step < STEPS; step++) {
        hipStream_t stream = streams[random_below(&worker->random, STREAMS)];
        uint32_t choice = random_below(&worker->random, 60);
        if (choice == 0)
            OK(hipStreamSynchronize(stream));
        else if (choice == 1)
            OK(hipMemPoolTrimTo(pool, 0));
        else if (choice == 2 && may_park)
            OK(hipStreamAddCallback(stream, empty_callback, NULL, 0));
        else
            act_on_a_block(worker, stream);
    }
    return NULL;
}

static void run(uint64_t seed)
{
    static struct worker workers[THREADS];
    /* The first is the null stream, and the second is ordered with it. */
    for (size_t i = 1; i < STREAMS; i++)
        streams[i] = new_stream(i == 1 ? hipStreamDefault : hipStreamNonBlocking);
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = (struct slot){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .event = new_event(hipEventDisableTiming)};
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.random = seed * THREADS + i,
                                     .results = pinned_alloc(sizeof(workers[i].expected), 0)};
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    OK(hipDeviceSynchronize());

    for (size_t i = 0; i < THREADS; i++) {
        assert_true(workers[i].count > 0);
        assert_memory_equal(workers[i].results, workers[i].expected,
                            workers[i].count * sizeof(uint32_t));
        OK(hipHostFree(workers[i].results));
    }
    for (size_t i = 0; i < SLOTS; i++) {
        OK(hipFree(slots[i].block));
        OK(hipEventDestroy(slots[i].event));
    }
    for (size_t i = 1; i < STREAMS; i++)
        OK(hipStreamDestroy(streams[i]));
    assert_int_equal(statistic(pool, hipMemPoolAttrUsedMemCurrent), 0);
    OK(hipMemPoolTrimTo(pool, 0));
    assert_int_equal(reserved(pool), 0);
    OK(hipMemPoolDestroy(pool));
}

KERNEL_TEST(with_the_default_settings)
{
    pool = new_pool(0);
    may_park = true;
    run(1);
}

KERNEL_TEST(with_events_as_the_only_way_to_reuse)
{
    pool = new_pool(0);
    set_threshold(pool, UINT64_MAX);
    set_policy(pool, hipMemPoolReuseAllowOpportunistic, 0);
    may_park = true;
    run(2);
}

/* Every live block can have a slab of the largest size, but little is left for pending ones. */
KERNEL_TEST(in_a_pool_that_is_often_full)
{
    pool = new_pool((size_t)SLOTS * 4 * MIB);
    set_policy(pool, hipMemPoolReuseFollowEventDependencies, 0);
    set_policy(pool, hipMemPoolReuseAllowOpportunistic, 0);
    may_park = false;
    run(3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_the_default_settings),
        cmocka_unit_test(with_events_as_the_only_way_to_reuse),
        cmocka_unit_test(in_a_pool_that_is_often_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
