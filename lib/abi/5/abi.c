#include "lib/abi/abi.h"

const struct abi abi = {
    .major = 5,
    .version = 50221153,
    .host_memory_type = 0,
    .device_memory_type = 1,
    .managed_memory_type = 0,
    .describes_unregistered = false,
};
