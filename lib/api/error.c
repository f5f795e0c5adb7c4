#include "base/log.h"
#include "base/thread.h"
#include "lib/api.h"
#include "lib/error_names.h"

hipError_t api_hipGetLastError(void)
{
    hipError_t error = this_thread.last_error;
    this_thread.last_error = hipSuccess;
    return error;
}

hipError_t api_hipPeekAtLastError(void)
{
    return this_thread.last_error;
}

const char *api_hipGetErrorName(hipError_t error)
{
    return error_name(error);
}

const char *api_hipGetErrorString(hipError_t error)
{
    return error_description(error);
}

static hipError_t give_text(hipError_t error, const char *text, const char **out)
{
    if (out)
        *out = text;
    return out && error_is_known(error) ? hipSuccess : hipErrorInvalidValue;
}

hipError_t api_hipDrvGetErrorName(hipError_t error, const char **name)
{
    return give_text(error, error_name(error), name);
}

hipError_t api_hipDrvGetErrorString(hipError_t error, const char **description)
{
    return give_text(error, error_description(error), description);
}

const char *api_aquila_last_error_message(void)
{
    return failure_message();
}
