#include "lib/api.h"
#include "lib/api/enqueue.h"

static hipError_t copy(void *to, const void *from, size_t size, hipMemcpyKind kind,
                       hipStream_t handle, enum completion completion)
{
    struct copy_request request = copy_request_of_bytes(to, from, size, kind);
    return enqueue_copy(handle, &request, completion);
}

hipError_t api_hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind,
                         hipStream_t default_stream)
{
    return copy(to, from, size, kind, default_stream, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyWithStream(void *to, const void *from, size_t size, hipMemcpyKind kind,
                                   hipStream_t stream)
{
    return copy(to, from, size, kind, stream, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                              hipStream_t stream)
{
    return copy(to, from, size, kind, stream, COMPLETE_LATER);
}

hipError_t api_hipMemcpyHtoD(hipDeviceptr_t to, const void *from, size_t size)
{
    return api_hipMemcpy(to, from, size, hipMemcpyHostToDevice, NULL);
}

hipError_t api_hipMemcpyHtoDAsync(hipDeviceptr_t to, const void *from, size_t size,
                                  hipStream_t stream)
{
    return api_hipMemcpyAsync(to, from, size, hipMemcpyHostToDevice, stream);
}

hipError_t api_hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t size)
{
    return api_hipMemcpy(to, from, size, hipMemcpyDeviceToHost, NULL);
}

hipError_t api_hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t size, hipStream_t stream)
{
    return api_hipMemcpyAsync(to, from, size, hipMemcpyDeviceToHost, stream);
}

hipError_t api_hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t size)
{
    return api_hipMemcpy(to, from, size, hipMemcpyDeviceToDevice, NULL);
}

hipError_t api_hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size,
                                  hipStream_t stream)
{
    return api_hipMemcpyAsync(to, from, size, hipMemcpyDeviceToDevice, stream);
}
