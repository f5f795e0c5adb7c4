/*
 * Runs every kernel of a code object against the same source built for the host.
 * usage: test_cases TARGET CODE_OBJECT HOST_LIBRARY [ROUNDS]
 */
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases/inputs.h"
#include "lanes.h"
#include "machine.h"

enum {
    WAVES = 48
};

#define UNTOUCHED UINT64_C(0x5555555555555555)
#define PICK(array, random) ((array)[(random) % (sizeof(array) / sizeof(array)[0])])

typedef uint64_t host_case(struct wave_inputs *in, uint32_t lane);

/* Mostly the edges of each 16-bit and 32-bit type, and floats of moderate size. */
static uint32_t random_dword(uint64_t *state)
{
    static const uint32_t edges[] = {
        0,          1,          31,         32,         0x7fff,     0xffff,     0x7fffffff,
        0xffffffff, 0x007fffff, 0x00800000, 0x3f000000, 0x3f800000, 0x3fc00000, 0x40200000,
        0x477ff000, 0x4f000000, 0x4f800000, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000,
    };
    static const uint16_t half_edges[] = {0,      1,      0x03ff, 0x0400, 0x3c00, 0x7bff,
                                          0x7c00, 0x7c01, 0x7e00, 0x8000, 0xfc00, 0xffff};
    uint64_t random = next_random(state);
    uint32_t any = (uint32_t)(random >> 32);
    switch (random % 8) {
    case 0:
    case 1:
        return PICK(edges, any) ^ (random & 0x100 ? 0x80000000 : 0);
    case 2:
        return (uint32_t)PICK(half_edges, any) << 16 | PICK(half_edges, any >> 8);
    case 3:
        return any >> (random >> 8) % 32;
    case 4:
    case 5:
        return (any & 0x87ffffff) + 0x3c000000;
    default:
        return any;
    }
}

static uint64_t random_operand(uint64_t *state)
{
    static const uint64_t edges[] = {
        0,
        1,
        UINT64_MAX,
        INT64_MAX,
        0x000fffffffffffff,
        0x0010000000000000,
        0x3ff0000000000000,
        0x4004000000000000,
        0x41e0000000000000,
        0x7fefffffffffffff,
        0x7ff0000000000000,
        0x7ff0000000000001,
        0x7ff8000000000000,
    };
    uint64_t random = next_random(state);
    if (random % 8 == 0)
        return PICK(edges, random >> 8) ^ (random & UINT64_C(1) << 63);
    uint64_t high = random_dword(state);
    return high << 32 | random_dword(state);
}

static void fill_inputs(struct wave_inputs *in, uint64_t *state)
{
    in->active = next_random(state) % 2 ? ALL_LANES : next_random(state) | 1U << 9;
    in->uniform[0] = random_operand(state);
    in->uniform[1] = next_random(state) % 8 ? random_operand(state) : in->uniform[0];
    for (size_t lane = 0; lane < LANES; lane++) {
        in->lanes[0][lane] = random_operand(state);
        for (size_t i = 1; i < 3; i++)
            in->lanes[i][lane] =
                next_random(state) % 16 ? random_operand(state) : in->lanes[0][lane];
    }
}

struct bench {
    struct machine machine;
    uint64_t arguments[2]; /* the inputs and the results */
    struct wave_inputs *inputs;
    uint64_t *results;
};

static bool check_results(const struct bench *bench, const char *name, host_case *reference)
{
    uint64_t tolerance = strstr(name, "_near") ? 2 : 0;
    for (size_t i = 0; i < WAVES * LANES; i++) {
        struct wave_inputs *in = &bench->inputs[i / LANES];
        uint32_t lane = i % LANES;
        uint64_t expected = in->active & lane_bit(lane) ? reference(in, lane) : UNTOUCHED;
        if (bench->results[i] - expected + tolerance <= 2 * tolerance)
            continue;
        printf("%s: lane %u gave %" PRIx64 ", not %" PRIx64 ", for A=%" PRIx64 " B=%" PRIx64
               " C=%" PRIx64 " S=%" PRIx64 " T=%" PRIx64 "\n",
               name, lane, bench->results[i], expected, in->lanes[0][lane], in->lanes[1][lane],
               in->lanes[2][lane], in->uniform[0], in->uniform[1]);
        return false;
    }
    return true;
}

static bool run_case(struct bench *bench, const char *name, host_case *reference, uint64_t seed)
{
    struct isa_launch launch = machine_prepare(&bench->machine, name, WAVES * LANES, LANES,
                                               bench->arguments, sizeof bench->arguments);
    launch.seed = seed;
    for (size_t i = 0; i < WAVES; i++)
        fill_inputs(&bench->inputs[i], &seed);
    for (size_t i = 0; i < WAVES * LANES; i++)
        bench->results[i] = UNTOUCHED;
    struct isa_error error;
    if (machine_run(&bench->machine, &launch, &error) == ISA_DONE)
        return check_results(bench, name, reference);
    printf("%s: %s\n", name, error.message);
    return false;
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        errx(EXIT_FAILURE, "usage: TARGET CODE_OBJECT HOST_LIBRARY [ROUNDS]");
    uint64_t rounds = argc == 5 ? strtoull(argv[4], NULL, 10) : 2;
    void *library = dlopen(argv[3], RTLD_NOW);
    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());

    struct bench bench;
    machine_init(&bench.machine, target_named(argv[1]));
    machine_load(&bench.machine, argv[2]);
    bench.arguments[0] = machine_allocate(&bench.machine, WAVES * sizeof *bench.inputs);
    bench.arguments[1] = machine_allocate(&bench.machine, WAVES * LANES * sizeof *bench.results);
    bench.inputs = machine_pointer(&bench.machine, bench.arguments[0]);
    bench.results = machine_pointer(&bench.machine, bench.arguments[1]);

    const bool has_avx2 = isa_use_avx2;
    size_t count = 0;
    size_t failures = 0;
    for (const char *symbol; (symbol = machine_kernel_symbol(&bench.machine, count)); count++) {
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, "."), symbol);
        host_case *reference = (host_case *)dlsym(library, name);
        if (!reference)
            errx(EXIT_FAILURE, "%s", dlerror());
        bool passed = true;
        /* Odd rounds take the other build of the lane loops, and the smallest windows. */
        for (uint64_t round = 0; round < rounds && passed; round++) {
            isa_use_avx2 = has_avx2 && round % 2 == 0;
            bench.machine.page_windows = round % 2;
            passed = run_case(&bench, name, reference, round << 32 | count);
        }
        failures += !passed;
    }
    printf("%zu of %zu cases failed\n", failures, count);
    machine_finish(&bench.machine);
    dlclose(library);
    return count && !failures ? EXIT_SUCCESS : EXIT_FAILURE;
}
