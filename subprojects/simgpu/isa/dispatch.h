/* A dispatch in progress. */
#ifndef SIMGPU_ISA_DISPATCH_H
#define SIMGPU_ISA_DISPATCH_H

#include "wave.h"

enum {
    ACCESS_KINDS = ISA_ACCESS_FETCH + 1,
    CACHED_WINDOWS = 8,
    MAX_USER_SGPRS = 32,
};

struct window_cache {
    struct isa_window windows[CACHED_WINDOWS];
    uint32_t count;
    uint32_t next_victim;
};

/* What the kernel descriptor and the launch come to. */
struct kernel_setup {
    uint64_t entry;
    uint32_t mode;
    uint32_t resources; /* COMPUTE_PGM_RSRC2 */
    uint32_t user_sgprs[MAX_USER_SGPRS];
    uint32_t group_count[3];
    uint32_t lds_bytes;
    uint64_t max_resident_groups;
    bool needs_scratch;
};

struct isa_dispatch {
    struct isa_device *device;
    struct isa_launch launch;
    enum isa_status status;
    struct isa_error error;
    bool started;
    struct kernel_setup setup;
    struct scratch_ring *ring;
    uint64_t code_epoch;
    struct window_cache translations[ACCESS_KINDS];

    uint32_t next_group[3]; /* z reaches its count when all have started */
    uint64_t groups_started;
    struct workgroup *groups;
    uint64_t resident_groups;
    uint64_t wanted_groups;

    struct wave *queue_head, *queue_tail; /* every wave that is not at a barrier */
    uint64_t queue_length;
    uint64_t idle_turns; /* in a row */
    uint64_t instructions;
    uint64_t widen_at; /* the instruction count at which more groups start, unless one ends */
    uint64_t random;
};

/* Reads the descriptor and checks the launch; or sets the dispatch's status and error. */
bool isa_setup_kernel(struct isa_dispatch *dispatch);

/* The size of a workgroup, which is smaller at the grid's edge. */
void isa_group_size(const struct isa_launch *launch, const uint32_t id[3], uint32_t out_size[3]);

/* Gives a wave, whose group and index are set, the registers that a kernel expects on entry. */
void isa_setup_wave(struct wave *wave);

#endif
