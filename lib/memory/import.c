#include "lib/memory/import.h"

#include "base/checker.h"
#include "base/recorder.h"
#include "lib/memory/peer.h"

uint64_t import_gpus(const struct device *device)
{
    return agent_bit(device->agent) | peers_that_reach(device);
}

hipError_t import_enter(const struct device *device, struct allocation *allocation)
{
    const struct agent *owner = raw_owner(allocation->mapping);
    if (!owner || !(import_gpus(device) & agent_bit(owner))) {
        owner = device->agent;
        allocation->traits |= TRAIT_OWNER_UNKNOWN;
    }
    /* Copies to it are synchronous, since the program tells the owner when one returns. */
    allocation->traits |= TRAIT_SYNCHRONOUS;
    allocation->importer = (uint8_t)device->agent->ordinal;
    allocation->device = (uint8_t)owner->ordinal;
    allocation->serial = allocation_next_serial();
    hipError_t error = address_map_insert(allocation);
    if (error)
        return error;
    /* The owner wrote it from outside any of our rings. */
    fence_begin_epoch(UINT64_MAX);
    recorder_note_obtained((void *)allocation->base, allocation->size, allocation->importer,
                           allocation->kind);
    recorder_note_sharing();
    checker_note_block(allocation);
    return hipSuccess;
}
