/* Checks of the pointers that programs pass to copies and fills. */
#ifndef LIB_MEMORY_RANGE_H
#define LIB_MEMORY_RANGE_H

#include "lib/memory/reservation.h"

/* A range as a program gave it, and what it lies in. */
struct range {
    uintptr_t address; /* for kernels and engines, if it is known */
    uintptr_t host_address;
    bool is_known; /* otherwise it is pageable host memory */
    struct allocation allocation;
    struct permissions permissions; /* for ORIGIN_RESERVED */
};

/* Refuses a null pointer, and a range that leaves its allocation. `role` names it in the message.
 */
hipError_t range_resolve(const void *pointer, size_t size, const char *role, struct range *range);

/* The same, for a range that is to be written. */
hipError_t range_resolve_writable(const void *pointer, size_t size, const char *role,
                                  struct range *range);

/* The GPU whose own memory it is, or NULL for host memory. For mapped memory, one with access. */
static inline const struct agent *range_owner(const struct range *range)
{
    return range->is_known && !memory_is_host((enum memory_kind)range->allocation.kind)
               ? &agents[range->allocation.device]
               : NULL;
}

/* Whether the program wants the synchronous calls to be so for device memory too. */
static inline bool range_is_synchronous(const struct range *range)
{
    return range->is_known && range->allocation.traits & TRAIT_SYNCHRONOUS;
}

/* Whether kernels of `accessor` could use a known range, and making it so. */
bool range_can_be_shared(const struct range *range, const struct agent *accessor);
hipError_t range_share(const struct range *range, const struct agent *accessor);

#endif
