#include "lib/abi/abi.h"

#include <aquila/hip/memory.h>

const struct abi abi = {
    .major = 6,
    .version = 60443484,
    .host_memory_type = hipMemoryTypeHost,
    .device_memory_type = hipMemoryTypeDevice,
    .managed_memory_type = hipMemoryTypeManaged,
    .describes_unregistered = true,
};
