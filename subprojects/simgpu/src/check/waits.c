/*
 * Work that waits for signals, from its publication on. It learns from whoever signals it, and
 * notices when a signal is used again too soon.
 */
#include <inttypes.h>

#include "base/report.h"
#include "base/util.h"
#include "check/findings.h"
#include "check/record.h"
#include "chip/engine.h"

static struct watch *watches[1024];

/* SDMA waits for the two halves of a signal's value in turn. */
static uint64_t word_of(uint64_t address)
{
    return address & ~(uint64_t)(sizeof(int64_t) - 1);
}

static struct watch **bucket_of(uint64_t address)
{
    return &watches[address / sizeof(amd_signal_t) / 2 % ARRAY_SIZE(watches)];
}

/* The rest compare values that may rightly come and go. */
static bool waits_for_completion(const struct watch *watch)
{
    enum work_kind kind = watch->work->kind;
    return kind == WORK_BARRIER_AND || (kind == WORK_POLL && watch->condition->reference == 0);
}

void waits_publish(struct work *work)
{
    unsigned gpu = work_gpu(work);
    for (unsigned i = 0; i < work->condition_count; i++) {
        struct watch *watch = &work->record->watches[i];
        struct watch **bucket = bucket_of(work->conditions[i].address);
        *watch = (struct watch){
            .next = *bucket,
            .previous = bucket,
            .work = work,
            .condition = &work->conditions[i],
        };
        if (watch->next)
            watch->next->previous = &watch->next;
        *bucket = watch;

        int64_t value;
        watch->has_held = condition_read(gpu, watch->condition, &value) &&
                          condition_accepts(watch->condition, value);
        watch->is_explained = watch->has_held && waits_for_completion(watch);
    }
    if (work->signal_address && work->kind != WORK_STORE) {
        condition_read(gpu, &(struct condition){.address = work->signal_address},
                       &work->record->signal_when_published);
    }
}

void waits_observe(struct work *work, const int64_t *values)
{
    for (unsigned i = 0; i < work->condition_count; i++) {
        struct watch *watch = &work->record->watches[i];
        bool holds = condition_accepts(watch->condition, values[i]);
        if (!holds && watch->has_held && waits_for_completion(watch)) {
            struct work_label label = work_label(work);
            if (finding_is_new(FINDING_SIGNAL_REARMED, &label))
                report("signal re-armed: %s waits for signal %#" PRIx64 "\n  which reached 0, but "
                       "was set to %" PRId64 " before the wait had passed",
                       label_name(&label), signal_handle(watch->condition->address), values[i]);
        }
        watch->has_held = holds;
        watch->is_explained &= holds;
    }
}

/* Whoever made a condition hold by now knew no more than the host may know now. */
void waits_anticipate(struct work *work)
{
    for (unsigned i = 0; i < work->condition_count; i++) {
        struct watch *watch = &work->record->watches[i];
        int64_t value;
        if (watch->is_explained || !condition_read(work_gpu(work), watch->condition, &value) ||
            !condition_accepts(watch->condition, value))
            continue;
        order_hear_from_host(work);
        watch->has_held = true;
        watch->is_explained = true;
    }
}

bool waits_are_explained(const struct work *work)
{
    bool all = true;
    for (unsigned i = 0; i < work->condition_count; i++) {
        const struct watch *watch = &work->record->watches[i];
        all &= watch->is_explained || !watch->has_held;
    }
    return all;
}

/* A runtime may force its signals to 0 to get its waiters out after an error. */
static bool any_queue_has_failed(void)
{
    for (const struct queue *queue = engine_queues(); queue; queue = queue->next) {
        if (queue->stopped)
            return true;
    }
    return false;
}

static void check_arming(const struct work *work, int64_t before, int64_t after)
{
    if (work->record->signal_when_published <= 0 || before > 0 || after >= before ||
        any_queue_has_failed())
        return;
    struct work_label label = work_label(work);
    if (finding_is_new(FINDING_SIGNAL_REUSED, &label))
        report("signal reused: %s completes signal %#" PRIx64 "\n  which is already %" PRId64
               ", so its waiters went ahead too soon",
               label_name(&label), signal_handle(work->signal_address), before);
}

void waits_signal(struct work *work, int64_t before, int64_t after)
{
    check_arming(work, before, after);
    uint64_t address = work->signal_address;
    for (struct watch *watch = *bucket_of(address); watch; watch = watch->next) {
        const struct condition *condition = watch->condition;
        if (word_of(condition->address) != word_of(address))
            continue;
        knowledge_join(&watch->work->record->knowledge, work->record->knowledge);
        if (condition->address != address)
            continue;
        watch->has_held =
            condition_accepts(condition, condition->is_32_bit ? (uint32_t)after : after);
        watch->is_explained = watch->has_held;
    }
}

/* A kernel that writes a signal does so in queue order, and may re-arm it for a later wait. */
void waits_overwritten(uint64_t address, uint64_t size)
{
    for (struct watch *watch = *bucket_of(address); watch; watch = watch->next) {
        if (word_of(watch->condition->address) - word_of(address) < size) {
            watch->has_held = false;
            watch->is_explained = false;
        }
    }
}

void waits_discard(struct work *work)
{
    for (unsigned i = 0; i < work->condition_count; i++) {
        struct watch *watch = &work->record->watches[i];
        if (!watch->previous)
            continue;
        *watch->previous = watch->next;
        if (watch->next)
            watch->next->previous = watch->previous;
        watch->previous = NULL;
    }
}
