// The kernel that embedded.c loads: hipcc --genco --offload-arch=gfx942 saxpy.hip -o saxpy.co
#include <hip/hip_runtime.h>

extern "C" __global__ void saxpy(float *y, const float *x, float a, unsigned int count)
{
    unsigned int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}
