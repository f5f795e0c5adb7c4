#include "base/log.h"
#include "base/thread.h"
#include "lib/abi/abi.h"
#include "lib/abi/error_names.h"
#include "lib/api.h"

static hipError_t *last_error(void)
{
    return abi.keeps_last_error ? &this_thread.unread_error : &this_thread.last_result;
}

static hipError_t take(hipError_t *record)
{
    hipError_t error = *record;
    *record = hipSuccess;
    return error;
}

hipError_t api_hipGetLastError(void)
{
    return take(last_error());
}

hipError_t api_hipPeekAtLastError(void)
{
    return *last_error();
}

hipError_t api_hipExtGetLastError(void)
{
    return take(&this_thread.last_result);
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
