/* Runs with and without a driver that can migrate pages. */
#include "support.h"

#include <stdio.h>
#include <unistd.h>

#define PAGE ((size_t)4096)

static const char *module_file;

uint32_t *tally_on_host(void);
void launch_add_up_tally(void);

static void *managed_alloc(size_t size)
{
    void *memory = NULL;
    OK(hipMallocManaged(&memory, size, hipMemAttachGlobal));
    require(memory);
    return memory;
}

static int range_has(hipMemRangeAttribute attribute, const void *pointer)
{
    return range_attribute(attribute, pointer, PAGE);
}

KERNEL_TEST(the_host_and_kernels_take_turns_across_prefetches)
{
    uint32_t *word = managed_alloc(2 * PAGE);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipStreamAttachMemAsync(stream, word, 0, hipMemAttachSingle));
    for (uint32_t round = 0; round < 3; round++) {
        *word = round;
        OK(hipMemPrefetchAsync(word, 2 * PAGE, 0, stream));
        launch_step(stream, word, word, 1, 7);
        OK(hipMemPrefetchAsync(word, 2 * PAGE, hipCpuDeviceId, stream));
        OK(hipStreamSynchronize(stream));
        assert_int_equal(*word, stepped(round, 7));
    }
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, word + 1));
    assert_true(attributes.isManaged && attributes.devicePointer == word + 1 &&
                attributes.hostPointer == word + 1);
    OK(hipStreamDestroy(stream));
    OK(hipFree(word));
    EXPECT(hipErrorInvalidValue, hipFree(word));
}

static bool is_advised_as_huge(const void *address)
{
    FILE *maps = fopen("/proc/self/smaps", "re");
    require(maps);
    char line[512];
    bool is_inside = false;
    bool is_advised = false;
    while (fgets(line, sizeof(line), maps)) {
        char *rest = NULL;
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            is_inside = (uintptr_t)address - start < strtoul(rest + 1, NULL, 16) - start;
        else if (is_inside && strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0)
            is_advised = strstr(line, " hg") != NULL;
    }
    (void)fclose(maps);
    return is_advised;
}

TEST(large_blocks_are_ready_for_huge_pages)
{
    only_on_aquila();
    only_without_margins();
    if (!device_attribute(hipDeviceAttributeManagedMemory) ||
        access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0)
        skip();
    const size_t sizes[] = {2 * MIB, 2 * MIB + 1, 5 * MIB};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        char *block = managed_alloc(sizes[i]);
        assert_int_equal((uintptr_t)block % (2 * MIB), 0);
        assert_true(is_advised_as_huge(block));
        block[0] = block[sizes[i] - 1] = 1;
        OK(hipFree(block));
    }
}

TEST(advice_is_remembered_page_by_page)
{
    uint8_t *pages = managed_alloc(2 * PAGE);
    OK(hipMemAdvise(pages, PAGE, hipMemAdviseSetReadMostly, 1000));
    OK(hipMemAdvise(pages, PAGE, hipMemAdviseSetPreferredLocation, 0));
    OK(hipMemAdvise(pages, PAGE, hipMemAdviseSetAccessedBy, 0));
    OK(hipMemAdvise(pages, PAGE, hipMemAdviseSetCoarseGrain, 0));
    OK(hipMemPrefetchAsync(pages, PAGE, 0, NULL));
    OK(hipDeviceSynchronize());
    if (device_attribute(hipDeviceAttributeManagedMemory)) {
        int read_mostly = 0;
        int accessors[2] = {0};
        OK(hipMemRangeGetAttributes((void *[4]){&read_mostly, accessors, pages, pages},
                                    (size_t[]){sizeof(read_mostly), sizeof(accessors)},
                                    (hipMemRangeAttribute[]){hipMemRangeAttributeReadMostly,
                                                             hipMemRangeAttributeAccessedBy},
                                    2, pages, PAGE));
        assert_true(read_mostly == 1 && accessors[0] == 0 && accessors[1] == hipInvalidDeviceId);
        assert_int_equal(range_has(hipMemRangeAttributePreferredLocation, pages), 0);
        assert_int_equal(range_has(hipMemRangeAttributeLastPrefetchLocation, pages), 0);
        assert_int_equal(range_has(hipMemRangeAttributeCoherencyMode, pages),
                         hipMemRangeCoherencyModeCoarseGrain);
        OK(hipMemAdvise(pages, PAGE, hipMemAdviseUnsetReadMostly, 0));
        assert_int_equal(range_has(hipMemRangeAttributeReadMostly, pages), 0);
    }
    if (on_aquila()) {
        assert_int_equal(range_has(hipMemRangeAttributeReadMostly, pages + PAGE), 0);
        assert_int_equal(range_has(hipMemRangeAttributePreferredLocation, pages + PAGE),
                         hipInvalidDeviceId);
        assert_int_equal(range_has(hipMemRangeAttributeCoherencyMode, pages + PAGE),
                         hipMemRangeCoherencyModeFineGrain);
    }
    OK(hipFree(pages));
}

static int last_prefetch(const uint8_t *start, size_t pages)
{
    return range_attribute(hipMemRangeAttributeLastPrefetchLocation, start, pages * PAGE);
}

TEST(the_last_prefetch_is_the_last_that_was_asked_for)
{
    only_on_aquila();
    if (!device_attribute(hipDeviceAttributeManagedMemory))
        skip();
    uint8_t *pages = managed_alloc(4 * PAGE);
    struct latch *latch = latch_create();
    OK(hipMemPrefetchAsync(pages, PAGE, 0, NULL));
    OK(hipDeviceSynchronize());
    latch_hold(latch, NULL);
    OK(hipMemPrefetchAsync(pages + PAGE, 2 * PAGE, hipCpuDeviceId, NULL));
    OK(hipMemPrefetchAsync(pages + PAGE + 1, 1, 0, NULL));
    /* The same while they are pending, and once they are done. */
    for (uint32_t round = 0; round < 2; round++) {
        assert_int_equal(last_prefetch(pages, 2), 0);
        assert_int_equal(last_prefetch(pages + 2 * PAGE, 1), hipCpuDeviceId);
        assert_int_equal(last_prefetch(pages, 3), hipInvalidDeviceId);
        assert_int_equal(last_prefetch(pages + 2 * PAGE, 2), hipInvalidDeviceId);
        latch_open(latch);
        OK(hipDeviceSynchronize());
    }
    latch_destroy(latch);
    OK(hipFree(pages));
}

TEST(registered_memory_takes_advice_with_xnack)
{
    if (!device_attribute(hipDeviceAttributePageableMemoryAccess))
        skip();
    uint8_t *page = heap_alloc(PAGE);
    OK(hipHostRegister(page, PAGE, 0));
    OK(hipMemAdvise(page, PAGE, hipMemAdviseSetReadMostly, 0));
    assert_int_equal(range_has(hipMemRangeAttributeReadMostly, page), 1);
    OK(hipMemAdvise(page, PAGE, hipMemAdviseUnsetReadMostly, 0));
    OK(hipHostUnregister(page));
    free(page);
}

TEST(bad_requests_are_refused)
{
    void *pointer = NULL;
    uint8_t *page = managed_alloc(PAGE);
    int value = 0;
    EXPECT(hipErrorInvalidValue, hipMallocManaged(&pointer, 0, hipMemAttachGlobal));
    EXPECT(hipErrorInvalidValue, hipMallocManaged(&pointer, 8, 0));
    EXPECT(hipErrorInvalidValue, hipMemAdvise(page, PAGE + 1, hipMemAdviseSetReadMostly, 0));
    EXPECT(hipErrorInvalidDevice, hipMemAdvise(page, PAGE, hipMemAdviseSetAccessedBy, 1000));
    EXPECT(hipErrorInvalidValue, hipMemPrefetchAsync(page, 0, 0, NULL));
    EXPECT(hipErrorInvalidDevice, hipMemPrefetchAsync(page, PAGE, 1000, NULL));
    EXPECT(hipErrorInvalidValue, hipStreamAttachMemAsync(NULL, page, 0, hipMemAttachSingle));
    EXPECT(hipErrorInvalidValue, hipStreamAttachMemAsync(NULL, page, 1, hipMemAttachGlobal));
    if (on_aquila()) {
        EXPECT(hipErrorOutOfMemory, hipMallocManaged(&pointer, SIZE_MAX, hipMemAttachGlobal));
        EXPECT(hipErrorInvalidValue, hipMemAdvise(page, PAGE, (hipMemoryAdvise)77, 0));
        EXPECT(hipErrorInvalidValue,
               hipMemRangeGetAttribute(&value, 2, hipMemRangeAttributeReadMostly, page, PAGE));
    }
    OK(hipFree(page));
}

TEST(plain_memory_works_exactly_when_the_device_says_so)
{
    uint32_t *words = heap_alloc(2 * sizeof(*words));
    if (device_attribute(hipDeviceAttributePageableMemoryAccess)) {
        OK(hipMemPrefetchAsync(words, sizeof(*words), 0, NULL));
        launch_store(NULL, words, 6);
        OK(hipMemcpy(words + 1, words, sizeof(*words), hipMemcpyDeviceToHost));
        assert_int_equal(words[1], 6);
    } else {
        EXPECT(hipErrorNotSupported, hipMemPrefetchAsync(words, sizeof(*words), 0, NULL));
    }
    free(words);
}

TEST(copies_of_plain_memory_follow_the_kernels_that_write_it)
{
    only_on_aquila();
    if (!device_attribute(hipDeviceAttributePageableMemoryAccess))
        skip();
    uint32_t *words = heap_alloc(2 * sizeof(*words));
    uint32_t *device = device_alloc(sizeof(*device));
    struct latch *latch = latch_create();
    latch_hold(latch, NULL);
    latch_open_soon(latch);
    launch_store(NULL, words, 1);
    OK(hipMemcpyAsync(device, words, sizeof(*words), hipMemcpyDeviceToDevice, NULL));
    launch_step(NULL, device, device, 1, 2);
    OK(hipMemcpyAsync(words + 1, device, sizeof(*words), hipMemcpyDefault, NULL));
    launch_step(NULL, words, words + 1, 1, 3);
    OK(hipMemcpy(device, words, sizeof(*words), hipMemcpyHostToDevice));
    assert_int_equal(read_word(device), stepped(stepped(1, 2), 3));
    latch_destroy(latch);
    OK(hipFree(device));
    free(words);
}

KERNEL_TEST(a_managed_variable_is_shared_with_host_code)
{
    if (ON_STOCK_7 && !device_attribute(hipDeviceAttributeManagedMemory))
        skip();
    uint32_t *tally = tally_on_host();
    assert_int_equal(tally[0], 40);
    tally[1]++;
    launch_add_up_tally();
    OK(hipDeviceSynchronize());
    assert_int_equal(tally[0], 43);
    if (on_aquila()) {
        size_t size = 0;
        OK(hipGetSymbolSize(&size, tally));
        assert_int_equal(size, 2 * sizeof(*tally));
        EXPECT(hipErrorInvalidValue, hipFree(tally));
    }
}

KERNEL_TEST(a_loaded_module_has_managed_variables_of_its_own)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    uint32_t *tally = NULL;
    size_t size = 0;
    OK(hipModuleLoad(&module, module_file));
    OK(hipModuleGetGlobal((void **)&tally, &size, module, "tally"));
    require(size == 2 * sizeof(*tally) && tally[0] == 40);
    tally[1] = 10;
    OK(hipModuleGetFunction(&function, module, "add_up_tally"));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    OK(hipDeviceSynchronize());
    assert_int_equal(tally[0], 50);
    OK(hipModuleUnload(module));
}

int main(int count, char **arguments)
{
    require(count == 2);
    module_file = arguments[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_and_kernels_take_turns_across_prefetches),
        cmocka_unit_test(large_blocks_are_ready_for_huge_pages),
        cmocka_unit_test(advice_is_remembered_page_by_page),
        cmocka_unit_test(the_last_prefetch_is_the_last_that_was_asked_for),
        cmocka_unit_test(registered_memory_takes_advice_with_xnack),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(plain_memory_works_exactly_when_the_device_says_so),
        cmocka_unit_test(copies_of_plain_memory_follow_the_kernels_that_write_it),
        cmocka_unit_test(a_managed_variable_is_shared_with_host_code),
        cmocka_unit_test(a_loaded_module_has_managed_variables_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
