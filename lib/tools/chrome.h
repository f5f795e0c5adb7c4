/* The contents of the file that AQUILA_TRACE names: calls by thread, the GPU's work by stream, and
 * the pools' use. Only chrome_is_on and chrome_measure_pools are called without the trace's lock.
 */
#ifndef LIB_TOOLS_CHROME_H
#define LIB_TOOLS_CHROME_H

#include "base/text.h"
#include "lib/tools/work.h"

/* Opens the file. See trace_file_open for the pattern. */
hipError_t chrome_start(struct text file_pattern);
bool chrome_is_on(void);

struct pool_uses {
    struct pool_use {
        uint64_t used;
        uint64_t reserved;
    } of_device[AGENT_LIMIT];
};

void chrome_measure_pools(struct pool_uses *uses);

/* The times are by clock_nanoseconds, and `arguments` is a JSON object. */
void chrome_add_call(const char *name, uint64_t began, uint64_t ended, const char *arguments);
void chrome_add_pool_uses(const struct pool_uses *uses, uint64_t now);

/* Names the work and its stream's track, when it is submitted. `operation` is NULL for a graph. */
void chrome_describe_work(struct stream *stream, const struct operation *operation,
                          struct work *work);

/* ROCr's clock and ours may drift apart, so this precedes each batch of chrome_add_work. */
void chrome_compare_clocks(void);

void chrome_add_work(const struct work *work, struct interval interval);

void chrome_add_unfinished(const struct work *work);
void chrome_add_fault(const char *message);

void chrome_print_summary(void);

#endif
