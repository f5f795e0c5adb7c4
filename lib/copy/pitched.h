/* The geometry of pitched memory. No extent here is empty. */
#ifndef LIB_COPY_PITCHED_H
#define LIB_COPY_PITCHED_H

#include "aql/operation.h"

/* Moves the address on by a byte, row and slice, and returns false on overflow. */
bool pitched_advance(struct pitched *memory, const uint64_t position[3]);

/* Gives the distance from the first byte to past the last. `role` names the memory in a message. */
hipError_t pitched_span_of_rows(const struct pitched *memory, const struct extent *extent,
                                const char *role, size_t *span);
static inline hipError_t pitched_span(const struct pitched *memory, const struct extent *extent,
                                      const char *role, size_t *span)
{
    *span = extent->size[0];
    return extent_is_linear(extent) ? hipSuccess : pitched_span_of_rows(memory, extent, role, span);
}

/* Merges the rows and slices that follow each other without a gap in both `a` and `b`. */
void pitched_simplify(struct pitched *a, struct pitched *b, struct extent *extent);

void pitched_copy_on_host(struct pitched to, struct pitched from, const struct extent *extent);

/* A piece is part of a row, whole rows of one slice, or whole slices. It starts zeroed. */
struct piece {
    uint64_t position[3];
    struct extent extent;
};

/* Moves on to the next piece of at most `limit` bytes, and returns false after the last. */
bool piece_next(struct piece *piece, const struct extent *whole, size_t limit);

/* Locates the piece within pitched memory. */
struct pitched piece_within(const struct piece *piece, struct pitched memory);

/* Lays the piece out at `address` without gaps. */
struct pitched piece_packed(const struct piece *piece, const void *address);

#endif
