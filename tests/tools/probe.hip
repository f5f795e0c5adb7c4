// Makes one call and prints HIP's name for the result. It is built for a GPU that no test has.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>
#include <dlfcn.h>

__global__ void nothing()
{
}

int main(int count, char **arguments)
{
    const char *action = count > 1 ? arguments[1] : "";
    hipError_t result = hipErrorUnknown;
    if (std::strcmp(action, "count") == 0) {
        int devices = -1;
        result = hipGetDeviceCount(&devices);
        // Once more, since the cause must be printed only once.
        (void)hipDeviceSynchronize();
        std::printf("%d ", devices);
    } else if (std::strcmp(action, "launch") == 0) {
        for (int i = 0; i < 3; i++)
            nothing<<<1, 1>>>();
        result = hipGetLastError();
    } else if (std::strcmp(action, "load") == 0 && count > 2) {
        auto module = reinterpret_cast<hipModule_t>(arguments);
        result = hipModuleLoad(&module, arguments[2]);
        std::printf("%s ", module ? "handle" : "null");
    } else if (std::strcmp(action, "open") == 0 && count > 2) {
        // Which runtime a name leads to, and of which ABI.
        void *library = dlopen(arguments[2], RTLD_NOW);
        void *get_version = library ? dlsym(library, "hipRuntimeGetVersion") : nullptr;
        int version = 0;
        if (get_version)
            result = reinterpret_cast<hipError_t (*)(int *)>(get_version)(&version);
        std::printf("%s %d ", library && dlsym(library, "aquila_version") ? "aquila" : "other",
                    version / 10000000);
    } else if (std::strcmp(action, "start") == 0 && count > 2) {
        if (void *init = dlsym(dlopen(arguments[2], RTLD_NOW), "hipInit"))
            result = reinterpret_cast<hipError_t (*)(unsigned int)>(init)(0);
    }
    std::puts(hipGetErrorName(result));
    return 0;
}
