/* What the checks keep about work and queues, and the parts of the checks that share it. */
#ifndef SIMGPU_RECORD_H
#define SIMGPU_RECORD_H

#include <stdbool.h>
#include <stdint.h>

#include "check/byte_set.h"
#include "check/knowledge.h"
#include "chip/queue.h"
#include "isa.h"
#include "memory/vm.h"

/* A kernel or transfer, for as long as any memory remembers it. */
struct actor {
    unsigned references;
    struct work_label label;
    struct link link;
    bool finished;
    uint64_t system_acquires; /* how many its GPU had done when it finished */
};

/* One condition of waiting work. */
struct watch {
    struct watch *next;
    struct watch **previous; /* NULL unless it is in the table */
    struct work *work;
    const struct condition *condition;
    bool has_held;
    bool is_explained; /* the work's knowledge covers whoever made the condition hold */
};

struct code_line {
    uint64_t address;
    uint64_t hash;
};

/* What work was given, to see that it stays so. */
struct inputs {
    struct kernel_descriptor descriptor;
    unsigned char *kernargs; /* NULL if there are none */
    uint32_t kernargs_read_start;
    uint32_t kernargs_read_end;
    uint32_t kernargs_flushed; /* how many bytes had surely arrived when the packet was seen */
    struct code_line *code;
    size_t code_lines;
    bool has_source_hash;
    uint64_t source_hash;
};

struct record {
    struct work_note *note; /* NULL unless the runtime has described the work by its signal */
    struct knowledge *knowledge;
    struct actor *actor; /* NULL until it launches, and for work that accesses no data */
    bool host_is_told;   /* of its present knowledge */
    uint64_t host_version_joined;

    struct watch watches[MAX_CONDITIONS];
    int64_t signal_when_published;
    struct inputs inputs;
};

struct queue_record {
    struct knowledge *launched; /* for a packet without the barrier bit */
    struct knowledge *finished; /* for one with it */
    bool doorbell_reported;
    bool is_stuck;
};

/* order.c */
void order_publish(struct work *work);
void order_launch(struct work *work);
void order_pass(struct work *work);
void order_finish(struct work *work);
void order_acquire(struct work *work, hsa_fence_scope_t scope);
void order_release(struct work *work, hsa_fence_scope_t scope);
void order_tell_host(struct work *work);
void order_hear_from_host(struct work *work);
void order_shared_write(struct work *work);
void order_shared_read(struct work *work);
void order_end_queue(struct queue *queue);
/* Whether the actor's GPU may still have in its L2 what the actor touched. */
bool actor_may_be_cached(const struct actor *actor);
void actor_unref(struct actor *actor);

/* access.c: for any event that may change a verdict, a mapping or the copies of host memory. */
void access_drop_shortcuts(void);

/* history.c */
enum touch {
    TOUCH_READ,
    TOUCH_WRITE,
    /* Atomic or volatile. */
    TOUCH_SYNC_READ,
    TOUCH_SYNC_WRITE,
};
struct touch_result {
    bool page_is_harmless;  /* no such access anywhere in the page could matter to another actor */
    struct byte_set *bytes; /* where it was remembered; NULL for TOUCH_SYNC_READ */
};
/* Judges and remembers an access within one page. The result holds while no other actor runs. */
struct touch_result history_touch(struct work *work, enum touch touch, const struct region *region,
                                  uint64_t gpu_address, unsigned size);
/* Reports an access to a range that is not ordered before the work that frees it. */
void history_judge_free(const struct work *work, uint64_t address, uint64_t size);
void history_erase(const void *host, uint64_t size);

/* waits.c */
void waits_publish(struct work *work);
void waits_observe(struct work *work, const int64_t *values);
void waits_anticipate(struct work *work);
bool waits_are_explained(const struct work *work);
void waits_signal(struct work *work, int64_t before, int64_t after);
void waits_overwritten(uint64_t address, uint64_t size);
void waits_discard(struct work *work);

/* inputs.c */
void inputs_publish(struct work *work);
void inputs_launch(struct work *work);
void inputs_read(struct work *work, const struct isa_range *ranges, size_t count);
void inputs_fetch(struct work *work, uint64_t address);
void inputs_verify(struct work *work);
void inputs_discard(struct inputs *inputs);

#endif
