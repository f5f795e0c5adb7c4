/* What the runtime has said of its work, through <simgpu/notes.h>. Callers hold simgpu's lock. */
#ifndef SIMGPU_CHECK_NOTES_H
#define SIMGPU_CHECK_NOTES_H

#include <simgpu/notes.h>

struct work;

/* A set of enum simgpu_check. It is empty unless `settings.checks` is on, and changes only once. */
extern unsigned noted_checks;

/* NULL until a runtime has begun to give notes. */
extern simgpu_describe_fn *noted_describe;

struct work_note {
    struct simgpu_work work;
    uint64_t number; /* Notes are counted from 1. */
};

/* Takes the note that waits for work which has just been published, if any. The caller frees it. */
struct work_note *notes_claim(const struct work *work);

/* NULL for work that the runtime has not described, such as ROCr's own. */
const struct work_note *notes_find(const struct work *work);

/* The work is about to change its signal. */
void notes_complete(const struct work *work);

/* A fork holds the notes' own lock, and its child forgets them. */
void notes_lock(void);
void notes_unlock(void);
void notes_forget(void);

#endif
