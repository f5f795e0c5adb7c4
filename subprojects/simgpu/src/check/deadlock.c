/* Finds queues that wait for each other, and says what idle queues are waiting for. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/report.h"
#include "base/settings.h"
#include "base/util.h"
#include "check/check.h"
#include "check/record.h"
#include "chip/engine.h"

/* The host could still break a cycle by setting a signal itself, so it is given time to. */
#define DEADLOCK_AFTER SECOND
#define EXPLAIN_AFTER (10 * SECOND)

struct text {
    char buffer[3800];
};

/* What a queue is stuck on. */
struct blockage {
    const struct condition *condition;
    const struct work *signaller; /* NULL if no work will signal it */
};

PRINTF_LIKE(2) static void append(struct text *text, const char *format, ...)
{
    size_t used = strlen(text->buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->buffer + used, sizeof(text->buffer) - used, format, arguments);
    va_end(arguments);
}

static const struct work *waiting_work(const struct queue *queue)
{
    const struct work *work = queue_launchable(queue);
    return work && work->state == WORK_LAUNCHED && work->condition_count > 0 ? work : NULL;
}

static bool holds(const struct work *work, const struct condition *condition)
{
    int64_t value;
    return condition_read(work_gpu(work), condition, &value) && condition_accepts(condition, value);
}

/* The first work that will signal a condition. `all_stuck` says whether none of them can run. */
static const struct work *find_signaller(const struct condition *condition, bool *all_stuck)
{
    const struct work *first = NULL;
    *all_stuck = true;
    for (const struct queue *queue = engine_queues(); queue; queue = queue->next) {
        bool behind_wait = false;
        for (const struct work *work = queue->oldest; work; work = work->next) {
            behind_wait |= work == queue->next_to_launch;
            if (work->state == WORK_DONE || work->signal_address != condition->address)
                continue;
            first = first ? first : work;
            *all_stuck &= behind_wait && queue->record->is_stuck;
        }
    }
    return first;
}

/* Whether the queue waits for work that is itself in the queues now marked as stuck. */
static bool find_blockage(const struct queue *queue, struct blockage *blockage)
{
    const struct work *work = waiting_work(queue);
    unsigned hopeless = 0;
    *blockage = (struct blockage){0};
    for (unsigned i = 0; work && i < work->condition_count; i++) {
        const struct condition *condition = &work->conditions[i];
        if (holds(work, condition))
            continue;
        bool all_stuck;
        const struct work *signaller = find_signaller(condition, &all_stuck);
        if (hopeless == 0)
            *blockage = (struct blockage){condition, signaller};
        hopeless += signaller && all_stuck;
    }
    return hopeless > 0 && (work->kind != WORK_BARRIER_OR || hopeless == work->condition_count);
}

/* Starts from all queues and strikes out those with a way forward, which leaves the cycles. */
static bool mark_stuck_queues(void)
{
    for (struct queue *queue = engine_queues(); queue; queue = queue->next)
        queue->record->is_stuck = true;
    for (;;) {
        bool changed = false;
        bool any = false;
        for (struct queue *queue = engine_queues(); queue; queue = queue->next) {
            struct blockage blockage;
            if (queue->record->is_stuck && !find_blockage(queue, &blockage)) {
                queue->record->is_stuck = false;
                changed = true;
            }
            any |= queue->record->is_stuck;
        }
        if (!changed)
            return any;
    }
}

static void describe_wait(const struct queue *queue, struct text *text)
{
    const struct work *next = queue->next_to_launch;
    struct blockage blockage;
    find_blockage(queue, &blockage);
    if (blockage.condition) {
        append(text, "\n  %s waits for signal %#" PRIx64, work_name(next),
               signal_handle(blockage.condition->address));
        if (blockage.signaller)
            append(text, ", from %s", work_name(blockage.signaller));
        else
            append(text, ", which no published work completes");
    } else if (queue->stopped || queue->suspended) {
        return;
    } else if (queue->running_dispatches > 0) {
        append(text, "\n  %s is polling memory", work_name(queue->oldest));
    } else if (next && !queue_launchable(queue)) {
        append(text, "\n  %s is published, but the doorbell has not been rung", work_name(next));
    }
}

void check_idle(uint64_t idle_before, uint64_t idle)
{
    /* Once a second is often enough. */
    if (!settings.checks || idle / DEADLOCK_AFTER == idle_before / DEADLOCK_AFTER)
        return;
    bool deadlocked = mark_stuck_queues();
    if (!deadlocked && (idle < EXPLAIN_AFTER || idle_before >= EXPLAIN_AFTER))
        return;

    struct text text = {""};
    for (const struct queue *queue = engine_queues(); queue; queue = queue->next) {
        if (queue->record->is_stuck || !deadlocked)
            describe_wait(queue, &text);
    }
    if (deadlocked) {
        report("deadlock: each of these waits for work that is queued behind one of them%s",
               text.buffer);
        /* Nothing else would end it. */
        _Exit(EXIT_FAILURE);
    }
    if (*text.buffer)
        note("nothing has moved for %" PRIu64 " seconds:%s", idle / SECOND, text.buffer);
}
