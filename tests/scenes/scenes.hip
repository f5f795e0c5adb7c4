// Things that take a process of their own. The first argument names one, and it prints what it saw.
#include "shared.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" {
void **__hipRegisterFatBinary(const void *wrapper);
void __hipUnregisterFatBinary(void **binary);
void __hipRegisterVar(void **binary, void *shadow, const char *host_name, const char *name, int,
                      size_t size, int, int);
}

__device__ int remembered;

__global__ void exchange(int *word)
{
    int before = remembered;
    remembered = *word;
    *word = before;
}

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

// Constructed before the kernels are registered and before the first HIP call, so it is destroyed
// after all that those set up.
struct LastWords {
    void (*say)() = nullptr;
    ~LastWords()
    {
        if (say)
            say();
    }
} last_words;

void use_all_at_exit()
{
    show();
    exchange<<<1, 1>>>(word);
    add<<<1, 1>>>(word, 1);
    show();
    check(hipMemsetD32(word, 8, 1));
    show();
    check(hipHostFree(word));
}

void leave_work_for_exit()
{
    *word = 20;
    exchange<<<1, 1>>>(word);
    dawdle<<<1, 1>>>(word);
    last_words.say = use_all_at_exit;
}

void launch_first_at_exit()
{
    if (!word)
        start();
    add<<<1, 1>>>(word, 5);
    show();
}

void *call_exit(void *)
{
    std::exit(EXIT_SUCCESS);
}

void exit_from_a_thread()
{
    pthread_t thread;
    leave_work_for_exit();
    if (pthread_create(&thread, nullptr, call_exit, nullptr) == 0)
        pthread_join(thread, nullptr);
}

void dawdle_on_host(hipStream_t, hipError_t, void *)
{
    usleep(50000);
    std::puts("called");
}

void leave_every_kind_of_work()
{
    static char pageable[3 << 20];
    void *device = nullptr;
    hipStream_t stream = nullptr;
    hipEvent_t event = nullptr;
    check(hipMalloc(&device, sizeof(pageable)));
    check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    check(hipEventCreate(&event));
    check(hipMemcpyAsync(device, pageable, sizeof(pageable), hipMemcpyHostToDevice, stream));
    check(hipStreamAddCallback(stream, dawdle_on_host, nullptr, 0));
    check(hipEventRecord(event, stream));
    check(hipStreamWaitEvent(hipStreamPerThread, event, 0));
    dawdle<<<1, 1, 0, hipStreamPerThread>>>(word);
}

void **late_binary;

// After every destructor of a static object, and after the runtime's own if that is linked in.
__attribute__((destructor(101))) void unregister_last()
{
    if (late_binary)
        __hipUnregisterFatBinary(late_binary);
}

// As a compiler's code would. Its fini kernel counts in the word.
void **register_by_hand(const char *path)
{
    static int *shadow;
    static struct {
        uint32_t magic = 0x48495046;
        uint32_t version = 1;
        const void *code = nullptr;
    } wrapper;
    int file = open(path, O_RDONLY);
    if (file < 0)
        _exit(EXIT_FAILURE);
    wrapper.code = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    void **binary = __hipRegisterFatBinary(&wrapper);
    __hipRegisterVar(binary, &shadow, "witness", "witness", 0, sizeof(void *), 0, 0);
    check(hipMemcpyToSymbol(static_cast<const void *>(&shadow), &word, sizeof(void *)));
    return binary;
}

// The C library flushes streams after every destructor of every library.
ssize_t show_at_the_very_end(void *, const char *, size_t size)
{
    dprintf(STDOUT_FILENO, "%d\n", *word);
    return static_cast<ssize_t>(size);
}

void unregister_after_all(const char *path)
{
    late_binary = register_by_hand(path);
    FILE *stream = fopencookie(nullptr, "w", {nullptr, show_at_the_very_end, nullptr, nullptr});
    if (!stream || std::fputc(' ', stream) == EOF)
        _exit(EXIT_FAILURE);
}

void (*plugin_function(void *plugin, const char *name))(int *)
{
    void *function = plugin ? dlsym(plugin, name) : nullptr;
    if (!function)
        _exit(EXIT_FAILURE);
    return reinterpret_cast<void (*)(int *)>(function);
}

void *open_plugin;

void close_plugin()
{
    dlclose(open_plugin);
    add<<<1, 1>>>(word, 1);
    show();
}

void close_at_exit(const char *path)
{
    *word = 2;
    open_plugin = dlopen(path, RTLD_NOW);
    plugin_function(open_plugin, "plugin_launch_at_exit")(word);
    last_words.say = close_plugin;
}

void load_and_unload(const char *path)
{
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen(path, RTLD_NOW);
        plugin_function(plugin, "plugin_launch")(word);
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
    show();
    check(hipModuleGetGlobal(&variable, &size, module, "witness"));
    check(hipMemcpyHtoD(variable, &word, size));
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
    while (count < 1000 && hipMalloc(&blocks[count], block_bytes) == hipSuccess)
        count++;
    std::printf("%s\n", hipGetErrorName(hipGetLastError()));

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

void *keep_busy(void *)
{
    for (void *block = nullptr;; check(hipFree(block)))
        check(hipMalloc(&block, 1000));
}

// Another thread keeps taking the runtime's locks, so some children inherit one that is held.
void fork_later()
{
    pthread_t thread;
    int refused = 0;
    if (pthread_create(&thread, nullptr, keep_busy, nullptr) != 0)
        _exit(EXIT_FAILURE);
    for (int i = 0; i < 20; i++) {
        int status = -1;
        add<<<1, 1>>>(word, 1);
        pid_t child = fork();
        if (child == 0) {
            add<<<1, 1>>>(word, 100);
            std::exit(hipGetLastError() != hipErrorNotInitialized ||
                      hipDeviceSynchronize() != hipErrorNotInitialized);
        }
        refused += waitpid(child, &status, 0) == child && status == 0;
    }
    std::printf("%d\n", refused);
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
    if (is("exit-unstarted")) {
        last_words.say = launch_first_at_exit;
        return 0;
    }
    start();
    if (is("no-wait")) {
        dawdle<<<1, 1>>>(word);
        std::printf("%d\n", *word);
    } else if (is("exit")) {
        leave_work_for_exit();
    } else if (is("exit-unloaded")) {
        last_words.say = launch_first_at_exit;
    } else if (is("exit-thread")) {
        exit_from_a_thread();
    } else if (is("exit-busy")) {
        leave_every_kind_of_work();
    } else if (is("exit-plugin") && count > 2) {
        close_at_exit(arguments[2]);
    } else if (is("unregister") && count > 2) {
        unregister_after_all(arguments[2]);
    } else if (is("fork-later")) {
        fork_later();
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
