#include "lib/api.h"
#include "lib/api/enqueue.h"

static hipError_t fill(void *to, uint32_t value, uint32_t element_size, size_t count,
                       hipStream_t handle, enum completion completion)
{
    struct stream *stream = NULL;
    struct fill_request request;
    hipError_t error = gate_resolve(handle, &stream);
    if (!error)
        error = fill_request_of_row(to, value, element_size, count, &request);
    return error ? error : enqueue_fill(stream, &request, completion);
}

hipError_t api_hipMemset(void *to, int value, size_t size, hipStream_t default_stream)
{
    return fill(to, (uint32_t)value, 1, size, default_stream, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream)
{
    return fill(to, (uint32_t)value, 1, size, stream, COMPLETE_LATER);
}

hipError_t api_hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t count)
{
    return fill(to, value, 1, count, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count,
                                hipStream_t stream)
{
    return fill(to, value, 1, count, stream, COMPLETE_LATER);
}

hipError_t api_hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count)
{
    return fill(to, value, 2, count, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count,
                                 hipStream_t stream)
{
    return fill(to, value, 2, count, stream, COMPLETE_LATER);
}

hipError_t api_hipMemsetD32(hipDeviceptr_t to, int value, size_t count)
{
    return fill(to, (uint32_t)value, 4, count, NULL, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream)
{
    return fill(to, (uint32_t)value, 4, count, stream, COMPLETE_LATER);
}
