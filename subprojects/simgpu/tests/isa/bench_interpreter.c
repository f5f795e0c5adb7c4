/* Wave-instructions a second on one core. usage: bench_interpreter TARGET KERNELS */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "lanes.h"
#include "machine.h"

enum {
    ITEMS = 64 * 256,
    ROUNDS = 1000
};

static uint64_t observed_bytes;

static void count_bytes(void *context, enum isa_access access, enum isa_scope scope,
                        const struct isa_range *ranges, size_t count)
{
    (void)context, (void)access, (void)scope;
    for (size_t i = 0; i < count; i++)
        observed_bytes += ranges[i].size;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void measure(struct machine *machine, const struct isa_launch *launch, const char *label)
{
    struct isa_dispatch *dispatch = isa_dispatch_create(machine->device, launch);
    if (!dispatch)
        errx(EXIT_FAILURE, "cannot create a dispatch");
    double start = thread_seconds();
    enum isa_status status;
    do
        status = isa_dispatch_step(dispatch, 100000);
    while (status == ISA_RUNNING);
    double seconds = thread_seconds() - start;
    if (status != ISA_DONE)
        errx(EXIT_FAILURE, "%s", isa_dispatch_error(dispatch)->message);
    printf("%-20s %6.1f million wave-instructions a second\n", label,
           (double)isa_dispatch_instructions(dispatch) / seconds * 1e-6);
    isa_dispatch_destroy(dispatch);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "usage: TARGET KERNELS");
    struct machine machine;
    machine_init(&machine, target_named(argv[1]));
    machine_load(&machine, argv[2]);
    const uint64_t arguments[] = {machine_allocate(&machine, ITEMS * sizeof(float)),
                                  machine_allocate(&machine, ITEMS * sizeof(uint32_t)), ROUNDS};
    const struct isa_launch launch =
        machine_prepare(&machine, "mixed_work", ITEMS, 256, arguments, sizeof arguments);

    measure(&machine, &launch, "plain");
    machine.host.observe_access = count_bytes;
    measure(&machine, &launch, "with an observer");
    machine.host.observe_access = NULL;
    if (isa_use_avx2) {
        isa_use_avx2 = false;
        measure(&machine, &launch, "without AVX2");
    }
    machine_finish(&machine);
    return EXIT_SUCCESS;
}
