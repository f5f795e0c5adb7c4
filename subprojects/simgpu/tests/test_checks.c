/* Each check has a program that trips it, and the same program corrected, which must not. */
#include <stdio.h>
#include <string.h>

#include "support/gpu.h"

static void expect_twins(scenario_fn *scenario, const char *environment, const char *pattern)
{
    expect_report(scenario, BROKEN, environment, 0, pattern);
    expect_clean_on_seeds(scenario, CORRECT, environment);
}

/* Two kernels in one queue, of which the second reads what the first wrote. */
static void write_then_read(unsigned writer_bits, unsigned reader_bits, int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *result = vram_alloc(0, BYTES);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, writer_bits, no_signal);
    launch(queue, "add", (struct arguments){result, data, 1}, reader_bits, no_signal);
    drain(queue);
    REQUIRE(variant == BROKEN || peek(result) == 6);
}

static void barrier_bit(int variant)
{
    write_then_read(IN_ORDER, variant == BROKEN ? AGENT_FENCES : IN_ORDER, variant);
}

TEST(a_missing_barrier_bit_is_a_race)
{
    expect_twins(barrier_bit, "",
                 "race: kernel \"add\" (GPU 0, *) reads 0x*which kernel \"fill\" (*) wrote");
}

TEST(checks_can_be_turned_off)
{
    expect_clean(barrier_bit, BROKEN, "SIMGPU_CHECKS=off");
}

static void agent_release(int variant)
{
    write_then_read(variant == BROKEN ? BARRIER | ACQUIRE_AGENT : IN_ORDER, IN_ORDER, variant);
}

TEST(a_kernel_needs_an_agent_release)
{
    expect_twins(agent_release, "", "weak fence: kernel \"add\"*no agent-scope release");
}

static void agent_acquire(int variant)
{
    write_then_read(IN_ORDER, variant == BROKEN ? BARRIER | RELEASE_AGENT : IN_ORDER, variant);
}

TEST(a_kernel_needs_an_agent_acquire)
{
    expect_twins(agent_acquire, "", "weak fence: kernel \"add\"*no agent-scope acquire");
}

static void cross_queue_wait(int variant)
{
    gpu_start();
    hsa_queue_t *reader = queue_new(0);
    hsa_queue_t *writer = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *result = vram_alloc(0, BYTES);
    hsa_signal_t start = gate(reader);
    hsa_signal_t read = signal_new(1);
    launch(reader, "add", (struct arguments){result, data, 1}, IN_ORDER, read);
    barrier(writer, variant == BROKEN ? start : read, BARRIER, no_signal);
    launch(writer, "fill", (struct arguments){data, NULL, 5}, IN_ORDER, no_signal);
    gate_open(start);
    drain(reader);
    drain(writer);
    REQUIRE(variant == BROKEN || peek(result) == 1);
}

TEST(a_missing_wait_between_queues_is_a_race)
{
    expect_twins(cross_queue_wait, "", "race: kernel *nothing orders the two");
}

static void copy_after_kernel(unsigned kernel_bits, int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *result = fine_host_alloc(BYTES);
    hsa_signal_t start = gate(queue);
    hsa_signal_t written = signal_new(1);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, kernel_bits, written);
    hsa_signal_t copied = sdma_download(result, data, BYTES, written);
    AWAIT(read_counters().sdma_copies == 1);
    gate_open(start);
    signal_wait(written);
    signal_wait(copied);
    REQUIRE(variant == BROKEN || result[ITEMS - 1] == 5);
}

/* The kernel has no signal, so the host cannot order the two, whichever of them ends first. */
static void copy_beside_kernel(void)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *result = fine_host_alloc(BYTES);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, BARRIER | SYSTEM_FENCES, no_signal);
    await_fetch();
    signal_wait(sdma_download(result, data, BYTES, no_signal));
    drain(queue);
}

static void copy_dependency(int variant)
{
    if (variant == BROKEN)
        copy_beside_kernel();
    else
        copy_after_kernel(BARRIER | SYSTEM_FENCES, variant);
}

TEST(a_copy_that_does_not_wait_is_a_race)
{
    expect_twins(copy_dependency, "", "race: *SDMA copy (GPU 0, *nothing orders the two");
}

static void release_before_copy(int variant)
{
    copy_after_kernel(variant == BROKEN ? IN_ORDER : BARRIER | SYSTEM_FENCES, variant);
}

TEST(sdma_needs_a_system_release)
{
    expect_twins(release_before_copy, "",
                 "weak fence: SDMA copy*kernel \"fill\"*no system-scope release");
}

static void release_before_peer(int variant)
{
    gpu_start();
    hsa_queue_t *writer = queue_new(0);
    hsa_queue_t *reader = queue_new(1);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *result = fine_host_alloc(BYTES);
    allow_all_gpus(data);
    hsa_signal_t written = signal_new(1);
    launch(writer, "fill", (struct arguments){data, NULL, 5},
           variant == BROKEN ? AGENT_FENCES : SYSTEM_FENCES, written);
    barrier(reader, written, BARRIER, no_signal);
    launch(reader, "add", (struct arguments){result, data, 1}, BARRIER | SYSTEM_FENCES, no_signal);
    drain(reader);
    REQUIRE(variant == BROKEN || result[0] == 6);
}

TEST(a_peer_needs_a_system_release)
{
    expect_twins(release_before_peer, "SIMGPU_GPUS=2",
                 "weak fence: kernel \"add\" (GPU 1*(GPU 0*no system-scope release");
}

static void acquire_after_copy(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *result = vram_alloc(0, BYTES);
    uint32_t *source = fine_host_alloc(BYTES);
    source[0] = 5;
    hsa_signal_t cached = signal_new(1);
    launch(queue, "add", (struct arguments){result, data, 1}, IN_ORDER, cached);
    barrier(queue, sdma_upload(data, source, BYTES, cached), BARRIER, no_signal);
    launch(queue, "add", (struct arguments){result, data, 1},
           variant == BROKEN ? IN_ORDER : BARRIER | SYSTEM_FENCES, no_signal);
    drain(queue);
    REQUIRE(variant == BROKEN || peek(result) == 6);
}

TEST(a_kernel_needs_a_system_acquire_after_sdma)
{
    expect_twins(acquire_after_copy, "", "weak fence: kernel \"add\"*no system-scope acquire");
}

static void acquire_after_host_write(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc(BYTES);
    uint32_t *result = fine_host_alloc(BYTES);
    hsa_signal_t cached = signal_new(1);
    launch(queue, "add", (struct arguments){result, data, 1}, IN_ORDER, cached);
    signal_wait(cached);
    data[3] = 5;
    launch(queue, "add", (struct arguments){result, data, 1},
           variant == BROKEN ? IN_ORDER : BARRIER | SYSTEM_FENCES, no_signal);
    drain(queue);
    REQUIRE(variant == BROKEN || result[3] == 6);
}

TEST(a_kernel_needs_a_system_acquire_after_the_host)
{
    expect_twins(acquire_after_host_write, "",
                 "weak fence: kernel \"add\"*reads 0x*00c*changed since this GPU cached it");
}

static void release_before_host_read(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc((size_t)2 * BYTES);
    hsa_signal_t written = signal_new(1);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, IN_ORDER, no_signal);
    launch(queue, "add", (struct arguments){data, data, 1},
           variant == BROKEN ? IN_ORDER : BARRIER | SYSTEM_FENCES, written);
    signal_wait(written);
    REQUIRE(data[0] == (variant == BROKEN ? 0 : 6));

    /* The late write-back must spare what the host has put in the same page meanwhile. */
    data[ITEMS] = 9;
    drain(queue);
    REQUIRE(data[0] == 6 && data[ITEMS] == 9);
}

TEST(the_host_reads_stale_bytes_until_a_system_release)
{
    expect_clean(release_before_host_read, BROKEN, "");
    expect_clean_on_seeds(release_before_host_read, CORRECT, "");
}

static void scattered_race(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc((size_t)2 * BYTES);
    uint32_t *result = fine_host_alloc(BYTES);
    /* Otherwise the first could announce its end to the host before the second is published. */
    hsa_signal_t start = gate(queue);
    launch(queue, "gather", (struct arguments){result, data, 2}, IN_ORDER, no_signal);
    launch(queue, "scatter", (struct arguments){&data[variant == BROKEN ? 80 : 81], result, 0},
           AGENT_FENCES, no_signal);
    gate_open(start);
    drain(queue);
}

TEST(a_scattered_read_races_in_its_own_bytes_alone)
{
    expect_twins(scattered_race, "", "race: kernel *0x*140*nothing orders the two");
}

static void scattered_stale_read(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc((size_t)4 * BYTES);
    uint32_t *result = fine_host_alloc(BYTES);
    hsa_signal_t cached = signal_new(1);
    data[80] = 4;
    launch(queue, "gather", (struct arguments){result, data, 2}, IN_ORDER, cached);
    signal_wait(cached);
    data[variant == BROKEN ? 80 : 200] = 5;
    /* Reading a byte must not refresh its neighbours. */
    launch(queue, "gather", (struct arguments){result, data + 1, 2}, IN_ORDER, no_signal);
    launch(queue, "gather", (struct arguments){fine_host_alloc(BYTES), data, 2}, IN_ORDER,
           no_signal);
    drain(queue);
    REQUIRE(result[40] == 0);
}

TEST(a_scattered_read_is_stale_where_the_host_has_written)
{
    expect_twins(scattered_stale_read, "",
                 "weak fence: kernel \"gather\"*reads 0x*140*changed since this GPU cached it");
}

static void scattered_hidden_writes(ANY_VARIANT)
{
    /* So far apart that the copies lie in several blocks. */
    const size_t stride = 300001;
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc(stride * BYTES);
    uint32_t *source = fine_host_alloc(BYTES);
    uint32_t *result = fine_host_alloc(BYTES);
    for (uint32_t i = 0; i < ITEMS; i++)
        source[i] = i + 1;
    hsa_signal_t read = signal_new(1);
    launch(queue, "scatter", (struct arguments){data, source, (uint32_t)stride}, IN_ORDER,
           no_signal);
    launch(queue, "gather", (struct arguments){result, data, (uint32_t)stride}, IN_ORDER, read);
    signal_wait(read);
    for (size_t i = 0; i < ITEMS; i++) {
        REQUIRE(result[i] == i + 1 && data[i * stride] == 0);
        data[i * stride + 1] = 9;
    }
    drain(queue);
    for (size_t i = 0; i < ITEMS; i++)
        REQUIRE(data[i * stride] == i + 1 && data[i * stride + 1] == 9);
}

TEST(scattered_writes_stay_hidden_until_a_system_release)
{
    expect_clean(scattered_hidden_writes, 0, "");
}

static void release_within_kernel(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = coarse_host_alloc((size_t)2 * BYTES);
    hsa_signal_t written = signal_new(1);
    launch(queue, "fill_around_release", (struct arguments){data, NULL, 5}, IN_ORDER, written);
    signal_wait(written);
    REQUIRE(data[0] == 5 && data[ITEMS] == 0);
    drain(queue);
    REQUIRE(data[ITEMS] == 5);
}

TEST(a_release_within_a_kernel_reveals_what_came_before_it)
{
    expect_clean(release_within_kernel, 0, "");
}

/* Publishes a kernel, and lets `change` at it either before or after it has run. */
static void change_input(void (*change)(hsa_kernel_dispatch_packet_t *slot), int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_signal_t start = gate(queue);
    launch(queue, "fill", (struct arguments){vram_alloc(0, BYTES), NULL, 5}, IN_ORDER, no_signal);
    hsa_kernel_dispatch_packet_t *slot = (hsa_kernel_dispatch_packet_t *)queue->base_address + 1;
    await_fetch();
    if (variant == BROKEN)
        change(slot);
    gate_open(start);
    drain(queue);
    if (variant == CORRECT)
        change(slot);
    drain(queue);
}

static void change_kernargs(hsa_kernel_dispatch_packet_t *slot)
{
    ((struct arguments *)slot->kernarg_address)->value = 6;
}

static void kernarg_reuse(int variant)
{
    change_input(change_kernargs, variant);
}

TEST(kernargs_must_not_change_in_use)
{
    expect_twins(kernarg_reuse, "", "kernargs changed in use: kernel \"fill\"");
}

static void change_code(hsa_kernel_dispatch_packet_t *slot)
{
    const uint32_t s_endpgm = 0xbf810000;
    const int64_t *descriptor = (const int64_t *)slot->kernel_object;
    *(uint32_t *)(slot->kernel_object + (uint64_t)descriptor[2]) = s_endpgm;
}

static void code_reuse(int variant)
{
    change_input(change_code, variant);
}

TEST(code_must_not_change_in_use)
{
    expect_twins(code_reuse, "", "code changed in use: kernel \"fill\"");
}

static void change_body(hsa_kernel_dispatch_packet_t *slot)
{
    slot->grid_size_x = 1;
}

static void late_body(int variant)
{
    change_input(change_body, variant);
}

TEST(a_packet_must_be_whole_before_its_header)
{
    expect_twins(late_body, "", "packet changed in use: kernel \"fill\"");
}

static void staging_reuse(int variant)
{
    gpu_start();
    volatile uint32_t *staging = fine_host_alloc(BYTES);
    uint32_t *data = vram_alloc(0, BYTES);
    /* Only a copy that is held back is watched, and only while this thread gets to run. */
    for (unsigned i = 0; variant == BROKEN ? read_counters().reports == 0 : i < 10; i++) {
        hsa_signal_t copied = sdma_upload(data, (const void *)staging, BYTES, no_signal);
        if (variant == CORRECT)
            signal_wait(copied);
        do
            staging[0] = staging[0] + 1;
        while (hsa_signal_load_scacquire(copied) > 0);
    }
}

TEST(the_source_of_a_copy_must_not_change_in_use)
{
    expect_twins(staging_reuse, "SIMGPU_SEED=1", "source changed in use: SDMA copy");
}

static void rearm(int variant)
{
    gpu_start();
    hsa_queue_t *producer = queue_new(0);
    hsa_queue_t *consumer = queue_new(0);
    hsa_signal_t edge = signal_new(1);
    hsa_signal_t start = gate(consumer);
    barrier(consumer, edge, BARRIER, no_signal);
    barrier(producer, no_signal, BARRIER, edge);
    signal_wait(edge);

    if (variant == BROKEN)
        hsa_signal_store_screlease(edge, 1);
    gate_open(start);
    if (variant == BROKEN) {
        AWAIT(read_counters().reports > 0);
    } else {
        drain(consumer);
        hsa_signal_store_screlease(edge, 1);
    }
    barrier(producer, no_signal, BARRIER, edge);
    drain(consumer);
}

TEST(a_signal_must_not_be_rearmed_under_a_waiting_packet)
{
    expect_twins(rearm, "", "signal re-armed: barrier-AND (*) waits for signal 0x");
}

static void shared_completion(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_signal_t start = gate(queue);
    hsa_signal_t done = signal_new(variant == BROKEN ? 1 : 2);
    barrier(queue, no_signal, BARRIER, done);
    barrier(queue, no_signal, BARRIER, done);
    gate_open(start);
    drain(queue);
}

TEST(a_signal_armed_once_must_not_complete_two_packets)
{
    expect_twins(shared_completion, "", "signal reused: barrier-AND (*packet 2)*already 0");
}

static void doorbell_value(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    hsa_barrier_and_packet_t packet = {.completion_signal = signal_new(1)};
    uint64_t index = publish_quietly(queue, &packet, HSA_PACKET_TYPE_BARRIER_AND);
    hsa_signal_store_screlease(queue->doorbell_signal,
                               (hsa_signal_value_t)(variant == BROKEN ? index + 1 : index));
    signal_wait(packet.completion_signal);
}

TEST(a_doorbell_takes_the_last_index)
{
    expect_twins(doorbell_value, "", "bad doorbell: *rung with 1 while its write index was 1");
}

static void crossed_waits(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    hsa_signal_t written = signal_new(1);
    hsa_signal_t copied = sdma_download(fine_host_alloc(BYTES), data, BYTES, written);
    if (variant == BROKEN)
        barrier(queue, copied, BARRIER, no_signal);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, BARRIER | SYSTEM_FENCES, written);
    barrier(queue, copied, BARRIER, no_signal);
    drain(queue);
}

TEST(a_deadlock_names_who_waits_for_what)
{
    expect_report(crossed_waits, BROKEN, "", 1,
                  "deadlock: *barrier-AND (*) waits for signal 0x*, from SDMA signal"
                  "*SDMA wait (*) waits for signal 0x*, from kernel \"fill\"");
    expect_clean_on_seeds(crossed_waits, CORRECT, "");
}

static void peer_access(int variant)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(1);
    uint32_t *data = vram_alloc(0, BYTES);
    if (variant == CORRECT)
        allow_all_gpus(data);
    launch(queue, "fill", (struct arguments){data, NULL, 5}, IN_ORDER, no_signal);
    if (variant == BROKEN) {
        AWAIT(fault_address == (uintptr_t)data);
    } else {
        drain(queue);
        REQUIRE(peek(data) == 5);
    }
}

TEST(memory_that_another_gpu_has_mapped_is_a_fault)
{
    expect_twins(peer_access, "SIMGPU_GPUS=2",
                 "memory fault: kernel \"fill\" (GPU 1*writes 0x*not mapped for this GPU");
}

static void copy_length(int variant)
{
    gpu_start();
    unsigned char *source = (unsigned char *)fine_host_alloc(PAGE);
    hsa_signal_t copied = sdma_upload(vram_alloc(0, 2 * PAGE), source,
                                      variant == BROKEN ? PAGE + 1 : PAGE, no_signal);
    if (variant == BROKEN)
        AWAIT(fault_address == (uintptr_t)source + PAGE);
    else
        signal_wait(copied);
}

TEST(a_copy_past_the_end_is_a_fault)
{
    expect_twins(copy_length, "", "memory fault: SDMA copy*reads 0x*0 bytes past the end");
}

enum flaw {
    FLAWLESS,
    ZERO_HEADER,
    AGENT_DISPATCH,
    RESERVED_SCOPE,
    NO_DIMENSIONS,
    EMPTY_GRID,
    HUGE_GROUP,
    HUGE_LDS,
    NO_KERNEL,
    ODD_KERNARGS,
    NO_SCRATCH,
    FALSE_SIGNAL,
    FLAW_COUNT,
};

static const struct {
    hsa_status_t status;
    const char *pattern;
} flaws[FLAW_COUNT] = {
    [ZERO_HEADER] = {HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "not INVALID"},
    [AGENT_DISPATCH] = {HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "type is not one that a GPU runs"},
    [RESERVED_SCOPE] = {HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "reserved scope"},
    [NO_DIMENSIONS] = {HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "1, 2 or 3 dimensions"},
    [EMPTY_GRID] = {HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "size is 0"},
    [HUGE_GROUP] = {HSA_STATUS_ERROR_INVALID_ARGUMENT, "more than 1024 work-items"},
    [HUGE_LDS] = {HSA_STATUS_ERROR_INVALID_ALLOCATION, "larger than the LDS"},
    [NO_KERNEL] = {HSA_STATUS_ERROR_INVALID_CODE_OBJECT, "kernel object is null"},
    [ODD_KERNARGS] = {HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "not aligned to 16"},
    [NO_SCRATCH] = {HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "private segment is smaller"},
    [FALSE_SIGNAL] = {HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "is not a signal"},
};

static void flawed_packet(int flaw)
{
    REQUIRE(flaw >= FLAWLESS && flaw < FLAW_COUNT);
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    hsa_kernel_dispatch_packet_t packet =
        kernel_packet(0, "small_scratch", (struct arguments){data, NULL, 0});
    uint32_t header = dispatch_header(IN_ORDER);
    switch (flaw) {
    case ZERO_HEADER:
        header = 0;
        break;
    case AGENT_DISPATCH:
        header = HSA_PACKET_TYPE_AGENT_DISPATCH;
        break;
    case RESERVED_SCOPE:
        header |= RELEASE_SYSTEM;
        break;
    case NO_DIMENSIONS:
        header &= UINT16_MAX;
        break;
    case EMPTY_GRID:
        packet.grid_size_x = 0;
        break;
    case HUGE_GROUP:
        packet.workgroup_size_x = 1025;
        break;
    case HUGE_LDS:
        packet.group_segment_size = 65537;
        break;
    case NO_KERNEL:
        packet.kernel_object = 0;
        break;
    case ODD_KERNARGS:
        packet.kernarg_address = (char *)packet.kernarg_address + 8;
        break;
    case NO_SCRATCH:
        packet.private_segment_size = 0;
        break;
    case FALSE_SIGNAL:
        packet.completion_signal.handle = (uintptr_t)data;
        break;
    default:
        break;
    }
    publish(queue, &packet, header);
    if (flaw == FLAWLESS)
        drain(queue);
    else
        AWAIT(queue_error != HSA_STATUS_SUCCESS);
    REQUIRE(queue_error == flaws[flaw].status);
}

TEST(a_malformed_packet_stops_its_queue)
{
    expect_clean(flawed_packet, FLAWLESS, "");
    for (int flaw = ZERO_HEADER; flaw < FLAW_COUNT; flaw++) {
        char pattern[128];
        snprintf(pattern, sizeof(pattern), "malformed packet: *%s", flaws[flaw].pattern);
        expect_report(flawed_packet, flaw, "", 0, pattern);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_barrier_bit_is_a_race),
        cmocka_unit_test(checks_can_be_turned_off),
        cmocka_unit_test(a_kernel_needs_an_agent_release),
        cmocka_unit_test(a_kernel_needs_an_agent_acquire),
        cmocka_unit_test(a_missing_wait_between_queues_is_a_race),
        cmocka_unit_test(a_copy_that_does_not_wait_is_a_race),
        cmocka_unit_test(sdma_needs_a_system_release),
        cmocka_unit_test(a_peer_needs_a_system_release),
        cmocka_unit_test(a_kernel_needs_a_system_acquire_after_sdma),
        cmocka_unit_test(a_kernel_needs_a_system_acquire_after_the_host),
        cmocka_unit_test(the_host_reads_stale_bytes_until_a_system_release),
        cmocka_unit_test(a_scattered_read_races_in_its_own_bytes_alone),
        cmocka_unit_test(a_scattered_read_is_stale_where_the_host_has_written),
        cmocka_unit_test(scattered_writes_stay_hidden_until_a_system_release),
        cmocka_unit_test(a_release_within_a_kernel_reveals_what_came_before_it),
        cmocka_unit_test(kernargs_must_not_change_in_use),
        cmocka_unit_test(code_must_not_change_in_use),
        cmocka_unit_test(a_packet_must_be_whole_before_its_header),
        cmocka_unit_test(the_source_of_a_copy_must_not_change_in_use),
        cmocka_unit_test(a_signal_must_not_be_rearmed_under_a_waiting_packet),
        cmocka_unit_test(a_signal_armed_once_must_not_complete_two_packets),
        cmocka_unit_test(a_doorbell_takes_the_last_index),
        cmocka_unit_test(a_deadlock_names_who_waits_for_what),
        cmocka_unit_test(memory_that_another_gpu_has_mapped_is_a_fault),
        cmocka_unit_test(a_copy_past_the_end_is_a_fault),
        cmocka_unit_test(a_malformed_packet_stops_its_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
