/* Large copies of pageable memory, which are pinned in place or else staged. */
#include "counting.h"
#include "graphs/graph_support.h"

#include <pthread.h>
#include <sys/mman.h>

/* This is more than one pinned chunk, and neither end is on a page's boundary. */
#define TWO_CHUNKS (33 * MIB + 77)
#define ONE_CHUNK (5 * MIB + 77)
#define OFFSET 13

static uint8_t *patterned(size_t size, uint8_t salt)
{
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(bytes != MAP_FAILED);
    for (size_t at = 0; at < size; at += 251)
        bytes[at] = (uint8_t)(at / 251 + salt);
    return bytes;
}

static void expect_on_device(const uint8_t *device, const uint8_t *expected, size_t size)
{
    uint8_t *actual = heap_alloc(size + 2);
    OK(hipMemcpy(actual + 1, device, size, hipMemcpyDeviceToHost));
    assert_true(memcmp(actual + 1, expected, size) == 0);
    assert_true(actual[0] == 0 && actual[size + 1] == 0);
    free(actual);
}

TEST(a_large_copy_moves_exactly_its_bytes_and_leaves_nothing_pinned)
{
    uint8_t *device = device_alloc(TWO_CHUNKS);
    uint8_t *host = patterned(OFFSET + TWO_CHUNKS, 1);
    OK(hipMemcpy(device, host, ONE_CHUNK, hipMemcpyHostToDevice));
    expect_on_device(device, host, ONE_CHUNK);

    struct simgpu_counters before = has_counters() ? counters() : (struct simgpu_counters){0};
    OK(hipMemcpyAsync(device, host + OFFSET, TWO_CHUNKS, hipMemcpyHostToDevice, NULL));
    expect_on_device(device, host + OFFSET, TWO_CHUNKS);
    if (has_counters() && on_aquila()) {
        assert_int_equal(SINCE(before, pins), 4);
        assert_int_equal(SINCE(before, host_bytes_in_use), 0);
    }
    OK(hipFree(device));
    munmap(host, OFFSET + TWO_CHUNKS);
}

TEST(pages_that_cannot_be_pinned_are_staged)
{
    uint8_t *device = device_alloc(TWO_CHUNKS);
    uint8_t *host = patterned(TWO_CHUNKS, 2);
    require(mprotect(host + 32 * MIB, MIB, PROT_READ) == 0);
    OK(hipMemcpy(device, host, TWO_CHUNKS, hipMemcpyHostToDevice));
    expect_on_device(device, host, TWO_CHUNKS);
    OK(hipFree(device));
    munmap(host, TWO_CHUNKS);
}

TEST(a_copy_leaves_a_registration_in_its_first_page_pinned)
{
    only_on_aquila();
    uint8_t *device = device_alloc(ONE_CHUNK);
    uint8_t *host = patterned(64 + ONE_CHUNK, 3);
    uint32_t *word = NULL;
    OK(hipHostRegister(host, 64, 0));
    OK(hipHostGetDevicePointer((void **)&word, host, 0));
    OK(hipMemcpy(device, host + 64, ONE_CHUNK, hipMemcpyHostToDevice));
    launch_store(NULL, word, 7);
    expect_on_device(device, host + 64, ONE_CHUNK);
    assert_int_equal(host[0], 7);
    OK(hipHostUnregister(host));
    OK(hipFree(device));
    munmap(host, 64 + ONE_CHUNK);
}

static uint8_t *common_source;

static void *upload_common_source(void *size)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint8_t *device = device_alloc((size_t)size);
    for (uint32_t round = 0; round < 3; round++)
        OK(hipMemcpyWithStream(device, common_source, (size_t)size, hipMemcpyHostToDevice, stream));
    expect_on_device(device, common_source, (size_t)size);
    OK(hipStreamDestroy(stream));
    OK(hipFree(device));
    return NULL;
}

TEST(threads_upload_the_same_pages_at_once)
{
    only_on_aquila();
    uint8_t *host = patterned(ONE_CHUNK + MIB, 4);
    common_source = host;
    pthread_t other;
    require(pthread_create(&other, NULL, upload_common_source, (void *)(ONE_CHUNK + MIB)) == 0);
    upload_common_source((void *)ONE_CHUNK);
    pthread_join(other, NULL);
    munmap(host, ONE_CHUNK + MIB);
}

static void upload_to_a_held_stream(bool by_value)
{
    const size_t size = 24 * MIB + 77;
    uint8_t *device = device_alloc(size);
    uint8_t *host = patterned(size, 5);
    uint8_t *expected = patterned(size, 5);
    struct latch *latch = latch_create();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    if (by_value)
        OK(hipStreamWaitValue32(stream, &latch->open, 1, hipStreamWaitValueEq, UINT32_MAX));
    else
        OK(hipStreamAddCallback(stream, hold_on_host, latch, 0));
    uint64_t pinned = has_counters() ? counters().host_bytes_in_use : 0;
    OK(hipMemcpyAsync(device, host, size, hipMemcpyHostToDevice, stream));
    if (has_counters())
        assert_true(counters().host_bytes_in_use < pinned + size * 2 / 3);
    munmap(host, size);
    latch_open(latch);
    OK(hipStreamDestroy(stream));
    expect_on_device(device, expected, size);
    latch_destroy(latch);
    OK(hipFree(device));
    munmap(expected, size);
}

TEST(an_upload_to_a_stream_that_waits_for_the_caller_returns_and_pins_little)
{
    only_on_aquila();
    upload_to_a_held_stream(false);
    upload_to_a_held_stream(true);
}

static void write_when_released(hipStream_t stream, hipError_t status, void *latch)
{
    hold_on_host(stream, status, latch);
    *(uint32_t *)common_source = 8;
}

TEST(a_blocking_upload_reads_its_source_after_an_earlier_callback)
{
    only_on_aquila();
    uint32_t source = 0;
    uint32_t *device = device_alloc(sizeof(source));
    struct latch *latch = latch_create();
    common_source = (uint8_t *)&source;
    OK(hipStreamAddCallback(NULL, write_when_released, latch, 0));
    latch_open_soon(latch);
    OK(hipMemcpy(device, &source, sizeof(source), hipMemcpyHostToDevice));
    assert_int_equal(read_word(device), 8);
    latch_destroy(latch);
    OK(hipFree(device));
}

TEST(a_copy_node_reads_plain_memory_after_the_kernel_that_writes_it)
{
    only_on_aquila();
    if (!device_attribute(hipDeviceAttributePageableMemoryAccess))
        skip();
    uint32_t *plain = heap_alloc(256);
    uint32_t *device = device_alloc(256);
    struct latch *latch = latch_create();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    latch_hold(latch, stream);
    launch_store(stream, plain, 9);
    OK(hipMemcpyAsync(device, plain, 256, hipMemcpyHostToDevice, stream));
    hipGraphExec_t exec = consume(end_capture(stream));
    OK(hipGraphLaunch(exec, stream));
    latch_open(latch);
    OK(hipStreamDestroy(stream));
    assert_int_equal(read_word(device), 9);
    OK(hipGraphExecDestroy(exec));
    latch_destroy(latch);
    OK(hipFree(device));
    free(plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_copy_moves_exactly_its_bytes_and_leaves_nothing_pinned),
        cmocka_unit_test(pages_that_cannot_be_pinned_are_staged),
        cmocka_unit_test(a_copy_leaves_a_registration_in_its_first_page_pinned),
        cmocka_unit_test(threads_upload_the_same_pages_at_once),
        cmocka_unit_test(an_upload_to_a_stream_that_waits_for_the_caller_returns_and_pins_little),
        cmocka_unit_test(a_blocking_upload_reads_its_source_after_an_earlier_callback),
        cmocka_unit_test(a_copy_node_reads_plain_memory_after_the_kernel_that_writes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
