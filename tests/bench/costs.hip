// The calling thread's time for each operation, on whichever HIP runtime it is given. Prints a row
// for each: name, median nanoseconds, and packets, signals and system fences for one operation.
#include <hip/hip_runtime.h>
#include <simgpu/counters.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

__global__ void axpy(float *y, const float *x, float a, size_t count)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}

namespace
{

// A batch fits every queue, so that the time is the runtime's and not the device's.
constexpr int batch = 200;
constexpr int warm_up_batches = 30;
constexpr int batches = 101;
constexpr size_t buffer_bytes = 4096;

void check(hipError_t error)
{
    if (error != hipSuccess) {
        (void)std::fprintf(stderr, "costs: %s\n", hipGetErrorString(error));
        std::exit(EXIT_FAILURE);
    }
}

simgpu_counters counters()
{
    simgpu_counters now{};
    if (void *read = dlsym(RTLD_DEFAULT, "simgpu_read_counters"))
        reinterpret_cast<simgpu_read_counters_fn *>(read)(&now, sizeof(now));
    return now;
}

template <typename Operation> double time_batch(Operation operation)
{
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; i++)
        operation();
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    check(hipGetLastError());
    check(hipDeviceSynchronize());
    return elapsed.count() / batch;
}

template <typename Operation> void measure(const char *name, Operation operation)
{
    for (int i = 0; i < warm_up_batches; i++)
        time_batch(operation);
    double times[batches];
    simgpu_counters before = counters();
    for (double &time : times)
        time = time_batch(operation);
    simgpu_counters after = counters();
    std::sort(times, times + batches);

    auto each = [](uint64_t count) { return static_cast<double>(count) / (batch * batches); };
    std::printf("%s\t%.1f\t%.2f\t%.2f\t%.2f\n", name, times[batches / 2],
                each(after.packets - before.packets),
                each(after.completion_signals - before.completion_signals),
                each(after.system_acquires + after.system_releases - before.system_acquires -
                     before.system_releases));
}

} // namespace

int main()
{
    static const char pageable[buffer_bytes] = {};
    float *x = nullptr;
    float *y = nullptr;
    hipStream_t stream = nullptr;
    hipStream_t other = nullptr;
    hipEvent_t timed = nullptr;
    hipEvent_t untimed = nullptr;
    check(hipMalloc(&x, buffer_bytes));
    check(hipMalloc(&y, buffer_bytes));
    check(hipStreamCreate(&stream));
    check(hipStreamCreate(&other));
    check(hipEventCreate(&timed));
    check(hipEventCreateWithFlags(&untimed, hipEventDisableTiming));
    auto launch = [=](hipStream_t into) { axpy<<<1, 64, 0, into>>>(y, x, 2.0F, 64); };

    measure("Launch", [=] { launch(stream); });
    measure("Launch on the null stream", [=] { launch(nullptr); });
    measure("Launch and record", [=] {
        launch(stream);
        check(hipEventRecord(untimed, stream));
    });
    measure("Launch and timed record", [=] {
        launch(stream);
        check(hipEventRecord(timed, stream));
    });
    measure("Launch, record and wait", [=] {
        launch(stream);
        check(hipEventRecord(untimed, stream));
        check(hipStreamWaitEvent(other, untimed, 0));
    });
    measure("Launch and synchronize", [=] {
        launch(stream);
        check(hipStreamSynchronize(stream));
    });
    measure("Fill 4 KiB", [=] { check(hipMemsetAsync(y, 0, buffer_bytes, stream)); });
    measure("Copy 4 KiB within the device",
            [=] { check(hipMemcpyAsync(y, x, buffer_bytes, hipMemcpyDeviceToDevice, stream)); });
    measure("Upload 4 KiB of pageable memory", [=] {
        check(hipMemcpyAsync(y, pageable, buffer_bytes, hipMemcpyHostToDevice, stream));
    });
    return EXIT_SUCCESS;
}
