#include "base/log.h"
#include "lib/abi/entry.h"
#include "lib/api.h"

#include <dlfcn.h>

/* ROCm's profilers are steered through rocTX, which is in the process when one of them is. With
 * none there is nothing to steer, as in CUDA. */
static hipError_t tell_profiler(const char *request)
{
    enum {
        EVERY_THREAD = 0
    };
    int (*send)(uint64_t thread) = (int (*)(uint64_t))dlsym(RTLD_DEFAULT, request);
    int result = send ? send(EVERY_THREAD) : 0;
    return result ? fail(hipErrorNotSupported, "the profiler answered %s with %d", request, result)
                  : hipSuccess;
}

hipError_t api_hipProfilerStart(void)
{
    return tell_profiler("roctxProfilerResume");
}

hipError_t api_hipProfilerStop(void)
{
    return tell_profiler("roctxProfilerPause");
}

const char *api_hipApiName(uint32_t id)
{
    for (size_t i = 0; id != 0 && i < entry_count; i++) {
        if (entry_addresses[i].tracer_id == id)
            return entry_addresses[i].name;
    }
    return "unknown";
}

/* OpenCL's numbers, of the kinds that HIP's calls lead to. */
const char *api_hipGetCmdName(unsigned int kind)
{
    static const struct {
        uint32_t kind;
        const char *name;
    } commands[] = {
        {0, "InternalMarker"},
        {0x11f0, "KernelExecution"},
        {0x11f3, "CopyDeviceToHost"},
        {0x11f4, "CopyHostToDevice"},
        {0x11f5, "CopyDeviceToDevice"},
        {0x11fe, "Marker"},
        {0x1201, "CopyDeviceToHost2D"},
        {0x1202, "CopyHostToDevice2D"},
        {0x1203, "CopyDeviceToDevice2D"},
        {0x1207, "FillBuffer"},
        {0x4501, "StreamWait"},
        {0x4502, "StreamWrite"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (commands[i].kind == kind)
            return commands[i].name;
    }
    return "Unknown command kind";
}

const char *api_amd_dbgapi_get_build_name(void)
{
    return "Aquila " AQUILA_VERSION;
}
