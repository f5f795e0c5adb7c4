/* The geometry of strided boxes of memory. No extent here is empty. */
#ifndef LIB_COPY_PITCHED_H
#define LIB_COPY_PITCHED_H

#include "aql/operation.h"

/* Moves the box's start to a byte, row and slice. False on overflow. */
bool box_advance(struct strided *box, const uint64_t position[3]);

/* The bytes from its first to its last. `role` names it in the message. */
hipError_t box_span_of_rows(const struct strided *box, const struct extent *extent,
                            const char *role, size_t *span);
static inline hipError_t box_span(const struct strided *box, const struct extent *extent,
                                  const char *role, size_t *span)
{
    *span = extent->size[0];
    return extent_is_linear(extent) ? hipSuccess : box_span_of_rows(box, extent, role, span);
}

/* Merges the rows and slices that follow each other without a gap in both boxes. */
void box_simplify(struct strided *a, struct strided *b, struct extent *extent);

void box_copy_on_host(struct strided to, struct strided from, const struct extent *extent);

/* Part of a row, whole rows of one slice, or whole slices. Zero is the state before the first. */
struct piece {
    uint64_t position[3];
    struct extent extent;
};

/* Moves on to the next piece of at most `limit` bytes. False after the last. */
bool piece_next(struct piece *piece, const struct extent *whole, size_t limit);

/* The piece within a box, and without gaps at an address. */
struct strided piece_within(const struct piece *piece, struct strided box);
struct strided piece_packed(const struct piece *piece, const void *address);

#endif
