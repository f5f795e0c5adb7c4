/* What differs between HIP's ABIs. Each library links one definition. */
#ifndef LIB_ABI_ABI_H
#define LIB_ABI_ABI_H

#include "base/compiler.h"

#include <aquila/hip/memset_params.h>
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
} abi __attribute__((visibility("hidden")));

/* Reads a HIP_MEMCPY3D of this ABI's layout. */
HIP_MEMCPY3D abi_read_copy_3d(const void *copy);

/* ROCm 7's change notes announce another order of members, but its headers keep this one. */
static inline void abi_read_memset_params(hipMemsetParams *out, const void *callers)
{
    *out = *(const hipMemsetParams *)callers;
}

static inline void abi_write_memset_params(void *callers, const hipMemsetParams *params)
{
    *(hipMemsetParams *)callers = *params;
}

#endif
