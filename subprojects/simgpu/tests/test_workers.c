/* Long kernels on several threads. */
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/gpu.h"

#define UNCHECKED "SIMGPU_CHECKS=0"
#define FOUR_THREADS UNCHECKED " SIMGPU_THREADS=4"

enum {
    MANY_ITEMS = 1 << 18,
    MANY_BYTES = MANY_ITEMS * sizeof(uint32_t),
};

static int count_workers(void)
{
    glob_t threads;
    REQUIRE(glob("/proc/self/task/*/comm", 0, NULL, &threads) == 0);
    int count = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(threads.gl_pathv[i], "r");
        if (!file)
            continue;
        count += fgets(name, sizeof(name), file) && strcmp(name, "simgpu worker\n") == 0;
        fclose(file);
    }
    globfree(&threads);
    return count;
}

static void launch_many(hsa_queue_t *queue, unsigned gpu, const char *kernel,
                        struct arguments arguments)
{
    hsa_kernel_dispatch_packet_t packet = kernel_packet(gpu, kernel, arguments);
    packet.grid_size_x = MANY_ITEMS;
    publish(queue, &packet, dispatch_header(IN_ORDER));
}

/* Each kernel reads what other workgroups of the one before it wrote. */
static void add_in_turn(int expected_workers)
{
    gpu_start();
    hsa_queue_t *queues[COUNT_OF(gpus)];
    uint32_t *sums[COUNT_OF(gpus)];
    for (unsigned gpu = 0; gpu < gpu_count; gpu++) {
        queues[gpu] = queue_new(gpu);
        sums[gpu] = fine_host_alloc(MANY_BYTES);
        uint32_t *terms = vram_alloc(gpu, (size_t)2 * MANY_BYTES);
        launch_many(queues[gpu], gpu, "fill", (struct arguments){terms, NULL, 5 + gpu});
        launch_many(queues[gpu], gpu, "add", (struct arguments){sums[gpu], terms + 1000, 10});
    }
    for (unsigned gpu = 0; gpu < gpu_count; gpu++) {
        drain(queues[gpu]);
        for (unsigned i = 0; i < MANY_ITEMS; i++)
            REQUIRE(sums[gpu][i] == (i < MANY_ITEMS - 1000 ? 15 + gpu : 10));
    }
    AWAIT(count_workers() >= expected_workers);
    REQUIRE(count_workers() == expected_workers);
}

TEST(unchecked_kernels_run_on_workers)
{
    expect_clean(add_in_turn, 3, FOUR_THREADS " SIMGPU_GPUS=2");
}

TEST(checks_and_seeds_keep_to_one_thread)
{
    expect_clean(add_in_turn, 0, "SIMGPU_THREADS=4");
    expect_clean(add_in_turn, 0, FOUR_THREADS " SIMGPU_SEED=1");
}

static void add_on_cpus(int cpus)
{
    cpu_set_t allowed;
    REQUIRE(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
    if (CPU_COUNT(&allowed) < cpus)
        scenario_skip();
    for (size_t i = 0; CPU_COUNT(&allowed) > cpus; i++)
        CPU_CLR(i, &allowed);
    REQUIRE(sched_setaffinity(0, sizeof(allowed), &allowed) == 0);
    add_in_turn(cpus - 1);
}

TEST(there_is_a_thread_for_each_cpu_that_the_process_may_use)
{
    expect_clean(add_on_cpus, 1, UNCHECKED);
    expect_clean(add_on_cpus, 2, UNCHECKED);
}

static void wait_for_other_gpu(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *consumer = queue_new(0);
    hsa_queue_t *producer = queue_new(1);
    uint32_t *data = fine_host_alloc(BYTES);
    uint32_t *flag = fine_host_alloc(BYTES);
    uint32_t *tickets = fine_host_alloc(BYTES);
    launch_many(consumer, 0, "consume", (struct arguments){data, flag, 0});
    launch_many(producer, 1, "take_ticket", (struct arguments){tickets, tickets, 1});
    launch(producer, "produce", (struct arguments){data, flag, 7}, IN_ORDER, no_signal);
    drain(consumer);
    REQUIRE(data[1] == 7 && tickets[0] == MANY_ITEMS);
}

TEST(a_kernel_that_polls_lets_another_gpu_run)
{
    expect_clean(wait_for_other_gpu, 0, FOUR_THREADS " SIMGPU_GPUS=2");
}

static void work_beside_endless_kernel(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *busy = queue_new(0);
    uint32_t *tickets = fine_host_alloc(BYTES);
    hsa_kernel_dispatch_packet_t packet =
        kernel_packet(0, "take_ticket", (struct arguments){tickets, tickets, 1});
    packet.grid_size_x = packet.grid_size_y = UINT32_C(1) << 30;
    const uint32_t two_dimensions = 2 << 16;
    publish(busy, &packet, HSA_PACKET_TYPE_KERNEL_DISPATCH | two_dimensions);
    AWAIT(count_workers() == 3);

    pid_t child = fork();
    if (child == 0)
        _exit(read_counters().packets != 0);
    wait_for_success(child);

    hsa_queue_t *other = queue_new(0);
    uint32_t *data = vram_alloc(0, MANY_BYTES);
    launch_many(other, 0, "fill", (struct arguments){data, NULL, 5});
    drain(other);
    REQUIRE(peek(&data[MANY_ITEMS - 1]) == 5);

    HSA(hsa_queue_destroy(busy));
    uint32_t taken = tickets[0];
    drain(other);
    REQUIRE(tickets[0] == taken);
}

TEST(busy_workers_hold_up_neither_the_driver_nor_other_queues)
{
    expect_clean(work_beside_endless_kernel, 0, FOUR_THREADS);
}

/* Only the last workgroup's lanes lie beyond the buffer. */
static void overrun(ANY_VARIANT)
{
    gpu_start();
    hsa_queue_t *queue = queue_new(0);
    uint32_t *data = fine_host_alloc(MANY_BYTES);
    launch_many(queue, 0, "fill", (struct arguments){data + ITEMS, NULL, 1});
    AWAIT(fault_address);
    REQUIRE(fault_address == (uintptr_t)data + MANY_BYTES);
}

TEST(a_fault_on_a_worker_is_reported)
{
    expect_report(overrun, 0, FOUR_THREADS, 0, "memory fault: kernel \"fill\"*workgroup (4095,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unchecked_kernels_run_on_workers),
        cmocka_unit_test(checks_and_seeds_keep_to_one_thread),
        cmocka_unit_test(there_is_a_thread_for_each_cpu_that_the_process_may_use),
        cmocka_unit_test(a_kernel_that_polls_lets_another_gpu_run),
        cmocka_unit_test(busy_workers_hold_up_neither_the_driver_nor_other_queues),
        cmocka_unit_test(a_fault_on_a_worker_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
