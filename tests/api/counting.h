/* simgpu's counters, for tests of what calls cost. */
#ifndef TESTS_API_COUNTING_H
#define TESTS_API_COUNTING_H

#include "tests/test.h"

#include <dlfcn.h>
#include <simgpu/counters.h>

static inline struct simgpu_counters counters(void)
{
    simgpu_read_counters_fn *read_counters =
        (simgpu_read_counters_fn *)dlsym(RTLD_DEFAULT, "simgpu_read_counters");
    struct simgpu_counters now;
    require(read_counters);
    read_counters(&now, sizeof(now));
    return now;
}

#define SINCE(before, counter) (counters().counter - (before).counter)

#endif
