/* Chooses how bytes get from one place to another, and lowers that to operations. */
#ifndef LIB_COPY_H
#define LIB_COPY_H

#include "lib/memory.h"

#include <aquila/hip/memory.h>

enum completion {
    COMPLETE_LATER,   /* the `Async` calls; pageable memory is done with when they return */
    COMPLETE_FOR_HOST /* returns when the host may use the result, if it can see it at all */
};

/* The pointers decide the direction; `kind` is only checked. */
hipError_t copy_linear(struct stream *stream, void *to, const void *from, size_t size,
                       hipMemcpyKind kind, enum completion completion);

#endif
