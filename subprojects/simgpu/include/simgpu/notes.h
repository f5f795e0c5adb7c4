/*
 * What a runtime can tell simgpu of its blocks and streams, so that kernels are checked to the byte
 * and reports speak of the program. Nothing links against simgpu: find `simgpu_notes` with dlsym.
 */
#ifndef SIMGPU_NOTES_H
#define SIMGPU_NOTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It changes whenever anything in this header does. */
#define SIMGPU_NOTES_VERSION 1

enum simgpu_check {
    SIMGPU_CHECK_MEMORY = 1,
    SIMGPU_CHECK_INIT = 2,
    SIMGPU_CHECK_RACE = 4,
};

/* Where the program asked for something. Either member may be NULL, or else lasts for ever. */
struct simgpu_origin {
    const char *stream; /* such as "the null stream" */
    const void *stack;  /* simgpu only hands this back */
};

struct simgpu_block {
    uint64_t address; /* as GPUs see it */
    uint64_t size;
    const char *kind;  /* such as "block of device 0"; it lasts for ever */
    bool is_unwritten; /* it is device memory, and nothing in this process has written it yet */
    bool is_freed;
    struct simgpu_origin allocated;
    struct simgpu_origin freed;
};

enum simgpu_arena {
    SIMGPU_ARENA_END,
    SIMGPU_ARENA_FOR_ALL,
    /* It does not bind copies, as when the rest of a registered page is copied as pageable memory.
     */
    SIMGPU_ARENA_FOR_KERNELS,
};

/* A packet, or a copy on an engine. */
struct simgpu_work {
    struct simgpu_origin origin;
    const char *name;      /* such as "a copy", for ever; NULL for a kernel of the program's */
    bool signal_is_unread; /* The signal serves only this note, and so orders nothing. */
    /* Unless its size is zero, this is noted when the work completes, as by `block`. */
    struct simgpu_block block;
};

/* Who made an access. */
struct simgpu_actor {
    const char *name;   /* a kernel's symbol, or such as "a copy" */
    bool is_kernel;     /* it is one of the program's */
    const char *packet; /* such as "GPU 0, queue 2, packet 17"; or NULL */
    struct simgpu_origin origin;
    const char *action; /* such as "reads" or "wrote" */
    uint64_t pc;        /* or 0 */
    bool has_thread;
    uint32_t block[3];
    uint32_t thread[3];
};

enum simgpu_space {
    SIMGPU_SPACE_NONE, /* the finding is about no address */
    SIMGPU_SPACE_GLOBAL,
    SIMGPU_SPACE_SHARED,
    SIMGPU_SPACE_STACK,
};

struct simgpu_finding {
    const char *check;         /* "memory", "init" or "race"; NULL for simgpu's other reports */
    const char *title;         /* such as "use after free" */
    struct simgpu_actor actor; /* without a name, `title` and `reason` say it all */
    struct simgpu_actor other; /* without a name, there is none */
    enum simgpu_space space;
    uint64_t address;
    uint64_t size;                    /* of the access, or 0 */
    uint64_t limit;                   /* the bytes of shared memory or stack that there are, or 0 */
    const struct simgpu_block *block; /* which holds the address or is nearest to it; or NULL */
    const char *reason;               /* or NULL */
};

/*
 * Puts a finding into words. It runs on any thread, may hold simgpu's lock, and must not use a GPU.
 * It returns text from malloc for simgpu to report, or NULL for none. If it sets `*repeats`, simgpu
 * adds one to that atomically for each later finding of this kind at this place, and does not call.
 */
typedef char *simgpu_describe_fn(const struct simgpu_finding *finding, uint64_t **repeats);

struct simgpu_notes {
    uint32_t version;

    /* Switches on `checks`, a set of enum simgpu_check, before any other note. It returns false if
     * simgpu's checks are off, and then takes no notes. */
    bool (*start)(unsigned checks, simgpu_describe_fn *describe);

    /* In an arena, only the bytes of live blocks may be accessed; all else is taken on trust.
     * Arenas are disjoint or the same, and one that is noted twice must be ended twice. */
    void (*arena)(uint64_t address, uint64_t size, enum simgpu_arena arena);

    /* A live block takes the place of any that it overlaps. Of a freed one only `address`, `size`
     * and `freed` count: they free the blocks in that range, for all work that is noted later. */
    void (*block)(const struct simgpu_block *block);

    /* Describes the work that will next complete a signal. NULL takes the note back. */
    void (*work)(uint64_t signal, const struct simgpu_work *work);

    /* Code has been unloaded, so its addresses may come to stand for other places. */
    void (*unloaded)(void);
};

extern const struct simgpu_notes simgpu_notes;

#ifdef __cplusplus
}
#endif

#endif
