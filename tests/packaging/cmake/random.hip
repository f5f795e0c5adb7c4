// A shared rocRAND fills memory of ours on a stream of ours, and a kernel of ours reads it.
#include <aquila/aquila.h>
#include <hip/hip_runtime.h>

#include <cstdio>

// The few calls that are needed, without the headers that take long to compile. Zero is success.
extern "C" {
int rocrand_create_generator(void **generator, int type);
int rocrand_set_seed(void *generator, unsigned long long seed);
int rocrand_set_stream(void *generator, hipStream_t stream);
int rocrand_generate(void *generator, unsigned int *out, size_t count);
}

__global__ void invert(unsigned int *words)
{
    words[threadIdx.x] = ~words[threadIdx.x];
}

int main()
{
    constexpr int philox4_32_10 = 404;
    // The published first word of Philox for a counter and a key of zero.
    constexpr unsigned int known_answer = 0x6627e8d5;
    constexpr unsigned int count = 64;
    unsigned int *words = nullptr;
    unsigned int first = 0;
    hipStream_t stream = nullptr;
    void *generator = nullptr;
    if (hipMalloc(&words, count * sizeof(*words)) || hipStreamCreate(&stream) ||
        rocrand_create_generator(&generator, philox4_32_10) || rocrand_set_seed(generator, 0) ||
        rocrand_set_stream(generator, stream) || rocrand_generate(generator, words, count)) {
        std::printf("a call failed: %s\n", aquila_last_error_message());
        return 2;
    }
    invert<<<1, count, 0, stream>>>(words);
    bool right = hipMemcpy(&first, words, sizeof(first), hipMemcpyDeviceToHost) == hipSuccess &&
                 first == ~known_answer;
    std::puts(right ? "PASS" : "FAIL");
    return right ? 0 : 1;
}
