#include "lib/tools/trace.h"

#include "base/clock.h"
#include "base/log.h"
#include "lib/exit.h"
#include "lib/runtime.h"
#include "lib/tools/chrome.h"
#include "lib/tools/file.h"

/* What a process that is killed loses of its trace. */
enum {
    COLLECTOR_NAP_NANOSECONDS = 20000000
};

static struct {
    struct lock lock;
    bool has_started;
    bool has_ended;
    bool collector_is_running;
    struct job collector;
} trace = {.lock = LOCK_INITIALIZER(LOCK_TRACE)};

static void flush(void)
{
    if (chrome_is_on())
        trace_file_flush();
}

static void keep_collecting(struct job *job)
{
    (void)job;
    for (bool has_more = true; has_more;) {
        clock_nap(COLLECTOR_NAP_NANOSECONDS);
        lock_acquire(&trace.lock);
        has_more = trace.collector_is_running = !trace.has_ended && work_collect();
        flush();
        /* The profiler's own destructors may be running. */
        if (!exit_has_begun())
            roctracer_deliver(&trace.lock);
        lock_release(&trace.lock);
    }
}

void trace_lock(void)
{
    lock_acquire(&trace.lock);
}

void trace_unlock(void)
{
    if (!trace.has_ended && !trace.collector_is_running) {
        trace.collector.run = keep_collecting;
        trace.collector_is_running = worker_start(&trace.collector) == hipSuccess;
    }
    if (trace.has_ended || !trace.collector_is_running)
        flush();
    lock_release(&trace.lock);
}

/* The caller holds the lock. */
static void switch_on_or_off(void)
{
    bool is_wanted = chrome_is_on() || roctracer_is_set();
    if (is_wanted && work_start())
        log_line(LOG_NOTICE, "copies will not be timed: %s", failure_message());
    tracer_install(is_wanted ? &work_tracer : NULL);
    runtime_declare_ready(is_wanted);
}

void trace_start(void)
{
    const char *setting = setting_text(SETTING_TRACE);
    struct text pattern = text_trim(text_of(setting ? setting : ""));
    if (pattern.length > 0 && chrome_start(pattern))
        log_line(LOG_NOTICE, "there will be no trace: %s", failure_message());
    lock_acquire(&trace.lock);
    trace.has_started = true;
    switch_on_or_off();
    lock_release(&trace.lock);
}

void trace_set_roctracer(aquila_tracer_callback callback)
{
    if (runtime_is(RUNTIME_FORKED))
        return;
    if (callback)
        exit_watch_any_thread();
    lock_acquire(&trace.lock);
    roctracer_set(callback);
    if (trace.has_started)
        switch_on_or_off();
    lock_release(&trace.lock);
}

hipError_t trace_begin_call(struct traced_call *call, uint32_t id, const void *arguments,
                            size_t size)
{
    call->began = clock_nanoseconds();
    hipError_t error = runtime_enter();
    call->id = error ? 0 : id;
    call->outer_correlation = roctracer_enter(&call->profiled, call->id, arguments, size);
    call->epoch = fence_current_epoch();
    return error;
}

static void write_call(const char *name, uint64_t began, hipError_t result)
{
    uint64_t ended = clock_nanoseconds();
    struct pool_uses uses;
    chrome_measure_pools(&uses);
    trace_lock();
    chrome_add_call(name, began, ended, result, &uses);
    trace_unlock();
}

/* Profilers synchronise and then read, so what a call has seen complete is reported before it
 * returns. Each such sight begins an epoch. */
static void report_work(const struct traced_call *call)
{
    bool has_seen_work = fence_current_epoch() != call->epoch;
    lock_acquire(&trace.lock);
    if (has_seen_work)
        work_collect();
    if (has_seen_work || roctracer_is_behind())
        roctracer_deliver(&trace.lock);
    lock_release(&trace.lock);
}

void trace_end_call(struct traced_call *call, const char *name, hipError_t result)
{
    if (runtime_is(RUNTIME_TRACING) && chrome_is_on())
        write_call(name, call->began, result);
    roctracer_leave(&call->profiled, call->id, call->outer_correlation);
    if (runtime_is(RUNTIME_TRACING) && roctracer_is_set())
        report_work(call);
}

static void end_work(void)
{
    if (!trace.has_ended)
        work_collect();
    work_abandon();
    trace.has_ended = true;
    flush();
}

/* A forked child is not tracing, and leaves the file to its parent. */
void trace_fault(const char *message)
{
    if (!runtime_is(RUNTIME_TRACING))
        return;
    trace_lock();
    if (chrome_is_on())
        chrome_add_fault(message);
    end_work();
    trace_unlock();
}

/* After the program's own destructors and before ROCr's. Later calls are written one by one. */
__attribute__((destructor)) static void end_trace(void)
{
    if (!runtime_is(RUNTIME_TRACING))
        return;
    trace_lock();
    end_work();
    if (chrome_is_on())
        chrome_print_summary();
    trace_unlock();
}
