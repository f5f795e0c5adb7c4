// What the kernels of the API tests lack: one that calls on the host while it runs.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void print_dot(int *length)
{
    *length = printf(".");
}

#ifndef __HIP_DEVICE_COMPILE__
extern "C" {
extern void *const print_dot_stub = reinterpret_cast<void *>(print_dot);
}
#endif
