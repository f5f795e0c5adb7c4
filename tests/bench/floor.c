/* The least that a launch can cost: copy 288 bytes of arguments, write a packet and ring. The least
 * for a graph: copy its packets and ring once. It uses ROCr alone. Its argument is the copy
 * kernels' code object; given zeros, they do nothing. With a second it only runs one, to time a
 * start-up. */
#include "timing.h"

#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The batches are those of the other benchmarks. */
enum {
    BATCH = 200,
    CHAIN_LENGTH = 1000,
    CHAINS_IN_BATCH = 4,
    WARM_UP_BATCHES = 30,
    BATCHES = 101
};
enum {
    ARGUMENT_BYTES = 288,
    ARGUMENT_STRIDE = 384,
    QUEUE_PACKETS = 16384
};

#define CHECK(call) check(call, #call)

static hsa_agent_t gpu;
static hsa_amd_memory_pool_t kernarg_pool;

static void check(hsa_status_t status, const char *call)
{
    if (status != HSA_STATUS_SUCCESS) {
        (void)fprintf(stderr, "floor: %s returned 0x%x\n", call, status);
        exit(EXIT_FAILURE);
    }
}

static hsa_status_t note_pool(hsa_amd_memory_pool_t pool, void *unused)
{
    (void)unused;
    uint32_t flags = 0;
    if (hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags) ==
            HSA_STATUS_SUCCESS &&
        flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
        kernarg_pool = pool;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t note_agent(hsa_agent_t agent, void *unused)
{
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_GPU && !gpu.handle)
        gpu = agent;
    return type == HSA_DEVICE_TYPE_CPU
               ? hsa_amd_agent_iterate_memory_pools(agent, note_pool, unused)
               : HSA_STATUS_SUCCESS;
}

static uint64_t load_kernel(const char *path)
{
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    hsa_executable_symbol_t symbol;
    uint64_t kernel = 0;
    CHECK(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &executable));
    CHECK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
    CHECK(hsa_executable_freeze(executable, NULL));
    CHECK(hsa_executable_get_symbol_by_name(executable, "aquila_fill.kd", &gpu, &symbol));
    CHECK(
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel));
    return kernel;
}

static hsa_queue_t *queue;
static uint64_t written;
static uint64_t kernel;
static uint8_t *kernargs;
static hsa_kernel_dispatch_packet_t chain[CHAIN_LENGTH];

static hsa_kernel_dispatch_packet_t packet_for(uint8_t *arguments, hsa_signal_t done)
{
    return (hsa_kernel_dispatch_packet_t){
        .header = HSA_PACKET_TYPE_INVALID,
        .setup = 1,
        .workgroup_size_x = 64,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = 64,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernel_object = kernel,
        .kernarg_address = arguments,
        .completion_signal = done,
    };
}

static inline void write_packet(hsa_kernel_dispatch_packet_t *slots, uint64_t index,
                                const hsa_kernel_dispatch_packet_t *packet)
{
    hsa_kernel_dispatch_packet_t *slot = &slots[index % QUEUE_PACKETS];
    *slot = *packet;
    uint16_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    /* Release pairs with the packet processor's read of the header. */
    __atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
}

static void ring(uint64_t packets)
{
    written += packets;
    hsa_queue_store_write_index_screlease(queue, written);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)written - 1);
}

static void launch(size_t place, hsa_signal_t done)
{
    static uint8_t arguments[ARGUMENT_BYTES];
    __asm__("" : "+m"(arguments)); /* a copy, not a store of known zeros */
    hsa_kernel_dispatch_packet_t packet =
        packet_for(memcpy(kernargs + place * ARGUMENT_STRIDE, arguments, sizeof(arguments)), done);
    write_packet(queue->base_address, written, &packet);
    ring(1);
}

static void launch_one(size_t place)
{
    launch(place, (hsa_signal_t){0});
}

static void launch_chain(size_t unused)
{
    (void)unused;
    hsa_kernel_dispatch_packet_t *slots = queue->base_address;
    uint64_t first = written;
    for (size_t i = 0; i < CHAIN_LENGTH; i++)
        write_packet(slots, first + i, &chain[i]);
    ring(CHAIN_LENGTH);
}

static void launch_and_wait(hsa_signal_t done)
{
    hsa_signal_store_relaxed(done, 1);
    launch(BATCH, done);
    while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) != 0)
        continue;
}

static inline void measure(const char *name, void (*operation)(size_t), size_t count,
                           hsa_signal_t done)
{
    double times[WARM_UP_BATCHES + BATCHES];
    for (size_t batch = 0; batch < WARM_UP_BATCHES + BATCHES; batch++) {
        double start = nanoseconds();
        for (size_t i = 0; i < count; i++)
            operation(i);
        times[batch] = (nanoseconds() - start) / (double)count;
        launch_and_wait(done);
    }
    printf("%s\t%.1f\n", name, median(times + WARM_UP_BATCHES, BATCHES));
}

int main(int count, char **arguments)
{
    if (count < 2)
        return EXIT_FAILURE;
    hsa_signal_t done;
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(note_agent, NULL));
    CHECK(hsa_queue_create(gpu, QUEUE_PACKETS, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX,
                           UINT32_MAX, &queue));
    CHECK(hsa_signal_create(0, 0, NULL, &done));
    CHECK(hsa_amd_memory_pool_allocate(kernarg_pool, (size_t)(BATCH + 1) * ARGUMENT_STRIDE, 0,
                                       (void **)&kernargs));
    CHECK(hsa_amd_agents_allow_access(1, &gpu, NULL, kernargs));
    kernel = load_kernel(arguments[1]);
    launch_and_wait(done);
    if (count > 2)
        return EXIT_SUCCESS;

    for (size_t i = 0; i < CHAIN_LENGTH; i++)
        chain[i] = packet_for(kernargs, (hsa_signal_t){0});
    measure("Launch", launch_one, BATCH, done);
    measure("Graph: launch a chain of 1,000", launch_chain, CHAINS_IN_BATCH, done);
    return EXIT_SUCCESS;
}
