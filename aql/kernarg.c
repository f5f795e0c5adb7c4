#include "aql/kernarg.h"

#include "base/cpu.h"
#include "base/hsa/memory.h"
#include "base/log.h"
#include "base/settings.h"

#include <string.h>

#define PAYLOAD_ALIGNMENT 16
/* This many lines hold a few arguments and the hidden block. */
#define USUAL_LINES 5
#define PLAIN_CHUNKS KERNARG_CHUNK_LIMIT
#define PLAIN_CHUNK_BYTES (256 * KIB)
#define PLAIN_BYTES (PLAIN_CHUNKS * PLAIN_CHUNK_BYTES)
#define PAYLOAD_CHUNKS 2
#define PAYLOAD_CHUNK_BYTES MIB

_Static_assert(2 * KERNARG_LIMIT + SMALL_COPY_LIMIT <= PLAIN_CHUNK_BYTES,
               "any dispatch fits an empty chunk, however it is aligned");

bool kernargs_prefer_device(const struct agent *agent, enum backlog backlog)
{
    uint32_t choice = setting_value(SETTING_DEVICE_KERNARGS);
    if (!agent->large_bar || choice != SETTING_AUTOMATIC)
        return agent->large_bar && choice;
    /* Stock HIP has a launch's arguments in device memory from gfx942 on. */
    bool is_usual = strcmp(agent->target.processor, "gfx90a") != 0;
    return backlog == BACKLOG_LONG || (is_usual && (backlog == BACKLOG_NONE || agent->xgmi_to_cpu));
}

/* Returns NULL on failure, since a program that has filled the device can launch from the host. */
static void *allocate_in_device(const struct agent *agent, size_t size)
{
    void *base = NULL;
    if (!kernargs_prefer_device(agent, BACKLOG_LONG) ||
        raw_allocate_placed(agent, MEMORY_DEVICE, size, PLACE_KERNARGS, &base) != hipSuccess)
        return NULL;
    if (raw_open_to_cpu(agent, base) == hipSuccess)
        return base;
    raw_free(base);
    return NULL;
}

static hipError_t allocate_in_host(const struct agent *agent, size_t size, void **base)
{
    return raw_allocate_placed(agent, MEMORY_HOST_COARSE, size, PLACE_KERNARGS, base);
}

static void enter_chunk(struct kernarg_buffer *buffer, uint32_t chunk)
{
    buffer->chunk = chunk;
    buffer->next = buffer->base + (size_t)chunk * buffer->chunk_bytes;
    buffer->chunk_end = buffer->next + buffer->chunk_bytes;
}

hipError_t kernargs_allocate(const struct agent *agent, size_t size, void **base,
                             bool *crosses_pcie)
{
    *base = allocate_in_device(agent, size);
    *crosses_pcie = *base && !agent->xgmi_to_cpu;
    return *base ? hipSuccess : allocate_in_host(agent, size, base);
}

static void init_memory(struct kernarg_memory *memory, uint8_t *base, bool crosses_pcie)
{
    memory->plain = (struct kernarg_buffer){.crosses_pcie = crosses_pcie,
                                            .chunk_count = PLAIN_CHUNKS,
                                            .chunk_bytes = PLAIN_CHUNK_BYTES,
                                            .base = base};
    memory->with_payloads = (struct kernarg_buffer){.crosses_pcie = crosses_pcie,
                                                    .chunk_count = PAYLOAD_CHUNKS,
                                                    .chunk_bytes = PAYLOAD_CHUNK_BYTES,
                                                    .base = base + PLAIN_BYTES};
    enter_chunk(&memory->plain, 0);
    enter_chunk(&memory->with_payloads, 0);
}

hipError_t kernargs_init(struct kernargs *kernargs, const struct agent *agent)
{
    const size_t size = PLAIN_BYTES + PAYLOAD_CHUNKS * PAYLOAD_CHUNK_BYTES;
    void *device = allocate_in_device(agent, size);
    if (device)
        init_memory(&kernargs->in_device, device, !agent->xgmi_to_cpu);

    for (size_t i = 0; i < BACKLOG_COUNT; i++)
        kernargs->for_backlog[i] = device && kernargs_prefer_device(agent, (enum backlog)i)
                                       ? &kernargs->in_device
                                       : &kernargs->in_host;
    if (kernargs->for_backlog[BACKLOG_SHORT] == &kernargs->in_device)
        return hipSuccess;

    void *host = NULL;
    hipError_t error = allocate_in_host(agent, size, &host);
    if (!error)
        init_memory(&kernargs->in_host, host, false);
    return error;
}

void kernargs_finish(struct kernargs *kernargs)
{
    raw_free(kernargs->in_device.plain.base);
    raw_free(kernargs->in_host.plain.base);
    *kernargs = (struct kernargs){0};
}

/* Writes over PCIe are posted, and the packet, which lies in host memory, could be fetched before
 * they land. Reading back a byte that was written after them cannot finish until they have. */
void kernargs_flush(volatile uint8_t *spare)
{
    cpu_store_fence();
    *spare = 0;
    cpu_full_fence();
    (void)*spare;
}

/* The chunks outgrow the CPU's nearest cache, and the next launch's lock or fence would wait for
 * each line that it writes. The CPU ignores this for memory behind the BAR. */
static void prefetch_next(const struct kernarg_buffer *buffer)
{
    const uint8_t *next = (const uint8_t *)align_up((uintptr_t)buffer->next, KERNARG_ALIGNMENT);
    for (size_t line = 0; line < USUAL_LINES; line++)
        cpu_prefetch_for_write(next + line * CACHE_LINE);
}

void *kernargs_place(struct kernarg_buffer *buffer, const struct dispatch *dispatch,
                     const hsa_queue_t *queue)
{
    uint8_t *arguments = (uint8_t *)align_up(
        (uintptr_t)buffer->next, max_u64(dispatch->argument_alignment, KERNARG_ALIGNMENT));
    uint8_t *payload = arguments + align_up(dispatch->argument_bytes, PAYLOAD_ALIGNMENT);
    uint8_t *spare = payload + dispatch->payload_bytes;
    if (UNLIKELY(spare >= buffer->chunk_end))
        return NULL;
    buffer->next = spare + 1;

    memcpy(arguments, dispatch->arguments, dispatch->argument_bytes);
    if (UNLIKELY(dispatch->queue_offset != NO_OFFSET))
        memcpy(arguments + dispatch->queue_offset, (const void *)&queue, sizeof(uint64_t));
    if (dispatch->payload_bytes > 0) {
        memcpy(payload, dispatch->payload, dispatch->payload_bytes);
        memcpy(arguments + dispatch->payload_offset, (const void *)&payload, sizeof(uint64_t));
    }
    if (buffer->crosses_pcie)
        kernargs_flush(spare);
    prefetch_next(buffer);
    return arguments;
}

uint32_t kernargs_choose_chunk(const struct kernarg_buffer *buffer, uint64_t reached)
{
    uint32_t soonest = buffer->chunk == 0;
    for (uint32_t chunk = 0; chunk < buffer->chunk_count && buffer->checkpoints[soonest] > reached;
         chunk++) {
        if (chunk != buffer->chunk && buffer->checkpoints[chunk] < buffer->checkpoints[soonest])
            soonest = chunk;
    }
    return soonest;
}

void kernargs_change_chunk(struct kernarg_buffer *buffer, uint32_t chunk, uint64_t checkpoint)
{
    buffer->checkpoints[buffer->chunk] = checkpoint;
    enter_chunk(buffer, chunk);
}
