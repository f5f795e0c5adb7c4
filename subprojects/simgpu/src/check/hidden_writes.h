/*
 * A GPU's L2, as far as it holds coarse-grained host memory. Kernels work on private copies of such
 * pages, and what they write reaches the host, SDMA and other GPUs only with a system release.
 * What they have read counts as cached until a system acquire.
 */
#ifndef SIMGPU_HIDDEN_WRITES_H
#define SIMGPU_HIDDEN_WRITES_H

#include <stdbool.h>
#include <stdint.h>

/* The GPU's copy of a page. It lasts until an eviction, and is only valid where prepared. */
void *hidden_page(unsigned gpu, void *host_page);

/*
 * Makes bytes of one page valid, just before a kernel accesses them. Returns the offset of the
 * first that a real cache could have had out of date, or `size`.
 */
unsigned hidden_prepare(unsigned gpu, void *host, unsigned size, bool writes);

/* Drops what has been read, and keeps what has been written. */
void hidden_invalidate(unsigned gpu);

void hidden_reveal(unsigned gpu, const void *host, uint64_t size);
void hidden_reveal_all(unsigned gpu);

/* No kernel may be in the middle of a step. */
void hidden_evict_if_full(unsigned gpu);

void hidden_forget(void);

#endif
