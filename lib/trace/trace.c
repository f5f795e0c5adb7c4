#include "lib/trace/trace.h"

#include "base/log.h"
#include "lib/error_names.h"
#include "lib/pools/catalog.h"
#include "lib/trace/file.h"
#include "lib/trace/work.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* What a process that is killed loses of its trace. */
enum {
    WRITER_NAP_NANOSECONDS = 20000000
};

struct pool_use {
    uint64_t used;
    uint64_t reserved;
};

static struct {
    struct lock lock;
    uint32_t process; /* zero unless tracing */
    bool has_ended;
    bool writer_is_running;
    struct job writer;
    struct tallies *calls;
    struct pool_use pool_uses[AGENT_LIMIT];
} trace = {.lock = LOCK_INITIALIZER(LOCK_TRACE)};

uint64_t trace_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void keep_writing(struct job *job)
{
    (void)job;
    for (bool has_more = true; has_more;) {
        nanosleep(&(struct timespec){.tv_nsec = WRITER_NAP_NANOSECONDS}, NULL);
        lock_acquire(&trace.lock);
        has_more = trace.writer_is_running = !trace.has_ended && work_collect();
        trace_file_flush();
        lock_release(&trace.lock);
    }
}

void trace_lock(void)
{
    lock_acquire(&trace.lock);
}

void trace_unlock(void)
{
    if (!trace.has_ended && !trace.writer_is_running) {
        trace.writer.run = keep_writing;
        trace.writer_is_running = worker_start(&trace.writer) == hipSuccess;
    }
    if (trace.has_ended || !trace.writer_is_running)
        trace_file_flush();
    lock_release(&trace.lock);
}

bool trace_start(void)
{
    const char *setting = setting_text(SETTING_TRACE);
    struct text pattern = text_trim(text_of(setting ? setting : ""));
    if (pattern.length == 0)
        return false;
    trace.calls = calloc(1, sizeof(*trace.calls));
    hipError_t error = trace.calls ? trace_file_open(pattern) : fail_no_host_memory();
    if (!error)
        error = work_start();
    if (error) {
        log_line(LOG_NOTICE, "there will be no trace: %s", failure_message());
        return false;
    }
    trace.process = (uint32_t)getpid();
    trace_file_name_track("process", trace.process, 0, program_invocation_short_name);
    tracer = &work_tracer;
    return true;
}

static uint32_t track_of_this_thread(void)
{
    static _Thread_local uint32_t id;
    if (id == 0) {
        char name[32] = "";
        id = (uint32_t)gettid();
        pthread_getname_np(pthread_self(), name, sizeof(name));
        trace_file_name_track("thread", trace.process, id, name);
    }
    return id;
}

static void note_pool_use(uint32_t device, struct pool_use use, uint64_t now)
{
    if (memcmp(&trace.pool_uses[device], &use, sizeof(use)) == 0)
        return;
    trace.pool_uses[device] = use;
    trace_file_add("pool bytes",
                   "\"ph\":\"C\",\"pid\":%u,\"ts\":" TRACE_TIME ",\"args\":{\"used\":%" PRIu64
                   ",\"reserved\":%" PRIu64 "}",
                   process_of_device(device), TRACE_TIME_OF(now), use.used, use.reserved);
}

void trace_call(const char *name, uint64_t began, hipError_t result)
{
    uint64_t now = trace_clock();
    struct pool_use uses[AGENT_LIMIT] = {{0}};
    for (uint32_t device = 0; device < agent_count; device++)
        pools_usage(&devices[device], &uses[device].used, &uses[device].reserved);
    char outcome[96] = "";
    if (result)
        text_append(&TEXT_BUFFER(outcome), ",\"args\":{\"result\":\"%s\"}", error_name(result));

    trace_lock();
    struct tally *tally = tally_of(trace.calls, name);
    tally->count++;
    tally->nanoseconds += now - began;
    trace_file_add(name,
                   "\"cat\":\"call\",\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":" TRACE_TIME
                   ",\"dur\":" TRACE_TIME "%s",
                   trace.process, track_of_this_thread(), TRACE_TIME_OF(began),
                   TRACE_TIME_OF(now - began), outcome);
    for (uint32_t device = 0; device < agent_count; device++)
        note_pool_use(device, uses[device], now);
    trace_unlock();
}

/* A forked child has a copy of all this, and must leave the file to its parent. */
static bool is_tracing(void)
{
    return tracer && trace.process == (uint32_t)getpid();
}

static void end_work(void)
{
    if (!trace.has_ended)
        work_collect();
    work_abandon();
    trace.has_ended = true;
    trace_file_flush();
}

void trace_fault(const char *message)
{
    if (!is_tracing())
        return;
    uint64_t now = trace_clock();
    trace_lock();
    trace_file_add(message,
                   "\"cat\":\"fault\",\"ph\":\"i\",\"s\":\"g\",\"pid\":%u,\"ts\":" TRACE_TIME,
                   trace.process, TRACE_TIME_OF(now));
    end_work();
    trace_unlock();
}

/* After the program's own destructors and before ROCr's. Later calls are written one by one. */
__attribute__((destructor)) static void end_trace(void)
{
    if (!is_tracing())
        return;
    trace_lock();
    end_work();
    log_line(LOG_OFF, "the trace is in %.400s; the costliest were:", trace_file_path());
    tallies_print(trace.calls, "on the host");
    work_print_summary();
    trace_unlock();
}
