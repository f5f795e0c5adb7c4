/*
 * A GPU's L2, as far as it holds coarse-grained host memory. Kernels work on private copies of such
 * pages, and what they write reaches the host, SDMA and other GPUs only with a system release.
 */
#ifndef SIMGPU_HIDDEN_WRITES_H
#define SIMGPU_HIDDEN_WRITES_H

#include <stdbool.h>
#include <stdint.h>

/* The GPU's copy of a page. It lasts until an eviction, and is only valid where prepared. */
void *hidden_page(unsigned gpu, void *host_page);

/* Makes bytes of one page valid, just before a kernel accesses them. */
void hidden_prepare(unsigned gpu, void *host, unsigned size, bool writes);

void hidden_reveal(unsigned gpu, const void *host, uint64_t size);
void hidden_reveal_all(unsigned gpu);

/* No kernel may be in the middle of a step. */
void hidden_evict_if_full(unsigned gpu);

void hidden_forget(void);

#endif
