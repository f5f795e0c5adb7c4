/* The two layers that show calls and the GPU's work: one writes the file that AQUILA_TRACE names,
 * and one reports to roctracer. They share a lock, and a thread that collects finished work. */
#ifndef LIB_TOOLS_TRACE_H
#define LIB_TOOLS_TRACE_H

#include "lib/tools/layer.h"

#include <aquila/hip/tools.h>

extern const struct layer chrome_layer;
extern const struct layer roctracer_layer;

/* Switches roctracer_layer on, or off for NULL. It may be called at any time, even while ROCr
 * starts and loads its tools. */
void trace_set_roctracer(aquila_tracer_callback callback);

/* Adds the fault and the work that never finished to the file, and flushes it. */
void trace_fault(const char *message);

/* The lock guards work.c, chrome.c and roctracer.c. trace_unlock also starts the thread that
 * collects, unless that is running. */
void trace_lock(void);
void trace_unlock(void);

#endif
