#include "lib/runtime.h"

#include "aql/engine.h"
#include "aql/fault.h"
#include "base/cancellation.h"
#include "base/hsa/memory.h"
#include "base/log.h"
#include "graph/exec/kernarg_store.h"
#include "graph/stream/ipc_event.h"
#include "lib/check/checker.h"
#include "lib/code/demangle.h"
#include "lib/device/device.h"
#include "lib/launch/launch.h"
#include "lib/memory/reclaim.h"
#include "lib/record/recorder.h"
#include "lib/tools/announce.h"
#include "lib/tools/embedding.h"
#include "lib/tools/fault_report.h"
#include "lib/tools/trace.h"
#include "pool/review.h"

#include <pthread.h>

_Atomic enum runtime_state runtime_state;

static struct lock start_lock = LOCK_INITIALIZER(LOCK_START);
static hipError_t start_error;
static char start_message[MESSAGE_SIZE];
static _Thread_local bool is_starting;

/* The child has neither ROCr's threads nor its mappings, and any lock may be held. */
static void after_fork_in_child(void)
{
    if (atomic_load_explicit(&runtime_state, memory_order_relaxed) != RUNTIME_FAILED)
        atomic_store_explicit(&runtime_state, RUNTIME_FORKED, memory_order_relaxed);
}

static void explain_fault(const struct gpu_fault *fault, struct text_buffer *out)
{
    checker_note_fault(fault);
    fault_report_explain(fault, out);
}

static void announce_fault(const char *message)
{
    recorder_note_fault(message);
    trace_fault(message);
}

static hipError_t start(void)
{
    settings_report_mistakes();
    if (pthread_atfork(NULL, NULL, after_fork_in_child) != 0)
        return fail_no_host_memory();
    device_memory_make_room = reclaim_on_device;
    hipError_t error = checker_start();
    if (!error)
        error = agents_discover();
    engines_discover();
    reviews_init();
    kernarg_stores_init();
    if (!error)
        error =
            fault_watch((struct fault_hooks){explain_fault, announce_fault, &ipc_events_abandon});
    if (!error)
        error = devices_create();
    if (!error)
        recorder_start();
    launch_configure();
    return error;
}

hipError_t runtime_start(void)
{
    NO_CANCELLATION;
    if (runtime_is(RUNTIME_FORKED))
        return fail_loudly(hipErrorNotInitialized,
                           "HIP cannot be used in a child that was forked after the parent's first "
                           "HIP call; fork earlier, or exec in the child");
    /* ROCr loads its tools as it starts, and so under start_lock. */
    if (is_starting)
        return fail_loudly(hipErrorNotInitialized,
                           "a tool called HIP while ROCr was loading it; HIP can be used only "
                           "once the program's first HIP call has started it");

    /* The calls before and after start_lock take the loader's lock. They must not hold both, since
     * a library's constructor that calls HIP takes the two in the other order. */
    hipError_t mismatch = hipSuccess;
    if (runtime_is(RUNTIME_NEW)) {
        demangle_prepare();
        checker_prepare();
        mismatch = embedding_check_abi();
    }
    lock_acquire(&start_lock);
    bool is_first = atomic_load_explicit(&runtime_state, memory_order_relaxed) == RUNTIME_NEW;
    if (is_first) {
        is_starting = true;
        start_error = mismatch ? mismatch : start();
        is_starting = false;
        text_append(&TEXT_BUFFER(start_message), "%s", failure_message());
        /* Release pairs with the acquire in runtime_is. */
        atomic_store_explicit(&runtime_state, start_error ? RUNTIME_FAILED : RUNTIME_READY,
                              memory_order_release);
    }
    lock_release(&start_lock);
    if (is_first) {
        announce_process(!start_error);
        announce_stock_if_loaded();
    }
    return start_error ? fail(start_error, "%s", start_message) : hipSuccess;
}
