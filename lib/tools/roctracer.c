#include "lib/tools/roctracer.h"

#include "base/clock.h"
#include "lib/tools/names.h"
#include "lib/tools/tally.h"

#include <stdlib.h>

enum {
    DOMAIN_WORK = 2,
    DOMAIN_CALLS = 3,
    BACKLOG_LIMIT = 4096,
    /* The wait for another thread's delivery is bounded, as its callback may wait for us. */
    DELIVERY_WAIT_MILLISECONDS = 100,
};

enum activity_class {
    CLASS_DISPATCH,
    CLASS_COPY,
    CLASS_BARRIER,
};

struct activity {
    uint32_t domain;
    uint32_t command;
    uint32_t class;
    uint64_t correlation;
    uint64_t began; /* in nanoseconds of ROCr's clock */
    uint64_t ended;
    int32_t driver_node;
    uint64_t queue;
    union {
        uint64_t bytes;
        const char *symbol;
    };
};

static _Atomic aquila_tracer_callback callback;
static _Thread_local uint64_t current_correlation;

static struct {
    struct fifo undelivered;
    uint32_t deliverers;
    struct condition delivered;
    struct kernel_cache symbols_of_kernels;
    struct tallies *symbols; /* a kernel may be unloaded before its record is delivered */
} state = {.undelivered.item_size = sizeof(struct activity)};

void roctracer_set(aquila_tracer_callback chosen)
{
    /* Release pairs with the acquire in current_callback. */
    atomic_store_explicit(&callback, chosen, memory_order_release);
}

static aquila_tracer_callback current_callback(void)
{
    /* Acquire pairs with the release in roctracer_set. */
    return atomic_load_explicit(&callback, memory_order_acquire);
}

bool roctracer_is_set(void)
{
    return current_callback() != NULL;
}

/* Passes `data` to roctracer, and returns whether that is attached and wants it. */
static bool offer(uint32_t domain, uint32_t id, void *data)
{
    aquila_tracer_callback profiler = current_callback();
    return profiler && profiler(domain, id, data) == 0;
}

static void copy_arguments(struct roctracer_call *reported, const struct call *call)
{
    const size_t room = sizeof(reported->arguments);
    for (size_t i = 0; i < call->entry->parameter_count; i++) {
        size_t offset = call->roctracer->offsets[i];
        size_t size = call->entry->parameters[i].size;
        INVARIANT(offset + size <= room);
        memcpy((char *)reported->arguments + offset, call_argument(call, i), size);
    }
}

void roctracer_enter(struct roctracer_call *reported, const struct call *call)
{
    reported->id = call->roctracer->id;
    reported->outer_correlation = current_correlation;
    reported->correlation = 0;
    reported->enter = reported->leave = NULL;
    if (reported->id == 0 || call->start_error || !offer(DOMAIN_CALLS, reported->id, reported)) {
        reported->leave = NULL;
        return;
    }
    current_correlation = reported->correlation;
    if (reported->enter) {
        copy_arguments(reported, call);
        reported->enter(reported->id, reported);
    }
}

void roctracer_leave(struct roctracer_call *reported)
{
    if (reported->leave)
        reported->leave(reported->id, reported);
    current_correlation = reported->outer_correlation;
}

static enum activity_class class_of(enum work_kind kind)
{
    if (kind == WORK_KERNEL)
        return CLASS_DISPATCH;
    return kind == WORK_COPY || kind == WORK_FILL ? CLASS_COPY : CLASS_BARRIER;
}

bool roctracer_wants(enum work_kind kind)
{
    return offer(DOMAIN_WORK, class_of(kind), NULL);
}

/* The kernel's symbol, or NULL if the host is out of memory. roctracer accepts NULL. */
static const char *symbol_of(uint64_t kernel_object)
{
    struct pointer_map *known = kernel_cache_map(&state.symbols_of_kernels);
    struct tally *kept = pointer_map_get(known, (const void *)kernel_object);
    if (!state.symbols)
        state.symbols = calloc(1, sizeof(*state.symbols));
    char *symbol = kept || !state.symbols ? NULL : name_symbol(kernel_object);
    if (symbol) {
        kept = tally_of(state.symbols, symbol);
        pointer_map_set(known, (const void *)kernel_object, kept);
    }
    free(symbol);
    return kept ? kept->name : NULL;
}

static enum command command_of_copy(const struct copy *copy)
{
    bool is_linear = extent_is_linear(&copy->extent);
    if (copy->to_owner && !copy->from_owner)
        return is_linear ? COMMAND_UPLOAD : COMMAND_UPLOAD_2D;
    if (copy->from_owner && !copy->to_owner)
        return is_linear ? COMMAND_DOWNLOAD : COMMAND_DOWNLOAD_2D;
    return is_linear ? COMMAND_COPY : COMMAND_COPY_2D;
}

void roctracer_describe_work(const struct operation *operation, struct work *work)
{
    work->correlation = current_correlation;
    if (work->kind == WORK_KERNEL) {
        work->command = COMMAND_KERNEL;
        work->symbol = symbol_of(operation->dispatch.shape.kernel_object);
    } else if (work->kind == WORK_COPY) {
        work->command = command_of_copy(&operation->copy);
    } else {
        work->command = work->kind == WORK_FILL ? COMMAND_FILL : COMMAND_MARKER;
    }
}

static uint64_t nanoseconds_of(uint64_t ticks, uint64_t frequency)
{
    return ticks / frequency * NANOSECONDS_PER_SECOND +
           ticks % frequency * NANOSECONDS_PER_SECOND / frequency;
}

void roctracer_add_work(const struct work *work, struct interval interval)
{
    if (!fifo_reserve(&state.undelivered, 1))
        return;
    uint64_t frequency = signal_ticks_per_second();
    struct activity *activity = fifo_push(&state.undelivered);
    *activity = (struct activity){
        .domain = DOMAIN_WORK,
        .command = work->command,
        .class = class_of(work->kind),
        .correlation = work->correlation,
        .began = nanoseconds_of(interval.start, frequency),
        .ended = nanoseconds_of(interval.end, frequency),
        .driver_node = (int32_t)agent_number(work->point.timeline->gpu->agent,
                                             HSA_AMD_AGENT_INFO_DRIVER_NODE_ID),
        .queue = work->stream_id,
        .bytes = work->amount,
    };
    if (work->kind == WORK_KERNEL)
        activity->symbol = work->symbol;
}

bool roctracer_is_behind(void)
{
    return state.undelivered.count >= BACKLOG_LIMIT;
}

void roctracer_deliver(struct lock *lock)
{
    state.deliverers++;
    while (state.undelivered.count > 0) {
        struct activity activity = *(const struct activity *)fifo_oldest(&state.undelivered);
        fifo_pop(&state.undelivered);
        lock_release(lock);
        (void)offer(DOMAIN_WORK, activity.class, &activity);
        lock_acquire(lock);
    }
    if (--state.deliverers == 0)
        condition_wake_all(&state.delivered);
    else
        condition_wait(&state.delivered, lock, DELIVERY_WAIT_MILLISECONDS);
}
