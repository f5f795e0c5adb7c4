/* Allocation and freeing across devices, and checks of the pointers that programs pass. */
#ifndef LIB_MEMORY_H
#define LIB_MEMORY_H

#include "lib/device.h"

/* As heap_allocate_with_traits, but it reclaims memory before it fails, and so may wait. */
hipError_t memory_take(struct heap *heap, size_t size, uint32_t flags, uint8_t traits,
                       void **pointer);

/* Zero bytes give a null pointer. So does a failure. */
hipError_t memory_allocate(struct device *device, enum memory_kind kind, size_t size,
                           uint32_t flags, void **pointer);

/* Where the driver cannot migrate pages, it is pinned host memory. `size` is not zero. */
hipError_t memory_allocate_managed(struct device *device, size_t size, uint8_t traits,
                                   void **pointer);

/* What could still be allocated on the device. */
hipError_t memory_available(struct device *device, size_t *bytes);

/* First waits for every GPU that could be using it. */
hipError_t memory_free(const struct allocation *allocation);

/* The same for memory that no GPU is using. */
hipError_t memory_release(const struct allocation *allocation);

/* Frees all that the program allocated in the device's own memory. */
hipError_t memory_free_all(struct device *device);

/* The allocation that starts at `pointer`, if it is the program's to free. */
hipError_t memory_find_freeable(const void *pointer, struct allocation *allocation);

/* A range as a program gave it, and what it lies in. */
struct range {
    uintptr_t address; /* for kernels and engines, if it is known */
    uintptr_t host_address;
    bool is_known; /* otherwise it is pageable host memory */
    struct allocation allocation;
};

/* Refuses a null pointer, and a range that leaves its allocation. `role` names it in the message.
 */
hipError_t range_resolve(const void *pointer, size_t size, const char *role, struct range *range);

/* The GPU whose own memory it is, or NULL for host memory. */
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
