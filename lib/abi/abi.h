/* What differs between HIP's ABIs. Each library links one definition. */
#ifndef LIB_ABI_ABI_H
#define LIB_ABI_ABI_H

#include "base/compiler.h"

extern const struct abi {
    uint32_t major;
    int version; /* of the stock release that it follows, as hipRuntimeGetVersion encodes it */
    /* The values of hipMemoryType. */
    uint32_t host_memory_type;
    uint32_t device_memory_type;
    uint32_t managed_memory_type;
    /* Whether hipPointerGetAttributes answers for memory that HIP does not know. */
    bool describes_unregistered;
} abi __attribute__((visibility("hidden")));

#endif
