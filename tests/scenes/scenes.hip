// Things that take a process of their own. The first argument names one, and it prints what it saw.
#include "shared.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

// Recursion leaves the stack's size to the runtime.
__device__ __noinline__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void recurse(int *word)
{
    *word = fibonacci(*word);
}

__global__ void dawdle(int *word)
{
    for (int i = 0; i < 100; i++)
        __builtin_amdgcn_s_sleep(1);
    *word = 7;
}

namespace
{

int *word;

void check(hipError_t error)
{
    if (error != hipSuccess) {
        std::printf("%s\n", hipGetErrorName(error));
        (void)std::fflush(stdout);
        _exit(EXIT_FAILURE);
    }
}

void start()
{
    check(hipHostMalloc(&word, sizeof(*word), hipHostMallocNonCoherent));
    *word = 0;
}

void show()
{
    check(hipGetLastError());
    check(hipDeviceSynchronize());
    std::printf("%d\n", *word);
}

// Constructed before the first HIP call, so it is destroyed after anything that call sets up.
struct LastWords {
    bool wanted = false;
    ~LastWords()
    {
        if (!wanted)
            return;
        show();
        check(hipMemsetD32(word, 8, 1));
        show();
        check(hipHostFree(word));
    }
} last_words;

void load_and_unload(const char *path)
{
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen(path, RTLD_NOW);
        void *launch = plugin ? dlsym(plugin, "plugin_launch") : nullptr;
        if (!launch)
            check(hipErrorFileNotFound);
        else
            reinterpret_cast<void (*)(int *)>(launch)(word);
        if (plugin)
            dlclose(plugin);
        add<<<1, 1>>>(word, 1);
    }
    show();
}

void read_constructed(const char *path)
{
    hipModule_t module = nullptr;
    hipDeviceptr_t variable = nullptr;
    size_t size = 0;
    check(hipModuleLoad(&module, path));
    check(hipModuleGetGlobal(&variable, &size, module, "constructed"));
    check(hipMemcpyDtoH(word, variable, size));
    check(hipModuleUnload(module));
    show();
}

// Small blocks fill the device, a launch still works, and then one block takes their place.
void exhaust_memory()
{
    constexpr size_t block_bytes = 500 << 10;
    static void *blocks[1000];
    size_t count = 0;
    add<<<1, 1>>>(word, 1);
    hipError_t error = hipSuccess;
    while (count < 1000 && (error = hipMalloc(&blocks[count], block_bytes)) == hipSuccess)
        count++;
    std::printf("%s\n", hipGetErrorName(error));

    hipStream_t stream = nullptr;
    check(hipStreamCreate(&stream));
    add<<<1, 1, 0, stream>>>(word, 1);
    show();
    for (size_t i = 0; i < count; i++)
        check(hipFree(blocks[i]));
    check(hipMalloc(&blocks[0], count * block_bytes));
}

void fork_first()
{
    pid_t child = fork();
    if (child > 0)
        waitpid(child, nullptr, 0);
    start();
    add<<<1, 1>>>(word, child ? 2 : 1);
    show();
}

} // namespace

int main(int count, char **arguments)
{
    auto is = [=](const char *name) { return count > 1 && std::strcmp(arguments[1], name) == 0; };
    if (is("fork")) {
        fork_first();
        return 0;
    }
    start();
    if (is("no-wait")) {
        dawdle<<<1, 1>>>(word);
        std::printf("%d\n", *word);
    } else if (is("exit")) {
        dawdle<<<1, 1>>>(word);
        last_words.wanted = true;
    } else if (is("plugin") && count > 2) {
        load_and_unload(arguments[2]);
    } else if (is("constructor") && count > 2) {
        read_constructed(arguments[2]);
    } else if (is("recursion")) {
        *word = 10;
        recurse<<<1, 1>>>(word);
        show();
    } else if (is("exhaust")) {
        exhaust_memory();
    }
    return 0;
}
