/* Memory that the program got from ROCr itself, as OpenMP's runtime does for omp_target_alloc. */
#include "interpose.h"
#include "support.h"

#include <hsa/hsa_ext_amd.h>
#include <sys/mman.h>

/* It is large enough for a copy to pin its pageable end. */
#define LARGE (5 * MIB)

static uint32_t questions;

/* This stands in front of ROCr's function, to count how often the runtime asks about a pointer. */
EXPORTED hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info,
                                           void *(*alloc)(size_t), uint32_t *num_agents_accessible,
                                           hsa_agent_t **accessible)
{
    __atomic_fetch_add(&questions, 1, __ATOMIC_RELAXED);
    return NEXT(hsa_amd_pointer_info)(ptr, info, alloc, num_agents_accessible, accessible);
}

static hsa_agent_t owner_of(void *block)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    require(hsa_amd_pointer_info(block, &info, NULL, NULL, NULL) == HSA_STATUS_SUCCESS);
    OK(hipFree(block));
    return info.agentOwner;
}

/* ROCr 5 maps new host memory for the GPUs, and later releases leave that to the program. */
static uint32_t count_users(const void *memory)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    hsa_agent_t *users = NULL;
    uint32_t count = 0;
    require(hsa_amd_pointer_info(memory, &info, malloc, &count, &users) == HSA_STATUS_SUCCESS);
    free(users);
    return count;
}

static hsa_agent_t gpu_of(int device)
{
    OK(hipSetDevice(device));
    hsa_agent_t gpu = owner_of(device_alloc(1));
    OK(hipSetDevice(0));
    return gpu;
}

static hsa_status_t take_first(hsa_amd_memory_pool_t pool, void *found)
{
    *(hsa_amd_memory_pool_t *)found = pool;
    return HSA_STATUS_INFO_BREAK;
}

static uint32_t *rocr_alloc(hsa_agent_t owner, size_t size)
{
    hsa_amd_memory_pool_t pool = {0};
    void *memory = NULL;
    require(hsa_amd_agent_iterate_memory_pools(owner, take_first, &pool) == HSA_STATUS_INFO_BREAK);
    require(hsa_amd_memory_pool_allocate(pool, size, 0, &memory) == HSA_STATUS_SUCCESS);
    return memory;
}

static void rocr_free(void *memory)
{
    OK(hipDeviceSynchronize());
    require(hsa_amd_memory_pool_free(memory) == HSA_STATUS_SUCCESS);
}

/* Takes bytes from pageable memory through `first` and `second`, and back. */
static void expect_round_trip(void *first, void *second, size_t size)
{
    uint32_t *sent = heap_alloc(size);
    uint32_t *received = heap_alloc(size);
    for (size_t i = 0; i < size / sizeof(*sent); i++)
        sent[i] = (uint32_t)(i + size);
    OK(hipMemcpy(first, sent, size, hipMemcpyDefault));
    OK(hipMemcpy(second, first, size, hipMemcpyDefault));
    OK(hipMemcpy(received, second, size, hipMemcpyDefault));
    assert_true(memcmp(received, sent, size) == 0);
    free(sent);
    free(received);
}

KERNEL_TEST(it_is_copied_and_filled_as_device_memory_is)
{
    uint32_t *foreign = rocr_alloc(gpu_of(0), LARGE);
    uint32_t *own = device_alloc(64 * KIB);
    expect_round_trip(foreign + 3, own, 4);
    expect_round_trip(own, foreign + 1024, 64 * KIB);
    expect_round_trip(foreign, foreign + 16 * KIB, 64 * KIB);

    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t words[3] = {7};
    OK(hipMemset(foreign, 1, 64));
    OK(hipStreamSynchronize(NULL));
    OK(hipMemcpyAsync(foreign, words, 4, hipMemcpyHostToDevice, stream));
    launch_step(stream, foreign, foreign, 1, 5);
    OK(hipMemcpyAsync(foreign + 2, foreign, 4, hipMemcpyDeviceToDevice, stream));
    OK(hipMemcpyAsync(words, foreign, sizeof(words), hipMemcpyDeviceToHost, stream));
    OK(hipStreamSynchronize(stream));
    assert_true(words[0] == stepped(7, 5) && words[1] == 0x01010101 && words[2] == words[0]);
    OK(hipStreamDestroy(stream));
    OK(hipFree(own));
    rocr_free(foreign);
}

TEST(its_attributes_name_its_device_and_its_range)
{
    only_on_aquila();
    uint32_t *foreign = rocr_alloc(gpu_of(last_device()), 8 * KIB);
    hipPointerAttribute_t attributes;
    void *base = NULL;
    size_t size = 0;
    OK(hipPointerGetAttributes(&attributes, foreign + 5));
    assert_int_equal(TYPE_OF(attributes), hipMemoryTypeDevice);
    assert_int_equal(attributes.device, last_device());
    assert_true(attributes.devicePointer == foreign + 5 && !attributes.hostPointer);
    OK(hipMemGetAddressRange(&base, &size, foreign + 5));
    assert_true(base == foreign && size == 8 * KIB);

    EXPECT(hipErrorInvalidValue, hipMemcpy(foreign + 1, foreign, 8 * KIB, hipMemcpyDefault));
    EXPECT(hipErrorInvalidValue, hipFree(foreign));
    rocr_free(foreign);
    /* ROCr 5 still describes memory that it has taken back into its cache. */
    if (TEST_ABI >= 6)
        EXPECT(hipErrorNotFound, hipMemGetAddressRange(&base, &size, foreign));
}

KERNEL_TEST(a_gpu_that_lacks_the_mapping_copies_through_the_host_and_cannot_fill)
{
    only_on_aquila();
    require_two_devices();
    hsa_agent_t gpus[] = {gpu_of(0), gpu_of(1)};
    uint32_t *foreign = rocr_alloc(gpus[1], 2 * MIB);
    uint32_t *own = device_alloc(64 * KIB);
    expect_round_trip(foreign, own, 64 * KIB);
    expect_round_trip(own, foreign, 4);
    EXPECT(hipErrorInvalidValue, hipMemset(foreign, 0, 4));
    assert_contains(last_message(), "has not mapped for device 0");

    int is_peer = 0;
    OK(hipDeviceCanAccessPeer(&is_peer, 0, 1));
    if (is_peer) {
        require(hsa_amd_agents_allow_access(2, gpus, NULL, foreign) == HSA_STATUS_SUCCESS);
        expect_round_trip(own, foreign, 64 * KIB);
        OK(hipMemset(foreign, 2, 4));
        assert_int_equal(read_word(foreign), 0x02020202);
    }
    OK(hipFree(own));
    rocr_free(foreign);
}

KERNEL_TEST(host_memory_is_pinned_for_the_gpus_that_have_it_mapped)
{
    only_on_aquila();
    hsa_agent_t gpu = gpu_of(0);
    uint32_t *foreign = rocr_alloc(owner_of(pinned_alloc(1, 0)), LARGE);
    uint32_t *own = device_alloc(LARGE);
    expect_round_trip(foreign, own, 4);
    expect_round_trip(own, foreign, LARGE);
    EXPECT(count_users(foreign) ? hipSuccess : hipErrorInvalidValue, hipMemset(foreign, 0, 4));

    require(hsa_amd_agents_allow_access(1, &gpu, NULL, foreign) == HSA_STATUS_SUCCESS);
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, foreign));
    assert_true(TYPE_OF(attributes) == hipMemoryTypeHost && attributes.hostPointer == foreign);
    OK(hipMemset(foreign, 3, 4));
    assert_int_equal(*foreign, 0x03030303);
    launch_store(NULL, foreign, 9);
    OK(hipMemcpy(own, foreign, 4, hipMemcpyHostToDevice));
    assert_int_equal(read_word(own), 9);
    OK(hipSetDevice(last_device()));
    expect_round_trip(own, foreign, 64 * KIB);
    OK(hipSetDevice(0));
    OK(hipFree(own));
    rocr_free(foreign);
}

KERNEL_TEST(a_graph_may_use_it)
{
    only_on_aquila();
    uint32_t *foreign = rocr_alloc(gpu_of(0), 8);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipMemsetAsync(foreign, 4, 4, stream));
    OK(hipMemcpyAsync(foreign + 1, foreign, 4, hipMemcpyDeviceToDevice, stream));
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(read_word(foreign + 1), 0x04040404);
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
    OK(hipStreamDestroy(stream));
    rocr_free(foreign);
}

TEST(a_freed_block_is_not_taken_for_it_although_rocr_has_the_slab)
{
    only_on_aquila();
    void *blocks[] = {device_alloc(1), device_alloc(1)};
    OK(hipFree(blocks[1]));
    EXPECT(hipErrorInvalidValue, hipMemset(blocks[1], 0, 1));
    EXPECT(hipErrorNotFound, hipMemGetAddressRange(NULL, NULL, blocks[1]));
    OK(hipFree(blocks[0]));
}

TEST(rocr_is_not_asked_about_the_usual_sources_of_small_uploads)
{
    only_on_aquila();
    static uint32_t in_data;
    uint32_t *mapped = mmap(NULL, 4, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint32_t *own = device_alloc(4);
    uint32_t before = questions;
    OK(hipMemcpyAsync(own, &in_data, 4, hipMemcpyDefault, NULL));
    OK(hipMemcpyAsync(own, mapped, 4, hipMemcpyHostToDevice, NULL));
#ifndef __SANITIZE_ADDRESS__ /* That sanitizer may keep a variable off the stack. */
    OK(hipMemcpyAsync(own, &before, 4, hipMemcpyDefault, NULL));
#endif
    assert_int_equal(questions, before);
    OK(hipMemcpyAsync(own, mapped, 4, hipMemcpyDefault, NULL));
    assert_int_equal(questions, before + 1);
    OK(hipFree(own));
    munmap(mapped, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_copied_and_filled_as_device_memory_is),
        cmocka_unit_test(its_attributes_name_its_device_and_its_range),
        cmocka_unit_test(a_gpu_that_lacks_the_mapping_copies_through_the_host_and_cannot_fill),
        cmocka_unit_test(host_memory_is_pinned_for_the_gpus_that_have_it_mapped),
        cmocka_unit_test(a_graph_may_use_it),
        cmocka_unit_test(a_freed_block_is_not_taken_for_it_although_rocr_has_the_slab),
        cmocka_unit_test(rocr_is_not_asked_about_the_usual_sources_of_small_uploads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
