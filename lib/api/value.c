#include "lib/api.h"
#include "lib/api/enqueue.h"

hipError_t api_hipStreamWaitValue32(hipStream_t stream, void *pointer, uint32_t value,
                                    unsigned int flags, uint32_t mask)
{
    return enqueue_values(
        stream, &(struct value_step){hipStreamMemOpWaitValue32, pointer, value, mask, flags}, 1);
}

hipError_t api_hipStreamWaitValue64(hipStream_t stream, void *pointer, uint64_t value,
                                    unsigned int flags, uint64_t mask)
{
    return enqueue_values(
        stream, &(struct value_step){hipStreamMemOpWaitValue64, pointer, value, mask, flags}, 1);
}

/* HIP reserves the flags of a write, and ignores them. */
hipError_t api_hipStreamWriteValue32(hipStream_t stream, void *pointer, uint32_t value,
                                     unsigned int flags)
{
    (void)flags;
    return enqueue_values(stream, &(struct value_step){hipStreamMemOpWriteValue32, pointer, value},
                          1);
}

hipError_t api_hipStreamWriteValue64(hipStream_t stream, void *pointer, uint64_t value,
                                     unsigned int flags)
{
    (void)flags;
    return enqueue_values(stream, &(struct value_step){hipStreamMemOpWriteValue64, pointer, value},
                          1);
}

hipError_t api_hipStreamBatchMemOp(hipStream_t stream, unsigned int count,
                                   hipStreamBatchMemOpParams *operations, unsigned int flags)
{
    struct value_step steps[VALUE_STEP_LIMIT];
    hipError_t error = value_steps_read(operations, count, flags, steps);
    return error ? error : enqueue_values(stream, steps, count);
}
