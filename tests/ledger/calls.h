/* Calls of HIP that end the program if they fail. */
#ifndef TESTS_LEDGER_CALLS_H
#define TESTS_LEDGER_CALLS_H

#include "kernels.h"

#include <err.h>
#include <hip/hip_runtime_api.h>
#include <stdlib.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define REQUIRE(fact) \
    ((fact) ? (void)0 : errx(EXIT_FAILURE, "%s:%d: %s does not hold", __FILE__, __LINE__, #fact))
#define OK(call) require_success(call, #call)

static inline void require_success(hipError_t error, const char *call)
{
    if (error != hipSuccess)
        errx(EXIT_FAILURE, "%s: %s", call, hipGetErrorName(error));
}

#define ONE ((dim3){1, 1, 1})

/* One work-item. */
static inline hipError_t launch(hipStream_t stream, const void *kernel, void *words, int value)
{
    return hipLaunchKernel(kernel, ONE, ONE, (void *[]){&words, &value}, 0, stream);
}

#endif
