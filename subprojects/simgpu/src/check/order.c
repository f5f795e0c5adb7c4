/*
 * How knowledge travels: down a queue, through signals, through the host and through memory.
 *
 * The host's reads cannot be seen, so the host is taken to know whatever it could have found out,
 * and to pass that to all work that it publishes afterwards.
 */
#include <stdlib.h>

#include "base/model.h"
#include "base/util.h"
#include "check/hidden_writes.h"
#include "check/kept_lines.h"
#include "check/record.h"

static struct knowledge *host;
static uint64_t host_version = 1;
static uint64_t system_acquires[MAX_GPUS];

static struct knowledge **host_knowledge(void)
{
    if (!host)
        host = knowledge_create();
    return &host;
}

static void host_learns(const struct knowledge *knowledge)
{
    knowledge_join(host_knowledge(), knowledge);
    host_version++;
}

void order_publish(struct work *work)
{
    work->record->knowledge = knowledge_ref(*host_knowledge());
}

void order_acquire(struct work *work, hsa_fence_scope_t scope)
{
    knowledge_acquire(&work->record->knowledge, work_gpu(work), scope);
    if (scope != HSA_FENCE_SCOPE_NONE)
        kept_invalidate(work_gpu(work));
    if (scope == HSA_FENCE_SCOPE_SYSTEM) {
        system_acquires[work_gpu(work)]++;
        hidden_invalidate(work_gpu(work));
    }
}

void order_release(struct work *work, hsa_fence_scope_t scope)
{
    knowledge_release(&work->record->knowledge, work_gpu(work), scope);
    work->record->host_is_told = false;
    if (scope == HSA_FENCE_SCOPE_SYSTEM)
        hidden_reveal_all(work_gpu(work));
}

void order_launch(struct work *work)
{
    struct record *record = work->record;
    struct queue_record *queue = work->queue->record;
    knowledge_join(&record->knowledge, queue->launched);
    if (work->waits_for_earlier)
        knowledge_join(&record->knowledge, queue->finished);
    if (work->kind == WORK_DISPATCH)
        order_acquire(work, work->acquire);
    knowledge_join(&queue->launched, record->knowledge);

    if (work->kind != WORK_DISPATCH && work->kind != WORK_COPY && work->kind != WORK_FILL)
        return;
    record->actor = must_calloc(1, sizeof(*record->actor));
    *record->actor = (struct actor){
        .references = 1,
        .label = work_label(work),
        .link = knowledge_add_link(&record->knowledge, work_gpu(work), work->kind != WORK_DISPATCH),
    };
}

void order_hear_from_host(struct work *work)
{
    knowledge_join(&work->record->knowledge, *host_knowledge());
    work->record->host_version_joined = host_version;
}

void order_tell_host(struct work *work)
{
    host_learns(work->record->knowledge);
}

void order_pass(struct work *work)
{
    if (!waits_are_explained(work))
        order_hear_from_host(work);
}

void order_finish(struct work *work)
{
    struct record *record = work->record;
    struct queue_record *queue = work->queue->record;
    order_release(work, work->release);
    if (work->kind != WORK_DISPATCH) {
        /* Such work acquires once it has waited, and nothing launches before it has finished. */
        order_acquire(work, work->acquire);
        knowledge_join(&queue->launched, record->knowledge);
    }
    knowledge_join(&queue->finished, record->knowledge);

    if (record->actor) {
        record->actor->finished = true;
        record->actor->system_acquires = system_acquires[work_gpu(work)];
    }
    /* ROCr 5 waits for its PM4 by watching the read index. */
    if (work->kind == WORK_PM4)
        order_tell_host(work);
}

/*
 * Any write to fine-grained memory may be a flag that the host or another kernel is polling. On
 * gfx90a an agent-scope release leaves no trace in the code, so one is assumed.
 */
void order_shared_write(struct work *work)
{
    struct record *record = work->record;
    if (record->host_is_told)
        return;
    struct knowledge *told = knowledge_ref(record->knowledge);
    if (work->kind == WORK_DISPATCH)
        knowledge_release(&told, work_gpu(work), HSA_FENCE_SCOPE_AGENT);
    host_learns(told);
    knowledge_unref(told);
    record->host_is_told = true;
}

void order_shared_read(struct work *work)
{
    if (work->record->host_version_joined == host_version)
        return;
    order_hear_from_host(work);
    knowledge_acquire(&work->record->knowledge, work_gpu(work), HSA_FENCE_SCOPE_SYSTEM);
    work->record->host_is_told = false;
}

/* The driver drains and flushes a queue that it destroys. */
void order_end_queue(struct queue *queue)
{
    if (queue->setup.kind == QUEUE_AQL) {
        knowledge_release(&queue->record->finished, queue->setup.gpu, HSA_FENCE_SCOPE_SYSTEM);
        hidden_reveal_all(queue->setup.gpu);
    }
    host_learns(queue->record->finished);
}

bool actor_may_be_cached(const struct actor *actor)
{
    return actor->label.kind == WORK_DISPATCH && actor->finished &&
           actor->system_acquires == system_acquires[actor->label.gpu];
}

void actor_unref(struct actor *actor)
{
    if (actor && --actor->references == 0)
        free(actor);
}
