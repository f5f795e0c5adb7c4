/* What the benchmarks on HIP share. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <simgpu/counters.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check(hipError_t error)
{
    if (error != hipSuccess) {
        (void)fprintf(stderr, "the benchmark failed: %s\n", hipGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

/* All zero on hardware. */
static inline struct simgpu_counters counters(void)
{
    struct simgpu_counters now;
    memset(&now, 0, sizeof(now));
    simgpu_read_counters_fn *read =
        (simgpu_read_counters_fn *)dlsym(RTLD_DEFAULT, "simgpu_read_counters");
    if (read)
        read(&now, sizeof(now));
    return now;
}

#endif
