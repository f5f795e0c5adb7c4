#include "aql/patience.h"

#include "aql/fault.h"
#include "base/lock.h"

#include <time.h>

#define SECOND UINT64_C(1000000000)
#define FIRST_NAP (SECOND / 100000)
#define LONGEST_NAP (SECOND / 20)

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

bool patience_wait(struct patience *patience, hipError_t error)
{
    if ((error != hipErrorOutOfMemory && error != hipErrorOperatingSystem) || fault_check())
        return false;
    if (!patience->began)
        patience->began = now();
    if (max_u64(patience->slept_nanoseconds, now() - patience->began) >= PATIENCE_SECONDS * SECOND)
        return false;
    lock_check_may_block();
    uint64_t nap = min_u64(max_u64(patience->slept_nanoseconds, FIRST_NAP), LONGEST_NAP);
    nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    patience->slept_nanoseconds += nap;
    return true;
}
