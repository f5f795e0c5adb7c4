/* usage: loading LIBRARY
 * Loads the code of a library's first kernel onto every GPU, from a thread for each as RCCL does,
 * and prints the seconds that this takes on the clock and on the CPUs. */
#include "timing.h"

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GPU_LIMIT = 64
};

typedef void register_function(void **binary, const void *stub, const char *host_name,
                               const char *name, unsigned int thread_limit, void *thread_index,
                               void *block_index, void *block, void *grid, int *warp_size);
register_function __hipRegisterFunction;

static const void *first_stub;

/* A library does not export its kernels, so this listens while it registers them. */
void __hipRegisterFunction(void **binary, const void *stub, const char *host_name, const char *name,
                           unsigned int thread_limit, void *thread_index, void *block_index,
                           void *block, void *grid, int *warp_size)
{
    first_stub = first_stub ? first_stub : stub;
    ((register_function *)dlsym(RTLD_NEXT, "__hipRegisterFunction"))(
        binary, stub, host_name, name, thread_limit, thread_index, block_index, block, grid,
        warp_size);
}

static void insist(int holds, const char *what)
{
    if (holds)
        return;
    (void)fprintf(stderr, "loading: cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static void *load(void *device)
{
    hipFuncAttributes attributes;
    insist(hipSetDevice((int)(intptr_t)device) == hipSuccess &&
               hipFuncGetAttributes(&attributes, first_stub) == hipSuccess,
           "load the code");
    return NULL;
}

int main(int count, char **arguments)
{
    int gpus = 0;
    pthread_t threads[GPU_LIMIT];
    insist(count == 2 && dlopen(arguments[1], RTLD_NOW) && first_stub, "open a HIP library");
    insist(hipGetDeviceCount(&gpus) == hipSuccess && gpus <= GPU_LIMIT, "count the GPUs");

    double wall = nanoseconds();
    double cpu = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (intptr_t i = 0; i < gpus; i++)
        insist(pthread_create(&threads[i], NULL, load, (void *)i) == 0, "start a thread");
    for (int i = 0; i < gpus; i++)
        pthread_join(threads[i], NULL);
    printf("Wall time, s\t%f\nCPU time, s\t%f\n", (nanoseconds() - wall) / 1e9,
           (nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu) / 1e9);
    return EXIT_SUCCESS;
}
