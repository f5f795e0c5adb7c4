#include "aql/kernarg.h"

#include "base/cpu.h"
#include "base/hsa/memory.h"
#include "base/log.h"
#include "base/settings.h"

#include <string.h>

#define PAYLOAD_ALIGNMENT 16
/* A few arguments and the hidden block. */
#define USUAL_LINES 5
#define ARENA_BYTES (KERNARG_CHUNKS * KERNARG_CHUNK_BYTES)

_Static_assert(2 * KERNARG_LIMIT + SMALL_COPY_LIMIT <= KERNARG_CHUNK_BYTES,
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

static void enter_chunk(struct kernargs *kernargs, uint32_t chunk)
{
    kernargs->chunk = chunk;
    kernargs->next = kernargs->base + chunk * KERNARG_CHUNK_BYTES;
    kernargs->chunk_end = kernargs->next + KERNARG_CHUNK_BYTES;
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
    hipError_t error = kernargs_allocate(agent, ARENA_BYTES, &base, &crosses_pcie);
    if (error)
        return error;
    *kernargs = (struct kernargs){.base = base, .crosses_pcie = crosses_pcie};
    enter_chunk(kernargs, 0);
    return hipSuccess;
}

void kernargs_finish(struct kernargs *kernargs)
{
    raw_free(kernargs->base);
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

/* The circle outgrows the CPU's own caches, and the next launch's lock or fence would wait for each
 * line that it writes. The CPU ignores this for memory behind the BAR. */
static void prefetch_next(const struct kernargs *kernargs)
{
    const uint8_t *next = (const uint8_t *)align_up((uintptr_t)kernargs->next, KERNARG_ALIGNMENT);
    for (size_t line = 0; line < USUAL_LINES; line++)
        cpu_prefetch_for_write(next + line * CACHE_LINE);
}

void *kernargs_place(struct kernargs *kernargs, const struct dispatch *dispatch,
                     const hsa_queue_t *queue)
{
    uint8_t *arguments = (uint8_t *)align_up(
        (uintptr_t)kernargs->next, max_u64(dispatch->argument_alignment, KERNARG_ALIGNMENT));
    uint8_t *payload = arguments + align_up(dispatch->argument_bytes, PAYLOAD_ALIGNMENT);
    uint8_t *spare = payload + dispatch->payload_bytes;
    if (UNLIKELY(spare >= kernargs->chunk_end))
        return NULL;
    kernargs->next = spare + 1;

    memcpy(arguments, dispatch->arguments, dispatch->argument_bytes);
    if (UNLIKELY(dispatch->queue_offset != NO_OFFSET))
        memcpy(arguments + dispatch->queue_offset, (const void *)&queue, sizeof(uint64_t));
    if (dispatch->payload_bytes > 0) {
        memcpy(payload, dispatch->payload, dispatch->payload_bytes);
        memcpy(arguments + dispatch->payload_offset, (const void *)&payload, sizeof(uint64_t));
    }
    if (kernargs->crosses_pcie)
        kernargs_flush(spare);
    prefetch_next(kernargs);
    return arguments;
}

void kernargs_next_chunk(struct kernargs *kernargs, uint64_t checkpoint)
{
    kernargs->checkpoints[kernargs->chunk] = checkpoint;
    enter_chunk(kernargs, (kernargs->chunk + 1) % KERNARG_CHUNKS);
}
