#include "lib/memory/out_of_memory.h"

#include "base/log.h"
#include "graph/memory/graph_alloc.h"
#include "lib/memory/allocate.h"
#include "lib/memory/pool_list.h"

#include <inttypes.h>

struct amount {
    char text[24];
};

/* Whole numbers make the tenths, since the program's locale may have another decimal point. */
static struct amount amount_of(uint64_t bytes)
{
    struct amount amount;
    uint64_t unit = bytes >= GIB ? GIB : MIB;
    uint64_t tenths = (bytes * 10 + unit / 2) / unit;
    text_append(&TEXT_BUFFER(amount.text), "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10,
                unit == GIB ? "GiB" : "MiB");
    return amount;
}

static uint64_t bytes_in_heaps(struct device *device, bool is_on_host)
{
    uint64_t bytes = 0;
    for (uint32_t kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        if (memory_is_host((enum memory_kind)kind) == is_on_host)
            bytes += heap_held_bytes(&device->heaps[kind]);
    }
    return bytes;
}

static hipError_t explain_for_host(const char *size)
{
    uint64_t held = 0;
    for (uint32_t i = 0; i < agent_count; i++)
        held += bytes_in_heaps(&devices[i], true);
    return fail(hipErrorOutOfMemory,
                "cannot allocate %s bytes of pinned host memory; hipHostMalloc holds %s", size,
                amount_of(held).text);
}

static hipError_t explain_for_device(struct device *device, const char *size)
{
    uint32_t ordinal = device->agent->ordinal;
    size_t available = 0;
    if (memory_available(device, &available))
        return fail(hipErrorOutOfMemory, "cannot allocate %s bytes on device %u", size, ordinal);
    uint64_t used = device->properties.totalGlobalMem - available;
    uint64_t used_in_pools = 0;
    uint64_t pools = 0;
    pools_usage(device, false, &used_in_pools, &pools);
    uint64_t graphs = graph_memory_statistic(ordinal, hipGraphMemAttrReservedMemCurrent);
    uint64_t lent = graph_memory_bytes_in_heap(ordinal);
    uint64_t heaps = max_u64(bytes_in_heaps(device, false), lent) - lent;
    return fail(hipErrorOutOfMemory,
                "cannot allocate %s bytes on device %u, which has %s free and %s in use: hipMalloc "
                "holds %s, pools hold %s (%s of it allocated), graphs hold %s, and %s is with "
                "hipMemCreate, code, queues or other processes",
                size, ordinal, amount_of(available).text, amount_of(used).text,
                amount_of(heaps).text, amount_of(pools).text, amount_of(used_in_pools).text,
                amount_of(graphs).text,
                amount_of(used - min_u64(used, heaps + pools + graphs)).text);
}

hipError_t out_of_memory_explain(hipError_t error, const struct heap *heap, size_t size)
{
    if (error != hipErrorOutOfMemory || strcmp(failure_message(), NO_HOST_MEMORY) == 0)
        return error;
    char asked[32];
    text_append_number(&TEXT_BUFFER(asked), size);
    return memory_is_host(heap->kind) ? explain_for_host(asked)
                                      : explain_for_device(&devices[heap->agent->ordinal], asked);
}
