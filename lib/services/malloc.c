#include "lib/services/malloc.h"

#include "base/hsa/memory.h"
#include "base/log.h"
#include "base/pointer_map.h"
#include "graph/gate.h"

#define HEAP_BYTES (128 * KIB)
/* The device finds a block's slab by rounding its address down. */
#define SLAB_BYTES (2 * MIB)
#define LARGEST_REQUEST (1024 * GIB)

_Static_assert(HEAP_BYTES <= STAGING_BYTES, "one staging buffer clears the heap");

/* From an address that a kernel holds to ROCr's allocation. */
static struct pointer_map granted;

/* By an engine, since every ring may be taken up by a kernel that waits for this launch. */
static hipError_t clear(struct device *device, void *heap)
{
    struct stream *stream = NULL;
    struct staging_buffer *zeros = NULL;
    struct point done = {0};
    hipError_t error =
        stream_create(&device->streams, hipStreamNonBlocking, PRIORITY_NORMAL, &stream);
    if (error)
        return error;
    error = staging_acquire(&device->gpu.staging, &stream->timeline, &zeros);
    if (!error) {
        memset(zeros->memory, 0, HEAP_BYTES);
        struct copy copy = {.to.address = (uintptr_t)heap,
                            .from.address = (uintptr_t)zeros->memory,
                            .extent.size = {HEAP_BYTES, 1, 1},
                            .method = COPY_BY_ENGINE,
                            .to_owner = device->agent};
        error =
            gate_submit(stream, &(struct operation){.kind = OPERATION_COPY, .copy = copy}, &done);
    }
    staging_return(&device->gpu.staging, zeros, done);
    hipError_t completion = stream_destroy(stream);
    return error ? error : completion;
}

hipError_t malloc_create_heap(struct device *device, void **heap)
{
    void *memory = NULL;
    hipError_t error = raw_allocate(device->agent, MEMORY_DEVICE, HEAP_BYTES, &memory);
    if (!error)
        error = clear(device, memory);
    if (error)
        raw_free(memory);
    else
        *heap = memory;
    return error;
}

static uintptr_t grant(const struct agent *agent, uint64_t size)
{
    uint64_t alignment = size == SLAB_BYTES ? SLAB_BYTES : 1;
    void *base = NULL;
    if (size == 0 || size > LARGEST_REQUEST || raw_allocate(agent, MEMORY_DEVICE, size, &base))
        return 0;
    /* ROCr aligns a slab by itself as a rule, but does not promise to. */
    if ((uintptr_t)base % alignment != 0) {
        raw_free(base);
        if (raw_allocate(agent, MEMORY_DEVICE, size + alignment, &base))
            return 0;
    }
    uintptr_t address = align_up((uintptr_t)base, alignment);
    if (pointer_map_set(&granted, (const void *)address, base))
        return address;
    raw_free(base);
    return 0;
}

void malloc_serve(const struct agent *agent, uint64_t words[2])
{
    const void *address = (const void *)words[0];
    if (!address) {
        words[0] = grant(agent, words[1]);
        return;
    }
    void *base = pointer_map_get(&granted, address);
    if (!base)
        log_line(
            LOG_NOTICE,
            "a kernel freed %p, which did not come from malloc on the device or was freed before",
            address);
    pointer_map_set(&granted, address, NULL);
    raw_free(base);
}
