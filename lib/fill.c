#include "lib/fill.h"

#include "aql/point.h"
#include "base/log.h"
#include "graph/gate.h"

static uint64_t repeat(uint32_t value, size_t element_size)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * element_size);
    return (value & mask) * (UINT64_MAX / mask);
}

hipError_t fill_linear(struct stream *stream, void *to, uint32_t value, size_t element_size,
                       size_t count, enum completion completion)
{
    size_t size = 0;
    if (__builtin_mul_overflow(count, element_size, &size))
        return fail(hipErrorInvalidValue,
                    "%zu elements of %zu bytes are more than the address space", count,
                    element_size);
    if (size == 0)
        return hipSuccess;

    struct range range;
    const struct agent *gpu = stream->timeline.gpu->agent;
    hipError_t error = range_resolve(to, size, "destination", &range);
    if (!error)
        error = range.is_known ? range_share(&range, gpu)
                               : fail(hipErrorInvalidValue,
                                      "%p was not allocated by HIP, or it has been freed", to);
    if (error)
        return error;

    struct operation operation = {.kind = OPERATION_FILL,
                                  .fill = {.to.address = range.address,
                                           .extent.size = {size, 1, 1},
                                           .pattern = repeat(value, element_size)}};
    struct point point;
    error = gate_submit(stream, &operation, &point);
    /* Stock HIP returns early only for a fill from the start of a device allocation. */
    bool returns_early = completion == COMPLETE_LATER ||
                         (range_owner(&range) == gpu && range.address == range.allocation.base &&
                          !range_is_synchronous(&range));
    return error || returns_early ? error : point_wait(point, REACH_RELEASED);
}
