// What a program waits for, which only a real GPU can show. Each row's name ends in its unit. With
// the argument "launches" it measures only what depends on where kernargs are.
#include "measure.h"

#include <cstring>
#include <string>
#include <thread>

namespace
{

using clock_type = std::chrono::steady_clock;

// On simgpu the figures mean nothing, so everything is done just a few times, and small.
const bool is_simulated = dlsym(RTLD_DEFAULT, "simgpu_read_counters") != nullptr;
const int samples = is_simulated ? 1 : 21;
const size_t largest_copy = size_t{1} << (is_simulated ? 20 : 28);

int repeats(int on_hardware)
{
    return is_simulated ? 4 : on_hardware;
}

// It reads its arguments, as every real kernel does.
__global__ void store_if(int *flag, int value)
{
    if (value)
        __atomic_store_n(flag, value, __ATOMIC_RELAXED);
}

__global__ void wait_for(const int *flag)
{
    while (!__atomic_load_n(flag, __ATOMIC_RELAXED))
        __builtin_amdgcn_s_sleep(1);
}

__global__ void compute(float *result, int steps)
{
    auto value = static_cast<float>(threadIdx.x);
    for (int i = 0; i < steps; i++)
        value = value * 0.5F + 1;
    if (value < 0)
        *result = value;
}

void launch(hipStream_t stream)
{
    store_if<<<1, 64, 0, stream>>>(nullptr, 0);
}

double microseconds_since(clock_type::time_point start)
{
    return std::chrono::duration<double, std::micro>(clock_type::now() - start).count();
}

// The first sample is dropped, since it pays for set-up.
template <typename Sample> double median_of(Sample sample)
{
    std::vector<double> values;
    for (int i = 0; i <= samples; i++)
        values.push_back(sample());
    values.erase(values.begin());
    return median(values);
}

// Microseconds for each of `count` operations, until the device has done them all.
template <typename Operation> double time_to_finish(int count, Operation operation)
{
    return median_of([&] {
        auto start = clock_type::now();
        for (int i = 0; i < count; i++)
            operation();
        check(hipDeviceSynchronize());
        check(hipGetLastError());
        return microseconds_since(start) / count;
    });
}

void print(const std::string &name, double value)
{
    printf("%s\t%.6g\n", name.c_str(), value);
}

int *new_flag()
{
    int *flag = nullptr;
    check(hipHostMalloc(&flag, sizeof(*flag), hipHostMallocCoherent));
    return flag;
}

// Holds a stream up with a kernel, calls `wait`, and returns the microseconds from the kernel's
// release to that call's return. Another thread releases it, long after any runtime has stopped
// spinning and the calls in `wait` have been made.
template <typename Wait> double time_after_long_kernel(hipStream_t stream, Wait wait)
{
    static int *const released = new_flag();
    __atomic_store_n(released, 0, __ATOMIC_SEQ_CST);
    wait_for<<<1, 1, 0, stream>>>(released);
    check(hipGetLastError());
    clock_type::time_point release;
    std::thread releaser([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        release = clock_type::now();
        __atomic_store_n(released, 1, __ATOMIC_SEQ_CST);
    });
    wait();
    auto end = clock_type::now();
    releaser.join();
    check(hipStreamSynchronize(stream));
    return std::chrono::duration<double, std::micro>(end - release).count();
}

void measure_launches(hipStream_t stream)
{
    print("Launch to completion, µs", time_to_finish(repeats(500), [=] {
              launch(stream);
              check(hipStreamSynchronize(stream));
          }));
    print("Launch rate, thousands a second",
          1e3 / time_to_finish(repeats(20000), [=] { launch(stream); }));

    // The host is done before the first kernel starts, and watches for the last without HIP.
    int *done = new_flag();
    const int backlog = repeats(500);
    double drain = median_of([=] {
        return time_after_long_kernel(stream, [=] {
            __atomic_store_n(done, 0, __ATOMIC_SEQ_CST);
            for (int i = 1; i <= backlog; i++)
                store_if<<<1, 64, 0, stream>>>(done, i == backlog);
            check(hipGetLastError());
            while (!__atomic_load_n(done, __ATOMIC_RELAXED))
                std::this_thread::yield();
        });
    });
    print("Kernel rate from a backlog, thousands a second", 1e3 * backlog / drain);
    check(hipHostFree(done));
}

// Two streams hand a turn back and forth. `hand_over` makes its second wait for its first.
template <typename HandOver>
void measure_turns(const char *name, hipStream_t first, hipStream_t second, HandOver hand_over)
{
    double both_ways = time_to_finish(repeats(500), [&] {
        hand_over(first, second);
        hand_over(second, first);
    });
    print(name, both_ways / 2);
}

void measure_dependencies(hipStream_t first, hipStream_t second)
{
    hipEvent_t event = nullptr;
    check(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    measure_turns("A kernel after another stream's, µs", first, second,
                  [=](hipStream_t from, hipStream_t to) {
                      launch(from);
                      check(hipEventRecord(event, from));
                      check(hipStreamWaitEvent(to, event, 0));
                  });
    check(hipEventDestroy(event));

    int can_wait = 0;
    check(hipDeviceGetAttribute(&can_wait, hipDeviceAttributeCanUseStreamWaitValue, 0));
    if (!can_wait)
        return;
    void *word = nullptr;
    uint32_t turn = 0;
    check(hipExtMallocWithFlags(&word, sizeof(uint64_t), hipMallocSignalMemory));
    check(hipStreamWriteValue32(first, word, turn, 0));
    check(hipStreamSynchronize(first));
    measure_turns("A value written by one stream and awaited by another, µs", first, second,
                  [&](hipStream_t from, hipStream_t to) {
                      check(hipStreamWriteValue32(from, word, ++turn, 0));
                      check(hipStreamWaitValue32(to, word, turn, hipStreamWaitValueGte, ~0U));
                  });
    check(hipFree(word));
}

void measure_wake_ups(hipStream_t stream)
{
    auto measure_wake_up = [=](const std::string &call, auto wait) {
        print("Wake-up after a long kernel in " + call + ", µs",
              median_of([=] { return time_after_long_kernel(stream, wait); }));
    };
    hipEvent_t event = nullptr;
    check(hipEventCreate(&event));
    measure_wake_up("hipStreamSynchronize", [=] { check(hipStreamSynchronize(stream)); });
    measure_wake_up("hipDeviceSynchronize", [] { check(hipDeviceSynchronize()); });
    measure_wake_up("hipEventSynchronize", [=] {
        check(hipEventRecord(event, stream));
        check(hipEventSynchronize(event));
    });
    check(hipEventDestroy(event));
}

struct copy {
    std::string name;
    void *to;
    const void *from;

    void start(size_t bytes, hipStream_t stream) const
    {
        check(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream));
    }
};

void measure_copy(const copy &kind, hipStream_t stream)
{
    for (size_t bytes = 4096; bytes <= largest_copy; bytes *= 16) {
        bool is_small = bytes < size_t{1} << 20;
        double time = time_to_finish(is_small ? repeats(100) : 1, [&] {
            kind.start(bytes, stream);
            check(hipStreamSynchronize(stream));
        });
        if (is_small)
            print(kind.name + ", " + std::to_string(bytes >> 10) + " KiB, µs", time);
        else
            print(kind.name + ", " + std::to_string(bytes >> 20) + " MiB, GB/s",
                  static_cast<double>(bytes) / time / 1e3);
    }
}

// The kernel fills the GPU for a few milliseconds, which is about what the copy takes.
void measure_overlap(const copy &kind, hipStream_t copying, hipStream_t computing)
{
    int units = 0;
    check(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
    auto blocks = static_cast<unsigned int>(repeats(8 * units));
    auto start_kernel = [=] { compute<<<blocks, 256, 0, computing>>>(nullptr, repeats(300000)); };
    double kernel = time_to_finish(1, start_kernel);
    double alone = time_to_finish(1, [&] { kind.start(largest_copy, copying); });
    double both = time_to_finish(1, [&] {
        start_kernel();
        kind.start(largest_copy, copying);
    });
    print(kind.name + " beside a kernel: both, µs", both);
    print(kind.name + " beside a kernel: overlap, %",
          100 * (kernel + alone - both) / std::min(kernel, alone));
}

void *new_buffer(int device)
{
    void *buffer = nullptr;
    check(hipSetDevice(device));
    check(hipMalloc(&buffer, largest_copy));
    check(hipSetDevice(0));
    return buffer;
}

void measure_copies(hipStream_t stream, hipStream_t other)
{
    std::vector<char> pageable(largest_copy, 1);
    void *pinned = nullptr;
    check(hipHostMalloc(&pinned, largest_copy, 0));
    void *device = new_buffer(0);
    std::vector<copy> kinds{
        {"Upload of pinned memory", device, pinned},
        {"Download to pinned memory", pinned, device},
        {"Upload of pageable memory", device, pageable.data()},
        {"Download to pageable memory", pageable.data(), device},
    };
    for (const copy &kind : kinds)
        measure_overlap(kind, stream, other);

    kinds.push_back({"Copy within the device", new_buffer(0), device});
    int devices = 0;
    int has_link = 0;
    check(hipGetDeviceCount(&devices));
    if (devices > 1)
        check(hipDeviceCanAccessPeer(&has_link, 0, 1));
    if (has_link) {
        check(hipDeviceEnablePeerAccess(1, 0));
        kinds.push_back({"Copy to a peer", new_buffer(1), device});
    }
    for (const copy &kind : kinds)
        measure_copy(kind, stream);
}

} // namespace

int main(int count, char **arguments)
{
    hipStream_t stream = new_stream();
    if (count > 1 && std::strcmp(arguments[1], "launches") == 0) {
        measure_launches(stream);
        return EXIT_SUCCESS;
    }
    hipStream_t other = new_stream();
    measure_dependencies(stream, other);
    measure_wake_ups(stream);
    measure_copies(stream, other);
    return EXIT_SUCCESS;
}
