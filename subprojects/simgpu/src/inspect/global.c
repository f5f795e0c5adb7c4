/* `memory` and `init` for a kernel's accesses to global memory. */
#include "base/util.h"
#include "bits.h"
#include "check/bounds.h"
#include "check/unwritten.h"
#include "inspect/state.h"

enum {
    WIDEST_LOAD = 16
};

static const struct block_stretch *stretch_at(struct inspection *inspection, uint64_t address)
{
    if (inspection->blocks_version != blocks_version) {
        inspection->blocks_version = blocks_version;
        memset(inspection->stretches, 0, sizeof(inspection->stretches));
    }
    for (size_t i = 0; i < CACHED_STRETCHES; i++) {
        const struct block_stretch *stretch = &inspection->stretches[i];
        if (address >= stretch->start && address < stretch->end)
            return stretch;
    }
    struct block_stretch *stretch =
        &inspection->stretches[inspection->stretches_found++ % CACHED_STRETCHES];
    *stretch = blocks_find(inspection->work, address);
    return stretch;
}

/* The lanes that have a forbidden byte among their first `bytes`. */
static uint64_t find_outside(struct inspection *inspection, const struct isa_lanes *access,
                             uint32_t bytes)
{
    uint64_t outside = 0;
    for (uint64_t lanes = access->lanes; lanes;) {
        size_t lane = first_lane(lanes);
        uint64_t address = access->addresses[lane];
        const struct block_stretch *stretch = stretch_at(inspection, address);
        struct trespass trespass;
        if (stretch_is_allowed(stretch) && stretch->end - address >= bytes)
            lanes &= ~isa_lanes_within(access->addresses, stretch->start,
                                       stretch->end - stretch->start - bytes);
        else if (bounds_find(inspection->work, address, bytes, &trespass))
            outside |= lane_bit(lane);
        lanes &= ~lane_bit(lane);
    }
    return outside;
}

static struct finding describe_outside(const struct inspected_wave *wave,
                                       const struct isa_lanes *access, uint64_t lanes)
{
    struct trespass trespass = {0};
    bounds_find(wave->group->inspection->work, access->addresses[first_lane(lanes)],
                access->form.bytes, &trespass);
    struct finding finding =
        inspect_finding(wave, access, lanes, SIMGPU_CHECK_MEMORY, trespass.title);
    finding.address = trespass.address;
    return finding;
}

/* Whether the lanes' bytes are one range, which then is in `out_range`. */
static bool is_one_range(const struct isa_lanes *access, struct isa_range *out_range)
{
    *out_range = (struct isa_range){access->addresses[0], LANES * access->form.bytes};
    return access->lanes == ALL_LANES && are_consecutive(access->addresses, access->form.bytes);
}

/*
 * A struct that is aligned to more than the widest load may have padding that fills one. Lanes that
 * copy such structs are further apart than their loads are wide, and the struct's line is partly
 * written.
 */
static bool may_be_padding(const struct work *work, const struct isa_lanes *access, size_t lane)
{
    uint64_t address = access->addresses[lane];
    uint64_t neighbour = access->addresses[lane ^ 1];
    bool is_dense = access->lanes & lane_bit(lane ^ 1) &&
                    MAX(address, neighbour) - MIN(address, neighbour) == WIDEST_LOAD;
    return access->form.bytes == WIDEST_LOAD && !is_dense &&
           unwritten_find(work, address - address % UNWRITTEN_LINE, UNWRITTEN_LINE) != UINT64_MAX;
}

/* The lanes in which nothing has written any byte. */
static uint64_t find_unwritten(const struct work *work, const struct isa_lanes *access)
{
    struct isa_range range;
    if (is_one_range(access, &range) && !unwritten_any(work, range.address, range.size))
        return 0;
    uint64_t unwritten = 0;
    for (uint64_t lanes = access->lanes; lanes;) {
        size_t lane = take_lane(&lanes);
        if (unwritten_find(work, access->addresses[lane], access->form.bytes) ==
                low_bits(access->form.bytes) &&
            !may_be_padding(work, access, lane))
            unwritten |= lane_bit(lane);
    }
    return unwritten;
}

static void mark_written(const struct work *work, const struct isa_lanes *access)
{
    struct isa_range range;
    if (is_one_range(access, &range)) {
        unwritten_clear(work, range.address, range.size);
        return;
    }
    for (uint64_t lanes = access->lanes; lanes;)
        unwritten_set(work, access->addresses[take_lane(&lanes)], access->form.bytes, 0);
}

/* A copy stores each register as it loaded it, so the registers can carry each byte's state. */
static void carry_load(struct inspected_wave *wave, const struct isa_lanes *access, int first)
{
    const struct work *work = wave->group->inspection->work;
    struct isa_range range;
    if (!wave->carried && is_one_range(access, &range) &&
        !unwritten_any(work, range.address, range.size))
        return;
    for (uint64_t lanes = access->lanes; lanes;) {
        size_t lane = take_lane(&lanes);
        uint64_t bytes = unwritten_find(work, access->addresses[lane], access->form.bytes);
        if (bytes && !wave->carried)
            wave->carried = must_calloc(VGPR_COUNT + LONGEST_OPERAND, sizeof(wave->carried[0]));
        for (int i = 0; wave->carried && i < (int)dwords_of(access); i++)
            wave->carried[first + i][lane] = bytes >> 4 * i & 15;
    }
}

static void carry_store(struct inspected_wave *wave, const struct isa_lanes *access, int first)
{
    for (uint64_t lanes = access->lanes; lanes;) {
        size_t lane = take_lane(&lanes);
        uint64_t bytes = 0;
        for (int i = 0; i < (int)dwords_of(access); i++)
            bytes |= (uint64_t)wave->carried[first + i][lane] << 4 * i;
        unwritten_set(wave->group->inspection->work, access->addresses[lane], access->form.bytes,
                      bytes);
    }
}

static void carry(struct inspected_wave *wave, const struct isa_lanes *access)
{
    bool reads = access->form.access == ISA_ACCESS_READ;
    int first = vgpr_number(wave->wave, reads ? access->result : access->data);
    if (wave->inst->opcode->flow == FLOW_FORMATS &&
        isa_texels_are_unconverted(wave->wave, wave->inst))
        first = wave->inst->dst;
    if (reads && first >= 0)
        carry_load(wave, access, first);
    else if (!reads && first >= 0 && wave->carried)
        carry_store(wave, access, first);
    else if (!reads)
        mark_written(wave->group->inspection->work, access);
}

static void check_written(struct inspected_wave *wave, const struct isa_lanes *access)
{
    const struct work *work = wave->group->inspection->work;
    uint64_t lanes = form_needs_old_value(access->form) ? find_unwritten(work, access) : 0;
    if (lanes)
        suspect_unwritten(wave, access, lanes);
    if (access->form.access != ISA_ACCESS_READ)
        mark_written(work, access);
}

uint64_t inspect_global(struct inspected_wave *wave, const struct isa_lanes *access)
{
    struct inspection *inspection = wave->group->inspection;
    struct isa_lanes inside = *access;
    if (access->form.access == ISA_ACCESS_WRITE && wave->suspects.registers)
        suspects_use_data(wave, access);

    uint64_t outside = inspects(wave, SIMGPU_CHECK_MEMORY)
                           ? find_outside(inspection, access, access->form.bytes)
                           : 0;
    if (outside) {
        struct finding finding = describe_outside(wave, access, outside);
        finding_report(&finding);
        inside.lanes &= ~outside;
    }

    if (inspects(wave, SIMGPU_CHECK_INIT) && inspection->is_copy)
        carry(wave, &inside);
    else if (inspects(wave, SIMGPU_CHECK_INIT))
        check_written(wave, &inside);
    return inside.lanes;
}

static void suspect_dwords(struct inspected_wave *wave, unsigned sgpr, struct suspicion dwords)
{
    while (dwords.lanes)
        suspect_sgpr(wave, sgpr + (unsigned)take_lane(&dwords.lanes), dwords.origin);
}

/*
 * Compilers widen a scalar load to whole dwords, and to a power of two of them. So a dword is
 * judged by its first byte, and those after the first count only if they are used.
 */
void inspect_scalar(struct inspected_wave *wave, const struct isa_lanes *access, unsigned sgpr)
{
    struct inspection *inspection = wave->group->inspection;
    struct isa_lanes inside = *access;
    uint64_t outside =
        inspects(wave, SIMGPU_CHECK_MEMORY) ? find_outside(inspection, access, 1) : 0;
    if (outside) {
        struct finding finding = describe_outside(wave, access, outside);
        if (outside & 1)
            finding_report(&finding);
        else
            suspect_dwords(wave, sgpr, suspect_load(wave, access, outside, &finding, false));
        inside.lanes = (outside - 1) & ~outside;
    }
    uint32_t size = 4 * (uint32_t)__builtin_popcountll(inside.lanes);
    if (!size)
        return;

    if (inspects(wave, SIMGPU_CHECK_INIT) &&
        unwritten_find(inspection->work, access->addresses[0], size) == low_bits(size) &&
        !inspection->is_copy) {
        struct finding finding =
            inspect_finding(wave, access, inside.lanes, SIMGPU_CHECK_INIT, "uninitialised read");
        finding.size = size;
        suspect_dwords(wave, sgpr, suspect_load(wave, access, inside.lanes, &finding, false));
    }
    if (inspection->races)
        suspect_dwords(wave, sgpr, races_access(wave, &inside));
}
