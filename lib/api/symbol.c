#include "graph/gate.h"
#include "lib/api.h"
#include "lib/api/checks.h"
#include "lib/copy.h"
#include "lib/registry.h"

hipError_t api_hipGetSymbolAddress(void **pointer, const void *symbol)
{
    struct allocation variable;
    hipError_t error =
        pointer ? registry_find_variable(symbol, device_current(), &variable) : fail_null(pointer);
    if (!error)
        *pointer = (void *)variable.base;
    return error;
}

hipError_t api_hipGetSymbolSize(size_t *size, const void *symbol)
{
    struct allocation variable;
    hipError_t error =
        size ? registry_find_variable(symbol, device_current(), &variable) : fail_null(size);
    if (!error)
        *size = variable.size;
    return error;
}

struct symbol_copy {
    const void *symbol;
    size_t offset;
    size_t size;
    /* One is the other side of the copy; the symbol takes the place of the other. */
    void *to;
    const void *from;
    bool writes_symbol;
    hipMemcpyKind kind;
};

static hipError_t copy_symbol(struct symbol_copy copy, hipStream_t handle,
                              enum completion completion)
{
    hipMemcpyKind with_host = copy.writes_symbol ? hipMemcpyHostToDevice : hipMemcpyDeviceToHost;
    if (copy.kind != with_host && copy.kind != hipMemcpyDeviceToDevice &&
        copy.kind != hipMemcpyDeviceToDeviceNoCU && copy.kind != hipMemcpyDefault)
        return fail(hipErrorInvalidMemcpyDirection, "kind %d does not put the symbol on the device",
                    (int)copy.kind);

    struct stream *stream = NULL;
    struct allocation variable;
    hipError_t error = gate_resolve(handle, &stream);
    if (!error)
        error = registry_find_variable(copy.symbol, device_current(), &variable);
    if (error)
        return error;
    if (copy.offset > variable.size || copy.size > variable.size - copy.offset)
        return fail(hipErrorInvalidValue, "%zu bytes at offset %zu do not fit a variable of %zu",
                    copy.size, copy.offset, variable.size);
    void *address = (void *)(variable.base + copy.offset);
    return copy_linear(stream, copy.writes_symbol ? address : copy.to,
                       copy.writes_symbol ? copy.from : address, copy.size, copy.kind, completion);
}

hipError_t api_hipMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                                 hipMemcpyKind kind)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, NULL, from, true, kind}, NULL,
                       COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                      size_t offset, hipMemcpyKind kind, hipStream_t stream)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, NULL, from, true, kind}, stream,
                       COMPLETE_LATER);
}

hipError_t api_hipMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                   hipMemcpyKind kind)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, to, NULL, false, kind}, NULL,
                       COMPLETE_FOR_HOST);
}

hipError_t api_hipMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                        hipMemcpyKind kind, hipStream_t stream)
{
    return copy_symbol((struct symbol_copy){symbol, offset, size, to, NULL, false, kind}, stream,
                       COMPLETE_LATER);
}
