#include "inspect/suspects.h"

#include <stdlib.h>

#include "base/util.h"
#include "inspect/state.h"

enum {
    MAX_ORIGINS = NEVER_WRITTEN - 1
};

/* A load that went wrong in one wave. In a loop, the latest pass stands for all. */
struct origin {
    uint64_t key;
    bool may_synchronise;
    struct finding finding; /* about its first lane */
    uint64_t lanes;         /* those that the finding would fit as well */
    uint64_t *addresses;
    uint32_t wave_index;
};

static struct origin *find_origin(struct group_suspects *suspects, uint64_t key)
{
    for (size_t i = suspects->origin_count; i-- > 0;) {
        if (suspects->origins[i].key == key)
            return &suspects->origins[i];
    }
    size_t count = suspects->origin_count;
    if (count == MAX_ORIGINS)
        return NULL;
    if (!(count & (count - 1)))
        suspects->origins = must_realloc(suspects->origins, 2 * count + 1, sizeof(struct origin));
    suspects->origins[count] =
        (struct origin){.key = key, .addresses = must_calloc(LANES, sizeof(uint64_t))};
    return &suspects->origins[suspects->origin_count++];
}

struct suspicion suspect_load(struct inspected_wave *wave, const struct isa_lanes *access,
                              uint64_t lanes, const struct finding *finding, bool may_synchronise)
{
    struct group_suspects *suspects = &wave->group->suspects;
    uint64_t key = finding->actor.pc << 16 | wave->wave->index << 12 | wave->accesses % 256 << 4 |
                   finding->check << 1 | may_synchronise;
    struct origin *origin = find_origin(suspects, key);
    if (!origin)
        return (struct suspicion){0};
    origin->may_synchronise = may_synchronise;
    origin->finding = *finding;
    origin->wave_index = wave->wave->index;
    origin->lanes = finding->other.label || access->is_scalar ? 0 : lanes;
    memcpy(origin->addresses, access->addresses, LANES * sizeof(uint64_t));
    return (struct suspicion){lanes, (origin_number)(origin - suspects->origins + 1)};
}

static struct suspect_registers *registers_of(struct inspected_wave *wave)
{
    if (!wave->suspects.registers)
        wave->suspects.registers = must_calloc(1, sizeof(struct suspect_registers));
    return wave->suspects.registers;
}

void suspect_dword(struct inspected_wave *wave, const struct isa_lanes *access, unsigned dword,
                   struct suspicion suspicion)
{
    if (!suspicion.lanes || !access->result)
        return;
    int first = vgpr_number(wave->wave, access->result);
    struct suspicion *place = first < 0 ? &wave->suspects.in_transit
                                        : &registers_of(wave)->vgprs[(unsigned)first + dword];
    *place = (struct suspicion){place->lanes | suspicion.lanes, suspicion.origin};
}

void suspect_result(struct inspected_wave *wave, const struct isa_lanes *access,
                    struct suspicion suspicion)
{
    for (unsigned dword = 0; suspicion.lanes && dword < dwords_of(access); dword++)
        suspect_dword(wave, access, dword, suspicion);
}

void suspect_unwritten(struct inspected_wave *wave, const struct isa_lanes *access, uint64_t lanes)
{
    struct finding finding =
        inspect_finding(wave, access, lanes, SIMGPU_CHECK_INIT, "uninitialised read");
    if (access->form.access == ISA_ACCESS_ATOMIC)
        finding_report(&finding);
    else
        suspect_result(wave, access, suspect_load(wave, access, lanes, &finding, false));
}

void suspect_sgpr(struct inspected_wave *wave, unsigned sgpr, origin_number origin)
{
    if (origin)
        registers_of(wave)->sgprs[sgpr] = (struct scalar_suspicion){UINT32_MAX, origin};
}

void suspect_texels(struct inspected_wave *wave)
{
    const struct instruction *inst = wave->inst;
    if (inst->opcode->flow != FLOW_FORMATS || inst->opcode->form.access != ISA_ACCESS_READ)
        return;
    struct suspicion suspicion = wave->suspects.in_transit;
    for (uint64_t results = isa_texel_registers_in_memory(wave->wave, inst); results;) {
        struct suspicion *place = &registers_of(wave)->vgprs[inst->dst + take_lane(&results)];
        *place = (struct suspicion){place->lanes | suspicion.lanes, suspicion.origin};
    }
}

struct suspicion suspicion_of_data(const struct inspected_wave *wave,
                                   const struct isa_lanes *access, unsigned dword)
{
    struct suspicion suspicion = wave->suspects.in_transit;
    int first = vgpr_number(wave->wave, access->data);
    if (first >= 0 && wave->suspects.registers)
        suspicion = wave->suspects.registers->vgprs[(unsigned)first + dword];
    suspicion.lanes &= access->lanes;
    return suspicion;
}

void suspects_use(struct inspected_wave *wave, struct suspicion suspicion, enum use use)
{
    static const char *const actions[] = {
        [USE_STORE] = "uses in what it stores",
        [USE_ATOMIC] = "uses in an atomic",
        [USE_ADDRESS] = "uses in an address",
        [USE_BRANCH] = "uses in a branch",
    };
    if (!suspicion.lanes)
        return;
    const struct origin *origin = &wave->group->suspects.origins[suspicion.origin - 1];
    if (origin->may_synchronise && (use == USE_BRANCH || use == USE_ATOMIC))
        return;
    struct finding finding = origin->finding;
    uint64_t lanes = suspicion.lanes & origin->lanes;
    if (lanes) {
        struct isa_place place =
            isa_place_of(&wave->wave->dispatch->launch, wave->wave->group->id, origin->wave_index,
                         first_lane(lanes), finding.actor.pc);
        finding.actor = inspect_actor(wave->group->inspection, place, finding.actor.action);
        finding.address = origin->addresses[first_lane(lanes)];
    }
    if (!finding.other.label)
        finding.other = inspect_lanes(wave, lanes ? lanes : suspicion.lanes, actions[use]);
    finding_report(&finding);
}

void suspects_use_data(struct inspected_wave *wave, const struct isa_lanes *access)
{
    origin_number reported = 0;
    for (unsigned dword = 0; dword < dwords_of(access); dword++) {
        struct suspicion suspicion = suspicion_of_data(wave, access, dword);
        if (suspicion.lanes && suspicion.origin != reported) {
            suspects_use(wave, suspicion, USE_STORE);
            reported = suspicion.origin;
        }
    }
}

void suspects_finish_wave(struct wave_suspects *suspects)
{
    free(suspects->registers);
    free(suspects->stack_shadow);
}

void suspects_finish_group(struct group_suspects *suspects)
{
    for (size_t i = 0; i < suspects->origin_count; i++)
        free(suspects->origins[i].addresses);
    free(suspects->origins);
    free(suspects->shared_shadow);
}
