#include "lib/memory/ipc_mem.h"

#include "base/log.h"
#include "lib/memory/peer.h"

#include <unistd.h>

enum {
    TICKET_MAGIC = 0x4151
};

/* MPI libraries compare handles as bytes, so it has no padding. */
struct ticket {
    struct raw_export slab;
    uint64_t offset;
    uint64_t size;
    int32_t process;
    uint16_t magic;
    uint16_t kind; /* enum memory_kind */
};

_Static_assert(sizeof(struct ticket) == TICKET_BYTES, "a ticket fills a handle");

hipError_t ticket_issue(const struct allocation *block, void *bytes)
{
    struct ticket ticket = {
        .size = block->size, .process = getpid(), .magic = TICKET_MAGIC, .kind = block->kind};
    hipError_t error = slab_export(block, &ticket.slab, &ticket.offset);
    if (!error)
        memcpy(bytes, &ticket, sizeof(ticket));
    return error;
}

static bool read_ticket(const void *bytes, struct ticket *ticket)
{
    memcpy(ticket, bytes, sizeof(*ticket));
    return ticket->magic == TICKET_MAGIC && ticket->kind < MEMORY_KIND_COUNT &&
           !memory_is_host((enum memory_kind)ticket->kind) && ticket->size > 0 &&
           ticket->size <= ticket->slab.size && ticket->offset <= ticket->slab.size - ticket->size;
}

bool ticket_is_own(const void *bytes)
{
    struct ticket ticket;
    return read_ticket(bytes, &ticket) && ticket.process == getpid();
}

hipError_t ticket_redeem(const void *bytes, struct device *device, uint8_t traits, void **pointer)
{
    struct ticket ticket;
    if (!read_ticket(bytes, &ticket))
        return fail(hipErrorInvalidValue,
                    "the handle was not exported by a process that also runs on Aquila");
    void *mapping = NULL;
    uint64_t peers = peers_that_reach(device);
    hipError_t error = raw_import(&ticket.slab, agent_bit(device->agent) | peers, &mapping);
    if (error)
        return error;

    /* Synchronous, since the program tells the other process when a copy returns. */
    struct allocation allocation = {
        .base = (uintptr_t)mapping + ticket.offset,
        .size = ticket.size,
        .mapping = mapping,
        .device = (uint8_t)device->agent->ordinal,
        .kind = (uint8_t)ticket.kind,
        .origin = ORIGIN_IMPORTED,
        .traits = traits | TRAIT_SYNCHRONOUS,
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
