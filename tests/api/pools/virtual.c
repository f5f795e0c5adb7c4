/* Virtual memory management. */
#include "pools.h"
#include "tests/channel.h"

#define PIECE (2 * MIB)
#define PIECE_WORDS (PIECE / sizeof(uint32_t))
#define DESCRIPTOR hipMemHandleTypePosixFileDescriptor

typedef hipMemGenericAllocationHandle_t physical;

static struct channel exporter;

/* ROCm 5.2's headers do not name this attribute, and have these calls all the same. */
static bool is_supported(void)
{
#if HIP_VERSION_MAJOR >= 6
    return device_attribute(hipDeviceAttributeVirtualMemoryManagementSupported);
#else
    return false;
#endif
}

static void require_support(void)
{
    if (!is_supported())
        skip();
}

static hipMemAllocationProp on_device(int device)
{
    return (hipMemAllocationProp){.type = hipMemAllocationTypePinned,
                                  .location = {hipMemLocationTypeDevice, device}};
}

static physical new_physical(int device, size_t size)
{
    hipMemAllocationProp properties = on_device(device);
    physical memory = NULL;
    properties.requestedHandleType = DESCRIPTOR;
    OK(hipMemCreate(&memory, size, &properties, 0));
    return memory;
}

static uint32_t *reserve(size_t size)
{
    void *base = NULL;
    OK(hipMemAddressReserve(&base, size, 0, NULL, 0));
    return base;
}

static hipError_t permit(void *address, size_t size, int device, hipMemAccessFlags flags)
{
    return hipMemSetAccess(address, size,
                           &(hipMemAccessDesc){{hipMemLocationTypeDevice, device}, flags}, 1);
}

static unsigned long long access_at(void *address, int device)
{
    unsigned long long flags = 99;
    OK(hipMemGetAccess(&flags, &(hipMemLocation){hipMemLocationTypeDevice, device}, address));
    return flags;
}

/* One piece in a range of its own, for one device. */
static uint32_t *map_piece(physical memory, int device)
{
    uint32_t *base = reserve(PIECE);
    OK(hipMemMap(base, PIECE, 0, memory, 0));
    OK(permit(base, PIECE, device, hipMemAccessFlagsProtReadWrite));
    return base;
}

static void unmap_piece(void *base)
{
    OK(hipMemUnmap(base, PIECE));
    OK(hipMemAddressFree(base, PIECE));
}

TEST(where_it_is_absent_the_calls_say_so)
{
    if (is_supported())
        skip();
    void *base = NULL;
    physical memory = NULL;
    hipMemAllocationProp properties = on_device(0);
    EXPECT(hipErrorNotSupported, hipMemAddressReserve(&base, PIECE, 0, NULL, 0));
    EXPECT(hipErrorNotSupported, hipMemCreate(&memory, PIECE, &properties, 0));
    assert_contains(last_message(), "needs ABI 6");
}

static void expect_host_access(uint32_t *base, hipMemLocation host, hipMemAccessFlags flags)
{
    unsigned long long answer = 99;
    OK(hipMemSetAccess(base, PIECE, &(hipMemAccessDesc){host, flags}, 1));
    OK(hipMemGetAccess(&answer, &host, base));
    assert_int_equal(answer, flags);
    assert_int_equal(access_at(base, 0), hipMemAccessFlagsProtReadWrite);
}

KERNEL_TEST(the_host_may_be_given_access_to_memory_at_any_location)
{
    only_on_aquila();
    require_support();
    const hipMemLocation places[] = {{LOCATION_HOST, 77},
                                     {LOCATION_HOST_NUMA, 0},
                                     {LOCATION_HOST_NUMA_CURRENT, 77},
                                     {hipMemLocationTypeDevice, 0}};
    for (uint32_t i = 0; i < LENGTH(places); i++) {
        hipMemAllocationProp properties = on_device(0);
        hipMemLocation host = places[i % 3];
        physical memory = NULL;
        properties.location = places[i];
        OK(hipMemCreate(&memory, PIECE, &properties, 0));
        OK(hipMemGetAllocationPropertiesFromHandle(&properties, memory));
        assert_int_equal(properties.location.type, places[i].type);
        uint32_t *base = map_piece(memory, 0);
        if (device_attribute(hipDeviceAttributeIsLargeBar)) {
            expect_host_access(base, host, hipMemAccessFlagsProtReadWrite);
            *base = i;
            expect_host_access(base, host, hipMemAccessFlagsProtRead);
            launch_step(NULL, base, base, 1, 3);
            OK(hipDeviceSynchronize());
            assert_int_equal(*base, stepped(i, 3));
            expect_host_access(base, host, hipMemAccessFlagsProtNone);
        } else {
            EXPECT(hipErrorNotSupported,
                   hipMemSetAccess(base, PIECE,
                                   &(hipMemAccessDesc){host, hipMemAccessFlagsProtRead}, 1));
        }
        unmap_piece(base);
        OK(hipMemRelease(memory));
    }
}

KERNEL_TEST(a_large_range_is_mapped_piece_by_piece_and_unmapped_at_once)
{
    only_on_aquila();
    require_support();
    enum {
        PIECES = 4
    };
    const size_t range = (size_t)32 << 30;
    const size_t piece = 64 * MIB;
    const size_t words = piece / sizeof(uint32_t);
    OK(hipFree(device_alloc(1)));
    size_t before = free_memory();
    uint32_t *base = reserve(range);
    uint32_t *start = base + 300 * words;
    physical memory[PIECES];
    /* From the last to the first, so that each goes before the others. */
    for (uint32_t i = PIECES; i-- > 0;) {
        memory[i] = new_physical(0, piece);
        OK(hipMemMap(start + i * words, piece, 0, memory[i], 0));
        OK(permit(start + i * words, piece, 0, hipMemAccessFlagsProtReadWrite));
    }
    uint32_t across[2] = {0};
    OK(hipMemsetD32(start + words - 1, 7, 2));
    launch_step(NULL, start + 2 * words - 1, start + words - 1, 2, 1);
    OK(hipMemcpy(across, start + 2 * words - 1, sizeof(across), hipMemcpyDeviceToHost));
    assert_true(across[0] == stepped(7, 1) && across[1] == stepped(7, 1));

    /* The first is released while it is mapped, and the others when they no longer are. */
    size_t during = free_memory();
    assert_true(during <= before - PIECES * piece);
    OK(hipMemRelease(memory[0]));
    assert_int_equal(free_memory(), during);
    OK(hipMemUnmap(start, PIECES * piece));
    assert_int_equal(free_memory(), during + piece);
    for (size_t i = 1; i < PIECES; i++)
        OK(hipMemRelease(memory[i]));
    assert_int_equal(free_memory(), during + PIECES * piece);
    OK(hipMemAddressFree(base, range));
}

KERNEL_TEST(memory_keeps_its_contents_from_one_address_to_another)
{
    require_support();
    physical memory = new_physical(0, PIECE);
    uint32_t *first = map_piece(memory, 0);
    uint32_t *second = reserve(PIECE);
    uint32_t *pinned = pinned_alloc(PIECE, hipHostMallocDefault);
    pinned[PIECE_WORDS - 1] = 3;
    OK(hipMemcpy(first, pinned, PIECE, hipMemcpyHostToDevice));
    launch_step(NULL, first, first + PIECE_WORDS - 1, 1, 4);
    unmap_piece(first);

    OK(hipMemMap(second, PIECE, 0, memory, 0));
    OK(hipMemRelease(memory));
    assert_int_equal(access_at(second, 0), hipMemAccessFlagsProtNone);
    OK(permit(second, PIECE, 0, hipMemAccessFlagsProtRead));
    assert_int_equal(access_at(second, 0), hipMemAccessFlagsProtRead);
    OK(hipMemcpy(pinned, second, PIECE, hipMemcpyDeviceToHost));
    assert_int_equal(pinned[0], stepped(3, 4));
    unmap_piece(second);
    OK(hipHostFree(pinned));
}

TEST(unmapping_waits_for_the_device)
{
    only_on_aquila();
    require_support();
    physical memory = new_physical(0, PIECE);
    uint32_t *base = map_piece(memory, 0);
    struct latch *latch = latch_create();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    latch_hold(latch, stream);
    launch_store(stream, base, 1);
    latch_open_soon(latch);
    unmap_piece(base);
    assert_true(__atomic_load_n(&latch->open, __ATOMIC_RELAXED));
    OK(hipMemRelease(memory));
    OK(hipStreamDestroy(stream));
    latch_destroy(latch);
}

TEST(addresses_follow_the_alignment_and_the_hint)
{
    only_on_aquila();
    require_support();
    hipMemAllocationProp properties = on_device(0);
    size_t least = 0;
    size_t best = 0;
    OK(hipMemGetAllocationGranularity(&least, &properties, hipMemAllocationGranularityMinimum));
    OK(hipMemGetAllocationGranularity(&best, &properties, hipMemAllocationGranularityRecommended));
    assert_true(least == 4 * KIB && best == PIECE);

    void *base = NULL;
    void *again = NULL;
    OK(hipMemAddressReserve(&base, least, 256 * MIB, NULL, 0));
    assert_int_equal((uintptr_t)base % (256 * MIB), 0);
    OK(hipMemAddressReserve(&again, least, 0, base, 0));
    assert_ptr_not_equal(again, base);
    OK(hipMemAddressFree(again, least));
    OK(hipMemAddressFree(base, least));
    OK(hipMemAddressReserve(&again, least, 0, base, 0));
    assert_ptr_equal(again, base);
    OK(hipMemAddressFree(again, least));
}

TEST(queries_find_the_mapping_and_its_memory)
{
    only_on_aquila();
    require_support();
    physical memory = new_physical(0, PIECE);
    physical retained = NULL;
    uint32_t *base = reserve(3 * PIECE);
    uint32_t *middle = base + PIECE_WORDS;
    OK(hipMemMap(middle, PIECE, 0, memory, 0));
    OK(hipMemRelease(memory));
    EXPECT(hipErrorInvalidValue, hipMemRelease(memory));

    void *start = NULL;
    size_t size = 0;
    hipPointerAttribute_t attributes;
    OK(hipMemGetAddressRange(&start, &size, middle + 5));
    assert_true(start == middle && size == PIECE);
    OK(hipPointerGetAttributes(&attributes, middle + 5));
    assert_true(attributes.devicePointer == middle + 5 && !attributes.hostPointer);
    EXPECT(hipErrorNotFound, hipMemGetAddressRange(&start, &size, base));

    hipMemAllocationProp properties = {0};
    OK(hipMemRetainAllocationHandle(&retained, middle + 5));
    assert_ptr_equal(retained, memory);
    OK(hipMemUnmap(middle, PIECE));
    OK(hipMemGetAllocationPropertiesFromHandle(&properties, retained));
    assert_true(properties.requestedHandleType == DESCRIPTOR && properties.location.id == 0);
    OK(hipMemRelease(retained));
    EXPECT(hipErrorInvalidValue, hipMemGetAllocationPropertiesFromHandle(&properties, retained));
    OK(hipMemAddressFree(base, 3 * PIECE));
}

TEST(other_calls_refuse_what_they_cannot_use)
{
    only_on_aquila();
    require_support();
    physical memory = new_physical(0, PIECE);
    uint32_t *base = reserve(2 * PIECE);
    uint32_t words[2] = {0};
    hipIpcMemHandle_t handle;
    EXPECT(hipErrorInvalidValue, hipMemcpy(words, base, 4, hipMemcpyDefault));
    assert_contains(last_message(), "no memory is mapped");
    OK(hipMemMap(base, PIECE, 0, memory, 0));
    EXPECT(hipErrorInvalidValue, hipMemset(base, 0, 4));
    assert_contains(last_message(), "hipMemSetAccess");
    OK(permit(base, PIECE, 0, hipMemAccessFlagsProtRead));
    EXPECT(hipErrorInvalidValue, hipMemset(base, 0, 4));
    EXPECT(hipErrorInvalidValue, hipMemcpy(base, words, 4, hipMemcpyDefault));
    assert_contains(last_message(), "no device may write");
    OK(permit(base, PIECE, 0, hipMemAccessFlagsProtReadWrite));
    EXPECT(hipErrorInvalidValue, hipMemcpy(words, base + PIECE_WORDS - 1, 8, hipMemcpyDefault));
    EXPECT(hipErrorInvalidValue, hipIpcGetMemHandle(&handle, base));
    EXPECT(hipErrorInvalidValue, hipFree(base));
    EXPECT(hipErrorInvalidValue, hipFreeAsync(base, NULL));
    EXPECT(hipErrorInvalidValue, hipHostRegister(base + PIECE_WORDS, 4, 0));
    OK(hipMemUnmap(base, PIECE));
    OK(hipMemRelease(memory));
    OK(hipMemAddressFree(base, 2 * PIECE));
}

TEST(bad_requests_for_addresses_and_memory_are_refused)
{
    only_on_aquila();
    require_support();
    void *base = NULL;
    physical memory = NULL;
    size_t size = 0;
    hipMemAllocationProp good = on_device(0);
    hipMemAllocationProp wrong[] = {on_device(99), on_device(0), on_device(0)};
    wrong[1].type = hipMemAllocationTypeInvalid;
    wrong[2].location.type = hipMemLocationTypeInvalid;
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        EXPECT(TEST_ABI >= 7 && i == 0 ? hipErrorInvalidDevice : hipErrorInvalidValue,
               hipMemCreate(&memory, PIECE, &wrong[i], 0));
        EXPECT(hipErrorInvalidValue, hipMemGetAllocationGranularity(&size, &wrong[i], 0));
    }
    EXPECT(hipErrorInvalidValue, hipMemGetAllocationGranularity(&size, &good, 2));
    EXPECT(hipErrorInvalidValue, hipMemCreate(NULL, PIECE, &good, 0));
    EXPECT(hipErrorInvalidValue, hipMemCreate(&memory, PIECE, NULL, 0));
    EXPECT(hipErrorInvalidValue, hipMemCreate(&memory, PIECE, &good, 1));
    EXPECT(hipErrorInvalidValue, hipMemCreate(&memory, PIECE - 1, &good, 0));
    EXPECT(hipErrorOutOfMemory, hipMemCreate(&memory, SIZE_MAX - PIECE + 1, &good, 0));
    EXPECT(hipErrorInvalidValue, hipMemAddressReserve(NULL, PIECE, 0, NULL, 0));
    EXPECT(hipErrorInvalidValue, hipMemAddressReserve(&base, PIECE, 0, NULL, 1));
    const hipError_t bad_shape = TEST_ABI >= 7 ? hipErrorInvalidValue : hipErrorOutOfMemory;
    EXPECT(bad_shape, hipMemAddressReserve(&base, 0, 0, NULL, 0));
    EXPECT(bad_shape, hipMemAddressReserve(&base, PIECE, 3, NULL, 0));
    EXPECT(bad_shape, hipMemAddressReserve(&base, SIZE_MAX - PIECE + 1, 0, NULL, 0));
    EXPECT(hipErrorInvalidValue, hipMemRelease(NULL));
    EXPECT(hipErrorInvalidValue, hipMemRelease((physical)&memory));
    EXPECT(hipErrorInvalidValue,
           hipMemImportFromShareableHandle(&memory, &exporter.socket, DESCRIPTOR));
    EXPECT(hipErrorInvalidValue, hipMemImportFromShareableHandle(&memory, &(int){-1}, DESCRIPTOR));
    assert_true(!base && !memory && size == 0);
}

KERNEL_TEST(bad_mappings_change_nothing)
{
    only_on_aquila();
    require_support();
    physical memory = new_physical(0, PIECE);
    uint32_t *base = reserve(3 * PIECE);
    uint32_t *middle = base + PIECE_WORDS;
    uint32_t *plain = device_alloc(PIECE);
    OK(hipMemMap(middle, PIECE, 0, memory, 0));
    OK(permit(middle, PIECE, 0, hipMemAccessFlagsProtReadWrite));
    launch_store(NULL, middle, 9);

    EXPECT(hipErrorInvalidValue, hipMemMap(base + PIECE_WORDS / 2, PIECE, 0, memory, 0));
    EXPECT(hipErrorInvalidValue, hipMemMap(middle + PIECE_WORDS + 1024, PIECE, 0, memory, 0));
    EXPECT(hipErrorInvalidValue, hipMemMap(base, 4 * KIB, 4 * KIB, memory, 0));
    EXPECT(hipErrorInvalidValue, hipMemMap(base + 1, 4 * KIB, 0, memory, 0));
    EXPECT(hipErrorInvalidValue, hipMemMap(base, PIECE, 0, NULL, 0));
    EXPECT(hipErrorInvalidValue, hipMemMap(plain, PIECE, 0, memory, 0));
    EXPECT(hipErrorInvalidValue, hipMemUnmap(middle, PIECE / 2));
    EXPECT(hipErrorInvalidValue, hipMemUnmap(middle, 2 * PIECE));
    EXPECT(hipErrorInvalidValue, hipMemUnmap(middle, SIZE_MAX - PIECE + 1));
    EXPECT(hipErrorInvalidValue, hipMemUnmap(plain, PIECE));
    EXPECT(hipErrorInvalidValue, permit(base, 2 * PIECE, 0, hipMemAccessFlagsProtNone));
    EXPECT(hipErrorInvalidValue, permit(middle, PIECE, 99, hipMemAccessFlagsProtNone));
    EXPECT(hipErrorInvalidValue, permit(middle, PIECE, 0, (hipMemAccessFlags)2));
    EXPECT(hipErrorInvalidValue, hipMemSetAccess(middle, PIECE, NULL, 1));
    EXPECT(hipErrorInvalidValue, hipMemRetainAllocationHandle(&(physical){NULL}, base));
    EXPECT(hipErrorInvalidValue,
           hipMemExportToShareableHandle(&(int){0}, memory, hipMemHandleTypeWin32, 0));
    EXPECT(hipErrorInvalidValue, hipMemAddressFree(base, 3 * PIECE));
    assert_contains(last_message(), "still mapped");

    assert_int_equal(read_word(middle), 9);
    OK(hipMemUnmap(middle, PIECE));
    EXPECT(hipErrorInvalidValue, hipMemMap(base, 2 * PIECE, 0, memory, 0));
    EXPECT(hipErrorInvalidValue, hipMemAddressFree(base, PIECE));
    OK(hipMemAddressFree(base, 3 * PIECE));
    EXPECT(hipErrorInvalidValue, hipMemAddressFree(base, 3 * PIECE));
    OK(hipMemRelease(memory));
    OK(hipFree(plain));
}

TEST(a_peer_needs_access_for_kernels_and_none_for_copies)
{
    only_on_aquila();
    require_support();
    require_two_devices();
    int linked = 0;
    physical memory = new_physical(1, PIECE);
    uint32_t *far = map_piece(memory, 1);
    uint32_t *near = device_alloc(sizeof(*near));
    launch_store(NULL, near, 5);
    OK(hipMemcpy(far, near, sizeof(*near), hipMemcpyDefault));
    assert_int_equal(read_word(far), 5);
    assert_int_equal(access_at(far, 0), hipMemAccessFlagsProtNone);

    OK(hipDeviceCanAccessPeer(&linked, 0, 1));
    EXPECT(linked ? hipSuccess : hipErrorInvalidValue,
           permit(far, PIECE, 0, hipMemAccessFlagsProtReadWrite));
    if (linked) {
        OK(permit(far, PIECE, 1, hipMemAccessFlagsProtNone));
        launch_step(NULL, far, far, 1, 6);
        OK(hipDeviceSynchronize());
        OK(hipSetDevice(1));
        assert_int_equal(read_word(far), stepped(5, 6));
        OK(hipSetDevice(0));
    }
    unmap_piece(far);
    OK(hipMemRelease(memory));
    OK(hipFree(near));
}

KERNEL_TEST(exported_memory_is_imported_in_the_same_process)
{
    only_on_aquila();
    require_support();
    int descriptor = -1;
    physical imported = NULL;
    physical memory = new_physical(0, PIECE);
    uint32_t *original = map_piece(memory, 0);
    launch_store(NULL, original, 12);
    OK(hipDeviceSynchronize());
    OK(hipMemExportToShareableHandle(&descriptor, memory, DESCRIPTOR, 0));
    OK(hipMemImportFromShareableHandle(&imported, &descriptor, DESCRIPTOR));
    close(descriptor);
    uint32_t *second = map_piece(imported, 0);
    assert_int_equal(read_word(second), 12);
    unmap_piece(second);
    unmap_piece(original);
    OK(hipMemRelease(imported));
    OK(hipMemRelease(memory));
}

static void export_memory(struct channel importer)
{
    if (!on_aquila() || !is_supported())
        return;
    int descriptor = -1;
    OK(hipSetDevice(last_device()));
    physical memory = new_physical(last_device(), PIECE);
    launch_store(NULL, map_piece(memory, last_device()), 11);
    OK(hipDeviceSynchronize());
    OK(hipMemExportToShareableHandle(&descriptor, memory, DESCRIPTOR, 0));
    channel_pass_descriptor(importer, descriptor);
}

/* On a busy machine stock sometimes fails to map what it has imported. */
TEST(another_process_maps_memory_that_outlives_its_exporter)
{
    only_on_aquila();
    require_support();
    int descriptor = channel_pass_descriptor(exporter, -1);
    channel_await_exit(exporter);
    OK(hipSetDevice(last_device()));
    void *spellings[] = {&descriptor, (void *)(intptr_t)descriptor};
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        physical memory = NULL;
        hipMemAllocationProp properties = {0};
        OK(hipMemImportFromShareableHandle(&memory, spellings[i], DESCRIPTOR));
        OK(hipMemGetAllocationPropertiesFromHandle(&properties, memory));
        assert_int_equal(properties.location.id, last_device());
        uint32_t *base = map_piece(memory, last_device());
        assert_int_equal(read_word(base), 11);
        unmap_piece(base);
        OK(hipMemRelease(memory));
    }
    close(descriptor);
}

int main(void)
{
    exporter = channel_open(export_memory);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(where_it_is_absent_the_calls_say_so),
        cmocka_unit_test(the_host_may_be_given_access_to_memory_at_any_location),
        cmocka_unit_test(a_large_range_is_mapped_piece_by_piece_and_unmapped_at_once),
        cmocka_unit_test(memory_keeps_its_contents_from_one_address_to_another),
        cmocka_unit_test(unmapping_waits_for_the_device),
        cmocka_unit_test(addresses_follow_the_alignment_and_the_hint),
        cmocka_unit_test(queries_find_the_mapping_and_its_memory),
        cmocka_unit_test(other_calls_refuse_what_they_cannot_use),
        cmocka_unit_test(bad_requests_for_addresses_and_memory_are_refused),
        cmocka_unit_test(bad_mappings_change_nothing),
        cmocka_unit_test(a_peer_needs_access_for_kernels_and_none_for_copies),
        cmocka_unit_test(exported_memory_is_imported_in_the_same_process),
        cmocka_unit_test(another_process_maps_memory_that_outlives_its_exporter),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    /* If its test did not run, the exporter would be killed, perhaps as it begins a recording. */
    (void)waitpid(exporter.child, NULL, 0);
    return failures;
}
