#include "lib/tools/chrome.h"

#include "base/callers.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "lib/memory/pool_list.h"
#include "lib/tools/file.h"
#include "lib/tools/json.h"
#include "lib/tools/names.h"
#include "lib/tools/tally.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* An arrow can start at one of this many latest slices. */
    HISTORY_LENGTH = 4096,
    /* No process has an ID this large, so a rank's ID in the file starts here. */
    FIRST_RANK_ID = 1 << 22,
    ARROW_BITS = 30,
};

static const struct {
    const char *category;
    const char *unit; /* of the work's amount, or NULL */
} kinds[] = {
    [WORK_KERNEL] = {"kernel", "threads"},
    [WORK_COPY] = {"copy", "bytes"},
    [WORK_FILL] = {"copy", "bytes"},
    [WORK_WAIT] = {"wait"},
    [WORK_RECORD] = {"record"},
    [WORK_GRAPH] = {"graph", "nodes"},
    [WORK_VALUE_WAIT] = {"wait for a value"},
    [WORK_HOST_CALL] = {"host call"},
};

/* A slice of GPU work that is in the file. */
struct slice {
    struct point point;
    uint64_t stream_id;
    uint64_t time; /* a moment within it */
    uint64_t end;
};

struct clocks {
    uint64_t ticks;
    uint64_t nanoseconds;
    double nanoseconds_per_tick;
};

static struct chrome {
    uint32_t process;
    uint64_t clock_offset; /* from clock_nanoseconds to the time in the file */
    struct clocks clocks;
    struct pointer_map range_names;
    struct pool_uses pool_uses;
    struct kernel_cache tallies_of_kernels;
    uint64_t arrows;
    uint64_t history_count;
    struct slice history[HISTORY_LENGTH];
    struct tallies calls;
    struct tallies works;
    char kernel_name[TRACE_NAME_SIZE]; /* too large for the stack of a thread that launches */
} *state;

static atomic_bool is_on;
static _Thread_local const struct call *current_call;

#define STAMP(time) TRACE_TIME_OF((time) + state->clock_offset)

/* The format groups tracks by process, so each device gets an ID that no process has. The files of
 * a job's ranks can be joined, so no two of them share an ID for anything. */
static uint32_t process_of_device(uint32_t device)
{
    return 1000000000 + state->process * AGENT_LIMIT + device;
}

static uint64_t id_in_file(uint64_t number)
{
    return (uint64_t)state->process << ARROW_BITS | number % (1 << ARROW_BITS);
}

static uint32_t process_of(struct point point)
{
    return process_of_device(point.timeline->gpu->agent->ordinal);
}

/* Hosts share the time of day. It counts from the start of the year, since viewers read times as
 * doubles, which would round those since 1970 to a quarter of a microsecond. */
static uint64_t measure_clock_offset(void)
{
    struct timespec day;
    struct tm date;
    clock_gettime(CLOCK_REALTIME, &day);
    uint64_t now = clock_nanoseconds();
    gmtime_r(&day.tv_sec, &date);
    int seconds = ((date.tm_yday * 24 + date.tm_hour) * 60 + date.tm_min) * 60 + date.tm_sec;
    return (uint64_t)seconds * NANOSECONDS_PER_SECOND + (uint64_t)day.tv_nsec - now;
}

static void name_processes(void)
{
    uint64_t rank = 0;
    char prefix[32] = "";
    char name[128];
    state->process = (uint32_t)getpid();
    if (process_rank(&rank)) {
        state->process = FIRST_RANK_ID + (uint32_t)(rank % FIRST_RANK_ID);
        text_append(&TEXT_BUFFER(prefix), "rank %" PRIu64 ": ", rank);
    }
    text_append(&TEXT_BUFFER(name), "%s%s", prefix, program_invocation_short_name);
    trace_file_name_track("process", state->process, 0, name);
    for (uint32_t device = 0; device < agent_count; device++) {
        text_append(&TEXT_BUFFER(name), "%sGPU %u (%s)", prefix, device,
                    agents[device].target.processor);
        trace_file_name_track("process", process_of_device(device), 0, name);
    }
}

hipError_t chrome_start(struct text file_pattern)
{
    struct chrome *created = calloc(1, sizeof(*created));
    hipError_t error = created ? trace_file_open(file_pattern) : fail_no_host_memory();
    if (error) {
        free(created);
        return error;
    }
    state = created;
    state->clock_offset = measure_clock_offset();
    name_processes();
    /* Release pairs with the acquire in chrome_is_on. */
    atomic_store_explicit(&is_on, true, memory_order_release);
    return hipSuccess;
}

bool chrome_is_on(void)
{
    /* Acquire pairs with the release in chrome_start. */
    return atomic_load_explicit(&is_on, memory_order_acquire);
}

static uint32_t track_of_this_thread(void)
{
    static _Thread_local uint32_t id;
    if (id == 0) {
        char name[32] = "";
        id = (uint32_t)gettid();
        pthread_getname_np(pthread_self(), name, sizeof(name));
        trace_file_name_track("thread", state->process, id, name);
    }
    return id;
}

void chrome_measure_pools(struct pool_uses *uses)
{
    for (uint32_t device = 0; device < agent_count; device++) {
        struct pool_use *use = &uses->of_device[device];
        *use = (struct pool_use){0};
        pools_usage(&devices[device], true, &use->used, &use->reserved);
    }
}

static void note_pool_use(uint32_t device, struct pool_use use, uint64_t now)
{
    if (memcmp(&state->pool_uses.of_device[device], &use, sizeof(use)) == 0)
        return;
    state->pool_uses.of_device[device] = use;
    trace_file_add("pool bytes",
                   "\"ph\":\"C\",\"pid\":%u,\"ts\":" TRACE_TIME ",\"args\":{\"used\":%" PRIu64
                   ",\"reserved\":%" PRIu64 "}",
                   process_of_device(device), STAMP(now), use.used, use.reserved);
}

void chrome_add_pool_uses(const struct pool_uses *uses, uint64_t now)
{
    for (uint32_t device = 0; device < agent_count; device++)
        note_pool_use(device, uses->of_device[device], now);
}

static void write_call(const struct call *call, const char *category, uint32_t thread,
                       uint64_t ended, const char *arguments)
{
    trace_file_add(call->entry->name,
                   "\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":" TRACE_TIME
                   ",\"dur\":" TRACE_TIME ",\"args\":%s",
                   category, state->process, thread, STAMP(call->began),
                   TRACE_TIME_OF(ended - call->began), arguments);
}

const struct call *chrome_begin_call(const struct call *call)
{
    const struct call *outer = current_call;
    (void)track_of_this_thread();
    current_call = call;
    return outer;
}

void chrome_end_call(const struct call *outer, uint64_t ended, const char *arguments)
{
    struct tally *tally = tally_of(&state->calls, current_call->entry->name);
    tally->count++;
    tally->nanoseconds += ended - current_call->began;
    write_call(current_call, "call", track_of_this_thread(), ended, arguments);
    current_call = outer;
}

static void write_open_call(const struct caller *caller, void *has_any)
{
    if (!caller->call)
        return;
    char arguments[JSON_ARGUMENTS_SIZE];
    json_append_open_arguments(&TEXT_BUFFER(arguments), caller->call);
    write_call(caller->call, "unfinished", (uint32_t)caller->thread, clock_nanoseconds(),
               arguments);
    *(bool *)has_any = true;
}

bool chrome_add_open_calls(void)
{
    bool has_any = false;
    callers_visit(write_open_call, &has_any);
    return has_any;
}

static void write_annotation(const char *message, const char *phase, uint64_t id)
{
    uint64_t now = clock_nanoseconds();
    char identity[32] = "";
    if (id)
        text_append(&TEXT_BUFFER(identity), ",\"id\":%" PRIu64, id_in_file(id));
    trace_file_add(message,
                   "\"cat\":\"roctx\",\"ph\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":" TRACE_TIME "%s",
                   phase, state->process, track_of_this_thread(), STAMP(now), identity);
}

void chrome_add_annotation(enum annotation kind, const char *message)
{
    static const char *const phases[] = {
        [ANNOTATION_MARK] = "i", [ANNOTATION_PUSH] = "B", [ANNOTATION_POP] = "E"};
    write_annotation(message, phases[kind], 0);
}

/* Viewers match the two ends of a range by its name as well as its ID. */
void chrome_start_range(uint64_t id, const char *message)
{
    char *name = strndup(message, TRACE_NAME_SIZE);
    if (name && pointer_map_set(&state->range_names, (const void *)id, name))
        write_annotation(name, "b", id);
    else
        free(name);
}

void chrome_stop_range(uint64_t id)
{
    char *name = pointer_map_get(&state->range_names, (const void *)id);
    if (name) {
        write_annotation(name, "e", id);
        pointer_map_set(&state->range_names, (const void *)id, NULL);
    }
    free(name);
}

static struct tally *tally_of_kernel(const struct gpu *gpu, uint64_t kernel_object)
{
    struct pointer_map *known = kernel_cache_map(&state->tallies_of_kernels);
    struct tally *tally = pointer_map_get(known, (const void *)kernel_object);
    if (tally)
        return tally;
    char *name = state->kernel_name;
    tally = tally_of(&state->works,
                     name_kernel(gpu, kernel_object, &TEXT_BUFFER(state->kernel_name)) ? name
                                                                                       : "kernel");
    pointer_map_set(known, (const void *)kernel_object, tally);
    return tally;
}

static const char *name_of_copy(const struct copy *copy)
{
    if (copy->to_owner && copy->from_owner)
        return copy->to_owner == copy->from_owner ? "copy within the device"
                                                  : "copy between devices";
    if (copy->to_owner || copy->from_owner)
        return copy->to_owner ? "copy to the device" : "copy to the host";
    return "copy within the host";
}

void chrome_describe_work(struct stream *stream, const struct operation *operation,
                          struct work *work)
{
    if (stream->id_in_trace != stream->id) {
        char name[64];
        name_stream(&stream->timeline, &TEXT_BUFFER(name));
        trace_file_name_track("thread", process_of_device(stream_device(stream)), stream->id, name);
        stream->id_in_trace = stream->id;
    }
    work->launcher = current_call && !work->is_node ? track_of_this_thread() : 0;
    work->launched = work->launcher ? current_call->began : clock_nanoseconds();
    if (work->kind == WORK_KERNEL)
        work->tally =
            tally_of_kernel(stream->timeline.gpu, operation->dispatch.shape.kernel_object);
    else if (work->kind == WORK_COPY)
        work->tally = tally_of(&state->works, name_of_copy(&operation->copy));
    else if (work->kind == WORK_FILL || work->kind == WORK_GRAPH)
        work->tally = tally_of(&state->works, work->kind == WORK_FILL ? "fill" : "graph");
}

void chrome_compare_clocks(void)
{
    struct clocks *clocks = &state->clocks;
    clocks->nanoseconds_per_tick = 1e9 / (double)signal_ticks_per_second();
    uint64_t narrowest = UINT64_MAX;
    for (uint32_t attempt = 0; attempt < 3; attempt++) {
        uint64_t ticks = 0;
        uint64_t before = clock_nanoseconds();
        rocr.system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);
        uint64_t width = clock_nanoseconds() - before;
        if (width < narrowest) {
            narrowest = width;
            clocks->ticks = ticks;
            clocks->nanoseconds = before + width / 2;
        }
    }
}

static uint64_t time_of(uint64_t ticks)
{
    const struct clocks *clocks = &state->clocks;
    double offset = (double)(int64_t)(ticks - clocks->ticks) * clocks->nanoseconds_per_tick;
    return clocks->nanoseconds + (uint64_t)(int64_t)offset;
}

static void write_arrow_end(const char *name, const char *phase, uint32_t process, uint64_t thread,
                            uint64_t time)
{
    trace_file_add(name,
                   "\"cat\":\"%s\",\"ph\":%s,\"id\":%" PRIu64 ",\"pid\":%u,\"tid\":%" PRIu64
                   ",\"ts\":" TRACE_TIME,
                   name, phase, id_in_file(state->arrows), process, thread, STAMP(time));
}

static void write_arrow(const char *name, uint32_t process, uint64_t thread, uint64_t time,
                        const struct slice *to)
{
    state->arrows++;
    write_arrow_end(name, "\"s\"", process, thread, time);
    write_arrow_end(name, "\"f\",\"bp\":\"e\"", process_of(to->point), to->stream_id, to->time);
}

/* The latest slice in the history that the point covers, or NULL. */
static const struct slice *slice_before(struct point point)
{
    for (uint64_t age = 1; age <= min_u64(state->history_count, HISTORY_LENGTH); age++) {
        const struct slice *slice = &state->history[(state->history_count - age) % HISTORY_LENGTH];
        if (slice->point.timeline == point.timeline && slice->point.sequence <= point.sequence)
            return slice;
    }
    return NULL;
}

static const char *name_of(const struct work *work)
{
    return work->tally ? work->tally->name : kinds[work->kind].category;
}

static void append_shape(const struct dispatch_shape *shape, struct text_buffer *out)
{
    text_append(out, ",\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u],\"shared_bytes\":%u",
                shape_blocks(shape, 0), shape_blocks(shape, 1), shape_blocks(shape, 2),
                shape->group[0], shape->group[1], shape->group[2], shape->group_bytes);
}

static void write_work(const struct work *work, const char *category, uint64_t start, uint64_t end)
{
    char arguments[256];
    struct text_buffer out = TEXT_BUFFER(arguments);
    if (kinds[work->kind].unit) {
        text_append(&out, ",\"args\":{\"%s\":%" PRIu64, kinds[work->kind].unit, work->amount);
        if (work->kind == WORK_KERNEL)
            append_shape(&work->shape, &out);
        text_append(&out, "%s}", work->is_node ? ",\"in_graph\":true" : "");
    }
    trace_file_add(name_of(work),
                   "\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%u,\"tid\":%" PRIu64 ",\"ts\":" TRACE_TIME
                   ",\"dur\":" TRACE_TIME "%s",
                   category, process_of(work->point), work->stream_id, STAMP(start),
                   TRACE_TIME_OF(end - start), arguments);
}

void chrome_add_work(const struct work *work, struct interval interval)
{
    uint64_t start = time_of(interval.start);
    uint64_t end = max_u64(time_of(interval.end), start + 1);
    write_work(work, kinds[work->kind].category, start, end);
    if (work->tally) {
        work->tally->count++;
        work->tally->nanoseconds += end - start;
    }

    /* An arrow joins the innermost slices at its two times, and a graph's middle is a node's. */
    uint64_t within = work->kind == WORK_GRAPH ? start : start + (end - start) / 2;
    struct slice slice = {work->point, work->stream_id, within, end};
    if (work->tally && work->launcher)
        write_arrow("launch", state->process, work->launcher, work->launched + 1, &slice);
    for (uint32_t i = 0; i < work->awaited.count; i++) {
        struct point awaited = work->awaited.points[i];
        const struct slice *from =
            awaited.timeline != work->point.timeline ? slice_before(awaited) : NULL;
        if (from)
            write_arrow("wait", process_of(from->point), from->stream_id, from->time, &slice);
    }
    state->history[state->history_count++ % HISTORY_LENGTH] = slice;
}

/* A GPU tells when work began only once it has ended, so this shows the earliest that it can have.
 */
void chrome_add_running(const struct work *work)
{
    const struct slice *previous = slice_before(work->point);
    uint64_t start = max_u64(work->launched, previous ? previous->end : 0);
    write_work(work, "unfinished", start, max_u64(clock_nanoseconds(), start + 1));
}

void chrome_add_unfinished(const struct work *work)
{
    uint64_t now = clock_nanoseconds();
    trace_file_add(name_of(work),
                   "\"cat\":\"unfinished\",\"ph\":\"i\",\"pid\":%u,\"tid\":%" PRIu64
                   ",\"ts\":" TRACE_TIME,
                   process_of(work->point), work->stream_id, STAMP(now));
}

void chrome_add_fault(const char *message)
{
    uint64_t now = clock_nanoseconds();
    trace_file_add(message,
                   "\"cat\":\"fault\",\"ph\":\"i\",\"s\":\"g\",\"pid\":%u,\"ts\":" TRACE_TIME,
                   state->process, STAMP(now));
}

void chrome_print_summary(void)
{
    log_line(LOG_OFF, "the trace is in %.400s; the costliest were:", trace_file_path());
    tallies_print(&state->calls, "on the host");
    tallies_print(&state->works, "on the GPU");
    if (work_untimed_count() > 0)
        log_line(LOG_OFF, "%" PRIu64 " operations could not be timed", work_untimed_count());
}
