// Built with -mprintf-kind=buffered. It prints each launch's result after the launch's own output.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void report(const char *format, int *failures)
{
    int item = static_cast<int>(threadIdx.x);
    if (printf("item: %d, %s, %.1f, %s\n", item, "a literal", item / 2.0, format) != 0)
        ++*failures;
    if (item == 0)
        printf(format, 7);
}

int main()
{
    char *text = nullptr;
    int *failures = nullptr;
    hipStream_t stream = nullptr;
    if (hipHostMalloc(&text, 16) || hipHostMalloc(&failures, sizeof(int)) ||
        hipStreamCreate(&stream))
        return 1;
    (void)std::snprintf(text, 16, "<%%d>");
    for (int items = 2; items <= 3; items++) {
        *failures = 0;
        report<<<1, items, 0, stream>>>(text, failures);
        std::printf(" %s %d\n", hipGetErrorName(hipGetLastError()), *failures);
    }
    if (hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal))
        return 1;
    report<<<1, 1, 0, stream>>>(text, failures);
    hipGraph_t graph = nullptr;
    hipError_t error = hipGetLastError();
    error = error ? error : hipStreamEndCapture(stream, &graph);
    std::printf("%s\n", hipGetErrorName(error));
    return 0;
}
