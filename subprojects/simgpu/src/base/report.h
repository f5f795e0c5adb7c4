#ifndef SIMGPU_REPORT_H
#define SIMGPU_REPORT_H

#include <stdint.h>

#include "base/util.h"

/* Something is wrong: goes to stderr and to the report file, unless the same text already has. */
PRINTF_LIKE(1) void report(const char *format, ...);

/* Worth knowing, but no evidence of a bug: goes to stderr alone. */
PRINTF_LIKE(1) void note(const char *format, ...);

uint64_t report_count(void);

#endif
