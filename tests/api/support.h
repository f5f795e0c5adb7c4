/* What the API tests share. They use the system's HIP headers and link to its library, so the same
 * binaries run on Aquila and on stock HIP. */
#ifndef TESTS_API_SUPPORT_H
#define TESTS_API_SUPPORT_H

#include "kernels.h"
#include "tests/random.h"
#include "tests/test.h"

#include <pthread.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

void expect_result(hipError_t expected, hipError_t actual, const char *call, const char *file,
                   int line);

#define EXPECT(expected, call) expect_result(expected, call, #call, __FILE__, __LINE__)
#define OK(call) expect_result(hipSuccess, call, #call, __FILE__, __LINE__)

/* A test whose results come from kernels. The null suite runs it alone with kernels skipped, and it
 * must then fail, so it may not wait for one. */
#define KERNEL_TEST TEST

#define DIM(x) ((dim3){x, 1, 1})
/* The variable arguments are the addresses of the kernel's. */
#define LAUNCH(kernel, blocks, threads, stream, ...) \
    hipLaunchKernel(kernels.kernel, DIM(blocks), DIM(threads), (void *[]){__VA_ARGS__}, 0, stream)

/* The memory type in a hipPointerAttribute_t, whose field ROCm 6 renamed. */
#if TEST_ABI < 6
#define TYPE_OF(attributes) ((attributes).memoryType)
#else
#define TYPE_OF(attributes) ((attributes).type)
#endif

bool on_aquila(void);
/* For what changed in stock HIP 7 and not in Aquila. Each case is in docs/differences.md. */
#define ON_STOCK_7 (TEST_ABI >= 7 && !on_aquila())
/* Skips a test of something that only Aquila promises. It must be the test's first statement. */
void only_on_aquila(void);

/* Skips a test of where blocks lie or how soon memory is reused, which AQUILA_CHECK changes. */
void only_without_margins(void);
/* The cause of the latest failure. Aquila only. */
const char *last_message(void);

/* The seed that TEST_SEED gives, or 0. The table of runs passes simgpu's. */
uint64_t test_seed(void);

/* The device that TEST_DEVICE names, or 0. It is current when `main` begins, if it was named. */
int test_device(void);
void use_test_device(void);
int last_device(void);
/* Skips the test on a machine with one GPU, and makes the first current. */
void require_two_devices(void);

/* Each fails the test unless it succeeds. Memory comes zeroed. */
void *device_alloc(size_t size);
void *pinned_alloc(size_t size, uint32_t flags);
void *heap_alloc(size_t size);
hipStream_t new_stream(uint32_t flags);
hipEvent_t new_event(uint32_t flags);
int device_attribute(hipDeviceAttribute_t attribute);
int range_attribute(hipMemRangeAttribute attribute, const void *start, size_t size);
size_t free_memory(void);
uint32_t read_word(const uint32_t *device);
void launch_step(hipStream_t stream, uint32_t *out, const uint32_t *in, uint32_t count,
                 uint32_t term);

static inline uint32_t stepped(uint32_t value, uint32_t term)
{
    return value * STEP_FACTOR + term;
}

static inline uint32_t stepped_times(uint32_t value, uint32_t term, uint32_t times)
{
    while (times-- > 0)
        value = stepped(value, term);
    return value;
}

static inline void step_words(uint32_t *to, const uint32_t *from, uint32_t count, uint32_t term)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = stepped(from[i], term);
}

/* Keeps streams busy for exactly as long as a test wants. */
struct latch {
    uint32_t arrived;
    uint32_t open;
};

struct latch *latch_create(void);
void latch_hold(struct latch *latch, hipStream_t stream);
void latch_open(struct latch *latch);
/* Opens it from another thread after a moment, for a test whose own thread will be blocked. */
void latch_open_soon(struct latch *latch);
void latch_destroy(struct latch *latch);
/* Joins a thread that should not depend on the latch. If it hangs for TEST_PATIENCE seconds, by
 * default 20, this opens the latch and returns false. */
bool ends_before_latch_opens(pthread_t thread, struct latch *latch);

void wait_until_at_least(const uint32_t *word, uint32_t value);

/* A host function and a stream callback that add 1 to a uint32_t. The callback must be told of no
 * error. */
void count_call(void *counter);
void count_success(hipStream_t stream, hipError_t status, void *counter);
/* A stream callback that waits for the latch that is its argument. */
void hold_on_host(hipStream_t stream, hipError_t status, void *argument);
void empty_callback(hipStream_t stream, hipError_t status, void *data);

#endif
