#include "check/notes.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/lock.h"
#include "base/page_map.h"
#include "base/report.h"
#include "base/settings.h"
#include "check/blocks.h"
#include "check/findings.h"
#include "check/record.h"

unsigned noted_checks;
simgpu_describe_fn *noted_describe;

/* The mutex guards `unclaimed`. The engine holds simgpu's lock while it runs a kernel, so a launch
 * that took that one would wait for the kernel before it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct page_map unclaimed;   /* the notes of work that is not yet published, by signal */
static _Atomic uint64_t note_count; /* It orders nothing. */

void notes_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void notes_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The map is meant for pages, and signals lie closer together. */
static uint64_t key_of(uint64_t signal)
{
    return signal * (PAGE_BYTES / AMD_SIGNAL_ALIGN_BYTES);
}

static bool start(unsigned checks, simgpu_describe_fn *describe)
{
    settings_load();
    if (!settings.checks)
        return false;
    lock_acquire();
    noted_checks = checks;
    noted_describe = describe;
    report_observer = findings_pass_on;
    lock_release();
    return true;
}

static void note_arena(uint64_t address, uint64_t size, enum simgpu_arena arena)
{
    lock_acquire();
    blocks_note_arena(address, size, arena);
    lock_release();
}

static void note_block(const struct simgpu_block *block)
{
    lock_acquire();
    blocks_note(block, ++note_count);
    lock_release();
}

static void note_work(uint64_t signal, const struct simgpu_work *work)
{
    notes_lock();
    free(page_map_remove(&unclaimed, key_of(signal)));
    if (work) {
        struct work_note *note = must_calloc(1, sizeof(*note));
        *note = (struct work_note){*work, ++note_count};
        page_map_add(&unclaimed, key_of(signal), note);
    }
    notes_unlock();
}

static void note_unloaded(void)
{
    lock_acquire();
    findings_forget();
    lock_release();
}

EXPORT const struct simgpu_notes simgpu_notes = {
    SIMGPU_NOTES_VERSION, start, note_arena, note_block, note_work, note_unloaded,
};

struct work_note *notes_claim(const struct work *work)
{
    if (!work->signal_address)
        return NULL;
    notes_lock();
    struct work_note *note =
        page_map_remove(&unclaimed, key_of(signal_handle(work->signal_address)));
    notes_unlock();
    return note;
}

const struct work_note *notes_find(const struct work *work)
{
    if (!noted_describe)
        return NULL;
    /* An engine completes a copy's signal by a later command, which ROCr publishes with it. */
    while (work && work->queue->setup.kind == QUEUE_SDMA && !work->signal_address)
        work = work->next;
    return work && work->record ? work->record->note : NULL;
}

void notes_complete(const struct work *work)
{
    const struct work_note *note = notes_find(work);
    if (!note || note->work.block.size == 0)
        return;
    if (note->work.block.is_freed && (noted_checks & SIMGPU_CHECK_MEMORY))
        history_judge_free(work, note->work.block.address, note->work.block.size);
    blocks_note(&note->work.block, 0);
}

void notes_forget(void)
{
    page_map_remove_range(&unclaimed, 0, UINT64_MAX, free);
    blocks_forget();
    findings_forget();
    noted_checks = 0;
    noted_describe = NULL;
    report_observer = NULL;
}
