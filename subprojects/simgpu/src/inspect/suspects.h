/*
 * Values that should not have been read.
 *
 * Compilers and libraries load memory that they then ignore: on speculation, as a prefetch, or for
 * the lanes beyond a partial tile. So a bad load only makes its result *suspect*. The finding waits
 * in an *origin* while the value moves through registers, shared memory and the stack, and is
 * reported if the value reaches global memory, an atomic, an address or a branch.
 */
#ifndef SIMGPU_SUSPECTS_H
#define SIMGPU_SUSPECTS_H

#include "check/findings.h"
#include "inspect/idioms.h"
#include "inspector.h"

/* An origin's number in its workgroup, from 1. */
typedef uint16_t origin_number;

/* Stands in a shadow for a byte that nothing has written. */
#define NEVER_WRITTEN UINT16_MAX

/* The lanes of a VGPR that are suspect. They share the origin of the latest. */
struct suspicion {
    uint64_t lanes;
    origin_number origin;
};

/* An SGPR may hold a mask of lanes, so each of its bits is judged alone. */
struct scalar_suspicion {
    uint32_t bits;
    origin_number origin;
};

struct suspect_registers {
    struct suspicion vgprs[VGPR_COUNT + LONGEST_OPERAND];
    struct scalar_suspicion sgprs[SGPR_COUNT + LONGEST_OPERAND];
    struct scalar_suspicion scc;
    struct suspicion undecided; /* the lanes that a suspect sent on the detour or past it */
    struct detour detour;
    unsigned instructions; /* that have run since these were made */
};

/* A shadow has an origin's number, or 0, for each byte. Each pointer is NULL until it is needed. */
struct wave_suspects {
    struct suspect_registers *registers;
    origin_number *stack_shadow; /* a lane's bytes lie together */
    /* This is in what the running instruction moves, if not straight to or from VGPRs. */
    struct suspicion in_transit;
};

struct group_suspects {
    struct origin *origins;
    size_t origin_count;
    origin_number *shared_shadow;
};

enum use {
    USE_STORE,
    USE_ATOMIC,
    USE_ADDRESS,
    USE_BRANCH,
};

struct inspected_wave;

/*
 * Holds back a finding about `lanes` of a load. If it `may_synchronise`, the load may be an atomic
 * one that looks ordinary, so a branch or an atomic that depends on it is no finding.
 */
struct suspicion suspect_load(struct inspected_wave *wave, const struct isa_lanes *access,
                              uint64_t lanes, const struct finding *finding, bool may_synchronise);

/* These add to what is suspect. */
void suspect_dword(struct inspected_wave *wave, const struct isa_lanes *access, unsigned dword,
                   struct suspicion suspicion);
void suspect_result(struct inspected_wave *wave, const struct isa_lanes *access,
                    struct suspicion suspicion);
void suspect_sgpr(struct inspected_wave *wave, unsigned sgpr, origin_number origin);
/* After an instruction: if it has converted texels, what was in transit is now in its results. */
void suspect_texels(struct inspected_wave *wave);

/* These lanes read unwritten memory. A load's result becomes suspect; an atomic is reported. */
void suspect_unwritten(struct inspected_wave *wave, const struct isa_lanes *access, uint64_t lanes);

/* What is suspect in one dword of the data that an access stores. */
struct suspicion suspicion_of_data(const struct inspected_wave *wave,
                                   const struct isa_lanes *access, unsigned dword);

/* Reports the origin, if any lane is suspect. */
void suspects_use(struct inspected_wave *wave, struct suspicion suspicion, enum use use);
void suspects_use_data(struct inspected_wave *wave, const struct isa_lanes *access);

/* The VGPR whose planes these are, or -1 if they are a buffer of the interpreter's. */
static inline int vgpr_number(const struct wave *wave, const uint32_t *planes)
{
    uintptr_t offset = (uintptr_t)planes - (uintptr_t)wave->vgprs;
    return offset < VGPR_COUNT * LANES * 4 ? (int)(offset / (LANES * 4)) : -1;
}

static inline unsigned dwords_of(const struct isa_lanes *access)
{
    return (access->form.bytes + 3U) / 4;
}

void suspects_finish_wave(struct wave_suspects *suspects);
void suspects_finish_group(struct group_suspects *suspects);

#endif
