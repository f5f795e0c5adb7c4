/* Decides which steps fail. A step is anything that the runtime asks for and may not get. */
#ifndef TESTS_FAILURES_INJECTOR_H
#define TESTS_FAILURES_INJECTOR_H

#include <aquila/hip/error.h>
#include <stdbool.h>
#include <stdint.h>

/* A step on a path that has not failed before. Counting would miss most steps of one-time set-up,
 * since each try leaves fewer of them. */
#define EACH_NEW_STEP UINT32_MAX

/* From now on that step of each call fails, counted from 0, and that of the service threads. With
 * it fail the next `run_length - 1` steps of its thread. A length of zero stops all failures. */
void injector_plan(uint32_t step, uint32_t run_length);

/* How many steps have failed in the process. */
uint64_t injector_failures(void);

/* For a hook. `error` is what a call may return if it cannot do without the step. */
bool step_fails(const char *name, hipError_t error);

/* These bracket one try of a call. Only the first has a counted step fail. The second says whether
 * `error` is one that a step of this try accounts for. */
void injector_begin_try(bool is_first);
bool injector_end_try(hipError_t error);

/* This thread's steps fail only during a try. */
void injector_spare_this_thread(bool is_spared);

/* Prints the latest failure and its path. */
void injector_explain(void);

#endif
