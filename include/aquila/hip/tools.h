/* What profilers and debuggers call, and what a program tells them. */
#ifndef AQUILA_HIP_TOOLS_H
#define AQUILA_HIP_TOOLS_H

#include "error.h"
#include "types.h"

/* Resume and pause the profiler that is in the process, if there is one. */
hipError_t hipProfilerStart(void);
hipError_t hipProfilerStop(void);

/* How roctracer asks to see calls and the GPU's work, or with NULL to see no more. */
typedef int (*aquila_tracer_callback)(uint32_t domain, uint32_t id, void *data);
void hipRegisterTracerCallback(aquila_tracer_callback callback);

/* The names for the numbers in roctracer's records of calls and of commands. */
const char *hipApiName(uint32_t id);
const char *hipGetCmdName(unsigned int kind);

#endif
