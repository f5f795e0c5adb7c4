/* What the file that AQUILA_TRACE names shows: calls by thread, the GPU's work by stream, and the
 * pools' use. The caller holds the trace's lock, but for the first two and chrome_measure_pools. */
#ifndef LIB_TOOLS_CHROME_H
#define LIB_TOOLS_CHROME_H

#include "base/text.h"
#include "lib/tools/work.h"

/* Before the runtime is ready. */
hipError_t chrome_start(struct text file_pattern);
bool chrome_is_on(void);

struct pool_uses {
    struct pool_use {
        uint64_t used;
        uint64_t reserved;
    } of_device[AGENT_LIMIT];
};

void chrome_measure_pools(struct pool_uses *uses);

/* The times are clock_nanoseconds's. */
void chrome_add_call(const char *name, uint64_t began, uint64_t ended, hipError_t result,
                     const struct pool_uses *uses);

/* When it is submitted. `operation` is NULL for a graph. */
void chrome_describe_work(struct stream *stream, const struct operation *operation,
                          struct work *work);

/* ROCr's clock and ours may drift apart, so the first precedes each batch of the second. */
void chrome_compare_clocks(void);
void chrome_add_work(const struct work *work, struct interval interval);

void chrome_add_unfinished(const struct work *work);
void chrome_add_fault(const char *message);

void chrome_print_summary(void);

#endif
