/* Passes the life of queues and work on to the parts of the checks. */
#include "check/check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/report.h"
#include "base/settings.h"
#include "check/hidden_writes.h"
#include "check/kept_lines.h"
#include "check/notes.h"
#include "check/record.h"
#include "check/unwritten.h"
#include "chip/engine.h"

void check_queue_created(struct queue *queue)
{
    if (!settings.checks)
        return;
    queue->record = must_calloc(1, sizeof(*queue->record));
    queue->record->launched = knowledge_create();
    queue->record->finished = knowledge_create();
}

void check_queue_destroyed(struct queue *queue)
{
    if (!queue->record)
        return;
    access_drop_shortcuts();
    order_end_queue(queue);
    knowledge_unref(queue->record->launched);
    knowledge_unref(queue->record->finished);
    free(queue->record);
}

void check_doorbell(struct queue *queue)
{
    if (!queue->record || queue->setup.kind != QUEUE_AQL || queue->last_doorbell < queue->rung ||
        queue->record->doorbell_reported)
        return;
    queue->record->doorbell_reported = true;
    report("bad doorbell: GPU %u, queue %u was rung with %" PRIu64
           " while its write index was %" PRIu64
           "\n  a doorbell takes the index of the last packet",
           queue->setup.gpu, queue->number, queue->last_doorbell, queue->rung);
}

void check_published(struct work *work)
{
    if (!settings.checks)
        return;
    work->record = must_calloc(1, sizeof(*work->record));
    work->record->note = notes_claim(work);
    order_publish(work);
    waits_publish(work);
    inputs_publish(work);
}

void check_launched(struct work *work)
{
    if (!work->record)
        return;
    access_drop_shortcuts();
    order_launch(work);
    inputs_launch(work);
}

void check_conditions(struct work *work, const int64_t *values, bool passes)
{
    if (!work->record)
        return;
    waits_observe(work, values);
    if (passes) {
        order_pass(work);
        waits_discard(work);
    }
}

void check_inputs(struct work *work)
{
    if (work->record)
        inputs_verify(work);
}

void check_finished(struct work *work)
{
    if (!work->record)
        return;
    access_drop_shortcuts();
    order_finish(work);
}

/* What the host does from now on may rely on this signal, so first take in what does not. */
void check_signalling(const struct work *work)
{
    if (!work->record)
        return;
    notes_complete(work);
    engine_fetch();
    for (const struct queue *queue = engine_queues(); queue; queue = queue->next) {
        if (queue->next_to_launch && queue->next_to_launch->state == WORK_LAUNCHED)
            waits_anticipate(queue->next_to_launch);
    }
}

void check_signalled(struct work *work, int64_t before, int64_t after)
{
    if (!work->record)
        return;
    const struct work_note *note = work->record->note;
    if (!note || !note->work.signal_is_unread)
        order_tell_host(work);
    waits_signal(work, before, after);
}

void check_discarded(struct work *work)
{
    struct record *record = work->record;
    if (!record)
        return;
    waits_discard(work);
    inputs_discard(&record->inputs);
    actor_unref(record->actor);
    knowledge_unref(record->knowledge);
    free(record->note);
    free(record);
}

void check_unmap(unsigned gpu, const struct region *region)
{
    if (!settings.checks)
        return;
    uint64_t size = region->end - region->start;
    unwritten_erase(region->host, size);
    if (region->grain != GRAIN_COARSE) {
        kept_invalidate(gpu);
        return;
    }
    access_drop_shortcuts();
    history_erase(region->host, size);
    if (region->in_host_memory) {
        hidden_reveal(gpu, region->host, size);
        hidden_invalidate(gpu);
    }
}

void check_forget(void)
{
    access_drop_shortcuts();
    history_erase(NULL, UINT64_MAX);
    unwritten_erase(NULL, UINT64_MAX);
    hidden_forget();
    notes_forget();
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++)
        kept_invalidate(gpu);
}
