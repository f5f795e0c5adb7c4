#include "lib/abi/abi.h"

#include <aquila/hip/memory.h>

const struct abi abi = {
    .major = 6,
    .version = 60443484,
    .host_memory_type = hipMemoryTypeHost,
    .device_memory_type = hipMemoryTypeDevice,
    .managed_memory_type = hipMemoryTypeManaged,
    .array_memory_type = hipMemoryTypeArray,
    .unified_memory_type = hipMemoryTypeUnified,
    .describes_unregistered = true,
    .bad_shape_error = hipErrorInvalidValue,
    .missing_device_error = hipErrorInvalidValue,
    .limit_range = 3,
    .bad_reservation_error = hipErrorOutOfMemory,
    .registers_per_block = 65536,
    .has_stable_layouts = true,
    .has_driver_memset_params = true,
};

HIP_MEMCPY3D abi_read_copy_3d(const void *copy)
{
    return *(const HIP_MEMCPY3D *)copy;
}
