// Seconds for kernels that mix arithmetic, LDS and global access, and the CPU's share while idle.
#include "bench.h"

#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

namespace
{

constexpr unsigned int block = 256;
constexpr unsigned int words = 1U << 20;
constexpr unsigned int rounds = 8;

} // namespace

// With a scatter of one, neighbouring work-items read neighbouring words.
__global__ void mix(unsigned int *out, const unsigned int *in, unsigned int scatter)
{
    __shared__ unsigned int tile[block];
    unsigned int i = blockIdx.x * block + threadIdx.x;
    unsigned int hash = i;
    for (unsigned int round = 0; round < rounds; round++) {
        tile[threadIdx.x] = hash + in[(i * scatter + round * block) % words];
        __syncthreads();
        hash = (hash ^ tile[(threadIdx.x + 1) % block]) * 0x9e3779b1U;
        hash = (hash ^ hash >> 15) * 0x85ebca6bU + tile[(threadIdx.x + block - 1) % block];
        out[i] = hash ^= hash >> 13;
        __syncthreads();
    }
}

namespace
{

void measure(const char *name, unsigned int *a, unsigned int *b, unsigned int scatter)
{
    auto start = std::chrono::steady_clock::now();
    mix<<<words / block, block>>>(a, b, scatter);
    mix<<<words / block, block>>>(b, a, scatter);
    check(hipDeviceSynchronize());
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("%s\t%f\n", name, elapsed.count());
}

} // namespace

int main()
{
    unsigned int *device = nullptr;
    unsigned int *host = nullptr;
    check(hipMalloc(&device, size_t{2} * words * sizeof(*device)));
    check(hipHostMalloc(&host, size_t{2} * words * sizeof(*host), hipHostMallocNonCoherent));
    check(hipMemset(device, 1, size_t{2} * words * sizeof(*device)));
    check(hipDeviceSynchronize());
    measure("Contiguous, in device memory", device, device + words, 1);
    measure("Scattered, in device memory", device, device + words, 40503);
    measure("Contiguous, in coarse-grained host memory", host, host + words, 1);
    measure("Scattered, in coarse-grained host memory", host, host + words, 40503);

    std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    std::printf("idle\t%f\n", static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
    return EXIT_SUCCESS;
}
