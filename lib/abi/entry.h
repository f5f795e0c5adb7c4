/* What the generated entry points do around each call's implementation. */
#ifndef LIB_ABI_ENTRY_H
#define LIB_ABI_ENTRY_H

#include "base/thread.h"
#include "lib/runtime.h"

/* Every entry point of this ABI, sorted by name. */
extern const struct entry_address {
    const char *name;
    void (*function)(void);
} entry_addresses[];
extern const size_t entry_count;

void entry_record_failure(const char *call, hipError_t error) COLD;

/* Says so once for each name, and returns hipErrorNotSupported. */
hipError_t entry_refuse(const char *call) COLD;

/* In ABI 5 and 6 a success replaces the last error too. */
static inline hipError_t entry_leave(const char *call, hipError_t result)
{
    if (LIKELY(result == hipSuccess))
        this_thread.last_error = hipSuccess;
    else
        entry_record_failure(call, result);
    return result;
}

#endif
