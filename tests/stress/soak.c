/* What the process holds must not grow with the calls that it has made. Needs simgpu, whose null
 * mode leaves the results unchecked. usage: soak MODULE CALLS */
#include "crowd.h"
#include "tests/api/counting.h"
#include "tests/api/interpose.h"
#include "tests/descriptors.h"

#include <hsa/hsa.h>
#include <inttypes.h>

enum {
    ROUNDS = 20,
    /* Every cache grows to the most that was ever in flight, and mostly has by then. */
    WARM_ROUNDS = 8,
    /* ROCr 7 takes this much of the driver and of the heap when an engine is first used. */
    ENGINE_BYTES = 8 * MIB + 4 * KIB,
};

struct holdings {
    size_t heap_bytes;
    size_t driver_bytes;
    size_t signals;
    size_t queues;
    size_t engines;
    size_t descriptors;
};

static char **arguments;
static _Atomic size_t signals;

/* The runtime's calls come here, since the program exports it. So do those of a newer ROCr, which
 * makes passing signals of its own. */
hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal)
{
    signals++;
    return NEXT(hsa_signal_create)(initial_value, num_consumers, consumers, signal);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal)
{
    signals--;
    return NEXT(hsa_signal_destroy)(signal);
}

static struct holdings holdings(void)
{
    return (struct holdings){.heap_bytes = heap_bytes(),
                             .driver_bytes = driver_bytes(),
                             .signals = signals,
                             .queues = counters().compute_queues_created,
                             .engines = counters().sdma_queues_created,
                             .descriptors = count_descriptors()};
}

TEST(memory_signals_and_descriptors_stay_flat)
{
    static struct commons commons;
    uint64_t calls = 0;
    struct holdings warm = {0};
    struct holdings now = {0};
    commons_init(&commons, arguments[1], !getenv("SIMGPU_NULL"));
    print_message("    calls  heap KiB  driver KiB  signals  queues  engines  descriptors\n");
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        calls += crowd_act(&commons, round, strtoull(arguments[2], NULL, 10) / ROUNDS);
        now = holdings();
        warm = round == WARM_ROUNDS ? now : warm;
        print_message("%9" PRIu64 "%10zu%12zu%9zu%8zu%9zu%13zu\n", calls, now.heap_bytes / KIB,
                      now.driver_bytes / KIB, now.signals, now.queues, now.engines,
                      now.descriptors);
    }
    uint64_t graph_bytes = 1;
    OK(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrReservedMemCurrent, &graph_bytes));
    assert_int_equal(graph_bytes, 0);
    size_t for_engines = (now.engines - warm.engines) * ENGINE_BYTES;
    assert_true(now.heap_bytes <= warm.heap_bytes + for_engines + MIB);
    assert_true(now.driver_bytes <= warm.driver_bytes + for_engines + 16 * MIB);
    assert_true(warm.signals > 0 && now.signals <= warm.signals * 3 / 2);
    assert_int_equal(now.queues, warm.queues);
    assert_int_equal(now.descriptors, warm.descriptors);
    commons_finish(&commons);
}

int main(int count, char **given)
{
    require(count == 3);
    arguments = given;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_signals_and_descriptors_stay_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
