// Built into a code object of each version, for the module tests to load.
#include <hip/hip_runtime.h>

extern "C" {

__device__ unsigned int offset = 1000;

// Each work-item stores a value that depends on its arguments, the variable and the geometry.
__global__ void combine(unsigned int *out, unsigned char small, unsigned long long big)
{
    unsigned int index = blockIdx.x * blockDim.x + threadIdx.x;
    out[index] = offset + small + static_cast<unsigned int>(big >> 32) + gridDim.x * index;
}
}
