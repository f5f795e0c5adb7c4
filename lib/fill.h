/* Lowers memsets to operations. */
#ifndef LIB_FILL_H
#define LIB_FILL_H

#include "lib/copy.h"

/* Writes `count` elements of 1, 2 or 4 bytes. */
hipError_t fill_linear(struct stream *stream, void *to, uint32_t value, size_t element_size,
                       size_t count, enum completion completion);

/* No pitch is less than what it holds. */
hipError_t fill_box(struct stream *stream, struct strided to, uint8_t value, struct extent extent,
                    enum completion completion);

#endif
