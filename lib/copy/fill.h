/* Lowers memsets to operations. */
#ifndef LIB_COPY_FILL_H
#define LIB_COPY_FILL_H

#include "lib/copy/copy.h"

/* A row fits the row pitch, and a slice the slice pitch. */
struct fill_request {
    struct pitched to;
    struct extent extent; /* a row is whole elements */
    uint32_t value;
    uint32_t element_size; /* 1, 2 or 4 bytes */
};

/* Makes the request for one row of `count` elements. */
hipError_t fill_request_of_row(void *to, uint32_t value, uint32_t element_size, size_t count,
                               struct fill_request *request);

hipError_t fill_submit(struct stream *stream, const struct fill_request *request,
                       enum completion completion);

/* Checks a fill that is not empty. `range` receives its memory, which some GPU can reach. */
hipError_t fill_lower(const struct fill_request *request, struct range *range,
                      struct operation *operation);

#endif
