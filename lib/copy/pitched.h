/* The geometry of strided boxes of memory. No extent here is empty. */
#ifndef LIB_COPY_PITCHED_H
#define LIB_COPY_PITCHED_H

#include "aql/operation.h"

/* Moves the box's start to a byte, row and slice. False on overflow. */
bool pitched_advance(struct pitched *box, const uint64_t position[3]);

/* The bytes from its first to its last. `role` names it in the message. */
hipError_t pitched_span_of_rows(const struct pitched *box, const struct extent *extent,
                                const char *role, size_t *span);
static inline hipError_t pitched_span(const struct pitched *box, const struct extent *extent,
                                      const char *role, size_t *span)
{
    *span = extent->size[0];
    return extent_is_linear(extent) ? hipSuccess : pitched_span_of_rows(box, extent, role, span);
}

/* Merges the rows and slices that follow each other without a gap in both boxes. */
void pitched_simplify(struct pitched *a, struct pitched *b, struct extent *extent);

void pitched_copy_on_host(struct pitched to, struct pitched from, const struct extent *extent);

/* Part of a row, whole rows of one slice, or whole slices. Zero is the state before the first. */
struct piece {
    uint64_t position[3];
    struct extent extent;
};

/* Moves on to the next piece of at most `limit` bytes. False after the last. */
bool piece_next(struct piece *piece, const struct extent *whole, size_t limit);

/* The piece within a box, and without gaps at an address. */
struct pitched piece_within(const struct piece *piece, struct pitched box);
struct pitched piece_packed(const struct piece *piece, const void *address);

#endif
