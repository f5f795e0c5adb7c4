/* Compiled for the GPU: kernels that do nothing, one with a name that no source language allows. */
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected")))

KERNEL void plain(void)
{
}

KERNEL void awkward(void) __asm__("a\"];b\\&<\xff");
KERNEL void awkward(void)
{
}
