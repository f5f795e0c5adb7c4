#include "aql/operation.h"

#include "aql/signal.h"

#include <string.h>

static bool is_inline_copy(const struct operation *operation)
{
    return operation->kind == OPERATION_COPY && operation->copy.method == COPY_INLINE;
}

size_t operation_extra_bytes(const struct operation *operation)
{
    if (operation->kind == OPERATION_DISPATCH)
        return operation->dispatch.argument_bytes;
    return is_inline_copy(operation) ? operation->copy.extent.size[0] : 0;
}

void operation_clone(struct operation *clone, void *extra, const struct operation *operation)
{
    size_t size = operation_extra_bytes(operation);
    *clone = *operation;
    if (operation->kind == OPERATION_DISPATCH) {
        INVARIANT(operation->dispatch.payload_bytes == 0);
        clone->dispatch.arguments = memcpy(extra, operation->dispatch.arguments, size);
    } else if (is_inline_copy(operation)) {
        clone->copy.from.address =
            (uintptr_t)memcpy(extra, (const void *)operation->copy.from.address, size);
    } else if (operation->kind == OPERATION_MARKER) {
        signal_retain(operation->marker.timestamp);
    }
}

void operation_finish_clone(struct operation *clone)
{
    if (clone->kind == OPERATION_MARKER)
        signal_release(clone->marker.timestamp);
}
