#ifndef TESTS_LEDGER_MEASURE_H
#define TESTS_LEDGER_MEASURE_H

#include "ledger.h"

void measure_start(void);

/* Runs a scenario, and leaves GPU 0 idle. */
void measure(const struct scenario *scenario, bool prints);

#endif
