/* What the counters say of links, and what the counting mode sees of the host. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>

#include "support/gpu.h"

#define COUNTING "SIMGPU_COUNTING=1"
#define SINCE(before, counter) (read_counters().counter - (before).counter)

static void traffic(int has_host_link)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *host = fine_host_alloc(BYTES);
    uint32_t *local = vram_alloc(0, BYTES);
    uint32_t *peer = vram_alloc(1, BYTES);
    allow_all_gpus(peer);
    allow_all_gpus(local);
    uint64_t hosts = (uint64_t)has_host_link;

    struct simgpu_counters before = read_counters();
    launch(queue, "add", (struct arguments){local, local, 1}, IN_ORDER, no_signal);
    launch(queue, "add", (struct arguments){local, host, 1}, IN_ORDER, no_signal);
    launch(queue, "add", (struct arguments){peer, peer, 1}, IN_ORDER, no_signal);
    drain(queue);
    REQUIRE(SINCE(before, kernel_host_bytes) == hosts * BYTES);
    REQUIRE(SINCE(before, kernel_peer_bytes) == 2 * (uint64_t)BYTES);
    REQUIRE(SINCE(before, link_waves) == hosts + 1);
    REQUIRE(SINCE(before, kernarg_link_reads) == 3 * hosts);

    signal_wait(sdma_download(host, local, 100, no_signal));
    hsa_signal_t copied = signal_new(1);
    HSA(hsa_amd_memory_async_copy(peer, gpus[1].agent, local, gpus[0].agent, 40, 0, NULL, copied));
    signal_wait(copied);
    REQUIRE(SINCE(before, sdma_host_bytes) == 100 * hosts && SINCE(before, sdma_peer_bytes) == 40);
}

TEST(bytes_are_counted_by_link_and_by_engine)
{
    expect_clean(traffic, true, COUNTING " SIMGPU_GPUS=2");
    expect_clean(traffic, true, COUNTING " SIMGPU_GPUS=2 SIMGPU_CHECKS=0");
}

TEST(an_apu_has_no_link_to_its_host)
{
    expect_clean(traffic, false, COUNTING " SIMGPU_GPUS=2 SIMGPU_TARGET=mi300a");
}

static void pin_and_open(ANY_VARIANT)
{
    static _Alignas(PAGE) char pages[2 * PAGE];
    gpu_start();
    struct simgpu_counters before = read_counters();
    void *for_gpu;
    HSA(hsa_amd_memory_lock_to_pool(pages, sizeof(pages), NULL, 0, coarse_host_pool, 0, &for_gpu));
    REQUIRE(SINCE(before, pins) == 1 && SINCE(before, opens) == 0);
    REQUIRE(open("/dev/dri/renderD128", O_RDWR) >= 0 && open("/dev/null", O_RDWR) >= 0);
    REQUIRE(SINCE(before, opens) == 1);
}

TEST(pins_and_opens_are_counted)
{
    expect_clean(pin_and_open, 0, "");
    expect_clean(pin_and_open, 0, "SIMGPU_SVM=0");
}

static void use_event_and_clocks(ANY_VARIANT)
{
    int kfd = open("/dev/kfd", O_RDWR);
    struct simgpu_counters before = read_counters();
    struct kfd_ioctl_create_event_args created = {.event_type = KFD_IOC_EVENT_SIGNAL};
    REQUIRE(ioctl(kfd, AMDKFD_IOC_CREATE_EVENT, &created) == 0);
    struct kfd_ioctl_destroy_event_args destroyed = {.event_id = created.event_id};
    REQUIRE(ioctl(kfd, AMDKFD_IOC_DESTROY_EVENT, &destroyed) == 0);
    struct kfd_ioctl_get_clock_counters_args clocks = {0};
    REQUIRE(ioctl(kfd, AMDKFD_IOC_GET_CLOCK_COUNTERS, &clocks) == 0);
    REQUIRE(SINCE(before, ioctls) == 3);
    REQUIRE(SINCE(before, event_ioctls) == 2 && SINCE(before, clock_ioctls) == 1);
}

TEST(ioctls_of_events_and_clocks_are_told_apart)
{
    expect_clean(use_event_and_clocks, 0, "");
}

static void *read_with_signals_blocked(void *word)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    REQUIRE(*(volatile uint32_t *)word == 0x01010101);
    return NULL;
}

static void use_bar(ANY_VARIANT)
{
    static char copy[3 * PAGE];
    gpu_start();
    volatile uint32_t *words = vram_alloc(0, 4 * PAGE);
    struct simgpu_counters before = read_counters();
    words[0] = 5;
    memset((char *)words + 4, 1, sizeof(copy));
    REQUIRE(SINCE(before, bar_reads) == 0);
    REQUIRE(words[0] == 5 && words[1] == 0x01010101 && SINCE(before, bar_reads) == 2);

    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, read_with_signals_blocked, (void *)&words[PAGE / 2]) ==
            0);
    REQUIRE(pthread_join(thread, NULL) == 0 && SINCE(before, bar_reads) == 3);

    void *to = copy;
    const volatile void *from = words;
    size_t size = sizeof(copy);
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    REQUIRE(SINCE(before, bar_reads) == 3 + sizeof(copy) / 64);
    REQUIRE(copy[0] == 5 && copy[sizeof(copy) - 1] == 1 && to == copy + sizeof(copy));
    REQUIRE(peek((const uint32_t *)words) == 5);
}

TEST(the_hosts_reads_through_the_bar_are_counted)
{
    expect_clean(use_bar, 0, COUNTING);
}

static void read_freed_vram(ANY_VARIANT)
{
    gpu_start();
    volatile uint32_t *words = vram_alloc(0, 1024 * PAGE);
    HSA(hsa_amd_memory_pool_free((void *)words));
    REQUIRE(words[0] == 0);
}

TEST(a_bad_access_still_crashes)
{
    assert_int_equal(scenario_run(read_freed_vram, 0, COUNTING)->status, 128 + SIGSEGV);
}

enum flush {
    FLUSH_NOTHING,
    FLUSH_TOO_EARLY,
    FLUSH_BY_READING_BACK,
    FLUSH_BY_REGISTER,
};

static void kernargs_in_vram(int flush)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    volatile struct arguments *kernargs = (struct arguments *)vram_alloc(0, PAGE);
    hsa_kernel_dispatch_packet_t packet = kernel_packet(0, "fill", (struct arguments){0});
    packet.kernarg_address = (void *)kernargs;
    hsa_amd_hdp_flush_t registers;
    HSA(hsa_agent_get_info(gpus[0].agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_HDP_FLUSH,
                           &registers));

    kernargs->out = data;
    if (flush == FLUSH_TOO_EARLY)
        (void)kernargs->out;
    kernargs->value = 5;
    if (flush == FLUSH_BY_READING_BACK)
        (void)kernargs->value;
    if (flush == FLUSH_BY_REGISTER) {
        *(volatile uint32_t *)registers.HDP_MEM_FLUSH_CNTL = 1;
        (void)*(volatile uint32_t *)registers.HDP_MEM_FLUSH_CNTL;
    }
    publish(queue, &packet, dispatch_header(IN_ORDER));
    drain(queue);
    REQUIRE(peek(data) == 5);
}

TEST(kernargs_in_vram_must_be_flushed)
{
    expect_report(kernargs_in_vram, FLUSH_NOTHING, COUNTING, 0,
                  "kernargs not flushed: kernel \"fill\"*000\n");
    expect_report(kernargs_in_vram, FLUSH_TOO_EARLY, COUNTING, 0, "kernargs not flushed: *010\n");
    expect_clean_on_seeds(kernargs_in_vram, FLUSH_BY_READING_BACK, COUNTING);
    expect_clean(kernargs_in_vram, FLUSH_BY_REGISTER, COUNTING);
}

TEST(an_apus_need_not_be)
{
    expect_clean(kernargs_in_vram, FLUSH_NOTHING, COUNTING " SIMGPU_TARGET=mi300a");
}

static void settle(ANY_VARIANT)
{
    gpu_start();
    simgpu_settle_fn *settle_gpus;
    *(void **)&settle_gpus = dlsym(RTLD_DEFAULT, "simgpu_settle");
    REQUIRE(settle_gpus);
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = fine_host_alloc(BYTES);
    uint32_t *flag = fine_host_alloc(BYTES);
    hsa_signal_t consumed = signal_new(1);
    for (unsigned i = 0; i < 20; i++)
        launch(queue, "add", (struct arguments){data, data, 1}, IN_ORDER, no_signal);
    launch(queue, "consume", (struct arguments){data, flag, 0}, BARRIER | SYSTEM_FENCES, consumed);
    hsa_signal_t copied = sdma_upload(vram_alloc(0, BYTES), data, BYTES, consumed);
    settle_gpus();
    REQUIRE(data[0] == 20 && read_counters().sdma_queues_waiting == 1);
    atomic_store((_Atomic uint32_t *)flag, 1);
    settle_gpus();
    REQUIRE(hsa_signal_load_scacquire(copied) == 0 && read_counters().sdma_queues_waiting == 0);
}

TEST(settling_ends_when_all_work_waits_or_is_done)
{
    expect_clean(settle, 0, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_are_counted_by_link_and_by_engine),
        cmocka_unit_test(an_apu_has_no_link_to_its_host),
        cmocka_unit_test(pins_and_opens_are_counted),
        cmocka_unit_test(ioctls_of_events_and_clocks_are_told_apart),
        cmocka_unit_test(the_hosts_reads_through_the_bar_are_counted),
        cmocka_unit_test(a_bad_access_still_crashes),
        cmocka_unit_test(kernargs_in_vram_must_be_flushed),
        cmocka_unit_test(an_apus_need_not_be),
        cmocka_unit_test(settling_ends_when_all_work_waits_or_is_done),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
