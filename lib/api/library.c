/* ABI 7's libraries and kernels, which are other names for modules and functions. */
#include "base/handles.h"
#include "lib/api.h"
#include "lib/checks.h"
#include "lib/module/module.h"

static hipError_t check_library(hipLibrary_t library)
{
    return handle_lookup(HANDLE_MODULE, library)
               ? hipSuccess
               : fail(hipErrorInvalidHandle, "%p is not a library, or the library was unloaded",
                      (void *)library);
}

/* Every option is a hint, or steers a compiler, and a code object is already compiled. */
static hipError_t check_options(const void *options, void *const *values, uint32_t count)
{
    return count == 0 || (options && values)
               ? hipSuccess
               : fail(hipErrorInvalidValue, "the list of %u options or of their values is null",
                      count);
}

hipError_t api_hipLibraryLoadData(hipLibrary_t *library, const void *image,
                                  hipJitOption *jit_options, void **jit_values,
                                  unsigned int jit_count, hipLibraryOption *options, void **values,
                                  unsigned int count)
{
    hipError_t error = check_options(jit_options, jit_values, jit_count);
    if (!error)
        error = check_options(options, values, count);
    return error ? error : api_hipModuleLoadData((hipModule_t *)library, image);
}

hipError_t api_hipLibraryLoadFromFile(hipLibrary_t *library, const char *path,
                                      hipJitOption *jit_options, void **jit_values,
                                      unsigned int jit_count, hipLibraryOption *options,
                                      void **values, unsigned int count)
{
    hipError_t error = check_options(jit_options, jit_values, jit_count);
    if (!error)
        error = check_options(options, values, count);
    return error ? error : api_hipModuleLoad((hipModule_t *)library, path);
}

hipError_t api_hipLibraryUnload(hipLibrary_t library)
{
    hipError_t error = check_library(library);
    return error ? error : api_hipModuleUnload((hipModule_t)library);
}

hipError_t api_hipLibraryGetModule(hipModule_t *module, hipLibrary_t library)
{
    hipError_t error = module ? check_library(library) : fail_null(module);
    if (!error)
        *module = (hipModule_t)library;
    return error;
}

hipError_t api_hipLibraryGetKernel(hipKernel_t *kernel, hipLibrary_t library, const char *name)
{
    hipError_t error = check_library(library);
    return error ? error
                 : api_hipModuleGetFunction((hipFunction_t *)kernel, (hipModule_t)library, name);
}

hipError_t api_hipLibraryGetKernelCount(unsigned int *count, hipLibrary_t library)
{
    hipError_t error = check_library(library);
    return error ? error : api_hipModuleGetFunctionCount(count, (hipModule_t)library);
}

hipError_t api_hipLibraryEnumerateKernels(hipKernel_t *kernels, unsigned int room,
                                          hipLibrary_t library)
{
    hipError_t error = check_library(library);
    return error ? error
                 : api_hipModuleEnumerateFunctions((hipFunction_t *)kernels, room,
                                                   (hipModule_t)library);
}

hipError_t api_hipLibraryGetGlobal(void **pointer, size_t *size, hipLibrary_t library,
                                   const char *name)
{
    hipError_t error = check_library(library);
    return error ? error : api_hipModuleGetGlobal(pointer, size, (hipModule_t)library, name);
}

hipError_t api_hipKernelGetFunction(hipFunction_t *function, hipKernel_t kernel)
{
    const struct kernel *resolved = NULL;
    hipError_t error =
        function ? kernel_resolve((hipFunction_t)kernel, &resolved) : fail_null(function);
    if (!error)
        *function = resolved->handle;
    return error;
}

hipError_t api_hipKernelGetName(const char **name, hipKernel_t kernel)
{
    const struct kernel *resolved = NULL;
    hipError_t error = name ? kernel_resolve((hipFunction_t)kernel, &resolved) : fail_null(name);
    if (!error)
        *name = resolved->name;
    return error;
}

hipError_t api_hipKernelGetParamInfo(hipKernel_t kernel, size_t index, size_t *offset, size_t *size)
{
    const struct kernel *resolved = NULL;
    hipError_t error =
        offset ? kernel_resolve((hipFunction_t)kernel, &resolved) : fail_null(offset);
    if (error)
        return error;
    if (index >= resolved->layout.parameter_count)
        return fail(hipErrorInvalidValue, "%.200s has %u parameters, so none has the index %zu",
                    resolved->name, resolved->layout.parameter_count, index);
    *offset = resolved->layout.parameters[index].offset;
    if (size)
        *size = resolved->layout.parameters[index].size;
    return hipSuccess;
}

hipError_t api_hipKernelGetAttribute(int *value, hipFunction_attribute attribute,
                                     hipKernel_t kernel, hipDevice_t device)
{
    const struct kernel *resolved = NULL;
    hipError_t error = value ? kernel_resolve((hipFunction_t)kernel, &resolved) : fail_null(value);
    if (!error && resolved->device != (uint32_t)device)
        error = fail(hipErrorInvalidDevice, "its library was loaded for device %u, not %d",
                     resolved->device, device);
    return error ? error : api_hipFuncGetAttribute(value, attribute, resolved->handle);
}
