// rocPRIM's device-wide reduce, scan and radix sort, from its headers, against the standard
// library.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <rocprim/rocprim.hpp>
#include <vector>

namespace
{

using Words = std::vector<unsigned int>;

void check(hipError_t error)
{
    if (error != hipSuccess) {
        (void)std::fprintf(stderr, "rocprim: %s\n", hipGetErrorString(error));
        std::exit(2);
    }
}

// Each algorithm is called twice: first to ask how much temporary storage it needs.
template <typename Algorithm>
bool matches(const char *name, const Words &input, const Words &expected, Algorithm algorithm)
{
    size_t bytes = input.size() * sizeof(input[0]);
    unsigned int *in = nullptr;
    unsigned int *out = nullptr;
    void *storage = nullptr;
    size_t storage_bytes = 0;
    hipStream_t stream = nullptr;
    Words actual(expected.size());
    check(hipStreamCreate(&stream));
    check(hipMalloc(&in, bytes));
    check(hipMalloc(&out, bytes));
    check(hipMemcpyAsync(in, input.data(), bytes, hipMemcpyHostToDevice, stream));
    check(algorithm(storage, storage_bytes, in, out, input.size(), stream));
    check(hipMalloc(&storage, storage_bytes));
    check(algorithm(storage, storage_bytes, in, out, input.size(), stream));
    check(hipMemcpy(actual.data(), out, actual.size() * sizeof(actual[0]), hipMemcpyDeviceToHost));
    check(hipFree(storage));
    check(hipFree(out));
    check(hipFree(in));
    check(hipStreamDestroy(stream));
    std::printf("%s of %zu: %s\n", name, input.size(), actual == expected ? "PASS" : "FAIL");
    return actual == expected;
}

bool all_match(size_t count)
{
    Words input(count);
    std::generate(input.begin(), input.end(), std::mt19937(count));
    Words sums(count);
    Words sorted = input;
    std::partial_sum(input.begin(), input.end(), sums.begin());
    std::sort(sorted.begin(), sorted.end());

    rocprim::plus<unsigned int> plus;
    bool reduced = matches(
        "reduce", input, {sums.back()},
        [=](void *storage, size_t &bytes, auto in, auto out, size_t size, hipStream_t stream) {
            return rocprim::reduce(storage, bytes, in, out, 0U, size, plus, stream);
        });
    bool scanned = matches(
        "scan", input, sums,
        [=](void *storage, size_t &bytes, auto in, auto out, size_t size, hipStream_t stream) {
            return rocprim::inclusive_scan(storage, bytes, in, out, size, plus, stream);
        });
    bool ordered = matches(
        "radix sort", input, sorted,
        [](void *storage, size_t &bytes, auto in, auto out, size_t size, hipStream_t stream) {
            return rocprim::radix_sort_keys(storage, bytes, in, out, size, 0, 32, stream);
        });
    return reduced && scanned && ordered;
}

} // namespace

// The sizes are sorted in one block, by merging blocks, and digit by digit.
// NOLINTNEXTLINE(bugprone-exception-escape): An exception from rocPRIM is to fail the test.
int main()
{
    bool right = true;
    for (size_t count : {777, 50000, 1100000})
        right &= all_match(count);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
