/* simgpu as a whole node: packages, partitions and NUMA nodes, and what monitors and MPI meet. */
#include <amdgpu_drm.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/gpu.h"

#define MIB ((size_t)1 << 20)
#define CARD "/sys/class/drm/renderD128/device"

static uint32_t number_of(hsa_agent_t agent, unsigned attribute)
{
    uint32_t value;
    HSA(hsa_agent_get_info(agent, (hsa_agent_info_t)attribute, &value));
    return value;
}

static void four_mi250x(ANY_VARIANT)
{
    gpu_start();
    REQUIRE(number_of(gpus[0].agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT) == 110);
    REQUIRE(link_of(0, coarse_host_pool).link_type == HSA_AMD_LINK_INFO_TYPE_XGMI);
    for (unsigned gpu = 0; gpu < gpu_count; gpu++)
        REQUIRE(link_of(gpu, gpus[gpu ^ 1].vram).max_bandwidth == 200000);
    REQUIRE(link_of(0, gpus[2].vram).max_bandwidth == 50000);
    REQUIRE(link_of(0, gpus[3].vram).numa_distance == 2 * link_of(0, gpus[2].vram).numa_distance);
}

static void count_gpus(int expected)
{
    gpu_start();
    REQUIRE(gpu_count == (unsigned)expected);
}

TEST(an_mi250x_is_two_gpus_with_xgmi_to_the_host)
{
    expect_clean(count_gpus, 2, "SIMGPU_TARGET=mi250x");
    expect_clean(four_mi250x, 0, "SIMGPU_TARGET=mi250x SIMGPU_GPUS=8");
}

static void partitions(int count)
{
    count_gpus(count);
    uint32_t card = number_of(gpus[0].agent, HSA_AMD_AGENT_INFO_BDFID);
    for (unsigned gpu = 0; gpu < gpu_count; gpu++) {
        REQUIRE(number_of(gpus[gpu].agent, HSA_AMD_AGENT_INFO_BDFID) == card + gpu);
        REQUIRE(number_of(gpus[gpu].agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT) ==
                304 / gpu_count);
    }
    uint32_t *first = vram_alloc(0, BYTES);
    uint32_t *last = vram_alloc(gpu_count - 1, BYTES);
    allow_all_gpus(first);
    allow_all_gpus(last);
    hsa_queue_t *queue = queue_new(gpu_count - 1);
    launch(queue, "fill", (struct arguments){last, NULL, 5}, IN_ORDER, no_signal);
    drain(queue);
    hsa_signal_t copied = signal_new(1);
    HSA(hsa_amd_memory_async_copy(first, gpus[0].agent, last, gpus[gpu_count - 1].agent, BYTES, 0,
                                  NULL, copied));
    signal_wait(copied);
    REQUIRE(peek(first) == 5);
}

TEST(partitions_share_out_a_card)
{
    expect_clean(partitions, 2, "SIMGPU_TARGET=mi300x SIMGPU_PARTITION=dpx");
    expect_clean(partitions, 8, "SIMGPU_TARGET=mi300x SIMGPU_PARTITION=CPX");
}

static void two_sockets(ANY_VARIANT)
{
    gpu_start();
    /* gpu_start keeps the last CPU, whose GPUs come first. */
    REQUIRE(number_of(cpu, HSA_AGENT_INFO_NODE) == 1);
    REQUIRE(link_of(0, coarse_host_pool).numa_distance ==
            link_of(1, coarse_host_pool).numa_distance);
    REQUIRE(link_of(1, coarse_host_pool).numa_distance <
            link_of(2, coarse_host_pool).numa_distance);
    uint32_t *data = coarse_host_alloc(BYTES);
    hsa_queue_t *queue = queue_new(3);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, IN_ORDER, no_signal);
    drain(queue);
    REQUIRE(data[0] == 5);
}

TEST(gpus_are_spread_over_the_numa_nodes)
{
    expect_clean(two_sockets, 0, "SIMGPU_GPUS=4 SIMGPU_NUMA_NODES=2");
}

static unsigned long long read_number(int directory, const char *path)
{
    char text[32] = "";
    int fd = openat(directory, path, O_RDONLY);
    REQUIRE(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);
    return strtoull(text, NULL, 0);
}

static bool lists(const char *path, const char *name)
{
    DIR *directory = opendir(path);
    REQUIRE(directory);
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        found |= strcmp(entry->d_name, name) == 0;
    REQUIRE(closedir(directory) == 0);
    return found;
}

static void monitor(ANY_VARIANT)
{
    REQUIRE(lists("/sys/class/drm", "card1") && lists(CARD "/hwmon", "hwmon0"));
    int card = open(CARD, O_RDONLY | O_DIRECTORY);
    REQUIRE(card >= 0);
    REQUIRE(read_number(card, "vendor") == 0x1002 && read_number(card, "numa_node") == 1);
    REQUIRE(read_number(card, "fw_version/mec_fw_version") == 83);
    REQUIRE(read_number(card, "mem_info_vram_total") == 512 * MIB);
    gpu_start();
    unsigned long long used = read_number(card, "mem_info_vram_used");
    vram_alloc(0, 4 * MIB);
    REQUIRE(read_number(card, "mem_info_vram_used") == used + 4 * MIB);

    /* RCCL goes from a GPU's PCI address to its folder this way. */
    char by_bus[PATH_MAX];
    char by_node[PATH_MAX];
    REQUIRE(realpath("/sys/class/pci_bus/0000:10/../../0000:10:00.0", by_bus));
    REQUIRE(realpath(CARD, by_node) && strcmp(by_bus, by_node) == 0);

    struct stat status;
    REQUIRE(lstat(CARD, &status) == 0 && S_ISLNK(status.st_mode));
    REQUIRE(fstat(card, &status) == 0 && S_ISDIR(status.st_mode));
    REQUIRE(open(CARD "/vendor", O_WRONLY) < 0 && errno == EACCES);
    REQUIRE(open(CARD "/vendor/x", O_RDONLY) < 0 && errno == ENOTDIR);
    REQUIRE(open(CARD "/gpu_busy_percent", O_RDONLY) < 0 && errno == ENOENT);
}

TEST(sysfs_describes_each_card)
{
    expect_clean(monitor, 0, "SIMGPU_GPUS=2 SIMGPU_NUMA_NODES=2 SIMGPU_VRAM=512M");
}

typedef void *mmap_fn(void *address, size_t size, int protection, int flags, int fd, off_t offset);

static void *mmap_by_syscall(void *address, size_t size, int protection, int flags, int fd,
                             off_t offset)
{
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

static void map_past_libc(int as_ucx)
{
    mmap_fn *map = mmap_by_syscall;
    if (as_ucx)
        *(void **)&map = dlsym(RTLD_DEFAULT, "ucm_orig_mmap");
    int fd = open("/dev/dri/renderD128", O_RDWR);
    union drm_amdgpu_gem_create create = {.in = {.bo_size = MIB, .domains = AMDGPU_GEM_DOMAIN_GTT}};
    REQUIRE(map && ioctl(fd, DRM_IOCTL_AMDGPU_GEM_CREATE, &create) == 0);
    union drm_amdgpu_gem_mmap where = {.in.handle = create.out.handle};
    REQUIRE(ioctl(fd, DRM_IOCTL_AMDGPU_GEM_MMAP, &where) == 0);

    off_t offset = (off_t)where.out.addr_ptr;
    uint32_t *one = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    const volatile uint32_t *other = map(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    REQUIRE(one != MAP_FAILED && other != MAP_FAILED);
    *one = 5;
    REQUIRE(*other == 5);
}

TEST(the_memory_hooks_of_open_mpi_and_ucx_lead_back_to_the_driver)
{
    expect_clean(map_past_libc, false, "");
    expect_clean(map_past_libc, true, "");
}

static void list_mappings(ANY_VARIANT)
{
    gpu_start();
    uintptr_t data = (uintptr_t)vram_alloc(1, BYTES);
    int fd = open("/proc/self/maps", O_RDONLY);
    FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
    REQUIRE(maps);
    char line[PATH_MAX];
    do
        REQUIRE(fgets(line, sizeof(line), maps));
    while (strtoull(strchr(line, '-') + 1, NULL, 16) <= data);
    REQUIRE(strstr(line, " /dev/dri/renderD129\n") && fclose(maps) == 0);
}

TEST(a_buffer_is_a_mapping_of_its_render_node)
{
    expect_clean(list_mappings, 0, "SIMGPU_GPUS=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_mi250x_is_two_gpus_with_xgmi_to_the_host),
        cmocka_unit_test(partitions_share_out_a_card),
        cmocka_unit_test(gpus_are_spread_over_the_numa_nodes),
        cmocka_unit_test(sysfs_describes_each_card),
        cmocka_unit_test(the_memory_hooks_of_open_mpi_and_ucx_lead_back_to_the_driver),
        cmocka_unit_test(a_buffer_is_a_mapping_of_its_render_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
