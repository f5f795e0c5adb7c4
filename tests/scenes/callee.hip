#include <hip/hip_runtime.h>

__device__ int total;

__device__ int scale(int value)
{
    return 10 * value;
}

__global__ void add_plain(int term)
{
    total += term;
}

void launch_from_callee(int term)
{
    add_plain<<<1, 1>>>(term);
}
