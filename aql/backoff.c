#include "aql/backoff.h"

#include "aql/fault.h"
#include "base/clock.h"
#include "base/lock.h"

#define FIRST_NAP (NANOSECONDS_PER_SECOND / 100000)
#define LONGEST_NAP (NANOSECONDS_PER_SECOND / 20)

bool patience_wait(struct patience *patience, hipError_t error)
{
    if ((error != hipErrorOutOfMemory && error != hipErrorOperatingSystem) || fault_check())
        return false;
    if (!patience->began)
        patience->began = clock_nanoseconds();
    if (max_u64(patience->slept_nanoseconds, clock_nanoseconds() - patience->began) >=
        PATIENCE_SECONDS * NANOSECONDS_PER_SECOND)
        return false;
    lock_check_may_block();
    uint64_t nap = min_u64(max_u64(patience->slept_nanoseconds, FIRST_NAP), LONGEST_NAP);
    clock_nap(nap);
    patience->slept_nanoseconds += nap;
    return true;
}
