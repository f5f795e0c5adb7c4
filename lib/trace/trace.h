/* The timeline that AQUILA_TRACE asks for: calls by thread, and the GPU's work by stream. */
#ifndef LIB_TRACE_TRACE_H
#define LIB_TRACE_TRACE_H

#include "base/compiler.h"

#include <aquila/hip/error.h>

/* Once the devices exist. Says whether tracing is on; a file that cannot be written is named. */
bool trace_start(void);

/* In nanoseconds. */
uint64_t trace_clock(void);

void trace_call(const char *name, uint64_t began, hipError_t result);

/* Marks the moment, and what never finished, and writes all out. Does nothing unless tracing. */
void trace_fault(const char *message);

#endif
