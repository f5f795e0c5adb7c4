/* Messages on standard error, and the cause of each thread's latest failure. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/compiler.h"

#include <aquila/hip/error.h>

enum log_level {
    LOG_OFF,
    LOG_NOTICE,
    LOG_ERROR,
    LOG_INFO
};

#define MESSAGE_SIZE 768

/* Writes one line, whatever the arguments hold. A notice is printed once however often it recurs.
 */
void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

void failure_describe(enum log_level level, const char *format, ...) PRINTF_LIKE(2) COLD;

/* Both yield `error`, and belong where it is first decided. `fail` suits a mistake that the code
 * explains. `fail_loudly` also prints the cause, and suits one that it does not. */
#define fail(error, ...) (failure_describe(LOG_ERROR, __VA_ARGS__), (hipError_t)(error))
#define fail_loudly(error, ...) (failure_describe(LOG_NOTICE, __VA_ARGS__), (hipError_t)(error))

#define fail_no_host_memory() fail(hipErrorOutOfMemory, "the host is out of memory")

/* The cause of this thread's latest failure. */
const char *failure_message(void);

/* A HIP call returns that failure to the program. */
void failure_report(const char *call, const char *error_name) COLD;

#endif
