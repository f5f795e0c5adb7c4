#ifndef SIMGPU_BASE_COUNTERS_H
#define SIMGPU_BASE_COUNTERS_H

#include <simgpu/counters.h>

/* Guarded by the lock. */
extern struct simgpu_counters counters;

#endif
