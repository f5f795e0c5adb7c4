/* What the benchmarks in C share. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(hipError_t error)
{
    if (error != hipSuccess) {
        (void)fprintf(stderr, "the benchmark failed: %s\n", hipGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

#endif
