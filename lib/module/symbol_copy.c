#include "lib/module/symbol_copy.h"

#include "base/log.h"
#include "lib/module/fat_binary.h"

hipError_t symbol_copy_locate(const struct symbol_copy *copy, struct device *device,
                              struct copy_request *request)
{
    hipMemcpyKind kind = copy->kind;
    hipMemcpyKind with_host = copy->writes_symbol ? hipMemcpyHostToDevice : hipMemcpyDeviceToHost;
    if (kind != with_host && kind != hipMemcpyDeviceToDevice &&
        kind != hipMemcpyDeviceToDeviceNoCU && kind != hipMemcpyDefault)
        return fail(hipErrorInvalidMemcpyDirection, "kind %d does not put the symbol on the device",
                    (int)kind);

    struct allocation variable;
    hipError_t error = fat_binary_find_variable(copy->symbol, device, &variable);
    if (error)
        return error;
    if (copy->offset > variable.size || copy->size > variable.size - copy->offset)
        return fail(hipErrorInvalidValue, "%zu bytes at offset %zu do not fit a variable of %zu",
                    copy->size, copy->offset, variable.size);
    void *address = (void *)(variable.base + copy->offset);
    *request = copy_request_of_bytes(copy->writes_symbol ? address : copy->to,
                                     copy->writes_symbol ? copy->from : address, copy->size, kind);
    return hipSuccess;
}

hipError_t symbol_copy_run_alone(struct device *device, const struct copy_request *request)
{
    struct stream *stream = NULL;
    hipError_t error = stream_create_private(&device->streams, &stream);
    if (error)
        return error;
    error = copy_submit(stream, request, COMPLETE_LATER);
    hipError_t completion = stream_destroy(stream);
    return error ? error : completion;
}
