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
    RUNTIME_FORKED
};

extern _Atomic enum runtime_state runtime_state;

hipError_t runtime_start(void) COLD;

static inline bool runtime_is_ready(void)
{
    /* Acquire pairs with the release in runtime_start. */
    return atomic_load_explicit(&runtime_state, memory_order_acquire) == RUNTIME_READY;
}

static inline hipError_t runtime_enter(void)
{
    return LIKELY(runtime_is_ready()) ? hipSuccess : runtime_start();
}

#endif
