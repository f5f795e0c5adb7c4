#include "aql/backoff.h"

#include "aql/fault.h"
#include "base/clock.h"
#include "base/lock.h"

#define FIRST_NAP (NANOSECONDS_PER_SECOND / 100000)
#define LONGEST_NAP (NANOSECONDS_PER_SECOND / 20)

bool backoff_wait(struct backoff *backoff, hipError_t error)
{
    if ((error != hipErrorOutOfMemory && error != hipErrorOperatingSystem) || fault_check())
        return false;
    if (!backoff->began)
        backoff->began = clock_nanoseconds();
    if (max_u64(backoff->slept_nanoseconds, clock_nanoseconds() - backoff->began) >=
        BACKOFF_SECONDS * NANOSECONDS_PER_SECOND)
        return false;
    lock_check_may_block();
    uint64_t nap = min_u64(max_u64(backoff->slept_nanoseconds, FIRST_NAP), LONGEST_NAP);
    clock_nap(nap);
    backoff->slept_nanoseconds += nap;
    return true;
}
