/* Chooses how bytes get from one place to another, and lowers that to operations. */
#ifndef LIB_COPY_COPY_H
#define LIB_COPY_COPY_H

#include "lib/copy/pitched.h"
#include "lib/memory/allocate.h"

#include <aquila/hip/memory.h>

enum completion {
    COMPLETE_LATER,   /* the `Async` calls; pageable memory is done with when they return */
    COMPLETE_FOR_HOST /* returns when the host may use the result, if it can see it at all */
};

/* The pointers decide the direction; `kind` is only checked. No pitch is less than what it holds.
 */
struct copy_request {
    struct pitched to;
    struct pitched from;
    struct extent extent;
    hipMemcpyKind kind;
};

static inline struct copy_request copy_request_of_bytes(void *to, const void *from, size_t size,
                                                        hipMemcpyKind kind)
{
    return (struct copy_request){
        {.address = (uintptr_t)to}, {.address = (uintptr_t)from}, {{size, 1, 1}}, kind};
}

hipError_t copy_submit(struct stream *stream, const struct copy_request *request,
                       enum completion completion);

/* How a copy that is not empty would be made, for a graph node. */
struct copy_route {
    const struct agent *gpu; /* the one preferred, unless only others own its memory */
    bool is_direct;          /* if so, it is this operation; if not, the host has a part in it */
    bool is_upload;          /* from pageable memory to that GPU's own */
    bool writes_pageable;
    struct operation operation;
};

hipError_t copy_find_route(const struct agent *preferred, const struct copy_request *request,
                           struct copy_route *route);

#endif
