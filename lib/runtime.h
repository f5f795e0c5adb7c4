/* Starts the runtime at the first call that needs it. It is never shut down: HIP calls come from
 * static destructors in any order, and the kernel reclaims everything at exit. */
#ifndef LIB_RUNTIME_H
#define LIB_RUNTIME_H

#include "base/compiler.h"

#include <aquila/hip/error.h>
#include <stdatomic.h>

enum runtime_state {
    RUNTIME_NEW,
    RUNTIME_READY,
    RUNTIME_FAILED,
    RUNTIME_FORKED /* this process was forked from one in which the runtime was ready */
};

extern _Atomic enum runtime_state runtime_state;

/* Returns what the first attempt to start gave, since a failure is final. */
hipError_t runtime_start(void) COLD;

/* Acquire pairs with the release in runtime_start. */
static inline bool runtime_is(enum runtime_state state)
{
    return atomic_load_explicit(&runtime_state, memory_order_acquire) == state;
}

static inline hipError_t runtime_enter(void)
{
    return LIKELY(runtime_is(RUNTIME_READY)) ? hipSuccess : runtime_start();
}

#endif
