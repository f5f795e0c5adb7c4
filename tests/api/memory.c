#include "support.h"

#include <dlfcn.h>
#include <hsa/hsa_ext_amd.h>
#include <sys/mman.h>

static hsa_amd_pointer_info_t rocr_description(void *pointer)
{
    __typeof__(hsa_amd_pointer_info) *describe =
        (__typeof__(hsa_amd_pointer_info) *)dlsym(RTLD_DEFAULT, "hsa_amd_pointer_info");
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    require(describe && describe(pointer, &info, NULL, NULL, NULL) == HSA_STATUS_SUCCESS);
    return info;
}

KERNEL_TEST(live_blocks_are_aligned_and_keep_their_contents)
{
    enum {
        BLOCKS = 64,
        ROUNDS = 300
    };
    struct {
        uint8_t *pointer;
        size_t size;
        uint8_t mark;
    } blocks[BLOCKS] = {0};
    uint64_t random = 3;
    for (uint32_t round = 0; round < ROUNDS + BLOCKS; round++) {
        size_t slot = round < ROUNDS ? random_below(&random, BLOCKS) : round - ROUNDS;
        uint8_t ends[2];
        if (blocks[slot].pointer) {
            OK(hipMemcpy(&ends[0], blocks[slot].pointer, 1, hipMemcpyDeviceToHost));
            OK(hipMemcpy(&ends[1], blocks[slot].pointer + blocks[slot].size - 1, 1,
                         hipMemcpyDeviceToHost));
            assert_true(ends[0] == blocks[slot].mark && ends[1] == blocks[slot].mark);
            OK(hipFree(blocks[slot].pointer));
        }
        if (round >= ROUNDS)
            continue;
        blocks[slot].size = 1 + random_below(&random, (size_t)2 << random_below(&random, 21));
        blocks[slot].mark = (uint8_t)(round % 255 + 1);
        OK(hipMalloc((void **)&blocks[slot].pointer, blocks[slot].size));
        assert_int_equal((uintptr_t)blocks[slot].pointer % 4096, 0);
        OK(hipMemset(blocks[slot].pointer, blocks[slot].mark, 1));
        OK(hipMemset(blocks[slot].pointer + blocks[slot].size - 1, blocks[slot].mark, 1));
    }
}

TEST(zero_bytes_are_a_null_pointer)
{
    void *pointer = &pointer;
    OK(hipMalloc(&pointer, 0));
    assert_null(pointer);
    OK(hipFree(NULL));
    OK(hipHostFree(NULL));
}

TEST(too_much_is_out_of_memory_and_no_more)
{
    void *pointer = NULL;
    EXPECT(hipErrorOutOfMemory, hipMalloc(&pointer, (size_t)1 << 46));
    EXPECT(hipErrorOutOfMemory, hipMalloc(&pointer, SIZE_MAX));
    assert_null(pointer);
    OK(hipFree(device_alloc(100)));
}

TEST(bad_allocations_and_frees_are_invalid)
{
    void *pointer = NULL;
    uint8_t *device = device_alloc(1024);
    EXPECT(hipErrorInvalidValue, hipMalloc(NULL, 1));
    EXPECT(hipErrorInvalidValue,
           hipHostMalloc(&pointer, 1, hipHostMallocCoherent | hipHostMallocNonCoherent));
    EXPECT(hipErrorInvalidValue, hipFree((void *)&pointer));
    if (on_aquila()) {
        EXPECT(hipErrorInvalidValue, hipFree(device + 256));
        assert_contains(last_message(), "256 bytes into the allocation");
        EXPECT(hipErrorInvalidValue, hipHostFree(device));
    }
    OK(hipMemset(device, 1, 1024));
    OK(hipFree(device));
    EXPECT(hipErrorInvalidValue, hipFree(device));
}

TEST(a_free_waits_for_the_device)
{
    void *device = device_alloc(100);
    struct latch *latch = latch_create();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    latch_hold(latch, stream);
    latch_open_soon(latch);
    OK(hipFree(device));
    assert_true(__atomic_load_n(&latch->open, __ATOMIC_RELAXED));
    latch_destroy(latch);
    OK(hipStreamDestroy(stream));
}

TEST(interior_pointers_are_described)
{
    uint8_t *device = device_alloc(1000);
    uint8_t *host = pinned_alloc(1000, hipHostMallocMapped);
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, device + 999));
    assert_int_equal(TYPE_OF(attributes), hipMemoryTypeDevice);
    assert_ptr_equal(attributes.devicePointer, device + 999);
    assert_null(attributes.hostPointer);
    OK(hipPointerGetAttributes(&attributes, host + 5));
    assert_int_equal(TYPE_OF(attributes), hipMemoryTypeHost);
    assert_ptr_equal(attributes.hostPointer, host + 5);

    void *base = NULL;
    size_t size = 0;
    uint32_t flags = 0;
    OK(hipMemGetAddressRange(&base, &size, device + 500));
    assert_true(base == device && size == 1000);
    OK(hipHostGetDevicePointer(&base, host + 5, 0));
    assert_ptr_equal(base, host + 5);
    OK(hipHostGetFlags(&flags, host));
    assert_int_equal(flags, hipHostMallocMapped);
    OK(hipFree(device));
    OK(hipHostFree(host));
}

TEST(a_plain_pointer_is_described_as_its_abi_has_it)
{
    hipPointerAttribute_t attributes = {0};
#if HIP_VERSION_MAJOR < 6
    EXPECT(hipErrorInvalidValue, hipPointerGetAttributes(&attributes, &attributes));
#else
    OK(hipPointerGetAttributes(&attributes, &attributes));
    assert_int_equal(attributes.type, hipMemoryTypeUnregistered);
#endif
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

KERNEL_TEST(the_older_spellings_give_page_aligned_pinned_memory)
{
    void *pointers[3] = {NULL};
    OK(hipMallocHost(&pointers[0], 10));
    OK(hipMemAllocHost(&pointers[1], 10));
    OK(hipHostAlloc(&pointers[2], 10, 0));
    for (size_t i = 0; i < LENGTH(pointers); i++) {
        assert_int_equal((uintptr_t)pointers[i] % 4096, 0);
        launch_store(NULL, pointers[i], 5);
        OK(hipDeviceSynchronize());
        assert_int_equal(*(uint32_t *)pointers[i], 5);
        OK(hipFreeHost(pointers[i]));
    }
}

TEST(a_channel_description_holds_its_arguments)
{
    hipChannelFormatDesc description =
        hipCreateChannelDesc(8, 16, 32, 0, hipChannelFormatKindFloat);
    assert_true(description.x == 8 && description.y == 16 && description.z == 32 &&
                description.w == 0);
    assert_int_equal(description.f, hipChannelFormatKindFloat);
}

TEST(free_memory_follows_an_allocation)
{
    only_without_margins();
    size_t before = 0;
    size_t during = 0;
    size_t after = 0;
    size_t total = 0;
    void *pointer = NULL;
    OK(hipMemGetInfo(&before, &total));
    OK(hipMalloc(&pointer, 256 * MIB));
    OK(hipMemGetInfo(&during, NULL));
    OK(hipFree(pointer));
    OK(hipMemGetInfo(&after, NULL));
    assert_true(before <= total && before > 256 * MIB);
    assert_int_equal(before - during, 256 * MIB);
    assert_true(after >= before);
}

KERNEL_TEST(memory_of_each_grain_serves_kernels)
{
    const uint32_t flags[] = {hipDeviceMallocDefault, hipDeviceMallocFinegrained,
                              hipMallocSignalMemory,
#if HIP_VERSION_MAJOR >= 6
                              hipDeviceMallocUncached
#endif
    };
    uint32_t *word = NULL;
    for (size_t i = 0; i < LENGTH(flags); i++) {
        hipPointerAttribute_t attributes;
        OK(hipExtMallocWithFlags((void **)&word, 8, flags[i]));
        OK(hipPointerGetAttributes(&attributes, word));
        assert_int_equal(attributes.allocationFlags, flags[i]);
        launch_store(NULL, word, 77);
        assert_int_equal(read_word(word), 77);
        OK(hipFree(word));
    }
    EXPECT(hipErrorInvalidValue, hipExtMallocWithFlags((void **)&word, 4, hipMallocSignalMemory));
    EXPECT(hipErrorInvalidValue, hipExtMallocWithFlags((void **)&word, 8, 99));
}

#if HIP_VERSION_MAJOR >= 6
KERNEL_TEST(contiguous_memory_has_a_slab_to_itself)
{
    uint32_t *word = NULL;
    OK(hipExtMallocWithFlags((void **)&word, 8, hipDeviceMallocContiguous));
    launch_store(NULL, word, 77);
    assert_int_equal(read_word(word), 77);
    if (on_aquila())
        assert_true(rocr_description(word).sizeInBytes < MIB);
    OK(hipFree(word));
}

/* ROCm 6.3 alone exported it. */
TEST(the_extended_spelling_gives_pinned_memory)
{
    only_on_aquila();
    if (TEST_ABI != 6)
        skip();
    __typeof__(hipHostMalloc) *allocate =
        (__typeof__(hipHostMalloc) *)dlsym(RTLD_DEFAULT, "hipExtHostAlloc");
    void *host = NULL;
    uint32_t flags = 0;
    require(allocate);
    OK(allocate(&host, 10, hipHostMallocPortable));
    OK(hipHostGetFlags(&flags, host));
    assert_int_equal(flags, hipHostMallocPortable);
    OK(hipHostFree(host));
}
#endif

/* UCX and libfabric find GPU buffers this way. */
TEST(rocr_knows_every_device_pointer)
{
    const size_t sizes[] = {1, 1000, MIB, 3 * MIB + 1};
    for (size_t i = 0; i < 3 * LENGTH(sizes); i++) {
        size_t size = sizes[i / 3];
        uint8_t *block = NULL;
        /* Stock HIP 7's pools are virtual memory, which ROCr describes otherwise. */
        if (i % 3 == 2 && !ON_STOCK_7)
            OK(hipMallocAsync((void **)&block, size, NULL));
        else
            OK(hipExtMallocWithFlags((void **)&block, size,
                                     i % 3 ? hipDeviceMallocFinegrained : 0));
        hsa_amd_pointer_info_t info = rocr_description(block + size - 1);
        assert_int_equal(info.type, HSA_EXT_POINTER_TYPE_HSA);
        assert_true((uint8_t *)info.agentBaseAddress <= block &&
                    block + size <= (uint8_t *)info.agentBaseAddress + info.sizeInBytes);
        OK(hipFree(block));
    }
    void *variable = NULL;
    OK(hipGetSymbolAddress(&variable, kernels.table));
    assert_int_equal(rocr_description(variable).type, HSA_EXT_POINTER_TYPE_HSA);
}

static uint32_t buffer_id(void *pointer)
{
    uint64_t id = 0;
    OK(hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, pointer));
    return (uint32_t)id;
}

TEST(attributes_can_be_asked_one_by_one_or_together)
{
    uint8_t *device = device_alloc(1000);
    uint32_t type = 99;
    int ordinal = -1;
    void *start = NULL;
    size_t size = 0;
    hipPointer_attribute asked[] = {
        HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, HIP_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&type, &ordinal, &start, &size};
    OK(hipDrvPointerGetAttributes(LENGTH(asked), asked, answers, device + 10));
    assert_true(type == hipMemoryTypeDevice && ordinal == test_device() && start == device &&
                size == 1000);
    OK(hipDrvPointerGetAttributes(LENGTH(asked), asked, answers, &type));
    assert_true(type == 0 && ordinal == hipInvalidDeviceId && !start && size == 0);

    OK(hipMemPtrGetInfo(device + 1, &size));
    assert_int_equal(size, 1000);
    EXPECT(hipErrorInvalidValue, hipMemPtrGetInfo(&type, &size));
    OK(hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, device + 3));
    assert_ptr_equal(start, device + 3);
    EXPECT(hipErrorInvalidValue,
           hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_HOST_POINTER, device));
    EXPECT(hipErrorInvalidValue,
           hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, &type));
    EXPECT(hipErrorNotSupported,
           hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_P2P_TOKENS, device));

    uint32_t first_id = buffer_id(device);
    assert_int_equal(buffer_id(device + 999), first_id);
    OK(hipFree(device));
    device = device_alloc(1000);
    assert_int_not_equal(buffer_id(device), first_id);
    OK(hipFree(device));
}

KERNEL_TEST(registered_memory_works_at_both_its_addresses)
{
    enum {
        WORDS = 20000
    };
    uint32_t *block = heap_alloc((WORDS + 3) * sizeof(*block));
    uint32_t *host = block + 3;
    uint32_t *device = device_alloc(WORDS * sizeof(*device));
    uint32_t *mapped = NULL;
    OK(hipHostRegister(host, WORDS * sizeof(*host), hipHostRegisterMapped));
    OK(hipHostGetDevicePointer((void **)&mapped, host + 1, 0));
    mapped--;
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, mapped + 2));
    assert_true(attributes.hostPointer == host + 2 && attributes.devicePointer == mapped + 2);

    OK(hipMemsetD32(host, 5, WORDS));
    launch_step(NULL, mapped, mapped, 2, 1);
    OK(hipMemcpyAsync(device, host, WORDS * sizeof(*host), hipMemcpyHostToDevice, NULL));
    OK(hipMemcpyAsync(host + 9, device, sizeof(*host), hipMemcpyDeviceToHost, NULL));
    assert_int_equal(read_word(mapped + 9), stepped(5, 1));
    assert_int_equal(read_word(device + WORDS - 1), 5);

    if (on_aquila()) {
        OK(hipHostRegister(host, WORDS * sizeof(*host), hipHostRegisterMapped));
        EXPECT(hipErrorHostMemoryAlreadyRegistered, hipHostRegister(block, 13, 0));
        EXPECT(hipErrorInvalidValue, hipHostUnregister(host + 1));
        EXPECT(hipErrorInvalidValue, hipFree(host));
        EXPECT(hipErrorInvalidValue, hipHostRegister(block, SIZE_MAX, 0));
    }
    OK(hipHostUnregister(host));
    EXPECT(hipErrorHostMemoryNotRegistered, hipHostUnregister(host));
    EXPECT(hipErrorInvalidValue, hipHostGetDevicePointer((void **)&mapped, host, 0));
    EXPECT(hipErrorInvalidValue, hipHostRegister(host, 0, 0));
    EXPECT(hipErrorInvalidValue, hipHostRegister(host, 4, 16));
    OK(hipFree(device));
    free(block);
}

KERNEL_TEST(neighbours_in_one_page_are_registered_apart)
{
    uint32_t *host = heap_alloc(64);
    uint32_t *mapped = NULL;
    OK(hipHostRegister(host, 32, 0));
    OK(hipHostRegister(host + 8, 32, 0));
    OK(hipHostUnregister(host));
    OK(hipHostGetDevicePointer((void **)&mapped, host + 8, 0));
    launch_store(NULL, mapped, 4);
    OK(hipHostUnregister(host + 8));
    assert_int_equal(host[8], 4);
    free(host);
}

enum {
    STALE_RANGES = 16,
    REUSING_BLOCKS = 128,
};

/* Returns the first of some ranges, 2 MiB apart, that stay registered though they are unmapped.
 * None has the size of a slab, since ROCr would take the slab for it. */
static char *register_and_unmap(size_t offset)
{
    const size_t size = (size_t)(STALE_RANGES + 2) * 2 * MIB;
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mapping != MAP_FAILED);
    char *first = mapping + -(uintptr_t)mapping % (2 * MIB) + offset;
    for (size_t i = 0; i < STALE_RANGES; i++)
        OK(hipHostRegister(first + i * 2 * MIB, 1500 * KIB, 0));
    munmap(mapping, size);
    return first;
}

/* The system soon hands out such addresses again, to the driver too. */
KERNEL_TEST(a_registration_that_outlives_its_memory_hides_no_allocation)
{
    only_on_aquila();
    for (uint32_t variant = 0; variant < 4; variant++) {
        char *stale = register_and_unmap(variant % 2 ? 4 * KIB : 0);
        void *blocks[REUSING_BLOCKS];
        for (size_t i = 0; i < LENGTH(blocks); i++) {
            void *base = NULL;
            size_t size = 0;
            OK(variant / 2 ? hipMallocAsync(&blocks[i], 256 * KIB, NULL)
                           : hipMalloc(&blocks[i], 256 * KIB));
            OK(hipMemGetAddressRange(&base, &size, (char *)blocks[i] + 100 * KIB));
            assert_true(base == blocks[i] && size == 256 * KIB);
        }
        for (size_t i = 0; i < STALE_RANGES; i++)
            OK(hipHostUnregister(stale + i * 2 * MIB));
        for (uint32_t i = 0; i < LENGTH(blocks); i++) {
            launch_store(NULL, blocks[i], i);
            assert_int_equal(read_word(blocks[i]), i);
            OK(hipFree(blocks[i]));
        }
    }
}

/* ROCr hides fine-grained device memory from a GPU that has no xGMI link. This must precede the
 * constructor that selects the test's device. */
__attribute__((constructor(101))) static void ask_for_fine_grained_memory(void)
{
    setenv("HSA_FORCE_FINE_GRAIN_PCIE", "1", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_blocks_are_aligned_and_keep_their_contents),
        cmocka_unit_test(zero_bytes_are_a_null_pointer),
        cmocka_unit_test(too_much_is_out_of_memory_and_no_more),
        cmocka_unit_test(bad_allocations_and_frees_are_invalid),
        cmocka_unit_test(a_free_waits_for_the_device),
        cmocka_unit_test(interior_pointers_are_described),
        cmocka_unit_test(a_plain_pointer_is_described_as_its_abi_has_it),
        cmocka_unit_test(the_older_spellings_give_page_aligned_pinned_memory),
        cmocka_unit_test(a_channel_description_holds_its_arguments),
        cmocka_unit_test(free_memory_follows_an_allocation),
        cmocka_unit_test(memory_of_each_grain_serves_kernels),
#if HIP_VERSION_MAJOR >= 6
        cmocka_unit_test(contiguous_memory_has_a_slab_to_itself),
        cmocka_unit_test(the_extended_spelling_gives_pinned_memory),
#endif
        cmocka_unit_test(rocr_knows_every_device_pointer),
        cmocka_unit_test(attributes_can_be_asked_one_by_one_or_together),
        cmocka_unit_test(registered_memory_works_at_both_its_addresses),
        cmocka_unit_test(neighbours_in_one_page_are_registered_apart),
        cmocka_unit_test(a_registration_that_outlives_its_memory_hides_no_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
