/* What differs between HIP's ABIs. Each library links one definition. */
#ifndef LIB_ABI_ABI_H
#define LIB_ABI_ABI_H

#include "base/compiler.h"

#include <aquila/hip/strided.h>

extern const struct abi {
    uint32_t major;
    int version; /* of the stock release that it follows, as hipRuntimeGetVersion encodes it */
    /* The values of hipMemoryType. */
    uint32_t host_memory_type;
    uint32_t device_memory_type;
    uint32_t managed_memory_type;
    uint32_t array_memory_type;
    uint32_t unified_memory_type;
    /* Whether hipPointerGetAttributes answers for memory that HIP does not know. */
    bool describes_unregistered;
    bool describes_null;
    /* Whether hipGetLastError still gives an error after a later call has succeeded. */
    bool keeps_last_error;
    /* For a launch whose grid or block is empty, or whose block is too large for the device. */
    hipError_t bad_shape_error;
} abi __attribute__((visibility("hidden")));

/* Reads a HIP_MEMCPY3D of this ABI's layout. */
HIP_MEMCPY3D abi_read_copy_3d(const void *copy);

#endif
