#include "chip/events.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/handles.h"
#include "base/util.h"

#define MAILBOX_EMPTY UINT64_MAX
#define MAILBOX_BYTES (KFD_SIGNAL_EVENT_LIMIT * sizeof(uint64_t))
#define WAIT_FOREVER UINT32_MAX

enum {
    TOLERATED_REPEATS = 3,
    REPEAT_DELAY_MS = 2,
};

struct event {
    uint32_t type;
    bool auto_reset;
    bool is_set;
    uint64_t age;                    /* one more than the times that it has been set */
    struct kfd_event_data exception; /* the latest, if it is a memory or a hardware event */
};

struct waiter {
    struct waiter *next;
    pthread_cond_t wake;
    struct kfd_event_data *events;
    bool *arrived;
    uint32_t count;
    uint32_t arrivals;
    bool event_destroyed;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct buffer *mailboxes;
static struct handles signal_events; /* the handle is the ID, and the mailbox's index */
static struct handles other_events;  /* their IDs follow those of the signal events */
static struct waiter *waiters;

void events_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void events_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static struct event *find_event(uint32_t id)
{
    if (id < KFD_SIGNAL_EVENT_LIMIT)
        return handles_get(&signal_events, id);
    return handles_get(&other_events, id - KFD_SIGNAL_EVENT_LIMIT);
}

int events_set_mailboxes(struct buffer *page)
{
    if (mailboxes || page->size < MAILBOX_BYTES)
        return -EINVAL;
    mailboxes = buffer_ref(page);
    memset(page->host, 0xff, MAILBOX_BYTES);
    return 0;
}

const struct buffer *events_mailboxes(void)
{
    return mailboxes;
}

static int make_mailboxes(void)
{
    struct buffer *page;
    int error = buffer_create(BUFFER_REGISTERS, 0, MAILBOX_BYTES, GRAIN_UNCACHED, &page);
    if (!error) {
        error = events_set_mailboxes(page);
        buffer_unref(page);
    }
    return error;
}

int events_create(uint32_t type, bool auto_reset, uint32_t *id)
{
    bool is_signal = type == KFD_IOC_EVENT_SIGNAL || type == KFD_IOC_EVENT_DEBUG_EVENT;
    int error = is_signal && !mailboxes ? make_mailboxes() : 0;
    if (error)
        return error;

    struct event *event = must_calloc(1, sizeof(*event));
    *event = (struct event){.type = type, .auto_reset = auto_reset, .age = 1};
    events_lock();
    if (!is_signal) {
        *id = KFD_SIGNAL_EVENT_LIMIT + handles_add(&other_events, event);
    } else {
        *id = handles_add(&signal_events, event);
        if (*id >= KFD_SIGNAL_EVENT_LIMIT) {
            free(handles_remove(&signal_events, *id));
            error = -ENOSPC;
        }
    }
    events_unlock();
    return error;
}

/* Returns whether anyone was waiting. */
static bool wake_waiters(uint32_t id, bool destroyed)
{
    bool any = false;
    for (struct waiter *waiter = waiters; waiter; waiter = waiter->next) {
        for (uint32_t i = 0; i < waiter->count; i++) {
            if (waiter->events[i].event_id != id || (waiter->arrived[i] && !destroyed))
                continue;
            waiter->arrivals += !waiter->arrived[i];
            waiter->arrived[i] = true;
            waiter->event_destroyed |= destroyed;
            pthread_cond_signal(&waiter->wake);
            any = true;
        }
    }
    return any;
}

int events_destroy(uint32_t id)
{
    events_lock();
    struct event *event = id < KFD_SIGNAL_EVENT_LIMIT
                              ? handles_remove(&signal_events, id)
                              : handles_remove(&other_events, id - KFD_SIGNAL_EVENT_LIMIT);
    int error = event ? 0 : -EINVAL;
    wake_waiters(id, true);
    events_unlock();
    free(event);
    return error;
}

static void fire(uint32_t id, struct event *event)
{
    event->age++;
    bool consumed = wake_waiters(id, false) && event->auto_reset;
    event->is_set = !consumed;
}

int events_set(uint32_t id)
{
    events_lock();
    struct event *event = handles_get(&signal_events, id);
    if (event)
        fire(id, event);
    events_unlock();
    return event ? 0 : -EINVAL;
}

int events_reset(uint32_t id)
{
    events_lock();
    struct event *event = handles_get(&signal_events, id);
    if (event)
        event->is_set = false;
    events_unlock();
    return event ? 0 : -EINVAL;
}

static bool fire_if_mail(uint32_t id)
{
    struct event *event = handles_get(&signal_events, id);
    if (!event)
        return false;
    _Atomic uint64_t *mailbox = (_Atomic uint64_t *)mailboxes->host + id;
    /* Pairs with the release in signal_interrupt, or a kernel's. */
    if (atomic_exchange_explicit(mailbox, MAILBOX_EMPTY, memory_order_acquire) == MAILBOX_EMPTY)
        return false;
    fire(id, event);
    return true;
}

void events_interrupt(uint32_t hint)
{
    events_lock();
    if (!fire_if_mail(hint)) {
        for (uint32_t id = 1; id < signal_events.capacity; id++)
            fire_if_mail(id);
    }
    events_unlock();
}

static void raise_exception(uint32_t type, const struct kfd_event_data *exception)
{
    events_lock();
    for (uint32_t handle = 1; handle < other_events.capacity; handle++) {
        struct event *event = handles_get(&other_events, handle);
        if (event && event->type == type) {
            event->exception = *exception;
            fire(KFD_SIGNAL_EVENT_LIMIT + handle, event);
        }
    }
    events_unlock();
}

void events_memory_fault(const struct kfd_hsa_memory_exception_data *fault)
{
    raise_exception(KFD_IOC_EVENT_MEMORY,
                    &(struct kfd_event_data){.memory_exception_data = *fault});
}

void events_gpu_reset(const struct kfd_hsa_hw_exception_data *reset)
{
    raise_exception(KFD_IOC_EVENT_HW_EXCEPTION,
                    &(struct kfd_event_data){.hw_exception_data = *reset});
}

/*
 * From KFD 1.14 on, a waiter may pass the age at which it last saw a signal event, in the first
 * word of its entry. It then cannot miss a wake-up that another waiter consumed.
 */
static uint64_t last_seen_age(const struct kfd_event_data *entry, const struct event *event)
{
    uint64_t age = 0;
    if (event->type == KFD_IOC_EVENT_SIGNAL)
        memcpy(&age, entry, sizeof(age));
    return age;
}

static int collect_set_events(struct waiter *waiter)
{
    for (uint32_t i = 0; i < waiter->count; i++) {
        struct event *event = find_event(waiter->events[i].event_id);
        if (!event)
            return -EINVAL;
        uint64_t age = last_seen_age(&waiter->events[i], event);
        if (!waiter->arrived[i] && (event->is_set || (age != 0 && age != event->age))) {
            waiter->arrived[i] = true;
            waiter->arrivals++;
        }
        event->is_set &= !event->auto_reset;
    }
    return 0;
}

static void sleep_until(struct waiter *waiter, uint32_t arrivals, uint32_t timeout_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    uint64_t nanoseconds = (uint64_t)deadline.tv_nsec + timeout_ms * MILLISECOND;
    deadline.tv_sec += (time_t)(nanoseconds / SECOND);
    deadline.tv_nsec = (long)(nanoseconds % SECOND);

    waiter->next = waiters;
    waiters = waiter;
    int error = 0;
    while (waiter->arrivals < arrivals && !waiter->event_destroyed && !error) {
        error = timeout_ms == WAIT_FOREVER
                    ? pthread_cond_wait(&waiter->wake, &mutex)
                    : pthread_cond_clockwait(&waiter->wake, &mutex, CLOCK_MONOTONIC, &deadline);
    }
    struct waiter **link = &waiters;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
}

/*
 * With several queues, the event thread of ROCr 6.4 forgets the ages that it is told, and so waits
 * in a tight loop. That would take a core from the engine, so a thread that keeps asking about the
 * same unchanged events is answered slowly.
 */
static void slow_down_repeats(struct waiter *waiter)
{
    static _Thread_local uint64_t last_question;
    static _Thread_local unsigned repeats;
    uint64_t question = 0;
    for (uint32_t i = 0; i < waiter->count; i++) {
        const struct event *event = find_event(waiter->events[i].event_id);
        if (!event || event->is_set)
            return;
        const uint64_t facts[] = {question, waiter->events[i].event_id, event->age};
        question = hash_bytes(facts, sizeof(facts));
    }
    repeats = question == last_question ? repeats + 1 : 0;
    last_question = question;
    if (repeats >= TOLERATED_REPEATS)
        sleep_until(waiter, 1, REPEAT_DELAY_MS);
}

static void describe_arrivals(struct waiter *waiter)
{
    for (uint32_t i = 0; i < waiter->count; i++) {
        struct kfd_event_data *entry = &waiter->events[i];
        const struct event *event = find_event(entry->event_id);
        if (!waiter->arrived[i] || !event)
            continue;
        if (event->type == KFD_IOC_EVENT_MEMORY)
            entry->memory_exception_data = event->exception.memory_exception_data;
        else if (event->type == KFD_IOC_EVENT_HW_EXCEPTION)
            entry->hw_exception_data = event->exception.hw_exception_data;
        else if (last_seen_age(entry, event) != 0)
            memcpy(entry, &event->age, sizeof(event->age));
    }
}

int events_wait(struct kfd_ioctl_wait_events_args *args)
{
    if (args->num_events == 0)
        return -EINVAL;
    struct waiter waiter = {
        .wake = PTHREAD_COND_INITIALIZER,
        .events = (struct kfd_event_data *)(uintptr_t)args->events_ptr,
        .arrived = must_calloc(args->num_events, sizeof(bool)),
        .count = args->num_events,
    };
    uint32_t needed = args->wait_for_all ? waiter.count : 1;

    /* An ioctl is no cancellation point, and the waiter lives on this stack. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    events_lock();
    if (args->timeout > REPEAT_DELAY_MS)
        slow_down_repeats(&waiter);
    int error = collect_set_events(&waiter);
    if (!error && waiter.arrivals < needed && args->timeout != 0)
        sleep_until(&waiter, needed, args->timeout);
    if (!error && waiter.event_destroyed)
        error = -EIO;
    if (error) {
        args->wait_result = KFD_IOC_WAIT_RESULT_FAIL;
    } else if (waiter.arrivals < needed) {
        args->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    } else {
        args->wait_result = KFD_IOC_WAIT_RESULT_COMPLETE;
        describe_arrivals(&waiter);
    }
    events_unlock();
    pthread_setcancelstate(cancel_state, NULL);

    pthread_cond_destroy(&waiter.wake);
    free(waiter.arrived);
    return error;
}

void events_forget(void)
{
    handles_free_all(&signal_events);
    handles_free_all(&other_events);
    mailboxes = NULL;
    waiters = NULL;
}
