/* Batches of prefetches and discards, which no stock release in any lane has. */
#include "support.h"

#include <sys/mman.h>

#define PAGE (4 * KIB)
#define PAGES ((size_t)6)

static uint8_t *managed;
static hipStream_t stream;
static hipMemLocation locations[] = {{hipMemLocationTypeDevice, 0}, {AQUILA_LOCATION_HOST, 0}};

static int set_up(void **state)
{
    (void)state;
    OK(hipMallocManaged((void **)&managed, PAGES * PAGE, hipMemAttachGlobal));
    stream = new_stream(hipStreamNonBlocking);
    return 0;
}

static int last_prefetch_of(size_t page)
{
    return range_attribute(hipMemRangeAttributeLastPrefetchLocation, managed + page * PAGE, PAGE);
}

TEST(each_stretch_goes_to_its_location_and_the_last_prefetch_counts)
{
    if (!device_attribute(hipDeviceAttributeManagedMemory))
        skip();
    struct latch *latch = latch_create();
    memset(managed, 9, PAGES * PAGE);
    void *pointers[] = {managed, managed + 3 * PAGE, managed + PAGE, managed + 4 * PAGE};
    size_t sizes[] = {2 * PAGE, 1, PAGE, PAGE};
    const int expected[] = {0, hipCpuDeviceId, hipInvalidDeviceId, 0, hipCpuDeviceId};
    latch_hold(latch, stream);
    OK(hipMemPrefetchBatchAsync(pointers, sizes, 4, locations, (size_t[]){0, 2}, 2, 0, stream));
    for (size_t round = 0; round < 2; round++) {
        for (size_t page = 0; page < LENGTH(expected); page++)
            assert_int_equal(last_prefetch_of(page), expected[page]);
        latch_open(latch);
        OK(hipStreamSynchronize(stream));
    }
    assert_null(memchr(managed, 0, PAGES * PAGE));
    latch_destroy(latch);
}

static bool is_resident(size_t page)
{
    uint8_t state = 0;
    require(mincore(managed + page * PAGE, PAGE, &state) == 0);
    return state & 1;
}

TEST(a_discard_frees_whole_pages_in_stream_order_and_touches_no_other_byte)
{
    __typeof__(hipMemDiscardBatchAsync) *calls[] = {hipMemDiscardBatchAsync,
                                                    hipDrvMemDiscardBatchAsync};
    bool has_xnack = device_attribute(hipDeviceAttributePageableMemoryAccess);
    for (size_t i = 0; i < LENGTH(calls); i++) {
        struct latch *latch = latch_create();
        memset(managed, 9, PAGES * PAGE);
        latch_hold(latch, stream);
        OK(calls[i]((void *[]){managed + 1, managed + 4 * PAGE + 8}, (size_t[]){4 * PAGE - 2, 8}, 2,
                    0, stream));
        launch_store(stream, (uint32_t *)(managed + 2 * PAGE), 77);
        assert_null(memchr(managed, 0, PAGES * PAGE));
        latch_open(latch);
        OK(hipStreamSynchronize(stream));
        if (has_xnack)
            assert_false(is_resident(1));
        assert_int_equal(*(uint32_t *)(managed + 2 * PAGE), 77);
        assert_int_equal(managed[0], 9);
        assert_null(memchr(managed + 4 * PAGE - 1, 0, 9));
        assert_null(memchr(managed + 4 * PAGE + 16, 0, 2 * PAGE - 16));
        latch_destroy(latch);
    }
}

TEST(a_discard_can_be_followed_by_a_prefetch)
{
    if (!device_attribute(hipDeviceAttributeManagedMemory))
        skip();
    void *last = managed + (PAGES - 1) * PAGE;
    memset(last, 9, PAGE);
    OK(hipMemDiscardAndPrefetchBatchAsync(&last, &(size_t){PAGE}, 1, &locations[0], &(size_t){0}, 1,
                                          0, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(last_prefetch_of(PAGES - 1), 0);
    if (device_attribute(hipDeviceAttributePageableMemoryAccess))
        assert_null(memchr(last, 9, PAGE));
    OK(hipDrvMemDiscardAndPrefetchBatchAsync(&last, &(size_t){PAGE}, 1, &locations[1], &(size_t){0},
                                             1, 0, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(last_prefetch_of(PAGES - 1), hipCpuDeviceId);
}

TEST(a_batch_with_anything_bad_is_refused_as_a_whole)
{
    const hipError_t invalid = hipErrorInvalidValue;
    void *pointers[] = {managed, managed};
    size_t sizes[] = {PAGE, PAGE};
    size_t starts[] = {0, 1};
    memset(managed, 9, PAGE);
    EXPECT(invalid, hipMemDiscardBatchAsync(NULL, sizes, 2, 0, stream));
    EXPECT(invalid, hipMemDiscardBatchAsync(pointers, NULL, 2, 0, stream));
    EXPECT(invalid, hipMemDiscardBatchAsync(pointers, sizes, 0, 0, stream));
    EXPECT(invalid, hipMemDiscardBatchAsync(pointers, sizes, SIZE_MAX, 0, stream));
    EXPECT(invalid, hipMemDiscardBatchAsync(pointers, sizes, 2, 1ULL << 32, stream));
    EXPECT(invalid, hipMemDiscardBatchAsync(pointers, sizes, 2, 0, NULL));
    EXPECT(invalid, hipMemDiscardBatchAsync((void *[]){managed, NULL}, sizes, 2, 0, stream));
    EXPECT(invalid, hipMemDiscardBatchAsync(pointers, (size_t[]){PAGE, 0}, 2, 0, stream));
    EXPECT(invalid,
           hipMemDiscardBatchAsync(pointers, (size_t[]){PAGE, PAGES * PAGE + 1}, 2, 0, stream));
    assert_contains(last_message(), "range 1 of the batch");

    EXPECT(invalid, hipMemPrefetchBatchAsync(pointers, sizes, 2, NULL, starts, 2, 0, stream));
    EXPECT(invalid, hipMemPrefetchBatchAsync(pointers, sizes, 2, locations, NULL, 2, 0, stream));
    EXPECT(invalid, hipMemPrefetchBatchAsync(pointers, sizes, 2, locations, starts, 0, 0, stream));
    EXPECT(invalid, hipMemPrefetchBatchAsync(pointers, sizes, 1, locations, starts, 2, 0, stream));
    hipMemLocation missing[] = {locations[0], {hipMemLocationTypeDevice, 1000}};
    EXPECT(invalid,
           hipMemDiscardAndPrefetchBatchAsync(pointers, sizes, 2, missing, starts, 2, 0, stream));
    if (!device_attribute(hipDeviceAttributePageableMemoryAccess)) {
        pointers[1] = device_alloc(PAGE);
        EXPECT(invalid, hipMemDiscardBatchAsync(pointers, sizes, 2, 0, stream));
        OK(hipFree(pointers[1]));
        pointers[1] = starts;
        EXPECT(hipErrorNotSupported, hipMemDiscardBatchAsync(pointers, sizes, 2, 0, stream));
    }

    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    EXPECT(hipErrorStreamCaptureUnsupported,
           hipMemDiscardBatchAsync(pointers, sizes, 1, 0, stream));
    EXPECT(hipErrorStreamCaptureInvalidated, hipStreamEndCapture(stream, &(hipGraph_t){0}));
    OK(hipStreamSynchronize(stream));
    assert_null(memchr(managed, 0, PAGE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stretch_goes_to_its_location_and_the_last_prefetch_counts),
        cmocka_unit_test(a_discard_frees_whole_pages_in_stream_order_and_touches_no_other_byte),
        cmocka_unit_test(a_discard_can_be_followed_by_a_prefetch),
        cmocka_unit_test(a_batch_with_anything_bad_is_refused_as_a_whole),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
