/* Lowers memsets to operations. */
#ifndef LIB_FILL_H
#define LIB_FILL_H

#include "lib/copy.h"

/* Writes `count` elements of 1, 2 or 4 bytes. */
hipError_t fill_linear(struct stream *stream, void *to, uint32_t value, size_t element_size,
                       size_t count, enum completion completion);

#endif
