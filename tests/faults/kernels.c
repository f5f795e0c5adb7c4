/* Compiled for the GPU: a kernel that traps. */
#include "kokkos_name.h"

__attribute__((amdgpu_kernel, visibility("protected"))) void
advect(int unused) __asm__(KOKKOS_NAME);

__attribute__((amdgpu_kernel, visibility("protected"))) void advect(int unused)
{
    (void)unused;
    __builtin_trap();
}
