#include "base/handles.h"
#include "lib/abi/rtc.h"
#include "lib/api.h"
#include "lib/checks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The result of one of libhiprtc's functions, as HIP's error. */
#define CALL_LINKER(function, ...)                                                          \
    (rtc_find(#function)                                                                    \
         ? translate(#function, ((__typeof__(function) *)rtc_find(#function))(__VA_ARGS__)) \
         : hipErrorNotSupported)

static hipError_t translate(const char *function, int result)
{
    if (result == HIPRTC_SUCCESS)
        return hipSuccess;
    __typeof__(hiprtcGetErrorString) *describe = rtc_find("hiprtcGetErrorString");
    return fail(result == HIPRTC_ERROR_OUT_OF_MEMORY ? hipErrorOutOfMemory
                                                     : hipErrorInvalidConfiguration,
                "the system's %s gave %s; AMD_COMGR_REDIRECT_LOGS=stderr shows the linker's output",
                function, describe ? describe(result) : "an error");
}

static hipError_t check_options(uint32_t count, const hipJitOption *options, void *const *values)
{
    if (count > 0 && (!options || !values))
        return fail(hipErrorInvalidValue, "the list of %u options or of their values is null",
                    count);
    for (uint32_t i = 0; i < count; i++) {
        if (options[i] != hipJitOptionIRtoISAOptExt && options[i] != hipJitOptionIRtoISAOptCountExt)
            return fail(hipErrorInvalidValue, "option %d is not one of AMD's linker",
                        (int)options[i]);
    }
    return hipSuccess;
}

static hipError_t not_a_link(hipError_t error, hipLinkState_t handle)
{
    return fail(error, "%p is not a link, or the link was destroyed", (void *)handle);
}

static hipError_t resolve_input(hipLinkState_t handle, hipJitInputType type, void **link)
{
    if (type == hipJitInputSpirv)
        return fail_loudly(hipErrorNotSupported, "SPIR-V cannot be linked; give LLVM bitcode, from "
                                                 "hipcc -fgpu-rdc or amd-llvm-spirv -r");
    if (type < hipJitInputLLVMBitcode || type > hipJitInputLLVMArchivesOfBundledBitcode)
        return fail(hipErrorInvalidValue, "inputs are LLVM bitcode, and not of type %d", (int)type);
    *link = handle_lookup(HANDLE_LINK, handle);
    return *link ? hipSuccess : not_a_link(hipErrorInvalidHandle, handle);
}

hipError_t api_hipLinkCreate(unsigned int option_count, hipJitOption *options, void **option_values,
                             hipLinkState_t *link)
{
    void *created = NULL;
    void *handle = NULL;
    hipError_t error = link ? check_options(option_count, options, option_values) : fail_null(link);
    if (!error)
        error =
            CALL_LINKER(hiprtcLinkCreate, option_count, (int *)options, option_values, &created);
    if (error)
        return error;
    error = handle_create(HANDLE_LINK, created, &handle);
    if (error)
        (void)CALL_LINKER(hiprtcLinkDestroy, created);
    else
        *link = handle;
    return error;
}

hipError_t api_hipLinkAddData(hipLinkState_t link, hipJitInputType type, void *data, size_t size,
                              const char *name, unsigned int option_count, hipJitOption *options,
                              void **option_values)
{
    void *resolved = NULL;
    hipError_t error = data && size ? resolve_input(link, type, &resolved)
                                    : fail(hipErrorInvalidImage, "the input is null or empty");
    return error ? error
                 : CALL_LINKER(hiprtcLinkAddData, resolved, (int)type, data, size, name,
                               option_count, (int *)options, option_values);
}

hipError_t api_hipLinkAddFile(hipLinkState_t link, hipJitInputType type, const char *path,
                              unsigned int option_count, hipJitOption *options,
                              void **option_values)
{
    void *resolved = NULL;
    hipError_t error =
        link ? resolve_input(link, type, &resolved) : not_a_link(hipErrorInvalidHandle, link);
    if (error || !path)
        return error ? error : fail_null(path);
    if (access(path, R_OK) != 0)
        return fail(hipErrorInvalidConfiguration, "cannot read %.300s: %s", path, strerror(errno));
    return CALL_LINKER(hiprtcLinkAddFile, resolved, (int)type, path, option_count, (int *)options,
                       option_values);
}

hipError_t api_hipLinkComplete(hipLinkState_t link, void **code, size_t *size)
{
    void *resolved = handle_lookup(HANDLE_LINK, link);
    if (!resolved || !code)
        return code ? not_a_link(hipErrorInvalidValue, link) : fail_null(code);
    size_t unwanted = 0;
    return CALL_LINKER(hiprtcLinkComplete, resolved, code, size ? size : &unwanted);
}

hipError_t api_hipLinkDestroy(hipLinkState_t link)
{
    void *resolved = handle_destroy(HANDLE_LINK, link);
    return resolved ? CALL_LINKER(hiprtcLinkDestroy, resolved)
                    : not_a_link(hipErrorInvalidValue, link);
}
