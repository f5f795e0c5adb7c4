/* A ring's kernel arguments: chunks that are filled in turn, each reused only after its checkpoint.
 */
#ifndef AQL_KERNARG_H
#define AQL_KERNARG_H

#include "aql/operation.h"

#define KERNARG_CHUNK_LIMIT 8

/* A GPU cache line. Were one shared, the earlier kernel would cache the later one's arguments
 * before they are written. */
#define KERNARG_ALIGNMENT 128

struct kernarg_buffer {
    uint8_t *next;
    uint8_t *chunk_end;
    bool crosses_pcie;
    uint32_t chunk;
    uint32_t chunk_count;
    uint32_t chunk_bytes;
    uint8_t *base;
    /* The position of the system-scope barrier after each chunk's last use. Both kinds of memory
     * are cached by the GPU, so the chunk is free only once that barrier has invalidated L2. */
    uint64_t checkpoints[KERNARG_CHUNK_LIMIT];
};

/* Small chunks stay in the CPU's cache. Uploads would fill one too soon, and each checkpoint costs
 * the GPU two system fences, so they have large ones. */
struct kernargs {
    struct kernarg_buffer plain;
    struct kernarg_buffer with_payloads;
};

/* Whether this GPU's arguments belong in its own memory. */
bool kernargs_prefer_device(const struct agent *agent);

/* Memory for arguments. It goes back with raw_free. */
hipError_t kernargs_allocate(const struct agent *agent, size_t size, void **base,
                             bool *crosses_pcie);

/* Returns once what this thread wrote across PCIe has landed. `spare` is an unused byte there. */
void kernargs_flush(volatile uint8_t *spare);

hipError_t kernargs_init(struct kernargs *kernargs, const struct agent *agent);
void kernargs_finish(struct kernargs *kernargs);

static inline struct kernarg_buffer *kernargs_buffer_for(struct kernargs *kernargs,
                                                         const struct dispatch *dispatch)
{
    return dispatch->payload_bytes > 0 ? &kernargs->with_payloads : &kernargs->plain;
}

/* Returns where the arguments now are, ready for the GPU, or NULL if the chunk has no room. */
void *kernargs_place(struct kernarg_buffer *buffer, const struct dispatch *dispatch,
                     const hsa_queue_t *queue);

/* The first chunk that is free when the ring has released `reached`, so that few are in use while
 * the GPU keeps up. Failing that, the next to be free. */
uint32_t kernargs_choose_chunk(const struct kernarg_buffer *buffer, uint64_t reached);

/* `checkpoint` is the position of the barrier that ends the current chunk. */
void kernargs_change_chunk(struct kernarg_buffer *buffer, uint32_t chunk, uint64_t checkpoint);

#endif
