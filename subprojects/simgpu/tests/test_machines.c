/* The machines that the settings describe, and what their drivers offer. */
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/gpu.h"

#define MIB ((size_t)1 << 20)

static void fill_and_wait(unsigned gpu, void *memory, uint32_t value)
{
    hsa_queue_t *queue = queue_new(gpu);
    launch(queue, "fill", (struct arguments){memory, NULL, value}, BARRIER | SYSTEM_FENCES,
           no_signal);
    drain(queue);
}

static void fill_and_fault(void *memory)
{
    launch(queue_new(0), "fill", (struct arguments){memory, NULL, 1}, IN_ORDER, no_signal);
    AWAIT(fault_address == (uintptr_t)memory / PAGE * PAGE);
}

static hsa_amd_memory_pool_access_t access_of(hsa_agent_t agent, hsa_amd_memory_pool_t pool)
{
    hsa_amd_memory_pool_access_t access;
    HSA(hsa_amd_agent_memory_pool_get_info(agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS,
                                           &access));
    return access;
}

static void ring_of_gpus(int link_type)
{
    gpu_start();
    REQUIRE(gpu_count == 8);
    REQUIRE(link_of(7, gpus[2].vram).link_type == (hsa_amd_link_info_type_t)link_type);

    uint32_t *from = fine_host_alloc(BYTES);
    hsa_signal_t ready = no_signal;
    for (unsigned gpu = 0; gpu < gpu_count; gpu++) {
        hsa_queue_t *queue = queue_new(gpu);
        uint32_t *to = vram_alloc(gpu, BYTES);
        allow_all_gpus(to);
        barrier(queue, ready, BARRIER, no_signal);
        ready = signal_new(1);
        launch(queue, "add", (struct arguments){to, from, 1U << gpu}, SYSTEM_FENCES, ready);
        from = to;
    }
    uint32_t *result = vram_alloc(0, BYTES);
    hsa_signal_t copied = signal_new(1);
    HSA(hsa_amd_memory_async_copy(result, gpus[0].agent, from, gpus[7].agent, BYTES, 1, &ready,
                                  copied));
    signal_wait(copied);
    REQUIRE(peek(result) == 0xff);
}

TEST(eight_gpus_reach_each_other)
{
    expect_clean(ring_of_gpus, HSA_AMD_LINK_INFO_TYPE_XGMI, "SIMGPU_GPUS=8");
    expect_clean(ring_of_gpus, HSA_AMD_LINK_INFO_TYPE_PCIE, "SIMGPU_GPUS=8 SIMGPU_PEERS=pcie");
}

TEST(so_they_do_by_the_engines_that_kfd_recommends)
{
    expect_clean(ring_of_gpus, HSA_AMD_LINK_INFO_TYPE_XGMI, "SIMGPU_GPUS=8 SIMGPU_TARGET=gfx942");
}

static void host_link(int has_atomics)
{
    gpu_start();
    hsa_amd_memory_pool_link_info_t link = link_of(0, coarse_host_pool);
    REQUIRE(link.atomic_support_32bit == has_atomics && link.atomic_support_64bit == has_atomics);
}

TEST(a_slot_may_lack_pcie_atomics)
{
    expect_clean(host_link, true, "");
    expect_clean(host_link, false, "SIMGPU_ATOMICS=0");
}

static void no_peers(ANY_VARIANT)
{
    gpu_start();
    REQUIRE(access_of(gpus[1].agent, gpus[0].vram) == HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
}

TEST(gpus_without_links_do_not)
{
    expect_clean(no_peers, 0, "SIMGPU_GPUS=2 SIMGPU_PEERS=none");
}

static bool host_can_read(const void *address)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    return write(ends[1], address, 1) == 1;
}

static void bar(int is_large)
{
    gpu_start();
    uint32_t *data = vram_alloc(0, BYTES);
    fill_and_wait(0, data, 5);
    REQUIRE(peek(data) == 5);
    REQUIRE((access_of(cpu, gpus[0].vram) != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED) == is_large);
    REQUIRE(is_large ? data[0] == 5 : !host_can_read(data));
}

TEST(the_host_reaches_vram_through_a_large_bar_alone)
{
    expect_clean(bar, true, "");
    expect_clean(bar, false, "SIMGPU_BAR=small");
}

static void locked_memory(int uses_host_address)
{
    static _Alignas(PAGE) uint32_t data[PAGE];
    gpu_start();
    void *for_gpu;
    HSA(hsa_amd_memory_lock_to_pool(&data[1], BYTES, NULL, 0, coarse_host_pool, 0, &for_gpu));
    REQUIRE(for_gpu != &data[1] && !host_can_read(for_gpu));
    if (uses_host_address) {
        fill_and_fault(&data[1]);
        return;
    }
    fill_and_wait(0, for_gpu, 5);
    HSA(hsa_amd_memory_unlock(&data[1]));
    REQUIRE(data[0] == 0 && data[1] == 5 && data[ITEMS] == 5 && data[ITEMS + 1] == 0);
}

TEST(without_svm_locked_memory_has_an_address_for_the_gpu_alone)
{
    expect_clean(locked_memory, false, "SIMGPU_SVM=0");
    expect_report(locked_memory, true, "SIMGPU_SVM=0", 0, "memory fault: kernel \"fill\"");
}

static void exhaust_vram(ANY_VARIANT)
{
    gpu_start();
    uint64_t before = read_counters().vram_bytes_in_use;
    void *first = vram_alloc(0, 60 * MIB);
    REQUIRE(read_counters().vram_bytes_in_use == before + 60 * MIB);
    void *second;
    REQUIRE(hsa_amd_memory_pool_allocate(gpus[0].vram, 60 * MIB, 0, &second) ==
            HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    vram_alloc(1, 60 * MIB);
    HSA(hsa_amd_memory_pool_free(first));
    vram_alloc(0, 60 * MIB);
}

TEST(each_gpus_vram_runs_out)
{
    expect_clean(exhaust_vram, 0, "SIMGPU_GPUS=2 SIMGPU_VRAM=0.1GiB");
}

static void many_allocations(ANY_VARIANT)
{
    gpu_start();
    int lowest_free = dup(STDERR_FILENO);
    REQUIRE(lowest_free >= 0 && close(lowest_free) == 0);
    for (unsigned i = 0; i < 1500; i++)
        vram_alloc(0, 2 * MIB);
    REQUIRE(dup(STDERR_FILENO) == lowest_free);
}

TEST(allocations_leave_the_program_its_descriptors)
{
    expect_clean(many_allocations, 0, "");
}

/* Bit n of `expected` says whether the nth attempt fails. */
static void ask_version(int expected)
{
    int kfd = open("/dev/kfd", O_RDWR);
    for (unsigned attempt = 0; attempt < 4; attempt++) {
        struct kfd_ioctl_get_clock_counters_args other = {0};
        struct kfd_ioctl_get_version_args version;
        REQUIRE(ioctl(kfd, AMDKFD_IOC_GET_CLOCK_COUNTERS, &other) == 0);
        bool failed = ioctl(kfd, AMDKFD_IOC_GET_VERSION, &version) < 0 && errno == ENOMEM;
        REQUIRE(failed == ((unsigned)expected >> attempt & 1));
    }
}

static void start_fails(ANY_VARIANT)
{
    REQUIRE(hsa_init() != HSA_STATUS_SUCCESS);
}

TEST(the_nth_ioctl_fails_on_request)
{
    expect_clean(ask_version, 0x2, "SIMGPU_FAIL_IOCTL=get_version:2");
    expect_clean(ask_version, 0xe, "SIMGPU_FAIL_IOCTL=GET_VERSION:2+");
    expect_clean(start_fails, 0, "SIMGPU_FAIL_IOCTL=1");
}

static uint32_t *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    return pages;
}

static void xnack(int hits_read_only_page)
{
    gpu_start();
    bool by_default = false;
    HSA(hsa_system_get_info(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &by_default));
    REQUIRE(by_default);
    uint32_t *data = map_pages(PAGE);
    fill_and_wait(0, data, 5);
    REQUIRE(data[ITEMS - 1] == 5);
    if (hits_read_only_page) {
        REQUIRE(mprotect(data, PAGE, PROT_READ) == 0);
        fill_and_fault(data);
    }
}

TEST(with_xnack_a_gpu_reaches_what_the_host_does)
{
    expect_clean(xnack, false, "HSA_XNACK=1");
    expect_report(xnack, true, "HSA_XNACK=1", 0, "memory fault: *does not allow");
}

TEST(an_mi300a_has_xnack_from_the_start)
{
    expect_clean(xnack, false, "SIMGPU_TARGET=MI300A");
}

static uint64_t svm_attribute(void *start, size_t size, uint64_t name, uint64_t value)
{
    hsa_amd_svm_attribute_pair_t pair = {name, value};
    HSA(hsa_amd_svm_attributes_get(start, size, &pair, 1));
    return name == HSA_AMD_SVM_ATTRIB_ACCESS_QUERY ? pair.attribute : pair.value;
}

static void svm_ranges(ANY_VARIANT)
{
    gpu_start();
    uint64_t gpu = gpus[0].agent.handle;
    uint32_t *first = map_pages(2 * PAGE);
    uint32_t *second = (uint32_t *)((char *)first + PAGE);
    hsa_amd_svm_attribute_pair_t access = {HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, gpu};
    hsa_amd_svm_attribute_pair_t place = {HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION, gpu};
    HSA(hsa_amd_svm_attributes_set(first, 2 * PAGE, &access, 1));
    HSA(hsa_amd_svm_attributes_set(second, PAGE, &place, 1));
    REQUIRE(svm_attribute(second, PAGE, place.attribute, 0) == gpu);
    REQUIRE(svm_attribute(first, 2 * PAGE, place.attribute, 0) == 0);
    REQUIRE(svm_attribute(first, 2 * PAGE, HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, gpu) ==
            access.attribute);

    hsa_signal_t moved = signal_new(1);
    HSA(hsa_amd_svm_prefetch_async(first, PAGE, gpus[0].agent, 0, NULL, moved));
    signal_wait(moved);
    REQUIRE(svm_attribute(first, PAGE, HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION, 0) == gpu);
    fill_and_wait(0, second, 5);
    REQUIRE(second[0] == 5);

    /* New memory at the same address has none of that. */
    REQUIRE(munmap(second, PAGE) == 0);
    REQUIRE(mmap(second, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                 0) == second);
    fill_and_fault(second);
}

TEST(without_xnack_it_reaches_the_ranges_that_it_is_given)
{
    expect_report(svm_ranges, 0, "", 0, "memory fault: *not mapped");
}

struct shared_handles {
    hsa_amd_ipc_memory_t memory;
    hsa_amd_ipc_signal_t signal;
};

static _Noreturn void importer(int pipe_end)
{
    struct shared_handles handles;
    REQUIRE(read(pipe_end, &handles, sizeof(handles)) == sizeof(handles));
    gpu_start();
    void *data;
    hsa_signal_t done;
    HSA(hsa_amd_ipc_memory_attach(&handles.memory, 2 * MIB, 1, &gpus[0].agent, &data));
    HSA(hsa_amd_ipc_signal_attach(&handles.signal, &done));
    launch(queue_new(0), "add", (struct arguments){data, data, 1}, SYSTEM_FENCES, done);
    signal_wait(done);
    HSA(hsa_amd_ipc_memory_detach(data));
    _exit(EXIT_SUCCESS);
}

static void two_processes(ANY_VARIANT)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        importer(ends[0]);
    }

    gpu_start();
    uint32_t *data = vram_alloc(0, 2 * MIB);
    fill_and_wait(0, data, 5);
    struct shared_handles handles;
    hsa_signal_t added;
    HSA(hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_IPC, &added));
    HSA(hsa_amd_ipc_memory_create(data, 2 * MIB, &handles.memory));
    HSA(hsa_amd_ipc_signal_create(added, &handles.signal));
    hsa_queue_t *queue = queue_new(0);
    barrier(queue, added, BARRIER, no_signal);
    launch(queue, "add", (struct arguments){data, data, 10}, BARRIER | SYSTEM_FENCES, no_signal);
    REQUIRE(write(ends[1], &handles, sizeof(handles)) == sizeof(handles));

    wait_for_success(child);
    drain(queue);
    REQUIRE(peek(data) == 16);
}

TEST(processes_share_memory_and_signals_by_ipc_handle)
{
    expect_clean(two_processes, 0, "HSA_ENABLE_IPC_MODE_LEGACY=1");
}

#if HAVE_ROCR_6
TEST(and_by_dma_buf)
{
    expect_clean(two_processes, 0, "HSA_ENABLE_IPC_MODE_LEGACY=0");
}

static void map_for_gpu(void *address, hsa_amd_vmem_alloc_handle_t handle)
{
    const hsa_amd_memory_access_desc_t access = {HSA_ACCESS_PERMISSION_RW, gpus[0].agent};
    HSA(hsa_amd_vmem_map(address, 2 * MIB, 0, handle, 0));
    HSA(hsa_amd_vmem_set_access(address, 2 * MIB, &access, 1));
}

enum vmem_ending {
    RELEASE_MEMORY,
    RACE_THROUGH_ALIAS,
    USE_AFTER_UNMAP,
};

static void virtual_memory(int ending)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_amd_vmem_alloc_handle_t handle;
    void *first;
    HSA(hsa_amd_vmem_handle_create(gpus[0].vram, 2 * MIB, MEMORY_TYPE_PINNED, 0, &handle));
    HSA(hsa_amd_vmem_address_reserve(&first, 4 * MIB, 0, 0));
    void *alias = (char *)first + 2 * MIB;
    map_for_gpu(first, handle);
    map_for_gpu(alias, handle);

    launch(queue, "fill", (struct arguments){first, NULL, 5}, IN_ORDER, no_signal);
    launch(queue, "add", (struct arguments){alias, alias, 1},
           ending == RACE_THROUGH_ALIAS ? AGENT_FENCES : IN_ORDER, no_signal);
    drain(queue);
    REQUIRE(peek(first) == 6);

    uint64_t vram_in_use = read_counters().vram_bytes_in_use;
    HSA(hsa_amd_vmem_unmap(first, 2 * MIB));
    HSA(hsa_amd_vmem_unmap(alias, 2 * MIB));
    HSA(hsa_amd_vmem_handle_release(handle));
    REQUIRE(read_counters().vram_bytes_in_use == vram_in_use - 2 * MIB);
    if (ending == USE_AFTER_UNMAP)
        fill_and_fault(alias);
}

TEST(memory_is_mapped_at_reserved_addresses)
{
    expect_clean(virtual_memory, RELEASE_MEMORY, "");
    expect_report(virtual_memory, RACE_THROUGH_ALIAS, "", 0, "race: kernel \"add\"");
    expect_report(virtual_memory, USE_AFTER_UNMAP, "", 0, "memory fault: kernel \"fill\"");
}

static void dma_buf_outlives_allocation(ANY_VARIANT)
{
    gpu_start();
    uint32_t *data = vram_alloc(0, 4 * MIB);
    fill_and_wait(0, data, 5);
    int fd;
    uint64_t offset;
    HSA(hsa_amd_portable_export_dmabuf(data, 4 * MIB, &fd, &offset));
    HSA(hsa_amd_memory_pool_free(data));

    void *imported;
    size_t size;
    HSA(hsa_amd_interop_map_buffer(1, &gpus[0].agent, fd, 0, &size, &imported, NULL, NULL));
    HSA(hsa_amd_portable_close_dmabuf(fd));
    REQUIRE(size == 4 * MIB && offset == 0 && peek(imported) == 5);
}

TEST(a_dma_buf_keeps_its_memory)
{
    expect_clean(dma_buf_outlives_allocation, 0, "");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_gpus_reach_each_other),
        cmocka_unit_test(so_they_do_by_the_engines_that_kfd_recommends),
        cmocka_unit_test(a_slot_may_lack_pcie_atomics),
        cmocka_unit_test(gpus_without_links_do_not),
        cmocka_unit_test(the_host_reaches_vram_through_a_large_bar_alone),
        cmocka_unit_test(without_svm_locked_memory_has_an_address_for_the_gpu_alone),
        cmocka_unit_test(each_gpus_vram_runs_out),
        cmocka_unit_test(allocations_leave_the_program_its_descriptors),
        cmocka_unit_test(the_nth_ioctl_fails_on_request),
        cmocka_unit_test(with_xnack_a_gpu_reaches_what_the_host_does),
        cmocka_unit_test(an_mi300a_has_xnack_from_the_start),
        cmocka_unit_test(without_xnack_it_reaches_the_ranges_that_it_is_given),
        cmocka_unit_test(processes_share_memory_and_signals_by_ipc_handle),
#if HAVE_ROCR_6
        cmocka_unit_test(and_by_dma_buf),
        cmocka_unit_test(memory_is_mapped_at_reserved_addresses),
        cmocka_unit_test(a_dma_buf_keeps_its_memory),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
