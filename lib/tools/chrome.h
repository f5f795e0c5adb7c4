/* What the file that AQUILA_TRACE names shows: calls by thread, the GPU's work by stream, and the
 * pools' use. The caller holds the trace's lock, but for the first two and events_measure_pools. */
#ifndef LIB_TOOLS_CHROME_H
#define LIB_TOOLS_CHROME_H

#include "base/text.h"
#include "lib/tools/work.h"

/* Before the runtime is ready. */
hipError_t events_start(struct text file_pattern);
bool events_are_on(void);

struct pool_uses {
    struct pool_use {
        uint64_t used;
        uint64_t reserved;
    } of_device[AGENT_LIMIT];
};

void events_measure_pools(struct pool_uses *uses);

/* The times are clock_nanoseconds's. */
void events_add_call(const char *name, uint64_t began, uint64_t ended, hipError_t result,
                     const struct pool_uses *uses);

/* When it is submitted. `operation` is NULL for a graph. */
void events_describe_work(struct stream *stream, const struct operation *operation,
                          struct work *work);

/* ROCr's clock and ours may drift apart, so the first precedes each batch of the second. */
void events_compare_clocks(void);
void events_add_work(const struct work *work, struct interval interval);

void events_add_unfinished(const struct work *work);
void events_add_fault(const char *message);

void events_print_summary(void);

#endif
