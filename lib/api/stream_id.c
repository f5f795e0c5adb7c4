#include "graph/gate.h"
#include "lib/api.h"
#include "lib/api/checks.h"

hipError_t api_hipStreamGetId(hipStream_t stream, unsigned long long *id)
{
    struct stream *resolved = NULL;
    hipError_t error = id ? gate_resolve(stream, &resolved) : fail_null(id);
    if (!error)
        *id = resolved->id;
    return error;
}
