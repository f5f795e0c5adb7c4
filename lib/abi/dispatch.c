#include "lib/abi/dispatch.h"

#include "base/cancellation.h"
#include "base/clock.h"
#include "base/lock.h"
#include "lib/abi/entry.h"
#include "lib/abi/rocprofiler.h"
#include "lib/check/checker.h"
#include "lib/record/recorder.h"
#include "lib/runtime.h"
#include "lib/tools/hang_watch.h"
#include "lib/tools/trace.h"

#include <pthread.h>

/* From the outermost. */
static const struct layer *const layers[] = {&roctracer_layer, &chrome_layer, &record_layer,
                                             &check_layer, &hang_layer};

static struct lock refresh_lock = LOCK_INITIALIZER(LOCK_DISPATCH);
static atomic_bool has_attached;

struct layered_call {
    struct call call;
    const struct route *route;
    size_t next_layer;
};

/* A forked child must refuse its calls, even where a profiler has kept a direct function. */
static void after_fork_in_child(void)
{
    for (const struct route *route = dispatch_routes; route < dispatch_routes + ROUTE_COUNT;
         route++)
        atomic_store_explicit(route->slot, route->layered, memory_order_relaxed);
}

static void replace(dispatch_slot *slot, slot_function *old, slot_function *replacement)
{
    /* Release pairs with the acquire in slot_load. */
    atomic_compare_exchange_strong_explicit(slot, &old, replacement, memory_order_release,
                                            memory_order_relaxed);
}

static bool has_layer(const struct route *route)
{
    for (size_t i = 0; i < ARRAY_LENGTH(layers); i++) {
        if (layers[i]->is_on() && (!layers[i]->wants || layers[i]->wants(&route->entry)))
            return true;
    }
    return false;
}

static bool is_own(const struct route *route, slot_function *function)
{
    return function == route->direct || function == route->layered;
}

static enum profiled_table table_of(const struct route *route)
{
    return route->slot >= dispatch_table.compiler && route->slot < dispatch_table.others
               ? PROFILED_COMPILER
               : PROFILED_RUNTIME;
}

void dispatch_refresh(void)
{
    static bool watches_forks;
    if (runtime_is(RUNTIME_FORKED))
        return;
    lock_acquire(&refresh_lock);
    /* Acquire pairs with the release in start. */
    if (!watches_forks && atomic_load_explicit(&has_attached, memory_order_acquire))
        watches_forks = pthread_atfork(NULL, NULL, after_fork_in_child) == 0;
    for (const struct route *route = dispatch_routes; route < dispatch_routes + ROUTE_COUNT;
         route++) {
        if (has_layer(route) || (route->entry.starts_runtime && !watches_forks) ||
            (route->slot < dispatch_table.others && !rocprofiler_is_offered(table_of(route))))
            replace(route->slot, route->direct, route->layered);
        else
            replace(route->slot, route->layered, route->direct);
    }
    lock_release(&refresh_lock);
}

/* Every thread that comes before the layers are attached attaches them itself. So none misses a
 * layer, and none waits for a layer that may be calling HIP. */
static hipError_t start(void)
{
    static _Thread_local bool is_attaching;
    hipError_t error = runtime_enter();
    /* Acquire pairs with the release below. */
    if (error || atomic_load_explicit(&has_attached, memory_order_acquire) || is_attaching)
        return error;
    is_attaching = true;
    for (size_t i = 0; i < ARRAY_LENGTH(layers); i++) {
        if (layers[i]->attach)
            layers[i]->attach();
    }
    is_attaching = false;
    /* Release pairs with the acquires above and in dispatch_refresh. */
    atomic_store_explicit(&has_attached, true, memory_order_release);
    dispatch_refresh();
    return hipSuccess;
}

static void proceed(struct call *call)
{
    struct layered_call *layered = CONTAINER_OF(call, struct layered_call, call);
    while (layered->next_layer < ARRAY_LENGTH(layers)) {
        const struct layer *layer = layers[layered->next_layer++];
        if (layer->is_on()) {
            layer->around(call);
            return;
        }
    }
    if (call->start_error && layered->route->needs_runtime)
        *(hipError_t *)call->result = entry_leave(call->entry->name, call->start_error);
    else
        layered->route->invoke(layered->route->direct, call->arguments, call->result);
}

/* Offers the route's table to a profiler. If that has just wrapped the slot, this returns the
 * wrapper, which the present call has missed. */
static slot_function *missed_wrapper(const struct route *route)
{
    slot_function *before = slot_load(route->slot);
    if (runtime_is(RUNTIME_FORKED) || !rocprofiler_offer(table_of(route)))
        return NULL;
    dispatch_refresh();
    slot_function *after = slot_load(route->slot);
    return is_own(route, before) && !is_own(route, after) ? after : NULL;
}

void dispatch_through_layers(size_t route, const void *arguments, void *result)
{
    NO_CANCELLATION;
    slot_function *wrapper = missed_wrapper(&dispatch_routes[route]);
    if (UNLIKELY(wrapper)) {
        dispatch_routes[route].invoke(wrapper, arguments, result);
        return;
    }
    struct layered_call layered = {
        .call = {.entry = &dispatch_routes[route].entry,
                 .arguments = arguments,
                 .result = result,
                 .began = clock_nanoseconds(),
                 .roctracer = &dispatch_roctracer_entries[route],
                 .outermost_frame = __builtin_return_address(0),
                 .proceed = proceed},
        .route = &dispatch_routes[route],
    };
    if (layered.call.entry->starts_runtime)
        layered.call.start_error = start();
    /* In a forked child, any of the layers' locks may be held. */
    if (runtime_is(RUNTIME_FORKED))
        layered.next_layer = ARRAY_LENGTH(layers);
    proceed(&layered.call);
}
