#include "aql/kernarg.h"

#include "base/cpu.h"
#include "base/hsa/memory.h"
#include "base/log.h"
#include "base/settings.h"

#include <string.h>

#define PAYLOAD_ALIGNMENT 16
/* A few arguments and the hidden block. */
#define USUAL_LINES 5
#define PLAIN_CHUNKS KERNARG_CHUNK_LIMIT
#define PLAIN_CHUNK_BYTES (256 * KIB)
#define PAYLOAD_CHUNKS 2
#define PAYLOAD_CHUNK_BYTES MIB

_Static_assert(2 * KERNARG_LIMIT + SMALL_COPY_LIMIT <= PLAIN_CHUNK_BYTES,
               "any dispatch fits an empty chunk, however it is aligned");

bool kernargs_prefer_device(const struct agent *agent)
{
    uint32_t choice = setting_value(SETTING_DEVICE_KERNARGS);
    if (choice == SETTING_AUTOMATIC)
        choice = strncmp(agent->target.processor, "gfx94", 5) == 0 ||
                 strcmp(agent->target.processor, "gfx950") == 0;
    return choice && agent->large_bar;
}

static void *allocate_in_device(const struct agent *agent, size_t size)
{
    void *base = NULL;
    if (raw_allocate(agent, MEMORY_DEVICE, size, &base) != hipSuccess)
        return NULL;
    if (raw_open_to_cpu(agent, base) == hipSuccess)
        return base;
    raw_free(base);
    return NULL;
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
    /* A program that has filled the device can still launch, from host memory. */
    *base = kernargs_prefer_device(agent) ? allocate_in_device(agent, size) : NULL;
    *crosses_pcie = *base && !agent->xgmi_to_cpu;
    return *base ? hipSuccess : raw_allocate(agent, MEMORY_HOST_COARSE, size, base);
}

hipError_t kernargs_init(struct kernargs *kernargs, const struct agent *agent)
{
    void *base = NULL;
    bool crosses_pcie = false;
    const size_t plain_bytes = PLAIN_CHUNKS * PLAIN_CHUNK_BYTES;
    hipError_t error = kernargs_allocate(agent, plain_bytes + PAYLOAD_CHUNKS * PAYLOAD_CHUNK_BYTES,
                                         &base, &crosses_pcie);
    if (error)
        return error;
    kernargs->plain = (struct kernarg_buffer){.crosses_pcie = crosses_pcie,
                                              .chunk_count = PLAIN_CHUNKS,
                                              .chunk_bytes = PLAIN_CHUNK_BYTES,
                                              .base = base};
    kernargs->with_payloads = (struct kernarg_buffer){.crosses_pcie = crosses_pcie,
                                                      .chunk_count = PAYLOAD_CHUNKS,
                                                      .chunk_bytes = PAYLOAD_CHUNK_BYTES,
                                                      .base = (uint8_t *)base + plain_bytes};
    enter_chunk(&kernargs->plain, 0);
    enter_chunk(&kernargs->with_payloads, 0);
    return hipSuccess;
}

void kernargs_finish(struct kernargs *kernargs)
{
    raw_free(kernargs->plain.base);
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
