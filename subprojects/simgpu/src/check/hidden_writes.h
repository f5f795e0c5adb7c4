/*
 * A GPU's L2, as far as it holds coarse-grained host memory. Kernels work on private copies of such
 * pages, and what they write reaches the host, SDMA and other GPUs only with a system release.
 * What they have read counts as cached, in whole lines, until a system acquire.
 */
#ifndef SIMGPU_HIDDEN_WRITES_H
#define SIMGPU_HIDDEN_WRITES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/util.h"
#include "check/byte_set.h"
#include "isa.h"
#include "memory/vm.h"

enum {
    MARKED_BYTES = 64,
};

/* A bit for each byte of half a line. */
struct line_marks {
    uint64_t cached; /* written, or in a line that was read, since the last invalidation */
    uint64_t written;
};

/* A GPU's copy of a page. Its bytes are only valid where prepared. */
struct page_copy {
    unsigned char *host;
    unsigned char *bytes;
    struct line_marks *lines;
    bool is_hiding; /* it had been written when it was handed out */
};

/* The result serves that kind of access until the next invalidation, reveal or eviction. */
struct page_copy hidden_page(unsigned gpu, void *host_page, bool writes);

/* The copies of as much of the region around `address` as lies in one piece. */
struct isa_window hidden_window(unsigned gpu, const struct region *region, uint64_t address);

unsigned hidden_prepare_any(const struct page_copy *copy, unsigned start, unsigned end,
                            bool writes);

/*
 * Makes the bytes [start, end) valid, just before a kernel accesses them. Returns the first that a
 * real cache could have had out of date, or `end`. Reads within a word are inline, because
 * scattered lanes make millions of them.
 */
static inline unsigned hidden_prepare(const struct page_copy *copy, unsigned start, unsigned end,
                                      bool writes)
{
    unsigned word = start - start % 8;
    if (writes || end > word + 8)
        return hidden_prepare_any(copy, start, end, writes);

    struct line_marks *line = &copy->lines[start / MARKED_BYTES];
    uint64_t mask = byte_set_mask(start, end);
    uint64_t copied;
    uint64_t current;
    memcpy(&copied, copy->bytes + word, sizeof(copied));
    memcpy(&current, copy->host + word, sizeof(current));
    uint64_t changes = (copied ^ current) & byte_set_mask(8 * (start - word), 8 * (end - word));
    bool is_current = !(~line->written & mask) || (!changes && !(~line->cached & mask));
    return is_current ? end : hidden_prepare_any(copy, start, end, writes);
}

static PREFETCHES void hidden_prefetch(const struct page_copy *copy, unsigned offset)
{
    __builtin_prefetch(&copy->lines[offset / MARKED_BYTES]);
    __builtin_prefetch(copy->bytes + offset);
    if (!copy->is_hiding)
        __builtin_prefetch(copy->host + offset);
}

/* Drops what has been read, and keeps what has been written. */
void hidden_invalidate(unsigned gpu);

void hidden_reveal(unsigned gpu, const void *host, uint64_t size);
void hidden_reveal_all(unsigned gpu);

/* No kernel may be in the middle of a step. Returns whether it evicted. */
bool hidden_evict_if_full(unsigned gpu);

void hidden_forget(void);

#endif
