/*
 * The host's accesses through a GPU's PCIe BAR, which only the counting mode sees. A write is
 * posted: it may still be on its way until a later read from the same GPU has returned.
 */
#ifndef SIMGPU_BAR_H
#define SIMGPU_BAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "memory/buffer.h"

/* Takes over SIGSEGV and SIGTRAP, if the settings ask for the BAR to be watched. */
void bar_start(void);
bool bar_is_watched(void);

/* The host has mapped a buffer from `offset` on, or is about to lose what it has in a range. */
void bar_mapped(void *address, size_t size, int protection, const struct buffer *buffer,
                uint64_t offset);
void bar_unmapping(void *address, size_t size);

uint64_t bar_reads(void);

/* The offset of the first posted write among bytes at simgpu's own address, or `size`. */
size_t bar_find_posted(unsigned gpu, const void *bytes, size_t size);

/* These surround a fork. The child has nothing mapped. */
void bar_lock(void);
void bar_unlock(void);
void bar_forget(void);

#endif
