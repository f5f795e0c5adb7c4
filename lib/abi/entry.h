/* The list of exports, and how a call's result becomes the thread's last error. */
#ifndef LIB_ABI_ENTRY_H
#define LIB_ABI_ENTRY_H

#include "base/thread.h"

/* Every entry point of this ABI, sorted by name. */
extern const struct entry_address {
    const char *name;
    void (*function)(void);
    uint32_t roctracer_id; /* or zero */
} entry_addresses[];
extern const size_t entry_count;

void entry_record_failure(const char *call, hipError_t error) COLD;

/* Prints, once for each name, that the call is not supported, and returns hipErrorNotSupported. */
hipError_t entry_refuse(const char *call) COLD;

/* Records `result` as the last error, and returns it. */
static inline hipError_t entry_leave(const char *call, hipError_t result)
{
    if (LIKELY(result == hipSuccess))
        this_thread.last_result = hipSuccess;
    else
        entry_record_failure(call, result);
    return result;
}

#endif
