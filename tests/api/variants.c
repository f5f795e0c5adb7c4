/* ABI 7's variants of older calls: pitched fills and peer copies, hints that name a location, and
 * attributes of streams. */
#include "counting.h"
#include "support.h"

#define PITCH ((size_t)32)
#define ROWS ((size_t)4)

/* Expects `row_bytes` of the pattern in every row but the last, and then clears the memory. */
static void expect_rows(uint8_t *device, uint32_t pattern, size_t row_bytes)
{
    uint8_t seen[ROWS * PITCH];
    OK(hipDeviceSynchronize());
    OK(hipMemcpy(seen, device, sizeof(seen), hipMemcpyDeviceToHost));
    for (size_t i = 0; i < sizeof(seen); i++) {
        bool is_filled = i / PITCH < ROWS - 1 && i % PITCH < row_bytes;
        assert_int_equal(seen[i], is_filled ? (uint8_t)(pattern >> i % 4 * 8) : 0);
    }
    OK(hipMemset(device, 0, sizeof(seen)));
}

TEST(the_width_of_a_pitched_fill_counts_elements)
{
    uint8_t *device = device_alloc(ROWS * PITCH);
    hipStream_t stream = new_stream(0);
    OK(hipMemsetD2D8(device, PITCH, 0x11, 5, ROWS - 1));
    expect_rows(device, 0x11111111, 5);
    OK(hipMemsetD2D8Async(device, PITCH, 0x22, 7, ROWS - 1, stream));
    expect_rows(device, 0x22222222, 7);
    OK(hipMemsetD2D16(device, PITCH, 0x1122, 5, ROWS - 1));
    expect_rows(device, 0x11221122, 10);
    OK(hipMemsetD2D16Async(device, PITCH, 0x3344, 7, ROWS - 1, stream));
    expect_rows(device, 0x33443344, 14);
    OK(hipMemsetD2D32(device, PITCH, 0x11223344, 5, ROWS - 1));
    expect_rows(device, 0x11223344, 20);
    OK(hipMemsetD2D32Async(device, PITCH, 0x55667788, 8, ROWS - 1, stream));
    expect_rows(device, 0x55667788, 32);

    OK(hipMemsetD2D32(device, PITCH, 0x11223344, PITCH, ROWS - 1));
    expect_rows(device, 0x11223344, PITCH);
    EXPECT(hipErrorInvalidValue, hipMemsetD2D32(device, PITCH, 1, PITCH + 1, 1));
    EXPECT(hipErrorInvalidValue, hipMemsetD2D16(device, PITCH, 1, SIZE_MAX - 9, 1));
    EXPECT(hipErrorInvalidValue, hipMemsetD2D16(device, PITCH, 1, 4, SIZE_MAX - 9));
    EXPECT(hipErrorInvalidValue, hipMemsetD2D8(NULL, PITCH, 1, 4, 1));
    expect_rows(device, 0, 0);
    OK(hipStreamDestroy(stream));
    OK(hipFree(device));
}

TEST(a_box_goes_to_a_peer_and_back)
{
    uint8_t sent[2][ROWS][PITCH];
    uint8_t seen[2][ROWS][PITCH];
    random_fill(&(uint64_t){1}, sent, sizeof(sent));
    OK(hipSetDevice(last_device()));
    hipPitchedPtr far = {device_alloc(sizeof(sent)), PITCH, PITCH, ROWS};
    OK(hipSetDevice(0));
    hipPitchedPtr near = {device_alloc(sizeof(sent)), PITCH, PITCH, ROWS};
    OK(hipMemcpy(near.ptr, sent, sizeof(sent), hipMemcpyHostToDevice));

    hipMemcpy3DPeerParms there = {.srcPtr = near,
                                  .srcPos = {3, 1, 0},
                                  .dstPtr = far,
                                  .dstDevice = last_device(),
                                  .extent = {5, 2, 2}};
    hipMemcpy3DPeerParms back = {.srcPtr = far,
                                 .srcDevice = last_device(),
                                 .dstPtr = near,
                                 .dstPos = {20, 2, 0},
                                 .extent = there.extent};
    OK(hipMemcpy3DPeer(&there));
    OK(hipMemcpy3DPeerAsync(&back, NULL));
    OK(hipMemcpy(seen, near.ptr, sizeof(seen), hipMemcpyDeviceToHost));
    for (size_t i = 0; i < 4; i++)
        memcpy(&sent[i / 2][2 + i % 2][20], &sent[i / 2][1 + i % 2][3], 5);
    assert_memory_equal(seen, sent, sizeof(sent));

    there.dstDevice = back.srcDevice = 1000;
    EXPECT(hipErrorInvalidDevice, hipMemcpy3DPeer(&there));
    EXPECT(hipErrorInvalidDevice, hipMemcpy3DPeerAsync(&back, NULL));
    EXPECT(hipErrorInvalidValue, hipMemcpy3DPeer(NULL));
    EXPECT(hipErrorInvalidValue, hipMemcpy3DPeerAsync(NULL, NULL));
    OK(hipFree(near.ptr));
    OK(hipFree(far.ptr));
}

TEST(hints_name_a_device_the_host_or_a_numa_node)
{
    if (!device_attribute(hipDeviceAttributeManagedMemory))
        skip();
    void *page = NULL;
    OK(hipMallocManaged(&page, 4 * KIB, hipMemAttachGlobal));
    const hipMemLocation device = {hipMemLocationTypeDevice, last_device()};
    const hipMemLocation locations[] = {device, {AQUILA_LOCATION_HOST, 77},
                                        device, {AQUILA_LOCATION_HOST_NUMA, 0},
                                        device, {hipMemLocationTypeHostNumaCurrent, 77}};
    for (size_t i = 0; i < LENGTH(locations); i++) {
        int expected = i % 2 ? hipCpuDeviceId : device.id;
        OK(hipMemAdvise_v2(page, 4 * KIB, hipMemAdviseSetPreferredLocation, locations[i]));
        assert_int_equal(range_attribute(hipMemRangeAttributePreferredLocation, page, 4 * KIB),
                         expected);
        OK(hipMemPrefetchAsync_v2(page, 4 * KIB, locations[i], 0, hipStreamPerThread));
        OK(hipStreamSynchronize(hipStreamPerThread));
        assert_int_equal(range_attribute(hipMemRangeAttributeLastPrefetchLocation, page, 4 * KIB),
                         expected);
    }

    const hipMemLocation missing = {hipMemLocationTypeDevice, 1000};
    OK(hipMemAdvise_v2(page, 4 * KIB, hipMemAdviseSetReadMostly, missing));
    EXPECT(hipErrorInvalidDevice,
           hipMemAdvise_v2(page, 4 * KIB, hipMemAdviseSetAccessedBy, missing));
    EXPECT(hipErrorInvalidValue,
           hipMemAdvise_v2(page, 4 * KIB, hipMemAdviseSetReadMostly, (hipMemLocation){0}));
    EXPECT(hipErrorInvalidDevice, hipMemPrefetchAsync_v2(page, 4 * KIB, missing, 0, NULL));
    EXPECT(hipErrorInvalidValue, hipMemPrefetchAsync_v2(page, 4 * KIB, device, 1, NULL));
    const hipMemLocation far_node = {AQUILA_LOCATION_HOST_NUMA, 1000};
    if (on_aquila())
        EXPECT(hipErrorInvalidValue, hipMemPrefetchAsync_v2(page, 4 * KIB, far_node, 0, NULL));
    OK(hipFree(page));
}

static hipError_t set_policy(hipStream_t stream, hipSynchronizationPolicy policy)
{
    return hipStreamSetAttribute(stream, hipStreamAttributeSynchronizationPolicy,
                                 &(hipStreamAttrValue){.syncPolicy = policy});
}

static hipStreamAttrValue attribute_of(hipStream_t stream, hipStreamAttrID attribute)
{
    hipStreamAttrValue value = {0};
    OK(hipStreamGetAttribute(stream, attribute, &value));
    return value;
}

TEST(a_stream_keeps_and_passes_on_its_policy_but_not_its_priority)
{
    const hipStreamAttrID policy = hipStreamAttributeSynchronizationPolicy;
    for (size_t round = 0; round < 2; round++) {
        hipStream_t urgent = NULL;
        OK(hipStreamCreateWithPriority(&urgent, 0, -1));
        hipStream_t other = new_stream(0);
        assert_int_equal(attribute_of(urgent, policy).syncPolicy, hipSyncPolicyAuto);
        OK(set_policy(urgent, hipSyncPolicyYield));
        OK(hipStreamCopyAttributes(other, urgent));
        assert_int_equal(attribute_of(other, policy).syncPolicy, hipSyncPolicyYield);
        assert_int_equal(attribute_of(urgent, hipStreamAttributePriority).priority, -1);
        assert_int_equal(attribute_of(other, hipStreamAttributePriority).priority, 0);
        OK(hipStreamDestroy(urgent));
        OK(hipStreamDestroy(other));
    }

    hipStreamAttrValue value = {0};
    EXPECT(hipErrorInvalidValue, set_policy(NULL, 0));
    EXPECT(hipErrorInvalidValue, set_policy(NULL, 5));
    EXPECT(hipErrorInvalidValue, hipStreamSetAttribute(NULL, policy, NULL));
    EXPECT(hipErrorInvalidValue, hipStreamSetAttribute(NULL, hipStreamAttributePriority, &value));
    EXPECT(hipErrorInvalidValue, hipStreamGetAttribute(NULL, policy, NULL));
    EXPECT(hipErrorInvalidValue,
           hipStreamGetAttribute(NULL, hipLaunchAttributeCooperative, &value));
}

static uint64_t interrupts_for_a_wait(uint32_t device_flags, hipSynchronizationPolicy policy)
{
    OK(hipSetDeviceFlags(device_flags));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(set_policy(stream, policy));
    struct latch *latches[] = {latch_create(), latch_create()};
    latch_hold(latches[0], stream);
    wait_until_at_least(&latches[0]->arrived, 1);
    struct simgpu_counters before = counters();
    /* A query sends the marker that a wait would, however late this thread is. */
    EXPECT(hipErrorNotReady, hipStreamQuery(stream));
    latch_open(latches[0]);
    OK(hipStreamSynchronize(stream));
    /* The marker has raised its interrupt by the time that the next kernel runs. */
    latch_hold(latches[1], stream);
    wait_until_at_least(&latches[1]->arrived, 1);
    uint64_t interrupts = SINCE(before, interrupts);
    latch_open(latches[1]);
    OK(hipStreamDestroy(stream));
    for (size_t i = 0; i < LENGTH(latches); i++)
        latch_destroy(latches[i]);
    OK(hipSetDeviceFlags(hipDeviceScheduleAuto));
    return interrupts;
}

TEST(a_policy_overrides_the_flags_of_the_device)
{
    only_on_aquila();
    if (!has_counters())
        skip();
    assert_int_equal(interrupts_for_a_wait(hipDeviceScheduleSpin, hipSyncPolicyAuto), 0);
    assert_int_equal(interrupts_for_a_wait(hipDeviceScheduleBlockingSync, hipSyncPolicySpin), 0);
    assert_int_equal(interrupts_for_a_wait(hipDeviceScheduleSpin, hipSyncPolicyBlockingSync), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_width_of_a_pitched_fill_counts_elements),
        cmocka_unit_test(a_box_goes_to_a_peer_and_back),
        cmocka_unit_test(hints_name_a_device_the_host_or_a_numa_node),
        cmocka_unit_test(a_stream_keeps_and_passes_on_its_policy_but_not_its_priority),
        cmocka_unit_test(a_policy_overrides_the_flags_of_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
