#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/checks.h"
#include "lib/module/fat_binary.h"
#include "lib/module/symbol_copy.h"

hipError_t api_hipGetSymbolAddress(void **pointer, const void *symbol)
{
    struct allocation variable;
    hipError_t error = pointer ? fat_binary_find_variable(symbol, device_current(), &variable)
                               : fail_null(pointer);
    if (!error)
        *pointer = (void *)variable.base;
    return error;
}

hipError_t api_hipGetSymbolSize(size_t *size, const void *symbol)
{
    struct allocation variable;
    hipError_t error =
        size ? fat_binary_find_variable(symbol, device_current(), &variable) : fail_null(size);
    if (!error)
        *size = variable.size;
    return error;
}

static hipError_t copy_symbol(struct symbol_copy copy, hipStream_t handle,
                              enum completion completion)
{
    struct copy_request request;
    hipError_t error = symbol_copy_locate(&copy, device_current(), &request);
    return error ? error : enqueue_copy(handle, &request, completion);
}

hipError_t api_hipMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                                 hipMemcpyKind kind, hipStream_t default_stream)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, NULL, from, true, kind},
                       default_stream, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                      size_t offset, hipMemcpyKind kind, hipStream_t stream)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, NULL, from, true, kind}, stream,
                       COMPLETE_LATER);
}

hipError_t api_hipMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                   hipMemcpyKind kind, hipStream_t default_stream)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, to, NULL, false, kind},
                       default_stream, COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                        hipMemcpyKind kind, hipStream_t stream)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, to, NULL, false, kind}, stream,
                       COMPLETE_LATER);
}
