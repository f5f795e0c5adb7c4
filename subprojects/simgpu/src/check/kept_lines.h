/*
 * A GPU's L2, as far as it holds fine-grained memory that the driver maps as non-coherent (NC). An
 * ordinary read leaves its line there until the next acquire, and nobody else's write updates it.
 * Kernels still work on the memory itself: these copies only serve to notice.
 */
#ifndef SIMGPU_KEPT_LINES_H
#define SIMGPU_KEPT_LINES_H

#include <stdint.h>

/* Returns the offset of the first byte that a real cache could have had out of date, or `size`. */
uint64_t kept_read(unsigned gpu, const unsigned char *host, uint64_t size);

/* The GPU writes these bytes, or reads them past its cache. */
void kept_drop(unsigned gpu, const unsigned char *host, uint64_t size);

void kept_invalidate(unsigned gpu);

#endif
