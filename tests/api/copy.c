#include "support.h"

#include <pthread.h>

enum {
    GUARD = 32,
    GUARD_BYTE = 0xa5
};
enum place {
    PAGEABLE,
    PINNED,
    NON_COHERENT,
    DEVICE,
    PLACES
};

/* Either side of every threshold: one piece, a kernel or an engine, one staging buffer or more. */
static const uint32_t sizes[] = {1, 15, 16, 17, 4097, 16 * KIB, 16 * KIB + 1, MIB + 5};

static uint8_t *allocate_at(enum place place, size_t size)
{
    if (place == DEVICE)
        return device_alloc(size);
    return place == PAGEABLE ? heap_alloc(size)
                             : pinned_alloc(size, place == PINNED ? 0 : hipHostMallocNonCoherent);
}

static void free_at(enum place place, void *memory)
{
    if (place == PAGEABLE)
        free(memory);
    else
        OK(place == DEVICE ? hipFree(memory) : hipHostFree(memory));
}

static void check_copy(enum place to_place, enum place from_place, uint32_t size, uint64_t *random)
{
    size_t whole = size + 2 * (size_t)GUARD;
    size_t to_offset = random_below(random, GUARD);
    size_t from_offset = random_below(random, GUARD);
    uint8_t *to = allocate_at(to_place, whole);
    uint8_t *from = allocate_at(from_place, whole);
    uint8_t *source = heap_alloc(whole);
    uint8_t *expected = heap_alloc(whole);
    random_fill(random, source, whole);
    memcpy(expected + to_offset, source + from_offset, size);

    hipStream_t stream = new_stream(hipStreamDefault);
    OK(hipMemcpy(from, source, whole, hipMemcpyDefault));
    OK(hipMemcpyAsync(to + to_offset, from + from_offset, size, hipMemcpyDefault, stream));
    OK(hipMemcpyWithStream(source, to, whole, hipMemcpyDefault, stream));
    if (memcmp(source, expected, whole) != 0)
        fail_msg("%u bytes from place %d to place %d arrived wrong", size, from_place, to_place);

    OK(hipStreamDestroy(stream));
    free_at(to_place, to);
    free_at(from_place, from);
    free(source);
    free(expected);
}

KERNEL_TEST(every_route_moves_exactly_its_bytes)
{
    uint64_t random = 1;
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        for (uint32_t route = 0; route < PLACES * PLACES; route++)
            check_copy((enum place)(route / PLACES), (enum place)(route % PLACES), sizes[i],
                       &random);
    }
}

KERNEL_TEST(a_row_may_end_in_any_part_of_a_piece)
{
    uint64_t random = 2;
    for (uint32_t size = 1; size < 32; size++)
        check_copy(PINNED, DEVICE, size, &random);
}

KERNEL_TEST(kernels_and_engines_see_each_others_writes)
{
    enum {
        COUNT = 32768
    };
    uint32_t *device = device_alloc(COUNT * sizeof(uint32_t));
    uint32_t *host = pinned_alloc(COUNT * sizeof(uint32_t), 0);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t expected = 0;
    for (uint32_t round = 1; round <= 4; round++) {
        OK(hipMemcpyHtoDAsync(device, host, COUNT * sizeof(uint32_t), stream));
        launch_step(stream, device, device, COUNT, round);
        OK(hipMemcpyDtoHAsync(host, device, COUNT * sizeof(uint32_t), stream));
        expected = stepped(expected, round);
    }
    OK(hipStreamSynchronize(stream));
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(host[i], expected);
    OK(hipStreamDestroy(stream));
    OK(hipFree(device));
    OK(hipHostFree(host));
}

KERNEL_TEST(an_upload_that_the_host_awaited_is_seen_by_another_stream)
{
    enum {
        COUNT = 32768
    };
    uint32_t *device = device_alloc(COUNT * sizeof(uint32_t));
    uint32_t *host = pinned_alloc(COUNT * sizeof(uint32_t), 0);
    hipStream_t copying = new_stream(hipStreamNonBlocking);
    hipStream_t computing = new_stream(hipStreamNonBlocking);
    for (uint32_t round = 1; round <= 3; round++) {
        host[0] = round;
        OK(hipMemcpyAsync(device, host, COUNT * sizeof(uint32_t), hipMemcpyHostToDevice, copying));
        OK(hipStreamSynchronize(copying));
        launch_step(computing, host + 1, device, 1, 0);
        OK(hipStreamSynchronize(computing));
        assert_int_equal(host[1], stepped(round, 0));
    }
    OK(hipStreamDestroy(copying));
    OK(hipStreamDestroy(computing));
    OK(hipFree(device));
    OK(hipHostFree(host));
}

/* Longer than the staging that one stream may hold, and queued behind a kernel that is not done. */
TEST(a_pageable_upload_may_be_overwritten_once_the_call_returns)
{
    const size_t size = 12 * MIB;
    uint8_t *device = device_alloc(size);
    uint8_t *source = heap_alloc(size);
    uint8_t *expected = heap_alloc(size);
    random_fill(&(uint64_t){2}, expected, size);
    memcpy(source, expected, size);

    hipStream_t stream = new_stream(hipStreamDefault);
    struct latch *latch = latch_create();
    latch_hold(latch, stream);
    latch_open_soon(latch);
    OK(hipMemcpyAsync(device, source, 100, hipMemcpyHostToDevice, stream));
    memset(source, 0, 100);
    OK(hipMemcpyAsync(device + 100, source + 100, size - 100, hipMemcpyHostToDevice, stream));
    memset(source, 0, size);
    OK(hipMemcpyDtoH(source, device, size));
    assert_true(memcmp(source, expected, size) == 0);

    latch_destroy(latch);
    OK(hipStreamDestroy(stream));
    OK(hipFree(device));
    free(source);
    free(expected);
}

/* More than fit the runtime's memory for them, all queued before the first has run. */
TEST(a_backlog_of_small_uploads_keeps_its_bytes)
{
    enum {
        UPLOADS = 200,
        UPLOAD_WORDS = 4096
    };
    static uint32_t source[UPLOAD_WORDS];
    uint32_t *out = device_alloc(UPLOADS * sizeof(source));
    struct latch *latch = latch_create();
    latch_hold(latch, NULL);
    latch_open_soon(latch);
    for (size_t i = 0; i < UPLOADS; i++) {
        source[0] = (uint32_t)i + 1;
        OK(hipMemcpyAsync(out + i * UPLOAD_WORDS, source, sizeof(source), hipMemcpyHostToDevice,
                          NULL));
    }
    for (size_t i = 0; i < UPLOADS; i += 7)
        assert_int_equal(read_word(out + i * UPLOAD_WORDS), i + 1);
    latch_destroy(latch);
    OK(hipFree(out));
}

TEST(a_pageable_upload_waits_for_no_stream)
{
    only_on_aquila();
    const size_t size = 100 * KIB;
    uint32_t *device = device_alloc(size);
    uint32_t *host = heap_alloc(size);
    struct latch *latch = latch_create();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    latch_hold(latch, stream);
    host[0] = 4;
    OK(hipMemcpyAsync(device, host, size, hipMemcpyHostToDevice, stream));
    host[0] = 5;
    latch_open(latch);
    OK(hipStreamDestroy(stream));
    assert_int_equal(read_word(device), 4);
    latch_destroy(latch);
    OK(hipFree(device));
    free(host);
}

/* Returns null if every byte came back. */
static void *go_there_and_back(void *argument)
{
    const size_t size = MIB + 100 * KIB;
    uint64_t random = (uintptr_t)argument;
    int count = 0;
    OK(hipGetDeviceCount(&count));
    OK(hipSetDevice((int)random % count));
    uint8_t *device = NULL;
    uint8_t *sent = heap_alloc(size);
    uint8_t *received = heap_alloc(size);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    bool same = true;
    OK(hipMalloc((void **)&device, size));
    for (uint32_t round = 0; round < 4; round++) {
        memset(sent, (int)random_below(&random, 256), size);
        OK(hipMemcpyAsync(device, sent, size, hipMemcpyHostToDevice, stream));
        OK(hipMemcpyWithStream(received, device, size, hipMemcpyDeviceToHost, stream));
        same &= memcmp(sent, received, size) == 0;
    }
    OK(hipStreamDestroy(stream));
    OK(hipFree(device));
    free(sent);
    free(received);
    return same ? NULL : argument;
}

TEST(pageable_copies_of_several_threads_never_mix)
{
    pthread_t threads[4];
    for (uintptr_t i = 0; i < LENGTH(threads); i++)
        require(pthread_create(&threads[i], NULL, go_there_and_back, (void *)(i + 1)) == 0);
    for (size_t i = 0; i < LENGTH(threads); i++) {
        void *failed = NULL;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

KERNEL_TEST(the_driver_spellings_copy_too)
{
    uint32_t *words = device_alloc(3 * sizeof(*words));
    OK(hipMemcpyHtoD(words, &(uint32_t){42}, sizeof(*words)));
    OK(hipMemcpyDtoD(words + 1, words, sizeof(*words)));
    OK(hipMemcpyDtoDAsync(words + 2, words + 1, sizeof(*words), NULL));
    assert_int_equal(read_word(words + 2), 42);
    OK(hipFree(words));
}

static hipError_t fill_in_form(uint32_t form, void *to, size_t count)
{
    switch (form) {
    case 0:
        return hipMemset(to, 0x7711, count);
    case 1:
        return hipMemsetAsync(to, 0x11, count, NULL);
    case 2:
        return hipMemsetD8(to, 0x11, count);
    case 3:
        return hipMemsetD8Async(to, 0x11, count, NULL);
    case 4:
        return hipMemsetD16(to, 0x2211, count);
    case 5:
        return hipMemsetD16Async(to, 0x2211, count, NULL);
    case 6:
        return hipMemsetD32(to, 0x44332211, count);
    default:
        return hipMemsetD32Async(to, 0x44332211, count, NULL);
    }
}

KERNEL_TEST(every_fill_writes_exactly_its_elements)
{
    static const size_t element_sizes[] = {1, 1, 1, 1, 2, 2, 4, 4};
    static const size_t counts[] = {1, 3, 7, 14, 15, 16, 21, 4099, 70001};
    const size_t whole = 300 * KIB;
    uint8_t *device = device_alloc(whole);
    uint8_t *actual = heap_alloc(whole);
    uint8_t *expected = heap_alloc(whole);
    for (uint32_t form = 0; form < LENGTH(element_sizes); form++) {
        for (size_t i = 0; i < LENGTH(counts); i++) {
            size_t element = element_sizes[form];
            size_t offset = (form + i) * element;
            size_t used = offset + counts[i] * element + GUARD;
            memset(expected, GUARD_BYTE, used);
            OK(hipMemcpy(device, expected, used, hipMemcpyHostToDevice));
            for (size_t at = 0; at < counts[i] * element; at++)
                expected[offset + at] = (uint8_t)(0x11 * (at % element + 1));
            OK(fill_in_form(form, device + offset, counts[i]));
            OK(hipMemcpy(actual, device, used, hipMemcpyDeviceToHost));
            assert_true(memcmp(actual, expected, used) == 0);
        }
    }
    OK(hipFree(device));
    free(actual);
    free(expected);
}

/* The grid is bounded, so each work-item loops. */
KERNEL_TEST(a_fill_and_a_copy_larger_than_the_grid_reach_the_end)
{
    const size_t words = 3 * MIB + 1;
    uint32_t *device = NULL;
    OK(hipMalloc((void **)&device, 2 * words * sizeof(*device)));
    OK(hipMemsetD32(device, 77, words));
    OK(hipMemcpy(device + words, device, words * sizeof(*device), hipMemcpyDeviceToDevice));
    uint32_t *host = heap_alloc(words * sizeof(*host));
    OK(hipMemcpy(host, device + words, words * sizeof(*host), hipMemcpyDeviceToHost));
    size_t wrong = 0;
    for (size_t i = 0; i < words; i++)
        wrong += host[i] != 77;
    assert_int_equal(wrong, 0);
    free(host);
    OK(hipFree(device));
}

KERNEL_TEST(a_fill_of_pinned_memory_is_done_when_it_returns)
{
    uint8_t *host = pinned_alloc(100, hipHostMallocNonCoherent);
    OK(hipMemset(host, 5, 100));
    assert_int_equal(host[99], 5);
    OK(hipHostFree(host));
}

TEST(bad_copies_and_fills_change_nothing)
{
    uint32_t *device = device_alloc(1000);
    uint32_t host[300] = {1};
    EXPECT(hipErrorInvalidValue, hipMemcpy(device, host, 1001, hipMemcpyHostToDevice));
    EXPECT(hipErrorInvalidValue, hipMemcpy(host, device + 1, 1000, hipMemcpyDeviceToHost));
    EXPECT(hipErrorInvalidValue, hipMemcpy(NULL, host, 4, hipMemcpyHostToDevice));
    EXPECT(hipErrorInvalidValue, hipMemcpy(device, NULL, 4, hipMemcpyHostToDevice));
    if (!device_attribute(hipDeviceAttributePageableMemoryAccess))
        EXPECT(hipErrorInvalidValue, hipMemcpy(host, host + 1, 4, hipMemcpyHostToDevice));
    EXPECT(hipErrorInvalidMemcpyDirection, hipMemcpy(device, host, 4, (hipMemcpyKind)7));
    EXPECT(hipErrorInvalidValue, hipMemset(device, 1, 1001));
    EXPECT(hipErrorInvalidValue, hipMemset(host, 1, 4));
    if (on_aquila())
        EXPECT(hipErrorInvalidValue, hipMemsetD32(device, 1, ((size_t)1 << 62) + 1));
    OK(hipMemcpy(NULL, NULL, 0, hipMemcpyHostToDevice));
    OK(hipMemset(NULL, 1, 0));
    assert_int_equal(read_word(device), 0);
    assert_int_equal(host[0], 1);
    OK(hipFree(device));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_route_moves_exactly_its_bytes),
        cmocka_unit_test(a_row_may_end_in_any_part_of_a_piece),
        cmocka_unit_test(kernels_and_engines_see_each_others_writes),
        cmocka_unit_test(an_upload_that_the_host_awaited_is_seen_by_another_stream),
        cmocka_unit_test(a_pageable_upload_may_be_overwritten_once_the_call_returns),
        cmocka_unit_test(a_backlog_of_small_uploads_keeps_its_bytes),
        cmocka_unit_test(a_pageable_upload_waits_for_no_stream),
        cmocka_unit_test(pageable_copies_of_several_threads_never_mix),
        cmocka_unit_test(the_driver_spellings_copy_too),
        cmocka_unit_test(every_fill_writes_exactly_its_elements),
        cmocka_unit_test(a_fill_and_a_copy_larger_than_the_grid_reach_the_end),
        cmocka_unit_test(a_fill_of_pinned_memory_is_done_when_it_returns),
        cmocka_unit_test(bad_copies_and_fills_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
