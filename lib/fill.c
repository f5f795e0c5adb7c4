#include "lib/fill.h"

#include "aql/point.h"
#include "base/log.h"
#include "graph/gate.h"

static uint64_t repeat(uint32_t value, size_t element_size)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * element_size);
    return (value & mask) * (UINT64_MAX / mask);
}

static hipError_t fill(struct stream *stream, struct strided to, uint64_t pattern,
                       struct extent extent, enum completion completion)
{
    if (extent_is_empty(&extent))
        return hipSuccess;

    struct range range;
    size_t span = 0;
    const void *pointer = (const void *)to.address;
    const struct agent *gpu = stream->timeline.gpu->agent;
    hipError_t error = box_span(to, &extent, "destination", &span);
    if (!error)
        error = range_resolve(pointer, span, "destination", &range);
    if (!error)
        error = range.is_known ? range_share(&range, gpu)
                               : fail(hipErrorInvalidValue,
                                      "%p was not allocated by HIP, or it has been freed", pointer);
    if (error)
        return error;

    to.address = range.address;
    box_simplify(&to, &to, &extent);
    struct operation operation = {.kind = OPERATION_FILL, .fill = {to, extent, pattern}};
    struct point point;
    error = gate_submit(stream, &operation, &point);
    /* Stock HIP returns early only for a fill from the start of a device allocation. */
    bool returns_early = completion == COMPLETE_LATER ||
                         (range_owner(&range) == gpu && range.address == range.allocation.base &&
                          !range_is_synchronous(&range));
    return error || returns_early ? error : point_wait(point, REACH_RELEASED);
}

hipError_t fill_linear(struct stream *stream, void *to, uint32_t value, size_t element_size,
                       size_t count, enum completion completion)
{
    size_t size = 0;
    if (__builtin_mul_overflow(count, element_size, &size))
        return fail(hipErrorInvalidValue,
                    "%zu elements of %zu bytes are more than the address space", count,
                    element_size);
    return fill(stream, (struct strided){.address = (uintptr_t)to}, repeat(value, element_size),
                (struct extent){{size, 1, 1}}, completion);
}

hipError_t fill_box(struct stream *stream, struct strided to, uint8_t value, struct extent extent,
                    enum completion completion)
{
    return fill(stream, to, repeat(value, 1), extent, completion);
}
