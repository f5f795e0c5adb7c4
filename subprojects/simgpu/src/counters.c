#include <simgpu/counters.h>

#include <string.h>

__attribute__((visibility("default"))) void simgpu_read_counters(struct simgpu_counters *counters,
                                                                 size_t size)
{
    memset(counters, 0, size);
}
