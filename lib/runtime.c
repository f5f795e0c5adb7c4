#include "lib/runtime.h"

#include "aql/fault.h"
#include "base/log.h"
#include "lib/abi/abi.h"
#include "lib/device.h"
#include "lib/launch.h"

#include <pthread.h>

_Atomic enum runtime_state runtime_state;

static struct lock start_lock = LOCK_INITIALIZER(LOCK_START);
static hipError_t start_error;
static char start_message[MESSAGE_SIZE];

/* The child has neither ROCr's threads nor its mappings, and any lock may be held. */
static void after_fork_in_child(void)
{
    if (atomic_load_explicit(&runtime_state, memory_order_relaxed) != RUNTIME_FAILED)
        atomic_store_explicit(&runtime_state, RUNTIME_FORKED, memory_order_relaxed);
}

static hipError_t start(void)
{
    settings_report_mistakes();
    launch_configure();
    if (pthread_atfork(NULL, NULL, after_fork_in_child) != 0)
        return fail_no_host_memory();
    hipError_t error = agents_discover();
    if (!error)
        error = fault_watch();
    if (!error)
        error = devices_create();
    for (uint32_t i = 0; i < agent_count && !error; i++)
        log_line(LOG_INFO, "version %s as HIP ABI %u; device %u is %s (%s)", AQUILA_VERSION,
                 abi.major, i, devices[i].properties.name, devices[i].properties.gcnArchName);
    return error;
}

hipError_t runtime_start(void)
{
    if (atomic_load_explicit(&runtime_state, memory_order_relaxed) == RUNTIME_FORKED)
        return fail_loudly(hipErrorNotInitialized,
                           "HIP cannot be used in a child that was forked after the parent's first "
                           "HIP call; fork earlier, or exec in the child");

    lock_acquire(&start_lock);
    if (atomic_load_explicit(&runtime_state, memory_order_relaxed) == RUNTIME_NEW) {
        start_error = start();
        text_append(&TEXT_BUFFER(start_message), "%s", failure_message());
        /* Release pairs with the acquire in runtime_is_ready. */
        atomic_store_explicit(&runtime_state, start_error ? RUNTIME_FAILED : RUNTIME_READY,
                              memory_order_release);
    }
    lock_release(&start_lock);
    return start_error ? fail(start_error, "%s", start_message) : hipSuccess;
}
