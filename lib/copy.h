/* Chooses how bytes get from one place to another, and lowers that to operations. */
#ifndef LIB_COPY_H
#define LIB_COPY_H

#include "lib/box.h"
#include "lib/memory.h"

#include <aquila/hip/memory.h>

enum completion {
    COMPLETE_LATER,   /* the `Async` calls; pageable memory is done with when they return */
    COMPLETE_FOR_HOST /* returns when the host may use the result, if it can see it at all */
};

/* The pointers decide the direction; `kind` is only checked. No pitch is less than what it holds.
 */
hipError_t copy_box(struct stream *stream, struct strided to, struct strided from,
                    struct extent extent, hipMemcpyKind kind, enum completion completion);

static inline hipError_t copy_linear(struct stream *stream, void *to, const void *from, size_t size,
                                     hipMemcpyKind kind, enum completion completion)
{
    return copy_box(stream, (struct strided){.address = (uintptr_t)to},
                    (struct strided){.address = (uintptr_t)from}, (struct extent){{size, 1, 1}},
                    kind, completion);
}

#endif
