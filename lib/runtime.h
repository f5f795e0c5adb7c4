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
    RUNTIME_TRACING, /* ready too, but calls take the slow way in */
    RUNTIME_FAILED,
    RUNTIME_FORKED
};

extern _Atomic enum runtime_state runtime_state;

hipError_t runtime_start(void) COLD;

/* For the tracer, which knows which way in calls must take. */
void runtime_declare_ready(bool is_tracing);

/* Acquire pairs with the release in set_state. */
static inline bool runtime_is(enum runtime_state state)
{
    return atomic_load_explicit(&runtime_state, memory_order_acquire) == state;
}

static inline bool runtime_is_ready(void)
{
    return runtime_is(RUNTIME_READY) || runtime_is(RUNTIME_TRACING);
}

static inline hipError_t runtime_enter(void)
{
    return LIKELY(runtime_is_ready()) ? hipSuccess : runtime_start();
}

#endif
