#include "shared.h"

#include <cstdio>
#include <cstdlib>

__global__ void triple(int *word)
{
    *word *= 3;
}

namespace
{

struct Farewell {
    int *word = nullptr;
    ~Farewell()
    {
        if (!word)
            return;
        triple<<<1, 1>>>(word);
        hipError_t launched = hipGetLastError();
        std::printf("%d\n", launched || hipDeviceSynchronize() ? -1 : *word);
    }
} farewell;

void do_nothing(hipStream_t, hipError_t, void *)
{
}

} // namespace

// Returns with its kernels still pending.
extern "C" void plugin_launch(int *word)
{
    triple<<<1, 1>>>(word);
    add<<<1, 1>>>(word, 1);
}

extern "C" void plugin_launch_at_exit(int *word)
{
    farewell.word = word;
}

// For a program that knows nothing of HIP. The callback starts a thread of the runtime's.
extern "C" int plugin_compute(int value)
{
    int *word = nullptr;
    if (hipHostMalloc(&word, sizeof(*word)))
        return -1;
    *word = value;
    plugin_launch(word);
    if (hipStreamAddCallback(nullptr, do_nothing, nullptr, 0) || hipDeviceSynchronize())
        return -1;
    value = *word;
    return hipHostFree(word) ? -1 : value;
}
