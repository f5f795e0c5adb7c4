/* The processor instructions that C11 has no word for. ROCr runs on x86-64 hosts only. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

#ifndef __x86_64__
#error "The fences for device memory are written for x86-64."
#endif

#include "base/compiler.h"

static inline void cpu_pause(void)
{
    __builtin_ia32_pause();
}

/* Orders write-combined stores, which a C11 release does not. */
static inline void cpu_store_fence(void)
{
    __asm__ volatile("sfence" ::: "memory");
}

/* Orders write-combined stores before later loads as well. */
static inline void cpu_full_fence(void)
{
    __asm__ volatile("mfence" ::: "memory");
}

/* Starts to take a line from whichever cache holds it, so that a later store does not wait. */
static inline void cpu_prefetch_for_write(const void *address)
{
    __asm__ volatile("prefetchw %0" ::"m"(*(const char *)address));
}

static inline void cpu_prefetch_lines_for_write(const void *start, size_t count)
{
    for (size_t line = 0; line < count; line++)
        cpu_prefetch_for_write((const char *)start + line * CACHE_LINE);
}

#endif
