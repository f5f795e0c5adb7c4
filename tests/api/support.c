#include "support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

const char *last_message(void)
{
    const char *(*read_message)(void) =
        (const char *(*)(void))dlsym(RTLD_DEFAULT, "aquila_last_error_message");
    return read_message ? read_message() : "";
}

void expect_result(hipError_t expected, hipError_t actual, const char *call, const char *file,
                   int line)
{
    if (actual != expected)
        fail_msg("%s:%d: %s returned %s, not %s (%s)", file, line, call, hipGetErrorName(actual),
                 hipGetErrorName(expected), last_message());
}

bool on_aquila(void)
{
    return dlsym(RTLD_DEFAULT, "aquila_version") != NULL;
}

uint64_t test_seed(void)
{
    const char *given = getenv("TEST_SEED");
    return given ? strtoull(given, NULL, 0) : 0;
}

int test_device(void)
{
    const char *named = getenv("TEST_DEVICE");
    return named ? (int)strtol(named, NULL, 10) : 0;
}

void use_test_device(void)
{
    OK(hipSetDevice(test_device()));
}

int last_device(void)
{
    int count = 0;
    OK(hipGetDeviceCount(&count));
    return count - 1;
}

void require_two_devices(void)
{
    if (last_device() == 0)
        skip();
    OK(hipSetDevice(0));
}

/* A suite that ran on the wrong runtime would prove nothing. */
__attribute__((constructor)) static void check_runtime(void)
{
    if (on_aquila() == (getenv("EXPECT_STOCK") != NULL)) {
        print_error(
            "Run this through aquila-run, and set EXPECT_STOCK=1 exactly when --stock is given.\n");
        _exit(EXIT_FAILURE);
    }
    cmocka_set_test_filter(getenv("TEST_CASE"));
    if (test_device() != 0)
        use_test_device();
}

void only_on_aquila(void)
{
    if (!on_aquila())
        skip();
}

void only_without_margins(void)
{
    if (getenv("AQUILA_CHECK"))
        skip();
}

void *device_alloc(size_t size)
{
    void *memory = NULL;
    OK(hipMalloc(&memory, size));
    require(memory);
    hipStream_t own = new_stream(hipStreamNonBlocking);
    OK(hipMemsetAsync(memory, 0, size, own));
    OK(hipStreamSynchronize(own));
    OK(hipStreamDestroy(own));
    return memory;
}

void *pinned_alloc(size_t size, uint32_t flags)
{
    void *memory = NULL;
    OK(hipHostMalloc(&memory, size, flags));
    require(memory);
    return memset(memory, 0, size);
}

void *heap_alloc(size_t size)
{
    void *memory = calloc(1, size);
    require(memory);
    return memory;
}

hipStream_t new_stream(uint32_t flags)
{
    hipStream_t stream = NULL;
    OK(hipStreamCreateWithFlags(&stream, flags));
    return stream;
}

hipEvent_t new_event(uint32_t flags)
{
    hipEvent_t event = NULL;
    OK(hipEventCreateWithFlags(&event, flags));
    return event;
}

int device_attribute(hipDeviceAttribute_t attribute)
{
    int value = -1;
    OK(hipDeviceGetAttribute(&value, attribute, 0));
    return value;
}

int range_attribute(hipMemRangeAttribute attribute, const void *start, size_t size)
{
    int value = 99;
    OK(hipMemRangeGetAttribute(&value, sizeof(value), attribute, start, size));
    return value;
}

size_t free_memory(void)
{
    size_t available = 0;
    size_t total = 0;
    OK(hipMemGetInfo(&available, &total));
    return available;
}

uint32_t read_word(const uint32_t *device)
{
    uint32_t value = 0;
    OK(hipMemcpy(&value, device, sizeof(value), hipMemcpyDeviceToHost));
    return value;
}

void launch_step(hipStream_t stream, uint32_t *out, const uint32_t *in, uint32_t count,
                 uint32_t term)
{
    OK(LAUNCH(step, count > 1024 ? 4 : 1, count > 64 ? 256 : 64, stream, &out, &in, &count, &term));
}

struct latch *latch_create(void)
{
    return pinned_alloc(sizeof(struct latch), hipHostMallocCoherent);
}

void latch_hold(struct latch *latch, hipStream_t stream)
{
    OK(LAUNCH(hold, 1, 1, stream, &(uint32_t *){&latch->arrived}, &(uint32_t *){&latch->open},
              &(uint32_t){1}));
}

void latch_open(struct latch *latch)
{
    /* Release pairs with the acquire in wait_until_at_least. */
    __atomic_store_n(&latch->open, 1, __ATOMIC_RELEASE);
}

static void *open_after_a_moment(void *latch)
{
    usleep(100000);
    latch_open(latch);
    return NULL;
}

void latch_open_soon(struct latch *latch)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, open_after_a_moment, latch) == 0);
    pthread_detach(thread);
}

void latch_destroy(struct latch *latch)
{
    wait_until_at_least(&latch->open, 1);
    OK(hipHostFree(latch));
}

bool ends_before_latch_opens(pthread_t thread, struct latch *latch)
{
    const char *patience = getenv("TEST_PATIENCE");
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += patience ? strtol(patience, NULL, 10) : 20;
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    latch_open(latch);
    pthread_join(thread, NULL);
    return false;
}

void wait_until_at_least(const uint32_t *word, uint32_t value)
{
    /* Acquire pairs with the release of whoever stores the word. */
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < value)
        usleep(100);
}

void count_call(void *counter)
{
    /* Release pairs with the acquire in wait_until_at_least. */
    __atomic_fetch_add((uint32_t *)counter, 1, __ATOMIC_RELEASE);
}

void count_success(hipStream_t stream, hipError_t status, void *counter)
{
    (void)stream;
    require(status == hipSuccess);
    count_call(counter);
}

void hold_on_host(hipStream_t stream, hipError_t status, void *argument)
{
    (void)stream;
    (void)status;
    struct latch *latch = argument;
    __atomic_fetch_add(&latch->arrived, 1, __ATOMIC_RELAXED);
    wait_until_at_least(&latch->open, 1);
}

void empty_callback(hipStream_t stream, hipError_t status, void *data)
{
    (void)stream;
    (void)status;
    (void)data;
}
