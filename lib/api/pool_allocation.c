#include "aql/fault.h"
#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/api/enqueue.h"
#include "lib/api/graph/alloc_node.h"
#include "lib/checks.h"
#include "lib/memory/allocate.h"
#include "lib/memory/pool_list.h"
#include "lib/memory/reclaim.h"
#include "pool/heap_pending.h"

/* These calls differ from the others in the error for a bad stream. */
static hipError_t resolve_stream(hipStream_t handle, struct stream **stream)
{
    hipError_t error = gate_resolve(handle, stream);
    if (UNLIKELY(error))
        return error == hipErrorContextIsDestroyed ? hipErrorInvalidHandle : error;
    return fault_check();
}

static COLD hipError_t wait_for_earlier_owner(struct stream *stream,
                                              const struct pool_request *request)
{
    struct operation wait = {.kind = OPERATION_WAIT,
                             .wait = {.points = {request->wait}, .count = 1}};
    struct allocation block;
    hipError_t error = gate_submit(stream, &wait, NULL);
    if (error && address_map_find((uintptr_t)request->pointer, &block))
        (void)pool_free(&block, request->wait);
    return error;
}

hipError_t allocation_submit(struct stream *stream, struct pool_entry *entry, size_t size,
                             void **pointer)
{
    hipError_t error = gate_check(stream);
    if (UNLIKELY(error || size == 0))
        return error;
    device_note_use(entry->device);
    /* The block may be one that this stream is still using, which hipFree must then wait for. */
    if (UNLIKELY(device_of(stream) != entry->device))
        device_note_sharers(entry->device, agent_bit(device_of(stream)->agent));

    struct pool_request request = {.taker = &stream->timeline, .size = size};
    error = pool_allocate(&entry->pool, &request);
    if (UNLIKELY(error))
        error = reclaim_for_pool(&entry->pool, &request, error);
    if (LIKELY(!error) && UNLIKELY(request.wait.timeline))
        error = wait_for_earlier_owner(stream, &request);
    if (LIKELY(!error))
        *pointer = request.pointer;
    return error;
}

hipError_t api_hipMallocAsync(void **pointer, size_t size, hipStream_t stream)
{
    if (!pointer)
        return fail_null(pointer);
    *pointer = NULL;
    struct stream *resolved = NULL;
    struct pool_entry *entry = NULL;
    hipError_t error = resolve_stream(stream, &resolved);
    if (!error)
        error = pools_current(device_of(resolved), &entry);
    return error ? error : enqueue_allocation(resolved, entry, size, pointer);
}

hipError_t api_hipMallocFromPoolAsync(void **pointer, size_t size, hipMemPool_t pool,
                                      hipStream_t stream)
{
    if (!pointer)
        return fail_null(pointer);
    *pointer = NULL;
    struct stream *resolved = NULL;
    struct pool_entry *entry = NULL;
    hipError_t error = pools_resolve(pool, &entry);
    if (!error)
        error = resolve_stream(stream, &resolved);
    if (!error && entry->role == POOL_IMPORTED)
        error =
            fail(hipErrorInvalidValue, "only the process that made a pool can allocate from it");
    return error ? error : enqueue_allocation(resolved, entry, size, pointer);
}

static hipError_t free_other_memory(void *pointer, struct stream *stream)
{
    if (allocation_is_of_graph(pointer))
        return allocation_free(pointer, stream);
    struct allocation block;
    struct point point;
    hipError_t error = memory_find_freeable(pointer, &block);
    if (!error)
        error = gate_position(stream, &point);
    if (error)
        return error;
    if (block.origin == ORIGIN_HEAP)
        return deferred_free(&block, point);
    /* Managed and imported memory is unmapped by the host, which must wait for its turn. */
    error = gate_synchronize(stream);
    return error ? error : memory_release(&block);
}

hipError_t free_submit(struct stream *stream, void *pointer)
{
    struct allocation block;
    struct point point;
    hipError_t error = gate_check(stream);
    if (UNLIKELY(error))
        return error;
    if (UNLIKELY(!address_map_find((uintptr_t)pointer, &block) || block.origin != ORIGIN_POOL ||
                 block.base != (uintptr_t)pointer))
        return free_other_memory(pointer, stream);
    error = gate_position(stream, &point);
    return error ? error : pool_free(&block, point);
}

hipError_t api_hipFreeAsync(void *pointer, hipStream_t stream)
{
    if (!pointer)
        return abi.frees_null_async ? hipSuccess : fail_null(pointer);
    struct stream *resolved = NULL;
    hipError_t error = resolve_stream(stream, &resolved);
    return error ? error : enqueue_free(resolved, pointer);
}
