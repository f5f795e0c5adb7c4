/* The least that a launch can cost: copy 288 bytes of arguments, write a packet and ring. It uses
 * ROCr alone. Its argument is the copy kernels' code object; given zeros, they do nothing. */
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The batches are those of costs.hip. */
enum {
    BATCH = 200,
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

static void launch(hsa_queue_t *queue, uint64_t index, uint64_t kernel, uint8_t *kernargs,
                   hsa_signal_t done)
{
    static uint8_t arguments[ARGUMENT_BYTES];
    __asm__("" : "+m"(arguments)); /* a copy, not a store of known zeros */
    memcpy(kernargs, arguments, sizeof(arguments));

    hsa_kernel_dispatch_packet_t *slot =
        (hsa_kernel_dispatch_packet_t *)queue->base_address + index % QUEUE_PACKETS;
    *slot = (hsa_kernel_dispatch_packet_t){
        .header = HSA_PACKET_TYPE_INVALID,
        .setup = 1,
        .workgroup_size_x = 64,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = 64,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernel_object = kernel,
        .kernarg_address = kernargs,
        .completion_signal = done,
    };
    uint16_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    /* Release pairs with the packet processor's read of the header. */
    __atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
    hsa_queue_store_write_index_screlease(queue, index + 1);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **arguments)
{
    if (count != 2)
        return EXIT_FAILURE;
    hsa_queue_t *queue = NULL;
    hsa_signal_t done;
    uint8_t *kernargs = NULL;
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(note_agent, NULL));
    CHECK(hsa_queue_create(gpu, QUEUE_PACKETS, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX,
                           UINT32_MAX, &queue));
    CHECK(hsa_signal_create(0, 0, NULL, &done));
    CHECK(hsa_amd_memory_pool_allocate(kernarg_pool, (size_t)(BATCH + 1) * ARGUMENT_STRIDE, 0,
                                       (void **)&kernargs));
    CHECK(hsa_amd_agents_allow_access(1, &gpu, NULL, kernargs));
    uint64_t kernel = load_kernel(arguments[1]);

    double times[WARM_UP_BATCHES + BATCHES];
    uint64_t index = 0;
    for (size_t batch = 0; batch < WARM_UP_BATCHES + BATCHES; batch++) {
        double start = nanoseconds();
        for (size_t i = 0; i < BATCH; i++)
            launch(queue, index++, kernel, kernargs + i * ARGUMENT_STRIDE, (hsa_signal_t){0});
        times[batch] = (nanoseconds() - start) / (double)BATCH;

        hsa_signal_store_relaxed(done, 1);
        launch(queue, index++, kernel, kernargs + (size_t)BATCH * ARGUMENT_STRIDE, done);
        while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                         HSA_WAIT_STATE_BLOCKED) != 0)
            continue;
    }
    qsort(times + WARM_UP_BATCHES, BATCHES, sizeof(times[0]), ascending);
    printf("Launch\t%.1f\n", times[WARM_UP_BATCHES + BATCHES / 2]);
    return EXIT_SUCCESS;
}
