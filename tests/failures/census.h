/* Finds what a scenario has left behind. */
#ifndef TESTS_FAILURES_CENSUS_H
#define TESTS_FAILURES_CENSUS_H

#include "ledger.h"

enum {
    HANDLE_KINDS = 16
};

struct census {
    size_t resources[RESOURCE_COUNT];
    size_t handles[HANDLE_KINDS];
    size_t allocations; /* in the address map */
    size_t descriptors;
};

struct census census_take(void);

/* Waits for the service threads to clean up, and prints what they leave. A first use may keep what
 * it loaded or set up, but must not lose it. */
bool census_is_as(const struct census *before, bool is_first_use);

#endif
