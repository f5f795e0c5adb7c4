/* Lets the kernels of one device use the memory of another. Copies need no such permission. */
#ifndef LIB_MEMORY_PEER_H
#define LIB_MEMORY_PEER_H

#include "lib/device/device.h"

static inline bool peer_is_reachable(const struct device *accessor, const struct device *owner)
{
    return accessor != owner && agent_can_reach(accessor->agent, owner->agent);
}

uint64_t peers_that_reach(const struct device *owner);

hipError_t peer_enable(const struct device *accessor, struct device *owner);
hipError_t peer_disable(const struct device *accessor, struct device *owner);
void peer_disable_all(const struct device *accessor);

#endif
