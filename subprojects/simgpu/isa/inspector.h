/*
 * An inspector checks a dispatch from within. Unlike an observer it sees every instruction and all
 * three address spaces, and may read the waves' registers. An inspected dispatch is never split.
 */
#ifndef SIMGPU_ISA_INSPECTOR_H
#define SIMGPU_ISA_INSPECTOR_H

#include "wave.h"

enum isa_space {
    ISA_SPACE_GLOBAL,
    ISA_SPACE_LDS,
    ISA_SPACE_SCRATCH,
};

/* An access that is about to be made. One instruction may make several. */
struct isa_lanes {
    enum isa_space space;
    struct memory_form form;
    bool is_scalar;            /* its "lanes" are the dwords of a scalar access */
    const uint64_t *addresses; /* offsets in LDS, and otherwise GPU addresses */
    uint64_t lanes;            /* never empty */
    const uint32_t *data;      /* as in struct transfer */
    const uint32_t *result;
};

struct isa_inspector {
    /* These may keep what they like in the `inspected` of the group and of its waves. */
    void (*start_group)(struct isa_dispatch *dispatch, struct workgroup *group);
    void (*end_group)(struct workgroup *group);

    void (*open_barrier)(struct workgroup *group);
    void (*end_dispatch)(struct inspection *inspection);

    /* Takes the place of each instruction's own `execute`, and must call it. */
    executor *execute;

    void (*access)(struct wave *wave, const struct isa_lanes *access);
    void (*access_scalar)(struct wave *wave, enum isa_access access, struct isa_range range,
                          const uint32_t *sgprs);

    /* A cache instruction has run, or one on a barrier or semaphore of the whole GPU. */
    void (*fence)(struct wave *wave);
};

static inline bool form_needs_old_value(struct memory_form form)
{
    return form.access == ISA_ACCESS_READ ||
           (form.access == ISA_ACCESS_ATOMIC && form.atomic != ATOMIC_SWAP);
}

static inline bool flow_branches(enum flow flow)
{
    return flow == FLOW_BRANCHES || flow == FLOW_BRANCHES_ON_SCC || flow == FLOW_BRANCHES_ON_VCC;
}

/* Reads memory without a fault, and without telling the observer. */
bool isa_peek(const struct wave *wave, enum isa_access access, uint64_t address, void *data,
              size_t size);

/* Whether the instruction's operands were decoded. */
bool isa_is_legal(const struct instruction *inst);

/* Returns a vector instruction with the registers that it really uses, in `copy` if need be. */
const struct instruction *isa_apply_gpr_index(const struct wave *wave,
                                              const struct instruction *inst,
                                              struct instruction *copy);

/* How many VGPRs, from `dst` on, a vector memory instruction or a FLOW_CONVERTS writes. */
size_t isa_memory_result_registers(const struct instruction *inst);
size_t isa_conversion_registers(const struct opcode *row);

/* How many VGPRs hold the data of a FLOW_FORMATS, and a bit for each that is not a mere constant
 * when loaded, or dropped when stored. */
size_t isa_texel_registers(const struct instruction *inst);
uint32_t isa_texel_registers_in_memory(const struct wave *wave, const struct instruction *inst);

/* Whether those VGPRs hold the texel's dwords just as memory does. */
bool isa_texels_are_unconverted(const struct wave *wave, const struct instruction *inst);

size_t isa_image_address_registers(const struct wave *wave, const struct instruction *inst);

/*
 * Finds the lanes of each register of a matrix product that depend on these lanes of A or B, and
 * returns how many registers there are. Sparse products and broadcasts reach none.
 */
size_t isa_matrix_reach(const struct instruction *inst, uint64_t lanes_a, uint64_t lanes_b,
                        uint64_t *out_lanes);

#endif
