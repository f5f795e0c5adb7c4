/* Reports each mistake once for each place. All of it is under the lock. */
#ifndef SIMGPU_FINDINGS_H
#define SIMGPU_FINDINGS_H

#include <simgpu/notes.h>

#include "chip/work.h"

struct finding_actor {
    const struct work_label *label; /* NULL if there is no such actor */
    const char *action;             /* such as "reads", or for the earlier of two "wrote" */
    uint64_t pc;                    /* or 0 */
    bool has_thread;
    uint32_t block[3]; /* blockIdx */
    uint32_t thread[3];
};

/* The members are those of struct simgpu_finding. `title` is a literal. */
struct finding {
    unsigned check; /* an enum simgpu_check, or 0 */
    const char *title;
    struct finding_actor actor;
    struct finding_actor other;
    enum simgpu_space space;
    uint64_t address; /* of the first bad byte */
    uint64_t size;
    uint64_t limit;
    const char *reason;
};

/* The actor of the access to `address` that the work is making, or at which it has failed. */
struct finding_actor finding_actor_at(const struct work *work, const struct work_label *label,
                                      const char *action, uint64_t address);

/* A repeat costs one lookup in a hash table, and is counted. */
void finding_report(const struct finding *finding);

/* These mistakes are about one piece of work and no access, and go to report() as text. */
enum finding_kind {
    FINDING_UNFLUSHED_KERNARGS,
    FINDING_CHANGED_PACKET,
    FINDING_CHANGED_KERNARGS,
    FINDING_CHANGED_CODE,
    FINDING_CHANGED_SOURCE,
    FINDING_SIGNAL_REARMED,
    FINDING_SIGNAL_REUSED,
};

/* Returns false if this mistake has been found before in the same kernel or kind of work. */
bool finding_is_new(enum finding_kind kind, const struct work_label *label);

/* Tells the runtime of a report that is only text, so that it counts that too. */
void findings_pass_on(const char *text);

/* Code has been unloaded, so its addresses may come to stand for other places. */
void findings_forget(void);

#endif
