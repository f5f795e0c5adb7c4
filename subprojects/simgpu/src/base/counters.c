#include "base/counters.h"

#include <string.h>

#include "base/lock.h"
#include "base/report.h"
#include "base/util.h"
#include "memory/bar.h"

struct simgpu_counters counters;

EXPORT void simgpu_read_counters(struct simgpu_counters *totals, size_t size)
{
    memset(totals, 0, size);
    lock_acquire();
    counters.reports = report_count();
    counters.bar_reads = bar_reads();
    memcpy(totals, &counters, min_u64(size, sizeof(counters)));
    lock_release();
}
