/* Correct programs that a careless judge would report. */
#include "support/gpu.h"

enum flag_place {
    FLAG_IN_VRAM,
    FLAG_IN_HOST_MEMORY,
};

static void launch_one_item(hsa_queue_t *queue, const char *kernel, struct arguments arguments)
{
    hsa_kernel_dispatch_packet_t packet = kernel_packet(0, kernel, arguments);
    packet.grid_size_x = 1;
    publish(queue, &packet, dispatch_header(IN_ORDER));
}

static void handshake(int place)
{
    gpu_start();
    hsa_queue_t *consumer = queue_new(0);
    hsa_queue_t *producer = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *flag = place == FLAG_IN_VRAM ? vram_alloc(0, BYTES) : fine_host_alloc(BYTES);
    launch_one_item(consumer, "consume", (struct arguments){data, flag, 0});
    await_fetch();
    launch_one_item(producer, "produce", (struct arguments){data, flag, 7});
    drain(consumer);
    drain(producer);
    REQUIRE(peek(&data[1]) == 7);
}

TEST(kernels_in_two_queues_may_wait_for_each_other_through_memory)
{
    expect_clean_on_seeds(handshake, FLAG_IN_VRAM, "");
    expect_clean_on_seeds(handshake, FLAG_IN_HOST_MEMORY, "");
}

TEST(so_may_those_of_gfx942)
{
    expect_clean_on_seeds(handshake, FLAG_IN_VRAM, "SIMGPU_TARGET=gfx942");
}

static void host_polls_flag(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *first = queue_new(0);
    hsa_queue_t *second = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    uint32_t *flag = fine_host_alloc(BYTES);
    launch_one_item(first, "produce", (struct arguments){data, flag, 7});
    AWAIT(atomic_load((_Atomic uint32_t *)flag));
    launch_one_item(second, "add", (struct arguments){&data[1], data, 1});
    drain(second);
    REQUIRE(peek(&data[1]) == 8);
}

TEST(the_host_may_order_work_by_polling_a_flag)
{
    expect_clean_on_seeds(host_polls_flag, 0, "");
}

static void host_relays_signal(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *first = queue_new(0);
    hsa_queue_t *second = queue_new(0);
    uint32_t *data = vram_alloc(0, BYTES);
    hsa_signal_t relay = gate(second);
    launch(second, "add", (struct arguments){data, data, 1}, IN_ORDER, no_signal);
    hsa_signal_t written = signal_new(1);
    launch(first, "fill", (struct arguments){data, NULL, 5}, IN_ORDER, written);
    signal_wait(written);
    gate_open(relay);
    drain(second);
    REQUIRE(peek(data) == 6);
}

TEST(the_host_may_order_published_work_by_setting_a_signal)
{
    expect_clean_on_seeds(host_relays_signal, 0, "");
}

static void interleaved_bytes(int in_host_memory)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = in_host_memory ? coarse_host_alloc(BYTES) : vram_alloc(0, BYTES);
    launch(queue, "fill_alternate_bytes", (struct arguments){data, NULL, 1}, AGENT_FENCES,
           no_signal);
    launch(queue, "fill_alternate_bytes", (struct arguments){(char *)data + 1, NULL, 2},
           AGENT_FENCES, no_signal);
    drain(queue);
    REQUIRE(peek(data) == 0x02010201);
}

TEST(unordered_kernels_may_write_neighbouring_bytes)
{
    expect_clean_on_seeds(interleaved_bytes, false, "");
    expect_clean_on_seeds(interleaved_bytes, true, "");
}

enum {
    QUEUES = 4,
    BUFFERS = 6,
    STEPS = 150,
};

struct buffer {
    uint32_t *memory;
    uint32_t expected;
    hsa_signal_t last_use;
};

/* Kernels on two GPUs and SDMA copies, each ordered after the last use of both its buffers. */
static void random_program(int seed)
{
    gpu_start();
    uint64_t random = (uint64_t)seed;
    hsa_queue_t *queues[QUEUES];
    struct buffer buffers[BUFFERS];
    for (unsigned i = 0; i < QUEUES; i++)
        queues[i] = queue_new(i % 2);
    for (unsigned i = 0; i < BUFFERS; i++) {
        uint32_t *memory = i % 3 == 2 ? coarse_host_alloc(BYTES) : vram_alloc(i % 3, BYTES);
        allow_all_gpus(memory);
        buffers[i] = (struct buffer){.memory = memory, .last_use = signal_new(0)};
    }

    for (unsigned step = 0; step < STEPS; step++) {
        struct buffer *to = &buffers[random_below(&random, BUFFERS)];
        struct buffer *from = &buffers[random_below(&random, BUFFERS)];
        hsa_signal_t done;
        if (to != from && random_below(&random, 4) == 0) {
            signal_wait(from->last_use);
            done = sdma_upload(to->memory, from->memory, BYTES, to->last_use);
            to->expected = from->expected;
        } else {
            hsa_queue_t *queue = queues[random_below(&random, QUEUES)];
            done = signal_new(1);
            barrier(queue, to->last_use, 0, no_signal);
            barrier(queue, from->last_use, 0, no_signal);
            launch(queue, "add", (struct arguments){to->memory, from->memory, step}, SYSTEM_FENCES,
                   done);
            to->expected = from->expected + step;
        }
        to->last_use = from->last_use = done;
    }
    for (unsigned i = 0; i < BUFFERS; i++) {
        signal_wait(buffers[i].last_use);
        REQUIRE(peek(&buffers[i].memory[ITEMS - 1]) == buffers[i].expected);
    }
}

TEST(random_well_ordered_programs_are_right_and_unreported)
{
    for (int program = 0; program < 2; program++)
        expect_clean_on_seeds(random_program, program, "SIMGPU_GPUS=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_in_two_queues_may_wait_for_each_other_through_memory),
        cmocka_unit_test(so_may_those_of_gfx942),
        cmocka_unit_test(the_host_may_order_work_by_polling_a_flag),
        cmocka_unit_test(the_host_may_order_published_work_by_setting_a_signal),
        cmocka_unit_test(unordered_kernels_may_write_neighbouring_bytes),
        cmocka_unit_test(random_well_ordered_programs_are_right_and_unreported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
