#include "aql/patience.h"

#include "aql/fault.h"
#include "base/lock.h"

#include <time.h>

enum {
    FIRST_NAP_NANOSECONDS = 10000,
    LONGEST_NAP_NANOSECONDS = 50000000,
};

bool patience_wait(struct patience *patience, hipError_t error)
{
    if (error != hipErrorOutOfMemory || fault_check() ||
        patience->slept_nanoseconds >= PATIENCE_SECONDS * UINT64_C(1000000000))
        return false;
    lock_check_may_block();
    uint64_t nap =
        min_u64(max_u64(patience->slept_nanoseconds, FIRST_NAP_NANOSECONDS), LONGEST_NAP_NANOSECONDS);
    nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    patience->slept_nanoseconds += nap;
    return true;
}
