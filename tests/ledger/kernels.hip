#include <hip/hip_runtime.h>

#include "kernels.h"

KERNEL(add)
{
    words[threadIdx.x] += value;
}

KERNEL(put)
{
    __hip_atomic_store(words, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

KERNEL(spin)
{
    while (__hip_atomic_load(words, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM) < value)
        __builtin_amdgcn_s_sleep(100);
}

KERNEL(use_scratch)
{
    volatile int table[8];
    for (int i = 0; i < 8; i++)
        table[i] = i;
    words[threadIdx.x] = table[value];
}

KERNEL(find_kernargs)
{
    static_cast<void>(value);
#ifdef __HIP_DEVICE_COMPILE__
    *reinterpret_cast<uintptr_t *>(words) = (uintptr_t)__builtin_amdgcn_kernarg_segment_ptr();
#else
    static_cast<void>(words);
#endif
}

KERNEL(receive)
{
    __hip_atomic_store(&words[RECEIVE_READY], words[0] + 1, __ATOMIC_RELAXED,
                       __HIP_MEMORY_SCOPE_SYSTEM);
    while (!__hip_atomic_load(&words[RECEIVE_GO], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM))
        __builtin_amdgcn_s_sleep(100);
    asm volatile("" : : : "memory");
    words[RECEIVE_RESULT] = words[value];
}
