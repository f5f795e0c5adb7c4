#include "gpu.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    KERNARG_BYTES = 512,
    KERNARG_SLOTS = 2048,
};

struct gpu gpus[8];
unsigned gpu_count;
hsa_agent_t cpu;
hsa_amd_memory_pool_t coarse_host_pool;
const hsa_signal_t no_signal;
_Atomic hsa_status_t queue_error;
_Atomic uint64_t fault_address;

static hsa_amd_memory_pool_t fine_host_pool;
static uint64_t packets_published;

static struct {
    const hsa_queue_t *queue;
    unsigned gpu;
} queue_owners[32];
static size_t queue_count;

struct pool_search {
    uint32_t flag;
    hsa_amd_memory_pool_t found;
};

static hsa_status_t match_pool(hsa_amd_memory_pool_t pool, void *data)
{
    struct pool_search *search = data;
    uint32_t flags = 0;
    HSA(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if (!(flags & search->flag))
        return HSA_STATUS_SUCCESS;
    search->found = pool;
    return HSA_STATUS_INFO_BREAK;
}

hsa_amd_memory_pool_t find_pool(hsa_agent_t agent, uint32_t flag)
{
    struct pool_search search = {.flag = flag};
    REQUIRE(hsa_amd_agent_iterate_memory_pools(agent, match_pool, &search) ==
            HSA_STATUS_INFO_BREAK);
    return search.found;
}

hsa_amd_memory_pool_link_info_t link_of(unsigned gpu, hsa_amd_memory_pool_t pool)
{
    hsa_amd_memory_pool_link_info_t link;
    HSA(hsa_amd_agent_memory_pool_get_info(gpus[gpu].agent, pool,
                                           HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, &link));
    return link;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *unused __attribute__((unused)))
{
    hsa_device_type_t type;
    HSA(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    hsa_amd_memory_pool_t coarse = find_pool(agent, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
    if (type == HSA_DEVICE_TYPE_GPU) {
        gpus[gpu_count++] = (struct gpu){.agent = agent, .vram = coarse};
    } else {
        cpu = agent;
        coarse_host_pool = coarse;
        fine_host_pool = find_pool(agent, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT);
    }
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t on_system_event(const hsa_amd_event_t *event,
                                    void *unused __attribute__((unused)))
{
    fault_address = event->memory_fault.virtual_address;
    return HSA_STATUS_SUCCESS;
}

static void on_queue_error(hsa_status_t status, hsa_queue_t *queue __attribute__((unused)),
                           void *unused __attribute__((unused)))
{
    queue_error = status;
}

/* ROCr 6.1 locks a mutex that it has freed, and hangs if MALLOC_PERTURB_ has overwritten that. */
void gpu_shut_down(void)
{
    mallopt(M_PERTURB, 0);
    HSA(hsa_shut_down());
}

void gpu_start(void)
{
    memset(gpus, 0, sizeof(gpus));
    gpu_count = 0;
    HSA(hsa_init());
    HSA(hsa_iterate_agents(add_agent, NULL));
    if (gpu_count == 0) {
        /* ROCr 6.4 knows every chip that simgpu has. */
        REQUIRE(!HAVE_ROCR_6_4);
        scenario_skip();
    }
    HSA(hsa_amd_register_system_event_handler(on_system_event, NULL));
}

static void load_kernels(struct gpu *gpu)
{
    char target[64];
    char path[4096];
    HSA(hsa_agent_get_info(gpu->agent, HSA_AGENT_INFO_NAME, target));
    snprintf(path, sizeof(path), "%s/kernels-%s.hsaco", KERNEL_DIRECTORY, target);
    int fd = open(path, O_RDONLY);
    REQUIRE(fd >= 0);
    hsa_code_object_reader_t reader;
    HSA(hsa_code_object_reader_create_from_file(fd, &reader));
    HSA(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                  &gpu->kernels));
    HSA(hsa_executable_load_agent_code_object(gpu->kernels, gpu->agent, reader, NULL, NULL));
    HSA(hsa_executable_freeze(gpu->kernels, NULL));
    close(fd);
}

void allow_all_gpus(const void *memory)
{
    hsa_agent_t agents[COUNT_OF(gpus)];
    for (unsigned i = 0; i < gpu_count; i++)
        agents[i] = gpus[i].agent;
    HSA(hsa_amd_agents_allow_access(gpu_count, agents, NULL, memory));
}

uint32_t *vram_alloc(unsigned gpu, size_t size)
{
    void *memory;
    HSA(hsa_amd_memory_pool_allocate(gpus[gpu].vram, size, 0, &memory));
    return memory;
}

static uint32_t *host_alloc(hsa_amd_memory_pool_t pool, size_t size)
{
    void *memory;
    HSA(hsa_amd_memory_pool_allocate(pool, size, 0, &memory));
    allow_all_gpus(memory);
    return memory;
}

uint32_t *fine_host_alloc(size_t size)
{
    return host_alloc(fine_host_pool, size);
}

uint32_t *coarse_host_alloc(size_t size)
{
    return host_alloc(coarse_host_pool, size);
}

hsa_signal_t signal_new(hsa_signal_value_t value)
{
    hsa_signal_t signal;
    HSA(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

void signal_wait(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) > 0)
        continue;
}

hsa_queue_t *queue_new(unsigned gpu)
{
    /* Now, because loading later would bring fences that the scenario did not ask for. */
    if (!gpus[gpu].kernels.handle)
        load_kernels(&gpus[gpu]);
    hsa_queue_t *queue;
    HSA(hsa_queue_create(gpus[gpu].agent, QUEUE_SIZE, HSA_QUEUE_TYPE_MULTI, on_queue_error, NULL,
                         UINT32_MAX, UINT32_MAX, &queue));
    REQUIRE(queue_count < COUNT_OF(queue_owners));
    queue_owners[queue_count].queue = queue;
    queue_owners[queue_count++].gpu = gpu;
    return queue;
}

static unsigned owner_of(const hsa_queue_t *queue)
{
    size_t i = 0;
    while (queue_owners[i].queue != queue)
        i++;
    return queue_owners[i].gpu;
}

static void *new_kernargs(struct arguments arguments)
{
    static unsigned char *slots;
    static size_t used;
    if (!slots)
        slots = (unsigned char *)fine_host_alloc((size_t)KERNARG_SLOTS * KERNARG_BYTES);
    REQUIRE(used < KERNARG_SLOTS);
    return memcpy(slots + used++ * KERNARG_BYTES, &arguments, sizeof(arguments));
}

hsa_kernel_dispatch_packet_t kernel_packet(unsigned gpu, const char *kernel,
                                           struct arguments arguments)
{
    char name[64];
    snprintf(name, sizeof(name), "%s.kd", kernel);
    hsa_executable_symbol_t symbol;
    HSA(hsa_executable_get_symbol_by_name(gpus[gpu].kernels, name, &gpus[gpu].agent, &symbol));
    hsa_kernel_dispatch_packet_t packet = {
        .workgroup_size_x = 64,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = ITEMS,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernarg_address = new_kernargs(arguments),
    };
    HSA(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                       &packet.kernel_object));
    HSA(hsa_executable_symbol_get_info(symbol,
                                       HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
                                       &packet.private_segment_size));
    return packet;
}

uint64_t publish_quietly(hsa_queue_t *queue, const void *packet, uint32_t header)
{
    uint64_t index = hsa_queue_load_write_index_relaxed(queue);
    AWAIT(index - hsa_queue_load_read_index_scacquire(queue) < queue->size - 1);
    uint32_t *slot =
        (uint32_t *)((hsa_barrier_and_packet_t *)queue->base_address + index % queue->size);
    memcpy(slot + 1, (const uint32_t *)packet + 1,
           sizeof(hsa_barrier_and_packet_t) - sizeof(header));
    /* Pairs with the packet processor's acquire of the header. */
    atomic_store_explicit((_Atomic uint32_t *)slot, header, memory_order_release);
    hsa_queue_store_write_index_screlease(queue, index + 1);
    packets_published++;
    return index;
}

void publish(hsa_queue_t *queue, const void *packet, uint32_t header)
{
    uint64_t index = publish_quietly(queue, packet, header);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

uint32_t dispatch_header(unsigned bits)
{
    const uint32_t one_dimension = 1 << 16;
    return HSA_PACKET_TYPE_KERNEL_DISPATCH | bits | one_dimension;
}

void launch(hsa_queue_t *queue, const char *kernel, struct arguments arguments, unsigned bits,
            hsa_signal_t completion)
{
    hsa_kernel_dispatch_packet_t packet = kernel_packet(owner_of(queue), kernel, arguments);
    packet.completion_signal = completion;
    publish(queue, &packet, dispatch_header(bits));
}

void barrier(hsa_queue_t *queue, hsa_signal_t dependency, unsigned bits, hsa_signal_t completion)
{
    hsa_barrier_and_packet_t packet = {.dep_signal = {dependency}, .completion_signal = completion};
    publish(queue, &packet, HSA_PACKET_TYPE_BARRIER_AND | bits);
}

void drain(hsa_queue_t *queue)
{
    hsa_signal_t done = signal_new(1);
    barrier(queue, no_signal, BARRIER | SYSTEM_FENCES, done);
    signal_wait(done);
}

void let_time_pass(hsa_queue_t *idle_queue)
{
    for (unsigned i = 0; i < 5; i++)
        drain(idle_queue);
}

hsa_signal_t gate(hsa_queue_t *queue)
{
    hsa_signal_t signal = signal_new(1);
    barrier(queue, signal, BARRIER, no_signal);
    return signal;
}

void gate_open(hsa_signal_t gate)
{
    await_fetch();
    hsa_signal_store_screlease(gate, 0);
}

static hsa_signal_t sdma_copy(void *to, hsa_agent_t to_agent, const void *from,
                              hsa_agent_t from_agent, size_t size, hsa_signal_t dependency)
{
    hsa_signal_t done = signal_new(1);
    HSA(hsa_amd_memory_async_copy(to, to_agent, from, from_agent, size, dependency.handle ? 1 : 0,
                                  dependency.handle ? &dependency : NULL, done));
    return done;
}

hsa_signal_t sdma_upload(void *to, const void *from, size_t size, hsa_signal_t dependency)
{
    return sdma_copy(to, gpus[0].agent, from, cpu, size, dependency);
}

hsa_signal_t sdma_download(void *to, const void *from, size_t size, hsa_signal_t dependency)
{
    return sdma_copy(to, cpu, from, gpus[0].agent, size, dependency);
}

uint32_t peek(const uint32_t *word)
{
    uint32_t *copy = fine_host_alloc(sizeof(*word));
    signal_wait(sdma_download(copy, word, sizeof(*word), no_signal));
    uint32_t value = *copy;
    HSA(hsa_amd_memory_pool_free(copy));
    return value;
}

struct simgpu_counters read_counters(void)
{
    simgpu_read_counters_fn *function;
    *(void **)&function = dlsym(RTLD_DEFAULT, "simgpu_read_counters");
    REQUIRE(function);
    struct simgpu_counters counters;
    function(&counters, sizeof(counters));
    return counters;
}

void await_briefly(void)
{
    usleep(100);
}

void await_fetch(void)
{
    AWAIT(read_counters().packets >= packets_published);
}
