/* A ring's kernel arguments: chunks that are filled in turn, each reused only after its checkpoint.
 *
 * The side that has time to spare pays for the link. Arguments in host memory cost the GPU a read
 * across it, and arguments in device memory cost the host one, to flush them. */
#ifndef AQL_KERNARG_H
#define AQL_KERNARG_H

#include "aql/fence.h"
#include "aql/operation.h"

#define KERNARG_CHUNK_LIMIT 8

/* If two dispatches shared a line, the earlier kernel would cache the later one's arguments before
 * they are written. */
#define KERNARG_ALIGNMENT GPU_CACHE_LINE

struct kernarg_buffer {
    uint8_t *next;
    uint8_t *chunk_end;
    bool crosses_pcie;
    uint32_t chunk;
    uint32_t chunk_count;
    uint32_t chunk_bytes;
    uint8_t *base;
    /* The position of the system-scope barrier after each chunk's last use. The GPU caches host and
     * device memory alike, so the chunk is free only once that barrier has invalidated L2. */
    uint64_t checkpoints[KERNARG_CHUNK_LIMIT];
};

/* The buffers in one kind of memory. Small chunks stay in the CPU's cache. Uploads would fill one
 * too soon, and each checkpoint costs the GPU two system fences, so they have large ones. */
struct kernarg_memory {
    struct kernarg_buffer plain;
    struct kernarg_buffer with_payloads;
};

/* How much work a ring has in hand. */
enum backlog {
    BACKLOG_NONE,  /* The host has seen it drain, so the next launch's latency counts. */
    BACKLOG_SHORT, /* The GPU keeps up, so the host's time counts. */
    BACKLOG_LONG,  /* The GPU is behind, so its time counts. */
    BACKLOG_COUNT,
};

struct kernargs {
    struct kernarg_memory *for_backlog[BACKLOG_COUNT];
    struct kernarg_memory in_device;
    struct kernarg_memory in_host;
};

bool kernargs_prefer_device(const struct agent *agent, enum backlog backlog);

/* Allocates memory for a graph's arguments, which are flushed once and read at every launch, and so
 * go to the device if they can. It goes back with raw_free. */
hipError_t kernargs_allocate(const struct agent *agent, size_t size, void **base,
                             bool *crosses_pcie);

/* Returns once what this thread wrote across PCIe has landed. `spare` is an unused byte there. */
void kernargs_flush(volatile uint8_t *spare);

hipError_t kernargs_init(struct kernargs *kernargs, const struct agent *agent);
void kernargs_finish(struct kernargs *kernargs);

static inline struct kernarg_buffer *kernargs_buffer_for(struct kernargs *kernargs,
                                                         enum backlog backlog,
                                                         const struct dispatch *dispatch)
{
    struct kernarg_memory *memory = kernargs->for_backlog[backlog];
    return dispatch->payload_bytes > 0 ? &memory->with_payloads : &memory->plain;
}

/* Returns where the arguments now are, ready for the GPU, or NULL if the chunk has no room. */
void *kernargs_place(struct kernarg_buffer *buffer, const struct dispatch *dispatch,
                     const hsa_queue_t *queue);

/* Returns the first chunk that is free when the ring has released `reached`, so that few are in use
 * while the GPU keeps up. If none is free, it returns the chunk that will be free soonest. */
uint32_t kernargs_choose_chunk(const struct kernarg_buffer *buffer, uint64_t reached);

/* `checkpoint` is the position of the barrier that ends the current chunk. */
void kernargs_change_chunk(struct kernarg_buffer *buffer, uint32_t chunk, uint64_t checkpoint);

#endif
