/* Just enough over HSA to keep scenarios short. Anything that fails ends the scenario. */
#ifndef SIMGPU_TESTS_GPU_H
#define SIMGPU_TESTS_GPU_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <simgpu/counters.h>
#include <stdatomic.h>

#include "scenario.h"

#define HSA(call) REQUIRE((call) == HSA_STATUS_SUCCESS)

/* The headers of ROCm 5.2 have no virtual memory or dma-buf functions. */
#define HAVE_ROCR_6 (HSA_AMD_INTERFACE_VERSION_MINOR >= 4)
#define HAVE_ROCR_6_4 (HSA_AMD_INTERFACE_VERSION_MINOR >= 7)

#define PAGE ((size_t)4096)

/* The bits of a packet header. */
enum {
    BARRIER = 1 << HSA_PACKET_HEADER_BARRIER,
    ACQUIRE_AGENT = HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE,
    ACQUIRE_SYSTEM = HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE,
    RELEASE_AGENT = HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE,
    RELEASE_SYSTEM = HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE,
    AGENT_FENCES = ACQUIRE_AGENT | RELEASE_AGENT,
    SYSTEM_FENCES = ACQUIRE_SYSTEM | RELEASE_SYSTEM,
    IN_ORDER = BARRIER | AGENT_FENCES,
};

enum {
    ITEMS = 64, /* in a dispatch, unless the scenario changes it */
    BYTES = ITEMS * sizeof(uint32_t),
    QUEUE_SIZE = 64,
};

struct gpu {
    hsa_agent_t agent;
    hsa_amd_memory_pool_t vram;
    hsa_executable_t kernels;
};

struct arguments {
    void *out;
    const void *in;
    uint32_t value;
};

extern struct gpu gpus[8];
extern unsigned gpu_count;
extern hsa_agent_t cpu;
extern hsa_amd_memory_pool_t coarse_host_pool;
extern const hsa_signal_t no_signal;

/* Set by ROCr's callbacks. */
extern _Atomic hsa_status_t queue_error;
extern _Atomic uint64_t fault_address;

/* Skips the scenario if this ROCr does not know the simulated GPU. */
void gpu_start(void);
void gpu_shut_down(void);

/* The first with this global flag. */
hsa_amd_memory_pool_t find_pool(hsa_agent_t agent, uint32_t flag);

hsa_amd_memory_pool_link_info_t link_of(unsigned gpu, hsa_amd_memory_pool_t pool);

/* Zeroed. Host memory is open to every GPU, and VRAM to its own. */
uint32_t *vram_alloc(unsigned gpu, size_t size);
uint32_t *fine_host_alloc(size_t size);
uint32_t *coarse_host_alloc(size_t size);
void allow_all_gpus(const void *memory);

hsa_signal_t signal_new(hsa_signal_value_t value);
void signal_wait(hsa_signal_t signal);

hsa_queue_t *queue_new(unsigned gpu);

/* The packet has no header yet, and kernargs of its own. */
hsa_kernel_dispatch_packet_t kernel_packet(unsigned gpu, const char *kernel,
                                           struct arguments arguments);

/* Returns the packet's index. The first word of `packet` is replaced by `header`. */
uint64_t publish_quietly(hsa_queue_t *queue, const void *packet, uint32_t header);
void publish(hsa_queue_t *queue, const void *packet, uint32_t header);
uint32_t dispatch_header(unsigned bits);

void launch(hsa_queue_t *queue, const char *kernel, struct arguments arguments, unsigned bits,
            hsa_signal_t completion);
void barrier(hsa_queue_t *queue, hsa_signal_t dependency, unsigned bits, hsa_signal_t completion);

/* Waits for the queue, with a release to the system. */
void drain(hsa_queue_t *queue);

/* Gives the packet processor many turns, in which a packet that could pass would. */
void let_time_pass(hsa_queue_t *idle_queue);

/* Holds the queue back until the returned signal is opened. */
hsa_signal_t gate(hsa_queue_t *queue);
void gate_open(hsa_signal_t gate);

/* Returns the copy's signal. */
hsa_signal_t sdma_upload(void *to, const void *from, size_t size, hsa_signal_t dependency);
hsa_signal_t sdma_download(void *to, const void *from, size_t size, hsa_signal_t dependency);

/* Reads a word of GPU 0's memory with SDMA. */
uint32_t peek(const uint32_t *word);

struct simgpu_counters read_counters(void);

/* Waits until simgpu has seen every packet that has been published. */
void await_fetch(void);

#define AWAIT(condition) \
    while (!(condition)) \
    await_briefly()
void await_briefly(void);

#endif
