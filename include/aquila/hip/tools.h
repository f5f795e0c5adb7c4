/* What profilers and debuggers call, and what a program tells them. */
#ifndef AQUILA_HIP_TOOLS_H
#define AQUILA_HIP_TOOLS_H

#include "error.h"
#include "types.h"

/* Resume and pause the profiler that is in the process, if there is one. */
hipError_t hipProfilerStart(void);
hipError_t hipProfilerStop(void);

/* The names for the numbers in roctracer's records of calls and of commands. */
const char *hipApiName(uint32_t id);
const char *hipGetCmdName(unsigned int kind);

#endif
