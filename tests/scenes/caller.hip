// With callee.hip, a program whose device code is linked across files (-fgpu-rdc).
#include <hip/hip_runtime.h>

#include <cstdio>

extern __device__ int total;
__device__ int scale(int value);
void launch_from_callee(int term);

__global__ void add_scaled(int term)
{
    total += scale(term);
}

int main()
{
    int value = 100;
    if (hipMemcpyToSymbol(HIP_SYMBOL(total), &value, sizeof(value)))
        return 1;
    add_scaled<<<1, 1>>>(4);
    launch_from_callee(3);
    if (hipMemcpyFromSymbol(&value, HIP_SYMBOL(total), sizeof(value)))
        return 1;
    std::printf("%d\n", value);
    return value == 143 ? 0 : 1;
}
