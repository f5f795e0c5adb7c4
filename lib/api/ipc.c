#include "lib/abi/abi.h"
#include "lib/api.h"
#include "lib/api/checks.h"
#include "lib/peer.h"

#include <unistd.h>

enum {
    TICKET_MAGIC = 0x4151
};

/* What a hipIpcMemHandle_t holds. MPI libraries compare handles as bytes, so it has no padding. */
struct ticket {
    struct raw_export slab;
    uint64_t offset;
    uint64_t size;
    int32_t process;
    uint16_t magic;
    uint16_t kind; /* enum memory_kind */
};

_Static_assert(sizeof(struct ticket) == sizeof(hipIpcMemHandle_t), "a ticket fills a handle");

/* The handle of any pointer into an allocation opens as the allocation's start. */
hipError_t api_hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *pointer)
{
    if (!handle)
        return fail_null(handle);
    struct allocation allocation;
    if (!address_map_find((uintptr_t)pointer, &allocation) || allocation.origin != ORIGIN_HEAP ||
        memory_is_host((enum memory_kind)allocation.kind))
        return fail(hipErrorInvalidValue, "%p is not device memory that this process allocated",
                    pointer);

    struct ticket ticket = {.size = allocation.size,
                            .process = getpid(),
                            .magic = TICKET_MAGIC,
                            .kind = allocation.kind};
    hipError_t error = heap_export(&devices[allocation.device].heaps[allocation.kind], &allocation,
                                   &ticket.slab, &ticket.offset);
    if (!error)
        memcpy(handle, &ticket, sizeof(ticket));
    return error;
}

static hipError_t check_ticket(const struct ticket *ticket)
{
    if (ticket->magic != TICKET_MAGIC || ticket->kind >= MEMORY_KIND_COUNT ||
        memory_is_host((enum memory_kind)ticket->kind) || ticket->size == 0 ||
        ticket->size > ticket->slab.size || ticket->offset > ticket->slab.size - ticket->size)
        return fail(
            hipErrorInvalidValue,
            "the handle is not from hipIpcGetMemHandle in a process that also runs on Aquila");
    if (ticket->process == getpid())
        return fail(hipErrorInvalidContext, "a process cannot open its own handle");
    return hipSuccess;
}

static uint64_t with_its_peers(const struct device *device)
{
    uint64_t gpus = agent_bit(device->agent);
    for (uint32_t i = 0; i < agent_count; i++) {
        if (peer_is_reachable(&devices[i], device))
            gpus |= agent_bit(&agents[i]);
    }
    return gpus;
}

hipError_t api_hipIpcOpenMemHandle(void **pointer, hipIpcMemHandle_t handle, unsigned int flags)
{
    if (!pointer)
        return fail_null(pointer);
    /* The first headers of ABI 5 define that flag as zero. */
    if (flags != hipIpcMemLazyEnablePeerAccess && !(flags == 0 && abi.major == 5))
        return fail(hipErrorInvalidValue, "the flags must be hipIpcMemLazyEnablePeerAccess");
    struct ticket ticket;
    memcpy(&ticket, &handle, sizeof(ticket));
    void *mapping = NULL;
    hipError_t error = check_ticket(&ticket);
    if (!error)
        error = raw_import(&ticket.slab, with_its_peers(device_current()), &mapping);
    if (error)
        return error;

    /* Synchronous, since the program tells the other process when a copy returns. */
    struct allocation allocation = {
        .base = (uintptr_t)mapping + ticket.offset,
        .size = ticket.size,
        .mapping = mapping,
        .device = (uint8_t)this_thread.device,
        .kind = (uint8_t)ticket.kind,
        .origin = ORIGIN_IMPORTED,
        .traits = TRAIT_SYNCHRONOUS,
        .serial = allocation_next_serial(),
    };
    error = address_map_insert(&allocation);
    if (error) {
        raw_close_import(mapping);
        return error;
    }
    /* The other process wrote it from outside any of our rings. */
    fence_begin_epoch();
    *pointer = (void *)allocation.base;
    return hipSuccess;
}

hipError_t api_hipIpcCloseMemHandle(void *pointer)
{
    struct allocation allocation;
    if (!address_map_find((uintptr_t)pointer, &allocation) ||
        allocation.origin != ORIGIN_IMPORTED || allocation.base != (uintptr_t)pointer)
        return fail(hipErrorInvalidValue, "%p is not from hipIpcOpenMemHandle, or it was closed",
                    pointer);
    hipError_t error = devices_synchronize(with_its_peers(&devices[allocation.device]));
    if (error)
        return error;
    if (!address_map_remove(allocation.base))
        return fail(hipErrorInvalidValue, "another thread closed %p first", pointer);
    raw_close_import(allocation.mapping);
    return hipSuccess;
}
