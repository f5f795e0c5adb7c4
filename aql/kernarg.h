/* A ring's kernel arguments: a circle of chunks, each reused only after its checkpoint. */
#ifndef AQL_KERNARG_H
#define AQL_KERNARG_H

#include "aql/operation.h"

/* A checkpoint costs the GPU two system fences, so a chunk is large enough for hundreds of small
 * uploads. */
#define KERNARG_CHUNKS 3
#define KERNARG_CHUNK_BYTES MIB

/* A GPU cache line. Were one shared, the earlier kernel would cache the later one's arguments
 * before they are written. */
#define KERNARG_ALIGNMENT 128

struct kernargs {
    uint8_t *next;
    uint8_t *chunk_end;
    bool crosses_pcie;
    uint32_t chunk;
    uint8_t *base;
    /* The position of the system-scope barrier after each chunk's last use. Both kinds of memory
     * are cached by the GPU, so the chunk is free only once that barrier has invalidated L2. */
    uint64_t checkpoints[KERNARG_CHUNKS];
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

/* Returns where the arguments now are, ready for the GPU, or NULL if the chunk has no room. */
void *kernargs_place(struct kernargs *kernargs, const struct dispatch *dispatch,
                     const hsa_queue_t *queue);

/* The position that must be released before kernargs_next_chunk. */
static inline uint64_t kernargs_next_checkpoint(const struct kernargs *kernargs)
{
    return kernargs->checkpoints[(kernargs->chunk + 1) % KERNARG_CHUNKS];
}

/* `checkpoint` is the position of the barrier that ends the current chunk. */
void kernargs_next_chunk(struct kernargs *kernargs, uint64_t checkpoint);

#endif
