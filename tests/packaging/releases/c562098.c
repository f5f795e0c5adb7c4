/* A program for the release that gave each ABI a package of its own. It is never changed.
 *
 *   cc c562098.c $(pkg-config --cflags --libs aquila-hip7) -o program && ./program saxpy.co
 */
#include <aquila/aquila.h>
#include <aquila/hip7.h>

#include <stdio.h>
#include <stdlib.h>

#define MUST(condition) must(condition, #condition)

enum {
    THREADS = 64
};

static void must(int holds, const char *condition)
{
    if (!holds) {
        printf("%s: %s\nFAIL\n", condition, aquila_last_error_message());
        exit(EXIT_FAILURE);
    }
}

int main(int count, char **arguments)
{
    int version = 0;
    hipLibrary_t library = NULL;
    hipKernel_t kernel = NULL;
    hipFunction_t function = NULL;
    MUST(count == 2 && !hipRuntimeGetVersion(&version) && version / 10000000 == 7);
    MUST(!hipLibraryLoadFromFile(&library, arguments[1], NULL, NULL, 0, NULL, NULL, 0));
    MUST(!hipLibraryGetKernel(&kernel, library, "saxpy"));
    MUST(!hipKernelGetFunction(&function, kernel));

    float numbers[THREADS];
    for (int i = 0; i < THREADS; i++)
        numbers[i] = (float)i;
    void *sums = NULL;
    void *terms = NULL;
    hipStream_t stream = NULL;
    hipMemcpyAttributes in_order = {.srcAccessOrder = hipMemcpySrcAccessOrderStream};
    MUST(!hipMalloc(&sums, sizeof(numbers)) && !hipMalloc(&terms, sizeof(numbers)));
    MUST(!hipStreamCreate(&stream));
    MUST(!hipMemcpyBatchAsync((void *[]){sums, terms}, (void *[]){numbers, numbers},
                              (size_t[]){sizeof(numbers), sizeof(numbers)}, 2, &in_order,
                              &(size_t){0}, 1, NULL, stream));

    const HIP_LAUNCH_CONFIG config = {1, 1, 1, THREADS, 1, 1, 0, stream, NULL, 0};
    void *values[] = {(void *)&sums, (void *)&terms, &(float){2}, &(unsigned int){THREADS}};
    MUST(!hipDrvLaunchKernelEx(&config, function, values, NULL) && !hipStreamSynchronize(stream));
    MUST(!hipMemcpy(numbers, sums, sizeof(numbers), hipMemcpyDeviceToHost));
    for (int i = 0; i < THREADS; i++)
        MUST(numbers[i] == (float)(3 * i));

    MUST(!hipFree(sums) && !hipFree(terms) && !hipStreamDestroy(stream));
    MUST(!hipLibraryUnload(library));
    printf("Aquila %s\nPASS\n", aquila_version());
    return EXIT_SUCCESS;
}
