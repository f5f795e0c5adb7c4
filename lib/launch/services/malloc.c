#include "lib/launch/services/malloc.h"

#include "base/hsa/memory.h"
#include "base/log.h"
#include "base/pointer_map.h"
#include "graph/stream/gate.h"
#include "lib/memory/reclaim.h"
#include "pool/tlsf.h"

#include <stdlib.h>

#define HEAP_BYTES (128 * KIB)
/* The device finds a block's slab by rounding its address down. */
#define SLAB_BYTES (2 * MIB)
/* The device takes any address that is not aligned to this for a part of one of its slabs. */
#define BLOCK_ALIGNMENT (4 * KIB)
#define LARGEST_REQUEST (1024 * GIB)

_Static_assert(HEAP_BYTES <= STAGING_BYTES, "one staging buffer clears the heap");

/* What hipLimitMallocHeapSize sets aside on each GPU. */
static struct tlsf *_Atomic reserves[AGENT_LIMIT];

/* The keys are the addresses that kernels hold. `carved` gives the zone of one that came from a
 * reserve, and `granted` gives ROCr's allocation for any other. */
static struct pointer_map carved;
static struct pointer_map granted;

/* A copy engine clears the heap, since every ring may be busy with a kernel that waits for this
 * launch. */
static hipError_t clear(struct device *device, void *heap)
{
    struct stream *stream = NULL;
    struct staging_buffer *zeros = NULL;
    struct point done = {0};
    hipError_t error = stream_create_private(&device->streams, &stream);
    if (error)
        return error;
    error = staging_acquire(&device->gpu.staging, &stream->timeline, false, &zeros);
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

static bool allocate(const struct agent *agent, uint64_t size, void **base)
{
    return !raw_allocate(agent, MEMORY_DEVICE, size, base) ||
           (reclaim_idle(&devices[agent->ordinal].heaps[MEMORY_DEVICE]) &&
            !raw_allocate(agent, MEMORY_DEVICE, size, base));
}

/* Returns the aligned address within `*base`, or zero. */
static uintptr_t allocate_aligned(const struct agent *agent, uint64_t size, uint64_t alignment,
                                  void **base)
{
    if (!allocate(agent, size, base))
        return 0;
    /* ROCr aligns a slab by itself as a rule, but does not promise to. */
    if ((uintptr_t)*base % alignment != 0) {
        raw_free(*base);
        if (!allocate(agent, size + alignment, base))
            return 0;
    }
    return align_up((uintptr_t)*base, alignment);
}

/* Many kernels that could call malloc never do, so they run even if this fails. */
static void set_aside(const struct agent *agent, uint64_t size)
{
    void *base = NULL;
    struct tlsf *reserve = calloc(1, sizeof(*reserve));
    uintptr_t address =
        reserve && tlsf_reserve(reserve) ? allocate_aligned(agent, size, SLAB_BYTES, &base) : 0;
    if (address) {
        tlsf_add_zone(reserve, address, size, reserve);
        /* Release pairs with the acquire in malloc_serve. */
        atomic_store_explicit(&reserves[agent->ordinal], reserve, memory_order_release);
        return;
    }
    log_line(LOG_NOTICE,
             "device %u has no room to set aside the %zu bytes of hipLimitMallocHeapSize; malloc "
             "in kernels gets what is free at the time",
             agent->ordinal, size);
    if (reserve)
        tlsf_finish(reserve);
    free(reserve);
}

hipError_t malloc_create_heap(struct device *device, void **heap)
{
    void *memory = NULL;
    hipError_t error = raw_allocate(device->agent, MEMORY_DEVICE, HEAP_BYTES, &memory);
    if (!error)
        error = clear(device, memory);
    if (error) {
        raw_free(memory);
        return error;
    }
    uint64_t limit = atomic_load_explicit(&device->heap_bytes, memory_order_relaxed);
    if (limit > 0)
        set_aside(device->agent, align_up(limit, SLAB_BYTES));
    *heap = memory;
    return hipSuccess;
}

static uintptr_t carve(struct tlsf *reserve, uint64_t size, uint64_t alignment)
{
    struct hole *hole = tlsf_find(reserve, size);
    if (hole && hole->address % alignment != 0)
        hole = tlsf_find(reserve, size + alignment);
    if (!hole || !tlsf_reserve(reserve))
        return 0;
    struct zone *zone = hole->zone;
    uintptr_t address = align_up(hole->address, alignment);
    size_t gap = address - hole->address;
    if (gap > 0)
        tlsf_take(reserve, hole, gap, TLSF_BLANK_LABEL);
    bool has_room = tlsf_reserve(reserve) && pointer_map_set(&carved, (const void *)address, zone);
    if (has_room)
        tlsf_take(reserve, hole, size, TLSF_BLANK_LABEL);
    if (gap > 0)
        tlsf_free(reserve, zone, address - gap);
    return has_room ? address : 0;
}

/* As with stock HIP, the limit is no ceiling: past the reserve, the heap grows. */
static uintptr_t grant(const struct agent *agent, struct tlsf *reserve, uint64_t size)
{
    if (size == 0 || size > LARGEST_REQUEST)
        return 0;
    uint64_t alignment = size == SLAB_BYTES ? SLAB_BYTES : BLOCK_ALIGNMENT;
    uintptr_t address = reserve ? carve(reserve, align_up(size, BLOCK_ALIGNMENT), alignment) : 0;
    if (address)
        return address;
    void *base = NULL;
    address = allocate_aligned(agent, size, alignment, &base);
    if (!address || pointer_map_set(&granted, (const void *)address, base))
        return address;
    raw_free(base);
    return 0;
}

static void take_back(struct tlsf *reserve, const void *address)
{
    struct zone *zone = pointer_map_get(&carved, address);
    void *base = pointer_map_get(&granted, address);
    if (zone && reserve && zone->owner == reserve) {
        pointer_map_set(&carved, address, NULL);
        tlsf_free(reserve, zone, (uintptr_t)address);
    } else if (base) {
        pointer_map_set(&granted, address, NULL);
        raw_free(base);
    } else {
        log_line(
            LOG_NOTICE,
            "a kernel freed %p, which did not come from malloc on its device or was freed before",
            address);
    }
}

void malloc_serve(const struct agent *agent, uint64_t words[2])
{
    /* Acquire pairs with the release in set_aside. */
    struct tlsf *reserve = atomic_load_explicit(&reserves[agent->ordinal], memory_order_acquire);
    if (words[0])
        take_back(reserve, (const void *)words[0]);
    else
        words[0] = grant(agent, reserve, words[1]);
}
