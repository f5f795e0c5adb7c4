/* simgpu as a guest in a process: settings, files, fork and exec, and doing nothing. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <simgpu/reset.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/gpu.h"

/* Opens a file of the engine's thread in /proc, or returns NULL if there is no such thread. */
static FILE *open_engine_status(void)
{
    DIR *threads = opendir("/proc/self/task");
    REQUIRE(threads);
    FILE *status = NULL;
    for (const struct dirent *entry; !status && (entry = readdir(threads));) {
        char line[320];
        snprintf(line, sizeof(line), "/proc/self/task/%s/status", entry->d_name);
        status = fopen(line, "r");
        if (status &&
            (!fgets(line, sizeof(line), status) || strcmp(line, "Name:\tsimgpu\n") != 0)) {
            fclose(status);
            status = NULL;
        }
    }
    closedir(threads);
    return status;
}

static unsigned long engine_naps(void)
{
    static const char label[] = "voluntary_ctxt_switches:";
    FILE *status = open_engine_status();
    REQUIRE(status);
    char line[256];
    while (fgets(line, sizeof(line), status) && strncmp(line, label, strlen(label)) != 0)
        continue;
    fclose(status);
    return strtoul(line + strlen(label), NULL, 10);
}

static void bystander(ANY_VARIANT)
{
    REQUIRE(access("/dev/null", R_OK) == 0 && !open_engine_status());
    execl("/bin/sh", "sh", "-c", "ls /dev /sys | cat >/dev/null", NULL);
    REQUIRE(false);
}

TEST(a_process_that_wants_no_gpu_is_left_alone)
{
    const struct outcome *outcome = scenario_run(bystander, 0, "SIMGPU_GPUS=many");
    assert_int_equal(outcome->status, 0);
    assert_string_equal(outcome->output, "");
}

static void idle(ANY_VARIANT)
{
    gpu_start();
    drain(queue_new(0));
    unsigned long naps = engine_naps();
    AWAIT(engine_naps() > naps + 10);
}

TEST(an_idle_gpu_sleeps)
{
    expect_clean(idle, 0, "");
    expect_clean(idle, 0, "SIMGPU_NULL=1");
}

static void open_kfd(ANY_VARIANT)
{
    REQUIRE(open("/dev/kfd", O_RDWR) >= 0);
}

TEST(a_bad_setting_is_refused_by_name)
{
    static const char *const settings[][2] = {
        {"SIMGPU_TARGET=gfx1100", "SIMGPU_TARGET=gfx1100: expected gfx90a"},
        {"SIMGPU_GPUS=9", "SIMGPU_GPUS=9: expected a number from 0 to 8"},
        {"SIMGPU_GPUS=-1", "SIMGPU_GPUS=-1: expected"},
        {"SIMGPU_PARTITION=cpx", "SIMGPU_PARTITION=cpx: expected spx; or"},
        {"SIMGPU_TARGET=mi300x SIMGPU_PARTITION=tpx", "SIMGPU_PARTITION=tpx: expected"},
        {"SIMGPU_NUMA_NODES=0", "SIMGPU_NUMA_NODES=0: expected a number from 1 to 8"},
        {"SIMGPU_SEED=1x", "SIMGPU_SEED=1x: expected"},
        {"SIMGPU_SEED=99999999999999999999", "expected a whole number"},
        {"SIMGPU_VRAM=4", "SIMGPU_VRAM=4: expected a size"},
        {"SIMGPU_VRAM=4Gx", "SIMGPU_VRAM=4Gx: expected a size"},
        {"SIMGPU_DENY=1", "SIMGPU_DENY=1: expected"},
        {"SIMGPU_DENY=0x", "SIMGPU_DENY=0x: expected"},
        {"SIMGPU_THREADS=0", "SIMGPU_THREADS=0: expected a number from 1 to 64, or auto"},
        {"SIMGPU_THREADS=65", "SIMGPU_THREADS=65: expected"},
        {"SIMGPU_NULL=maybe", "SIMGPU_NULL=maybe: expected"},
        {"SIMGPU_FAIL_IOCTL=create_queue", "SIMGPU_FAIL_IOCTL=create_queue: expected"},
        {"SIMGPU_FAIL_IOCTL=reboot:1", "no ioctl named reboot"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const struct outcome *outcome = scenario_run(open_kfd, 0, settings[i][0]);
        assert_int_equal(outcome->status, 2);
        assert_matches(outcome->output, settings[i][1]);
    }
    assert_matches(scenario_run(open_kfd, 0, "SIMGPU_GPU=2")->output,
                   "SIMGPU_GPU is not a setting");
}

static amdgpu_device_handle open_render_node(const char *path)
{
    int fd = open(path, O_RDWR);
    uint32_t major;
    uint32_t minor;
    amdgpu_device_handle device;
    REQUIRE(fd >= 0 && amdgpu_device_initialize(fd, &major, &minor, &device) == 0);
    close(fd);
    return device;
}

static struct amdgpu_heap_info vram_of(amdgpu_device_handle device)
{
    struct amdgpu_heap_info heap;
    REQUIRE(amdgpu_query_heap_info(device, AMDGPU_GEM_DOMAIN_VRAM, 0, &heap) == 0);
    return heap;
}

static void vram_size(int mebibytes)
{
    REQUIRE(vram_of(open_render_node("/dev/dri/renderD128")).heap_size == (uint64_t)mebibytes
                                                                              << 20);
}

TEST(sizes_are_read_as_people_write_them)
{
    expect_clean(vram_size, 16384, "SIMGPU_VRAM=");
    expect_clean(vram_size, 512, "SIMGPU_VRAM=512m");
    expect_clean(vram_size, 1536, "SIMGPU_VRAM=1.5GiB");
    expect_clean(vram_size, 2048, "SIMGPU_VRAM=2GB");
    expect_clean(vram_size, 256, "SIMGPU_VRAM=0x10000000");
}

static void two_render_nodes(ANY_VARIANT)
{
    amdgpu_device_handle first = open_render_node("/dev/dri/renderD128");
    amdgpu_device_handle second = open_render_node("/dev/dri/renderD129");
    REQUIRE(first != second && open_render_node("/dev/dri/renderD129") == second);
    REQUIRE(open("/dev/dri/renderD130", O_RDWR) < 0 && errno == ENOENT);

    struct amdgpu_bo_alloc_request request = {
        .alloc_size = 8192,
        .preferred_heap = AMDGPU_GEM_DOMAIN_VRAM,
    };
    amdgpu_bo_handle buffer;
    REQUIRE(amdgpu_bo_alloc(second, &request, &buffer) == 0);
    REQUIRE(vram_of(first).heap_usage == 0 && vram_of(second).heap_usage == request.alloc_size);
    REQUIRE(amdgpu_bo_free(buffer) == 0 && vram_of(second).heap_usage == 0);
}

TEST(libdrm_tells_the_gpus_apart)
{
    expect_clean(two_render_nodes, 0, "SIMGPU_GPUS=2");
}

static uint32_t vram_losses(const char *render_node)
{
    uint32_t count = UINT32_MAX;
    REQUIRE(amdgpu_query_info(open_render_node(render_node), AMDGPU_INFO_VRAM_LOST_COUNTER,
                              sizeof(count), &count) == 0);
    return count;
}

static void reset(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *spared = queue_new(0);
    hsa_queue_t *stopped = queue_new(1);
    hsa_signal_t never = signal_new(1);
    drain(stopped);
    int kfd = open("/dev/kfd", O_RDWR);
    struct kfd_ioctl_create_event_args event = {.event_type = KFD_IOC_EVENT_HW_EXCEPTION};
    REQUIRE(ioctl(kfd, AMDKFD_IOC_CREATE_EVENT, &event) == 0);

    simgpu_reset_gpu_fn *reset_gpu;
    *(void **)&reset_gpu = dlsym(RTLD_DEFAULT, "simgpu_reset_gpu");
    REQUIRE(reset_gpu);
    reset_gpu(1);

    struct kfd_event_data data = {.event_id = event.event_id};
    struct kfd_ioctl_wait_events_args wait = {.events_ptr = (uintptr_t)&data, .num_events = 1};
    REQUIRE(ioctl(kfd, AMDKFD_IOC_WAIT_EVENTS, &wait) == 0);
    REQUIRE(wait.wait_result == KFD_IOC_WAIT_RESULT_COMPLETE);
    REQUIRE(data.hw_exception_data.memory_lost && data.hw_exception_data.gpu_id);
    REQUIRE(vram_losses("/dev/dri/renderD128") == 0 && vram_losses("/dev/dri/renderD129") == 1);
    barrier(stopped, no_signal, BARRIER, never);
    let_time_pass(spared);
    REQUIRE(hsa_signal_load_scacquire(never) == 1);
}

TEST(a_reset_stops_one_gpu_and_tells_the_process)
{
    expect_clean(reset, 0, "SIMGPU_GPUS=2");
}

static void denied(int denies_kfd)
{
    const char *path = denies_kfd ? "/dev/kfd" : "/dev/dri/renderD128";
    REQUIRE(access(path, F_OK) == 0);
    REQUIRE(access(path, R_OK | W_OK) < 0 && errno == EACCES);
    REQUIRE(open(path, O_RDWR) < 0 && errno == EACCES);
    REQUIRE(hsa_init() == HSA_STATUS_ERROR_OUT_OF_RESOURCES);
}

TEST(permission_can_be_denied)
{
    expect_clean(denied, true, "SIMGPU_DENY=kfd");
    expect_clean(denied, false, "SIMGPU_DENY=render");
}

static hsa_status_t refuse_gpu(hsa_agent_t agent, void *unused __attribute__((unused)))
{
    hsa_device_type_t type;
    HSA(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    return type == HSA_DEVICE_TYPE_CPU ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

static void no_gpus(ANY_VARIANT)
{
    HSA(hsa_init());
    HSA(hsa_iterate_agents(refuse_gpu, NULL));
}

TEST(a_driver_may_have_no_gpu)
{
    expect_clean(no_gpus, 0, "SIMGPU_GPUS=0");
}

static void unknown_ioctls(ANY_VARIANT)
{
    int kfd = open("/dev/kfd", O_RDWR);
    struct kfd_ioctl_smi_events_args arguments = {0};
    REQUIRE(kfd >= 0);
    REQUIRE(ioctl(kfd, AMDKFD_IOC_SMI_EVENTS, &arguments) < 0 && errno == ENOTTY);
    REQUIRE(ioctl(kfd, AMDKFD_IOWR(0x7f, uint64_t), &arguments) < 0 && errno == ENOTTY);
    REQUIRE(ioctl(kfd, AMDKFD_IOC_GET_VERSION, NULL) < 0 && errno == EFAULT);
}

TEST(an_unknown_ioctl_is_reported)
{
    expect_report(unknown_ioctls, 0, "", 0, "KFD ioctl 0x1f (smi_events)*KFD ioctl 0x7f (unknown)");
}

static void fork_while_busy(ANY_VARIANT)
{
    gpu_start();
    int kfd = open("/dev/kfd", O_RDWR);
    REQUIRE(kfd >= 0);
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc(BYTES);
    uint32_t *flag = fine_host_alloc(BYTES);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, IN_ORDER, no_signal);
    hsa_signal_t filled = signal_new(1);
    barrier(queue, no_signal, BARRIER, filled);
    launch(queue, "consume", (struct arguments){data, flag, 0}, IN_ORDER, no_signal);
    signal_wait(filled);

    pid_t child = fork();
    if (child == 0) {
        struct kfd_ioctl_get_version_args version;
        REQUIRE(ioctl(kfd, AMDKFD_IOC_GET_VERSION, &version) < 0 && errno == EBADF);
        REQUIRE(read_counters().host_bytes_in_use == 0);
        int own = open("/dev/kfd", O_RDWR);
        REQUIRE(own >= 0 && ioctl(own, AMDKFD_IOC_GET_VERSION, &version) == 0);
        execl("/bin/sh", "sh", "-c", "grep -q live /sys/module/amdgpu/initstate", NULL);
        REQUIRE(false);
    }
    wait_for_success(child);
    atomic_store((_Atomic uint32_t *)flag, 1);
    drain(queue);
    REQUIRE(data[1] == 5);
}

TEST(a_child_has_none_of_its_parents_gpu)
{
    expect_clean(fork_while_busy, 0, "");
}

static void use_gpu_once(void)
{
    gpu_start();
    uint32_t *data = vram_alloc(0, BYTES);
    HSA(hsa_amd_memory_fill(data, 5, ITEMS));
    REQUIRE(peek(data) == 5);
    gpu_shut_down();
}

static void restart(ANY_VARIANT)
{
    use_gpu_once();
    use_gpu_once();
    pid_t child = fork();
    if (child == 0) {
        use_gpu_once();
        _exit(EXIT_SUCCESS);
    }
    wait_for_success(child);
}

TEST(rocr_can_start_again_in_the_process_and_in_a_child)
{
    /* ROCr 6.1, whose interface is 1.4, aborts in one of its mutexes. */
    if (HSA_AMD_INTERFACE_VERSION_MINOR == 4)
        skip();
    expect_clean(restart, 0, "");
}

static void share_metadata(ANY_VARIANT)
{
    struct amdgpu_bo_alloc_request request = {
        .alloc_size = 8192,
        .preferred_heap = AMDGPU_GEM_DOMAIN_VRAM,
    };
    amdgpu_bo_handle buffer;
    struct amdgpu_bo_info info;
    uint32_t dma_buf;
    REQUIRE(amdgpu_bo_alloc(open_render_node("/dev/dri/renderD128"), &request, &buffer) == 0);
    REQUIRE(amdgpu_bo_query_info(buffer, &info) == 0 && info.metadata.size_metadata == 0);
    REQUIRE(amdgpu_bo_export(buffer, amdgpu_bo_handle_type_dma_buf_fd, &dma_buf) == 0);

    pid_t child = fork();
    if (child == 0) {
        struct amdgpu_bo_import_result imported;
        struct amdgpu_bo_metadata metadata = {.size_metadata = 4, .umd_metadata = {1234}};
        REQUIRE(amdgpu_bo_import(open_render_node("/dev/dri/renderD129"),
                                 amdgpu_bo_handle_type_dma_buf_fd, dma_buf, &imported) == 0);
        REQUIRE(amdgpu_bo_set_metadata(imported.buf_handle, &metadata) == 0);
        _exit(EXIT_SUCCESS);
    }
    wait_for_success(child);
    REQUIRE(amdgpu_bo_query_info(buffer, &info) == 0);
    REQUIRE(info.alloc_size == request.alloc_size && info.preferred_heap == request.preferred_heap);
    REQUIRE(info.metadata.size_metadata == 4 && info.metadata.umd_metadata[0] == 1234);
}

TEST(a_buffers_metadata_crosses_processes)
{
    expect_clean(share_metadata, 0, "SIMGPU_GPUS=2");
}

static void repeat_unknown_ioctl(ANY_VARIANT)
{
    int kfd = open("/dev/kfd", O_RDWR);
    uint64_t argument = 0;
    for (unsigned i = 0; i < 100; i++)
        REQUIRE(ioctl(kfd, AMDKFD_IOWR(0x7e, uint64_t), &argument) < 0);
    REQUIRE(ioctl(kfd, AMDKFD_IOWR(0x7f, uint64_t), &argument) < 0);
}

TEST(a_repeated_report_does_not_use_up_the_limit)
{
    assert_string_equal(scenario_run(repeat_unknown_ioctl, 0, "")->reports,
                        "simgpu: unsupported: KFD ioctl 0x7e (unknown)\n"
                        "simgpu: unsupported: KFD ioctl 0x7f (unknown)\n");
}

static void all_but_two_denied(ANY_VARIANT)
{
    REQUIRE(open("/dev/dri/renderD128", O_RDWR) < 0 && errno == EPERM);
    FILE *properties = fopen("/sys/class/kfd/kfd/topology/nodes/1/properties", "r");
    REQUIRE(properties && fgetc(properties) == EOF && errno == EPERM);
    fclose(properties);

    gpu_start();
    REQUIRE(gpu_count == 2);
    for (unsigned gpu = 0; gpu < gpu_count; gpu++) {
        uint32_t node;
        uint32_t location;
        HSA(hsa_agent_get_info(gpus[gpu].agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_DRIVER_NODE_ID,
                               &node));
        HSA(hsa_agent_get_info(gpus[gpu].agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_BDFID,
                               &location));
        /* ROCr numbers the nodes afresh, so they no longer match those in sysfs. */
        REQUIRE(node == gpu + 1 && location == 0x1000 * (2 * gpu + 2));
        uint32_t *data = vram_alloc(gpu, BYTES);
        allow_all_gpus(data);
        hsa_queue_t *queue = queue_new(gpu);
        launch(queue, "fill", (struct arguments){data, NULL, 5}, IN_ORDER, no_signal);
        drain(queue);
        REQUIRE(data[0] == 5);
    }
}

TEST(single_gpus_can_be_denied)
{
    expect_clean(all_but_two_denied, 0, "SIMGPU_GPUS=4 SIMGPU_DENY=0,2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_that_wants_no_gpu_is_left_alone),
        cmocka_unit_test(an_idle_gpu_sleeps),
        cmocka_unit_test(a_bad_setting_is_refused_by_name),
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(libdrm_tells_the_gpus_apart),
        cmocka_unit_test(a_reset_stops_one_gpu_and_tells_the_process),
        cmocka_unit_test(permission_can_be_denied),
        cmocka_unit_test(a_driver_may_have_no_gpu),
        cmocka_unit_test(an_unknown_ioctl_is_reported),
        cmocka_unit_test(a_child_has_none_of_its_parents_gpu),
        cmocka_unit_test(rocr_can_start_again_in_the_process_and_in_a_child),
        cmocka_unit_test(a_buffers_metadata_crosses_processes),
        cmocka_unit_test(a_repeated_report_does_not_use_up_the_limit),
        cmocka_unit_test(single_gpus_can_be_denied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
