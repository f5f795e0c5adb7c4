/* The one map that says what any address is. Readers take no lock. */
#ifndef BASE_HSA_ADDRESS_MAP_H
#define BASE_HSA_ADDRESS_MAP_H

#include "base/hsa/agent.h"

enum allocation_origin {
    ORIGIN_HEAP,   /* hipMalloc and hipHostMalloc */
    ORIGIN_MODULE, /* a variable in a code object */
};

struct allocation {
    uintptr_t base;
    size_t size;
    void *owner;    /* for ORIGIN_HEAP, the block */
    uint32_t flags; /* as the program gave them */
    uint8_t device;
    uint8_t kind;   /* enum memory_kind */
    uint8_t origin; /* enum allocation_origin */
};

/* The range must not overlap another. */
hipError_t address_map_insert(const struct allocation *allocation);

/* Of racing removals of one base, one succeeds. */
bool address_map_remove(uintptr_t base);

/* Copies out the allocation that holds `address`. */
bool address_map_find(uintptr_t address, struct allocation *allocation);

#endif
