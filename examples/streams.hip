// An ordinary HIP program: four streams each upload a slice of a signal, filter it and download the
// result, while a fifth waits for them through events and sums it. The CPU checks both answers.
#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define CHECK(call) check(call, #call)

namespace
{

constexpr int stream_count = 4;
constexpr unsigned int block = 256;
constexpr size_t slice = size_t{128} * block;
constexpr size_t total = stream_count * slice;

void check(hipError_t error, const char *call)
{
    if (error != hipSuccess) {
        (void)std::fprintf(stderr, "%s: %s\n", call, hipGetErrorString(error));
        std::exit(EXIT_FAILURE);
    }
}

__host__ __device__ uint32_t smooth(const uint32_t *in, size_t i)
{
    return (in[(i + slice - 1) % slice] + 2 * in[i] + in[(i + 1) % slice]) / 4;
}

} // namespace

__global__ void filter(uint32_t *out, const uint32_t *in)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    out[i] = smooth(in, i);
}

__global__ void sum(unsigned long long *result, const uint32_t *in)
{
    __shared__ uint32_t partial[block];
    partial[threadIdx.x] = in[size_t{blockIdx.x} * blockDim.x + threadIdx.x];
    for (unsigned int half = block / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        atomicAdd(result, static_cast<unsigned long long>(partial[0]));
}

int main()
{
    hipDeviceProp_t device;
    CHECK(hipGetDeviceProperties(&device, 0));
    std::printf("device: %s (%s)\n", device.name, device.gcnArchName);

    uint32_t *signal = nullptr;
    uint32_t *filtered = nullptr;
    uint32_t *device_signal = nullptr;
    uint32_t *device_filtered = nullptr;
    unsigned long long *device_sum = nullptr;
    CHECK(hipHostMalloc(&signal, total * sizeof(uint32_t)));
    CHECK(hipHostMalloc(&filtered, total * sizeof(uint32_t)));
    CHECK(hipMalloc(&device_signal, total * sizeof(uint32_t)));
    CHECK(hipMalloc(&device_filtered, total * sizeof(uint32_t)));
    CHECK(hipMalloc(&device_sum, sizeof(*device_sum)));
    for (size_t i = 0; i < total; i++)
        signal[i] = static_cast<uint32_t>(i * i % 65521);

    hipStream_t summing = nullptr;
    hipStream_t streams[stream_count];
    hipEvent_t filtered_slice = nullptr;
    CHECK(hipStreamCreate(&summing));
    CHECK(hipEventCreateWithFlags(&filtered_slice, hipEventDisableTiming));
    CHECK(hipMemsetAsync(device_sum, 0, sizeof(*device_sum), summing));
    for (int s = 0; s < stream_count; s++) {
        size_t at = s * slice;
        size_t bytes = slice * sizeof(uint32_t);
        CHECK(hipStreamCreate(&streams[s]));
        CHECK(hipMemcpyAsync(device_signal + at, signal + at, bytes, hipMemcpyHostToDevice,
                             streams[s]));
        filter<<<slice / block, block, 0, streams[s]>>>(device_filtered + at, device_signal + at);
        CHECK(hipGetLastError());
        CHECK(hipEventRecord(filtered_slice, streams[s]));
        CHECK(hipStreamWaitEvent(summing, filtered_slice, 0));
        CHECK(hipMemcpyAsync(filtered + at, device_filtered + at, bytes, hipMemcpyDeviceToHost,
                             streams[s]));
    }
    unsigned long long gpu_sum = 0;
    sum<<<total / block, block, 0, summing>>>(device_sum, device_filtered);
    CHECK(hipGetLastError());
    CHECK(hipMemcpyAsync(&gpu_sum, device_sum, sizeof(gpu_sum), hipMemcpyDeviceToHost, summing));
    CHECK(hipDeviceSynchronize());

    unsigned long long cpu_sum = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < total; i++) {
        uint32_t expected = smooth(signal + i / slice * slice, i % slice);
        cpu_sum += expected;
        wrong += filtered[i] != expected;
    }
    std::printf("filtered %zu samples on %d streams: %zu differ from the CPU's\n", total,
                stream_count, wrong);
    std::printf("sum: %llu on the GPU, %llu on the CPU\n", gpu_sum, cpu_sum);

    for (hipStream_t stream : streams)
        CHECK(hipStreamDestroy(stream));
    CHECK(hipStreamDestroy(summing));
    CHECK(hipEventDestroy(filtered_slice));
    CHECK(hipFree(device_sum));
    CHECK(hipFree(device_filtered));
    CHECK(hipFree(device_signal));
    CHECK(hipHostFree(filtered));
    CHECK(hipHostFree(signal));

    bool right = wrong == 0 && gpu_sum == cpu_sum;
    std::puts(right ? "PASS" : "FAIL");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
