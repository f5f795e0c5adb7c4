/* External memory and semaphores. */
#include "dmabuf.h"
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

#define BYTES (4 * MIB)

struct exported {
    uint32_t *words;
    hipExternalMemoryHandleDesc description;
    /* This is where `words` start in the dma-buf. */
    uint64_t offset;
};

static struct exported export_words(void)
{
    require_dmabufs();
    struct exported exported = {device_alloc(BYTES)};
    exported.description = export_dmabuf(exported.words, BYTES, &exported.offset);
    return exported;
}

static hipExternalMemory_t import(const struct exported *exported)
{
    hipExternalMemory_t memory = NULL;
    OK(hipImportExternalMemory(&memory, &exported->description));
    return memory;
}

static uint32_t *map(const struct exported *exported, hipExternalMemory_t memory, size_t offset,
                     size_t size)
{
    void *pointer = NULL;
    OK(hipExternalMemoryGetMappedBuffer(
        &pointer, memory, &(hipExternalMemoryBufferDesc){exported->offset + offset, size}));
    return pointer;
}

static void finish(const struct exported *exported)
{
    assert_int_equal(close(exported->description.handle.fd), 0);
    OK(hipFree(exported->words));
}

TEST(kernels_and_copies_reach_the_exporters_bytes)
{
    struct exported exported = export_words();
    const size_t first = MIB / sizeof(uint32_t);
    OK(hipMemsetD32(exported.words + first, 11, 64));
    OK(hipDeviceSynchronize());
    hipExternalMemory_t memory = import(&exported);
    uint32_t *buffer = map(&exported, memory, MIB, 2 * MIB);
    assert_int_equal(read_word(buffer + 63), 11);
    launch_step(NULL, buffer + 1024, buffer, 64, 5);
    OK(hipMemcpy(buffer + 2048, &(uint32_t){7}, sizeof(uint32_t), hipMemcpyDefault));
    OK(hipMemsetD32(buffer + 3072, 9, 1));
    OK(hipDeviceSynchronize());
    assert_int_equal(read_word(exported.words + first + 1024 + 63), stepped(11, 5));
    assert_int_equal(read_word(exported.words + first + 2048), 7);
    assert_int_equal(read_word(exported.words + first + 3072), 9);
    OK(hipFree(buffer));
    OK(hipDestroyExternalMemory(memory));
    finish(&exported);
}

TEST(buffers_may_overlap_and_each_has_its_own_range)
{
    struct exported exported = export_words();
    hipExternalMemory_t memory = import(&exported);
    uint32_t *whole = map(&exported, memory, 0, BYTES);
    uint32_t *part = map(&exported, memory, 4 * KIB, 8 * KIB);
    assert_ptr_equal(part, whole + KIB);
    void *base = NULL;
    size_t size = 0;
    OK(hipMemGetAddressRange(&base, &size, part + 5));
    /* Stock HIP gives a null base. */
    assert_ptr_equal(base, on_aquila() ? part : NULL);
    assert_int_equal(size, 8 * KIB);
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, part));
    assert_int_equal(attributes.device, 0);
    assert_ptr_equal(attributes.devicePointer, part);
    OK(hipFree(part));
    if (on_aquila()) {
        OK(hipMemGetAddressRange(&base, &size, part));
        assert_ptr_equal(base, whole);
    }
    OK(hipFree(whole));
    OK(hipDestroyExternalMemory(memory));
    finish(&exported);
}

TEST(a_buffer_outlives_its_handle_its_descriptor_and_the_exporters_block)
{
    struct exported exported = export_words();
    OK(hipMemsetD32(exported.words, 3, 1));
    OK(hipDeviceSynchronize());
    hipExternalMemory_t memory = import(&exported);
    uint32_t *buffer = map(&exported, memory, 0, BYTES);
    OK(hipDestroyExternalMemory(memory));
    finish(&exported);
    assert_int_equal(read_word(buffer), 3);
    OK(hipFree(buffer));
}

TEST(wrong_descriptions_are_refused)
{
    struct exported exported = export_words();
    hipExternalMemory_t memory = NULL;
    hipExternalMemoryHandleDesc wrong[] = {exported.description, exported.description,
                                           exported.description, exported.description};
    wrong[0].size = 0;
    wrong[1].flags = 2;
    wrong[2].type = 0;
    wrong[3].type = 8;
    for (size_t i = 0; i < LENGTH(wrong); i++)
        EXPECT(hipErrorInvalidValue, hipImportExternalMemory(&memory, &wrong[i]));
    EXPECT(hipErrorInvalidValue, hipImportExternalMemory(NULL, &exported.description));
    EXPECT(hipErrorInvalidValue, hipImportExternalMemory(&memory, NULL));
    hipExternalMemoryHandleDesc no_dmabuf = exported.description;
    no_dmabuf.handle.fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    EXPECT(hipErrorOutOfMemory, hipImportExternalMemory(&memory, &no_dmabuf));
    assert_int_equal(close(no_dmabuf.handle.fd), 0);
    EXPECT(hipErrorInvalidValue, hipDestroyExternalMemory(NULL));

    memory = import(&exported);
    void *pointer = NULL;
    const hipExternalMemoryBufferDesc right = {0, KIB};
    EXPECT(hipErrorInvalidValue, hipExternalMemoryGetMappedBuffer(NULL, memory, &right));
    EXPECT(hipErrorInvalidValue, hipExternalMemoryGetMappedBuffer(&pointer, NULL, &right));
    EXPECT(hipErrorInvalidValue, hipExternalMemoryGetMappedBuffer(&pointer, memory, NULL));
    EXPECT(hipErrorInvalidValue, hipExternalMemoryGetMappedBuffer(
                                     &pointer, memory, &(hipExternalMemoryBufferDesc){0, KIB, 1}));
    OK(hipDestroyExternalMemory(memory));
    finish(&exported);
}

TEST(ranges_handles_and_frees_are_checked)
{
    only_on_aquila();
    struct exported exported = export_words();
    hipExternalMemory_t memory = NULL;
    hipExternalMemoryHandleDesc too_large = exported.description;
    too_large.size = GIB;
    EXPECT(hipErrorInvalidValue, hipImportExternalMemory(&memory, &too_large));
    memory = import(&exported);
    const uint64_t size = exported.description.size;
    const hipExternalMemoryBufferDesc outside[] = {{0, size + 1}, {size, 1}, {UINT64_MAX, 2}, {0}};
    void *pointer = NULL;
    for (size_t i = 0; i < LENGTH(outside); i++)
        EXPECT(hipErrorInvalidValue,
               hipExternalMemoryGetMappedBuffer(&pointer, memory, &outside[i]));

    uint32_t *buffer = map(&exported, memory, KIB, KIB);
    assert_ptr_equal(map(&exported, memory, KIB, KIB), buffer);
    EXPECT(hipErrorInvalidValue, hipFree(buffer + 1));
    EXPECT(hipErrorInvalidValue, hipFree(buffer - 1));
    EXPECT(hipErrorInvalidValue, hipIpcCloseMemHandle(buffer));
    OK(hipFree(buffer));
    OK(hipFreeAsync(buffer, NULL));
    EXPECT(hipErrorInvalidValue, hipFree(buffer));
    OK(hipDestroyExternalMemory(memory));
    EXPECT(hipErrorInvalidValue, hipDestroyExternalMemory(memory));
    EXPECT(hipErrorInvalidValue, hipExternalMemoryGetMappedBuffer(
                                     &pointer, memory, &(hipExternalMemoryBufferDesc){0, KIB}));
    assert_int_not_equal(hipMemGetAddressRange(&pointer, &(size_t){0}, buffer), hipSuccess);
    finish(&exported);
}

TEST(no_semaphore_can_be_imported_or_used)
{
    hipExternalSemaphore_t semaphore = NULL;
    const hipExternalSemaphoreSignalParams signal = {0};
    const hipExternalSemaphoreWaitParams wait = {0};
    hipExternalSemaphoreHandleDesc description = {hipExternalSemaphoreHandleTypeOpaqueFd};
    EXPECT(hipErrorInvalidValue, hipImportExternalSemaphore(&semaphore, &description));
    description.handle.fd = 1;
    EXPECT(hipErrorInvalidValue, hipImportExternalSemaphore(NULL, &description));
    EXPECT(hipErrorInvalidValue, hipImportExternalSemaphore(&semaphore, NULL));
    EXPECT(hipErrorNotSupported, hipImportExternalSemaphore(&semaphore, &description));
    description.type = 9;
    EXPECT(hipErrorInvalidValue, hipImportExternalSemaphore(&semaphore, &description));
    EXPECT(hipErrorInvalidValue, hipDestroyExternalSemaphore(NULL));
    EXPECT(hipErrorInvalidValue, hipSignalExternalSemaphoresAsync(NULL, &signal, 1, NULL));
    EXPECT(hipErrorInvalidValue, hipSignalExternalSemaphoresAsync(&semaphore, NULL, 1, NULL));
    EXPECT(hipErrorInvalidValue, hipSignalExternalSemaphoresAsync(&semaphore, &signal, 1, NULL));
    EXPECT(hipErrorInvalidValue, hipWaitExternalSemaphoresAsync(NULL, &wait, 1, NULL));
    EXPECT(hipErrorInvalidValue, hipWaitExternalSemaphoresAsync(&semaphore, NULL, 1, NULL));
    EXPECT(hipErrorInvalidValue, hipWaitExternalSemaphoresAsync(&semaphore, &wait, 1, NULL));
    OK(hipSignalExternalSemaphoresAsync(&semaphore, &signal, 0, NULL));
    OK(hipWaitExternalSemaphoresAsync(&semaphore, &wait, 0, NULL));
}

/* Stock HIP 7.2.4 leaves these calls' slots empty, and crashes. */
TEST(semaphore_nodes_keep_their_parameters_and_run_if_they_name_none)
{
    only_on_aquila();
    hipExternalSemaphore_t semaphore = NULL;
    const hipExternalSemaphoreSignalParams value = {0};
    hipExternalSemaphoreSignalNodeParams signal = {&semaphore, &value, 1};
    hipExternalSemaphoreWaitNodeParams wait = {0};
    hipGraph_t graph = NULL;
    hipGraphNode_t nodes[2];
    hipGraphNodeType type = hipGraphNodeTypeEmpty;
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphAddExternalSemaphoresSignalNode(&nodes[0], graph, NULL, 0, &signal));
    EXPECT(hipErrorInvalidValue,
           hipGraphAddExternalSemaphoresWaitNode(&nodes[1], graph, nodes, 1, NULL));
    OK(hipGraphAddExternalSemaphoresWaitNode(&nodes[1], graph, nodes, 1, &wait));
    OK(hipGraphNodeGetType(nodes[1], &type));
    assert_int_equal(type, hipGraphNodeTypeExtSemaphoreWait);
    hipExternalSemaphoreSignalNodeParams kept = {0};
    OK(hipGraphExternalSemaphoresSignalNodeGetParams(nodes[0], &kept));
    assert_true(kept.extSemArray == &semaphore && kept.paramsArray == &value);
    assert_int_equal(kept.numExtSems, 1);
    EXPECT(hipErrorInvalidValue, hipGraphExternalSemaphoresSignalNodeGetParams(nodes[1], &kept));
    assert_contains(last_message(), "is SEMAPHORE_WAIT, not SEMAPHORE_SIGNAL");
    hipGraphExec_t executable = NULL;
    EXPECT(hipErrorInvalidValue, hipGraphInstantiateWithFlags(&executable, graph, 0));

    signal.numExtSems = 0;
    wait.extSemArray = &semaphore;
    OK(hipGraphExternalSemaphoresSignalNodeSetParams(nodes[0], &signal));
    OK(hipGraphExternalSemaphoresWaitNodeSetParams(nodes[1], &wait));
    wait.extSemArray = NULL;
    OK(hipGraphExternalSemaphoresWaitNodeGetParams(nodes[1], &wait));
    assert_ptr_equal(wait.extSemArray, &semaphore);
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    OK(hipGraphExecExternalSemaphoresSignalNodeSetParams(executable, nodes[0], &signal));
    OK(hipGraphExecExternalSemaphoresWaitNodeSetParams(executable, nodes[1], &wait));
    OK(hipGraphLaunch(executable, NULL));
    OK(hipDeviceSynchronize());
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_and_copies_reach_the_exporters_bytes),
        cmocka_unit_test(buffers_may_overlap_and_each_has_its_own_range),
        cmocka_unit_test(a_buffer_outlives_its_handle_its_descriptor_and_the_exporters_block),
        cmocka_unit_test(wrong_descriptions_are_refused),
        cmocka_unit_test(ranges_handles_and_frees_are_checked),
        cmocka_unit_test(no_semaphore_can_be_imported_or_used),
        cmocka_unit_test(semaphore_nodes_keep_their_parameters_and_run_if_they_name_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
