/* The one map that says what any address is. Readers take no lock. */
#ifndef BASE_HSA_ADDRESS_MAP_H
#define BASE_HSA_ADDRESS_MAP_H

#include "base/hsa/agent.h"
#include "base/log.h"

struct lock;

enum allocation_origin {
    ORIGIN_HEAP,           /* hipMalloc and hipHostMalloc */
    ORIGIN_POOL,           /* hipMallocAsync */
    ORIGIN_MODULE,         /* a variable in a code object */
    ORIGIN_SHARED_VIRTUAL, /* host pages that the driver migrates */
    ORIGIN_REGISTERED,     /* the program's own pages, at the host's address */
    ORIGIN_REGISTERED_GPU, /* the same pages at the GPUs' address, if that is another */
    ORIGIN_IMPORTED,       /* device memory of another process */
    ORIGIN_RESERVED,       /* hipMemAddressReserve, whatever is mapped there */
};

enum allocation_trait {
    TRAIT_PROGRAMS = 1, /* the program asked for it, and may free it */
    TRAIT_MANAGED = 2,
    TRAIT_SYNCHRONOUS = 4, /* HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS */
    TRAIT_CONTIGUOUS = 8,  /* in physical memory, as far as the driver can manage */
};

struct allocation {
    uintptr_t base;
    size_t size;
    union {
        void *owner;    /* the block, or for ORIGIN_RESERVED the reservation */
        uintptr_t twin; /* for registered memory, its base as the other side sees it */
        void *mapping;  /* for ORIGIN_IMPORTED, the start of the exporter's slab */
    };
    struct lock *guard; /* for a block, the lock of its heap or pool */
    uint32_t flags;     /* as the program gave them */
    uint8_t device;
    uint8_t kind;    /* enum memory_kind */
    uint8_t origin;  /* enum allocation_origin */
    uint8_t traits;  /* enum allocation_trait */
    uint64_t serial; /* tells it from earlier allocations at the same address */
};

/* Returns the first of that many. */
uint64_t allocation_take_serials(uint64_t count);

static inline uint64_t allocation_next_serial(void)
{
    return allocation_take_serials(1);
}

static inline bool allocation_is_in_slab(const struct allocation *allocation)
{
    return allocation->origin == ORIGIN_HEAP || allocation->origin == ORIGIN_POOL;
}

/* Where kernels, and where the host, find the byte at `address` in the allocation. */
static inline uintptr_t allocation_for_gpu(const struct allocation *allocation, uintptr_t address)
{
    return allocation->origin == ORIGIN_REGISTERED ? allocation->twin + (address - allocation->base)
                                                   : address;
}

static inline uintptr_t allocation_for_host(const struct allocation *allocation, uintptr_t address)
{
    return allocation->origin == ORIGIN_REGISTERED_GPU
               ? allocation->twin + (address - allocation->base)
               : address;
}

/* For an address that the map does not hold, and for a block that a racing free has removed. */
#define fail_not_allocated(error, pointer) \
    fail(error, "%p was not allocated by HIP, or it has been freed", (const void *)(pointer))
#define fail_freed_meanwhile(allocation) \
    fail(hipErrorInvalidValue, "another thread freed %p first", (void *)(allocation)->base)

/* The range must not overlap another. */
hipError_t address_map_insert(const struct allocation *allocation);

/* Of racing removals of one base, one succeeds. */
bool address_map_remove(uintptr_t base);

/* The same, but not of a later allocation at that base. */
bool address_map_remove_same(const struct allocation *allocation);

/* Copies out the allocation that holds `address`. */
bool address_map_find(uintptr_t address, struct allocation *allocation);

/* Copies out the allocation with the greatest base that is not above `address`. */
bool address_map_find_below(uintptr_t address, struct allocation *allocation);

/* Copies out the allocation with the least base that is above `address`. It is slow. */
bool address_map_find_above(uintptr_t address, struct allocation *allocation);

/* Copies out the newest of the last 256 removed allocations that held `address`. What its pointers
 * lead to is gone. */
bool address_map_find_freed(uintptr_t address, struct allocation *allocation);

/* Sets or clears a trait of the allocation that holds `address`, if one does. */
bool address_map_set_trait(uintptr_t address, enum allocation_trait trait, bool value);

#endif
