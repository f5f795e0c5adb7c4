/* The packet processor, SDMA, the counters and the liberties that seeds take. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "chip/work.h"
#include "support/gpu.h"

static void ring_wraps(ANY_VARIANT)
{
    enum {
        LAUNCHES = 5 * QUEUE_SIZE
    };
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    for (unsigned i = 0; i < LAUNCHES; i++)
        launch(queue, "add", (struct arguments){data, data, 1}, IN_ORDER, no_signal);
    drain(queue);
    REQUIRE(peek(&data[ITEMS - 1]) == LAUNCHES);
    AWAIT(hsa_queue_load_read_index_scacquire(queue) == LAUNCHES + 1);
    const hsa_barrier_and_packet_t *ring = queue->base_address;
    for (unsigned i = 0; i < QUEUE_SIZE; i++)
        REQUIRE(ring[i].header == HSA_PACKET_TYPE_INVALID);
    HSA(hsa_queue_destroy(queue));
    gpu_shut_down();
}

TEST(packets_run_in_order_round_the_ring)
{
    expect_clean_on_seeds(ring_wraps, 0, "");
}

TEST(so_they_do_on_gfx942)
{
    expect_clean(ring_wraps, 0, "SIMGPU_TARGET=gfx942");
}

static void barriers(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_queue_t *other = queue_new(0);
    hsa_signal_t a = signal_new(1);
    hsa_signal_t b = signal_new(1);
    hsa_signal_t counter = signal_new(0);
    hsa_signal_t remaining = signal_new(3);
    hsa_barrier_and_packet_t both = {.dep_signal = {a, no_signal, b},
                                     .completion_signal = remaining};
    struct barrier_value_packet value = {
        .signal = counter,
        .mask = 0xff,
        .value = 2,
        .compare = HSA_SIGNAL_CONDITION_GTE,
        .completion_signal = remaining,
    };
    publish(queue, &both, HSA_PACKET_TYPE_BARRIER_OR);
    publish(queue, &both, HSA_PACKET_TYPE_BARRIER_AND);
    publish(queue, &value,
            HSA_PACKET_TYPE_VENDOR_SPECIFIC | HSA_AMD_PACKET_TYPE_BARRIER_VALUE << 16);

    const struct {
        hsa_signal_t signal;
        hsa_signal_value_t value;
        hsa_signal_value_t remaining;
    } steps[] = {{counter, 0x101, 3}, {b, 0, 2}, {a, 0, 1}, {counter, 0x102, 0}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        hsa_signal_store_screlease(steps[i].signal, steps[i].value);
        AWAIT(hsa_signal_load_scacquire(remaining) <= steps[i].remaining);
        let_time_pass(other);
        REQUIRE(hsa_signal_load_scacquire(remaining) == steps[i].remaining);
    }
}

TEST(barriers_wait_for_their_conditions)
{
    expect_clean(barriers, 0, "");
    expect_clean(barriers, 0, "SIMGPU_NULL=1");
}

static uint64_t system_time(void)
{
    uint64_t now;
    HSA(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &now));
    return now;
}

static void timestamps(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    HSA(hsa_amd_profiling_set_profiler_enabled(queue, true));
    HSA(hsa_amd_profiling_async_copy_enable(true));
    uint32_t *data = vram_alloc(0, BYTES);
    hsa_signal_t ran = signal_new(1);
    uint64_t before = system_time();
    launch(queue, "fill", (struct arguments){data, NULL, 1}, SYSTEM_FENCES, ran);
    hsa_signal_t copied = sdma_download(fine_host_alloc(BYTES), data, BYTES, ran);
    signal_wait(copied);

    hsa_amd_profiling_dispatch_time_t kernel;
    hsa_amd_profiling_async_copy_time_t copy;
    HSA(hsa_amd_profiling_get_dispatch_time(gpus[0].agent, ran, &kernel));
    HSA(hsa_amd_profiling_get_async_copy_time(copied, &copy));
    REQUIRE(before <= kernel.start && kernel.start < kernel.end);
    REQUIRE(kernel.end <= copy.start && copy.start <= copy.end && copy.end <= system_time());
}

TEST(timestamps_follow_the_system_clock)
{
    expect_clean(timestamps, 0, "");
}

static void scratch(ANY_VARIANT)
{
    static const char *const kernels[] = {"small_scratch", "large_scratch", "large_scratch",
                                          "small_scratch"};
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = fine_host_alloc(COUNT_OF(kernels) * BYTES);
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        launch(queue, kernels[i], (struct arguments){&data[i * ITEMS], NULL, (uint32_t)i * ITEMS},
               AGENT_FENCES, no_signal);
    drain(queue);
    for (uint32_t i = 0; i < COUNT_OF(kernels) * ITEMS; i++)
        REQUIRE(data[i] == i);
}

TEST(rocr_supplies_scratch_on_demand)
{
    expect_clean_on_seeds(scratch, 0, "");
}

TEST(so_it_does_on_gfx942)
{
    expect_clean(scratch, 0, "SIMGPU_TARGET=gfx942 SIMGPU_SEED=1");
}

static void reclaim_scratch(ANY_VARIANT)
{
    hsa_status_t (*set_limit)(hsa_agent_t agent, size_t bytes);
    *(void **)&set_limit = dlsym(RTLD_DEFAULT, "hsa_amd_agent_set_async_scratch_limit");
    /* ROCr 6.4 is the first that reclaims. */
    if (!HAVE_ROCR_6_4)
        scenario_skip();
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = fine_host_alloc(BYTES);
    for (uint32_t round = 0; round < 3; round++) {
        const struct arguments arguments = {data, NULL, round};
        HSA(set_limit(gpus[0].agent, (size_t)16 << 30));
        hsa_signal_t done = signal_new(1);
        launch(queue, "large_scratch", arguments, IN_ORDER, done);
        signal_wait(done);
        /* Earlier firmware would have had to give so much back after each dispatch. */
        REQUIRE(((const amd_queue_t *)queue)->compute_tmpring_size != 0);
        for (unsigned i = 0; i < 3; i++)
            launch(queue, "large_scratch", arguments, IN_ORDER, no_signal);
        HSA(set_limit(gpus[0].agent, 1));
        drain(queue);
        REQUIRE(data[ITEMS - 1] == round + ITEMS - 1);
    }
    AWAIT(((const volatile amd_queue_t *)queue)->compute_tmpring_size == 0);
}

TEST(rocr_takes_scratch_back_from_a_running_queue)
{
    expect_clean_on_seeds(reclaim_scratch, 0, "SIMGPU_TARGET=gfx942");
}

static void failing_kernel(int status)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_signal_t done = signal_new(1);
    launch(queue, status == HSA_STATUS_ERROR_EXCEPTION ? "trap" : "illegal", (struct arguments){0},
           IN_ORDER, done);
    AWAIT(queue_error != HSA_STATUS_SUCCESS);
    drain(queue_new(0));
    REQUIRE(queue_error == (hsa_status_t)status && hsa_signal_load_scacquire(done) == 1);
}

TEST(a_trap_stops_its_queue_and_is_no_report)
{
    const struct outcome *outcome = scenario_run(failing_kernel, HSA_STATUS_ERROR_EXCEPTION, "");
    assert_int_equal(outcome->status, 0);
    assert_string_equal(outcome->reports, "");
    assert_matches(outcome->output, "trap: kernel \"trap\"");
}

TEST(an_illegal_instruction_is_reported)
{
    expect_report(failing_kernel, HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION, "", 0,
                  "illegal instruction: kernel \"illegal\"");
}

static void unknown_pm4(ANY_VARIANT)
{
    gpu_start();
    uint32_t *commands = fine_host_alloc(BYTES);
    commands[0] = 0xc0003700;
    uint64_t address = (uintptr_t)commands;
    struct pm4_packet packet = {
        .jump = {0xc0023f00, (uint32_t)address, (uint32_t)(address >> 32), 2}};
    publish(queue_new(0), &packet, HSA_PACKET_TYPE_VENDOR_SPECIFIC | 1 << 16);
    AWAIT(queue_error == HSA_STATUS_ERROR_INVALID_PACKET_FORMAT);
}

TEST(unknown_pm4_is_reported)
{
    expect_report(unknown_pm4, 0, "", 0, "unsupported: PM4 opcode 0x37");
}

static void linear_copies(ANY_VARIANT)
{
    enum {
        SIZE = 9 << 20, /* more than one command holds on gfx942 */
        OFFSET = 3,
    };
    gpu_start();
    unsigned char *source = (unsigned char *)coarse_host_alloc(SIZE);
    unsigned char *result = (unsigned char *)coarse_host_alloc(SIZE);
    uint32_t *data = vram_alloc(0, SIZE);
    for (size_t i = 0; i < SIZE; i += 251)
        source[i] = (unsigned char)(i | 1);
    hsa_signal_t uploaded = sdma_upload(data, source + OFFSET, SIZE - OFFSET, no_signal);
    signal_wait(sdma_download(result, data, SIZE - OFFSET, uploaded));
    REQUIRE(memcmp(result, source + OFFSET, SIZE - OFFSET) == 0);
    REQUIRE(read_counters().sdma_bytes == UINT64_C(2) * (SIZE - OFFSET));
}

TEST(sdma_copies_any_length)
{
    expect_clean(linear_copies, 0, "SIMGPU_SEED=1");
    expect_clean(linear_copies, 0, "SIMGPU_TARGET=gfx942");
}

static void rectangle_copy(ANY_VARIANT)
{
    enum {
        PITCH = 32,
        SLICE = 8 * PITCH,
        SIZE = 4 * SLICE,
    };
    gpu_start();
    unsigned char *source = (unsigned char *)fine_host_alloc(SIZE);
    unsigned char *result = (unsigned char *)fine_host_alloc(SIZE);
    for (size_t i = 0; i < SIZE; i++)
        source[i] = (unsigned char)(i % 255 + 1);
    const hsa_dim3_t from = {1, 2, 1};
    const hsa_dim3_t to = {6, 0, 0};
    const hsa_dim3_t extent = {7, 3, 2};
    hsa_signal_t copied = signal_new(1);
    HSA(hsa_amd_memory_async_copy_rect(&(hsa_pitched_ptr_t){result, PITCH, SLICE}, &to,
                                       &(hsa_pitched_ptr_t){source, PITCH, SLICE}, &from, &extent,
                                       gpus[0].agent, hsaHostToDevice, 0, NULL, copied));
    signal_wait(copied);
    for (uint32_t i = 0; i < SIZE; i++) {
        uint32_t x = i % PITCH - to.x;
        uint32_t y = i % SLICE / PITCH;
        uint32_t z = i / SLICE;
        bool inside = x < extent.x && y < extent.y && z < extent.z;
        REQUIRE(result[i] ==
                (inside ? source[(z + from.z) * SLICE + (y + from.y) * PITCH + x + from.x] : 0));
    }
}

TEST(sdma_copies_rectangles)
{
    expect_clean(rectangle_copy, 0, "");
}

/* ROCr has no use for some commands on these GPUs, so this writes to a queue of its own. */
static void raw_sdma(ANY_VARIANT)
{
    gpu_start();
    uint32_t *ring = fine_host_alloc(PAGE);
    uint32_t *data = fine_host_alloc(PAGE);
    _Atomic uint64_t *indices = (_Atomic uint64_t *)fine_host_alloc(PAGE);
    int kfd = open("/dev/kfd", O_RDWR);
    struct kfd_ioctl_get_process_apertures_args devices;
    REQUIRE(kfd >= 0 && ioctl(kfd, AMDKFD_IOC_GET_PROCESS_APERTURES, &devices) == 0);
    struct kfd_ioctl_create_queue_args queue = {
        .gpu_id = devices.process_apertures[0].gpu_id,
        .queue_type = KFD_IOC_QUEUE_TYPE_SDMA,
        .ring_base_address = (uintptr_t)ring,
        .ring_size = PAGE,
        .write_pointer_address = (uintptr_t)&indices[0],
        .read_pointer_address = (uintptr_t)&indices[1],
    };
    REQUIRE(ioctl(kfd, AMDKFD_IOC_CREATE_QUEUE, &queue) == 0);
    uint64_t slot = queue.doorbell_offset % PAGE;
    char *doorbells =
        mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, kfd, (off_t)(queue.doorbell_offset - slot));
    REQUIRE(doorbells != MAP_FAILED);

    uint32_t low = (uint32_t)(uintptr_t)data;
    uint32_t high = (uint32_t)((uintptr_t)data >> 32);
    const struct {
        uint32_t fill_three_words[5];
        uint32_t pad[2];
        uint32_t store[4];
    } commands = {{0x8000000b, low, high, 0x11223344, 8}, {0x10000}, {5, low + 16, high, 7}};
    memcpy(ring, &commands, sizeof(commands));
    indices[0] = sizeof(commands);
    *(_Atomic uint64_t *)(doorbells + slot) = sizeof(commands);
    AWAIT(indices[1] == sizeof(commands));
    REQUIRE(data[0] == 0x11223344 && data[2] == 0x11223344 && data[3] == 0 && data[4] == 7);
    REQUIRE(read_counters().sdma_fills == 1);

    ring[sizeof(commands) / 4] = 0x7f;
    indices[0] += 4;
    AWAIT(read_counters().reports == 1);
}

TEST(sdma_fills_and_stores_and_reports_what_it_does_not_know)
{
    expect_report(raw_sdma, 0, "", 0, "unsupported: SDMA command 0x0000007f");
}

static void many_signals(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    for (unsigned i = 0; i < KFD_SIGNAL_EVENT_LIMIT; i++)
        signal_new(0);
    uint64_t interrupts = read_counters().interrupts;
    drain(queue);
    REQUIRE(read_counters().interrupts == interrupts);
}

TEST(signals_beyond_kfds_events_have_no_interrupt)
{
    expect_clean(many_signals, 0, "");
}

static void counting(int runs_kernels)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    struct simgpu_counters before = read_counters();
    REQUIRE(before.packets == 0 && before.internal_packets > 0);

    launch(queue, "fill", (struct arguments){data, NULL, 5}, AGENT_FENCES, no_signal);
    launch(queue, "add", (struct arguments){data, data, 1}, IN_ORDER, no_signal);
    drain(queue);
    struct simgpu_counters after = read_counters();
    REQUIRE(after.packets == 3 && after.dispatches == 2 && after.barrier_ands == 1);
    REQUIRE(after.barrier_bits == 2 && after.completion_signals == 1);
    REQUIRE(after.agent_acquires == 2 && after.system_acquires == 1);
    REQUIRE(after.agent_releases == 2 && after.system_releases == 1);
    REQUIRE(after.internal_packets == before.internal_packets);
    REQUIRE(after.doorbells > before.doorbells && after.interrupts == before.interrupts + 1);
    REQUIRE(peek(data) == (runs_kernels ? 6 : 0));
    REQUIRE(read_counters().sdma_copies == 1);
}

TEST(counters_leave_out_rocrs_own_packets)
{
    expect_clean(counting, true, "");
}

TEST(null_retires_packets_without_running_them)
{
    expect_clean(counting, false, "SIMGPU_NULL=yes");
}

TEST(gfx950_runs_kernels)
{
    expect_clean(counting, true, "SIMGPU_TARGET=gfx950");
}

static void tickets(int expects_overtaking)
{
    enum {
        KERNELS = 40
    };
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *order = fine_host_alloc(BYTES);
    uint32_t *counter = vram_alloc(0, BYTES);
    bool overtaken = false;
    for (unsigned round = 0; round < 5; round++) {
        hsa_signal_t start = gate(queue);
        for (uint32_t i = 0; i < KERNELS; i++)
            launch(queue, "take_ticket", (struct arguments){order, counter, i}, AGENT_FENCES,
                   no_signal);
        gate_open(start);
        drain(queue);
        for (unsigned i = 1; i < KERNELS; i++)
            overtaken |= order[i] < order[i - 1];
    }
    REQUIRE(overtaken == (bool)expects_overtaking);
}

TEST(odd_seeds_reorder_packets_without_the_barrier_bit)
{
    expect_clean(tickets, false, "SIMGPU_SEED=0");
    expect_clean(tickets, true, "SIMGPU_SEED=1");
    expect_clean(tickets, false, "SIMGPU_SEED=2");
}

static void read_index_under_running_kernel(int expected)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_queue_t *other = queue_new(0);
    uint32_t *flag = fine_host_alloc(BYTES);
    launch(queue, "consume", (struct arguments){vram_alloc(0, BYTES), flag, 0}, IN_ORDER,
           no_signal);
    AWAIT(hsa_queue_load_read_index_scacquire(queue) >= (uint64_t)expected);
    let_time_pass(other);
    REQUIRE(hsa_queue_load_read_index_scacquire(queue) == (uint64_t)expected);
    atomic_store((_Atomic uint32_t *)flag, 1);
    drain(queue);
}

TEST(some_seeds_move_the_read_index_before_a_kernel_has_run)
{
    expect_clean(read_index_under_running_kernel, 0, "SIMGPU_SEED=0");
    expect_clean(read_index_under_running_kernel, 1, "SIMGPU_SEED=1");
}

static void no_doorbell(int expects_start)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_barrier_and_packet_t packet = {.completion_signal = signal_new(1)};
    publish_quietly(queue, &packet, HSA_PACKET_TYPE_BARRIER_AND);
    if (expects_start)
        signal_wait(packet.completion_signal);
    let_time_pass(queue_new(0));
    REQUIRE(hsa_signal_load_scacquire(packet.completion_signal) == !expects_start);
}

TEST(some_seeds_start_a_packet_before_its_doorbell)
{
    expect_clean(no_doorbell, false, "SIMGPU_SEED=0");
    expect_clean(no_doorbell, true, "SIMGPU_SEED=2");
}

static void barrier_values(ANY_VARIANT)
{
    static const struct {
        hsa_signal_condition_t compare;
        hsa_signal_value_t fails;
        hsa_signal_value_t passes;
    } cases[] = {
        {HSA_SIGNAL_CONDITION_EQ, 0x500000006, 0x1500000005},
        {HSA_SIGNAL_CONDITION_NE, 0x1500000005, 0x5},
        {HSA_SIGNAL_CONDITION_LT, 0x500000005, 0x1500000004},
        {HSA_SIGNAL_CONDITION_GTE, 0x1500000004, 0x500000005},
    };
    const uint32_t header = HSA_PACKET_TYPE_VENDOR_SPECIFIC | HSA_AMD_PACKET_TYPE_BARRIER_VALUE
                                                                  << 16;
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_queue_t *other = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        hsa_signal_t remaining = signal_new(2);
        const struct barrier_value_packet packet = {
            .signal = signal_new(cases[i].fails),
            .mask = 0xfffffffff,
            .value = 0x500000005,
            .compare = cases[i].compare,
            .completion_signal = remaining,
        };
        publish(queue, &packet, header | SYSTEM_FENCES);
        /* Even without the barrier bit, what follows is held back. */
        launch(queue, "add", (struct arguments){data, data, 1}, SYSTEM_FENCES, remaining);
        let_time_pass(other);
        REQUIRE(hsa_signal_load_scacquire(remaining) == 2);
        hsa_signal_store_screlease(packet.signal, cases[i].passes);
        signal_wait(remaining);
    }
    publish(queue, &(struct barrier_value_packet){.value = 1, .mask = 1}, header);
    drain(queue);
    REQUIRE(peek(data) == COUNT_OF(cases));
}

TEST(barrier_value_packets_compare_in_every_way)
{
    expect_clean_on_seeds(barrier_values, 0, "");
}

static void sdma_engines(int engines)
{
#if HAVE_ROCR_6
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    const char *from = (char *)fine_host_alloc(BYTES);
    char *to = (char *)vram_alloc(0, BYTES);
    uint32_t free_engines;
    HSA(hsa_amd_memory_copy_engine_status(gpus[0].agent, cpu, &free_engines));
    REQUIRE(free_engines == (1U << engines) - 1);

    /* Each engine gets a copy that waits, and behind it one that does not. */
    hsa_signal_t gates[16];
    hsa_signal_t remaining[16];
    for (int i = 0; i < engines; i++) {
        gates[i] = signal_new(1);
        remaining[i] = signal_new(2);
        for (uint32_t waits = 2; waits-- > 0;)
            HSA(hsa_amd_memory_async_copy_on_engine(to + i, gpus[0].agent, from, cpu, 1, waits,
                                                    waits ? &gates[i] : NULL, remaining[i],
                                                    (hsa_amd_sdma_engine_id_t)(1U << i), false));
    }
    for (int i = engines; i-- > 0;) {
        let_time_pass(queue);
        for (int waiting = 0; waiting <= i; waiting++)
            REQUIRE(hsa_signal_load_scacquire(remaining[waiting]) == 2);
        hsa_signal_store_screlease(gates[i], 0);
        signal_wait(remaining[i]);
    }
#else
    (void)engines;
    scenario_skip();
#endif
}

TEST(each_sdma_engine_waits_for_itself_alone)
{
    expect_clean(sdma_engines, 5, "");
    expect_clean(sdma_engines, 16, "SIMGPU_TARGET=gfx942");
    expect_clean(sdma_engines, 12, "SIMGPU_TARGET=mi300a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_run_in_order_round_the_ring),
        cmocka_unit_test(so_they_do_on_gfx942),
        cmocka_unit_test(barriers_wait_for_their_conditions),
        cmocka_unit_test(timestamps_follow_the_system_clock),
        cmocka_unit_test(rocr_supplies_scratch_on_demand),
        cmocka_unit_test(so_it_does_on_gfx942),
        cmocka_unit_test(rocr_takes_scratch_back_from_a_running_queue),
        cmocka_unit_test(a_trap_stops_its_queue_and_is_no_report),
        cmocka_unit_test(an_illegal_instruction_is_reported),
        cmocka_unit_test(unknown_pm4_is_reported),
        cmocka_unit_test(sdma_copies_any_length),
        cmocka_unit_test(sdma_copies_rectangles),
        cmocka_unit_test(sdma_fills_and_stores_and_reports_what_it_does_not_know),
        cmocka_unit_test(signals_beyond_kfds_events_have_no_interrupt),
        cmocka_unit_test(counters_leave_out_rocrs_own_packets),
        cmocka_unit_test(null_retires_packets_without_running_them),
        cmocka_unit_test(gfx950_runs_kernels),
        cmocka_unit_test(odd_seeds_reorder_packets_without_the_barrier_bit),
        cmocka_unit_test(some_seeds_move_the_read_index_before_a_kernel_has_run),
        cmocka_unit_test(some_seeds_start_a_packet_before_its_doorbell),
        cmocka_unit_test(barrier_value_packets_compare_in_every_way),
        cmocka_unit_test(each_sdma_engine_waits_for_itself_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
