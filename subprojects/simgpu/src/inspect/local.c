/* `memory` and `init` for shared memory and the stack, and the suspects that are stored there. */
#include "base/util.h"
#include "bits.h"
#include "inspect/state.h"

/* Hardware reads zeros beyond shared memory, and rocBLAS's kernels clear registers from here. */
#define SOURCE_OF_ZEROS 0xf00000

/* Reports a store out of bounds, or makes a load's result suspect. Returns the other lanes. */
static uint64_t check_bounds(struct inspected_wave *wave, const struct isa_lanes *access,
                             uint32_t limit)
{
    uint64_t inside = 0;
    if (limit >= access->form.bytes)
        inside = access->lanes & isa_lanes_within(access->addresses, 0, limit - access->form.bytes);
    uint64_t outside = access->lanes & ~inside;
    if (outside && access->space == ISA_SPACE_LDS && access->form.access == ISA_ACCESS_READ)
        outside &= ~isa_lanes_within(access->addresses, SOURCE_OF_ZEROS, 0);
    if (!outside || !inspects(wave, SIMGPU_CHECK_MEMORY))
        return inside;

    struct finding finding =
        inspect_finding(wave, access, outside, SIMGPU_CHECK_MEMORY, "out of bounds");
    if (access->form.access != ISA_ACCESS_READ) {
        finding_report(&finding);
        return inside;
    }
    /* A wide load may use only the dwords that are inside. */
    struct suspicion suspicion = suspect_load(wave, access, outside, &finding, false);
    for (unsigned dword = 0; dword < dwords_of(access); dword++) {
        uint32_t end = MIN(4 * dword + 4, access->form.bytes);
        uint64_t within = limit < end ? 0 : isa_lanes_within(access->addresses, 0, limit - end);
        suspect_dword(wave, access, dword,
                      (struct suspicion){suspicion.lanes & ~within, suspicion.origin});
    }
    return inside;
}

/* A shadow, in which lane i has `lane_stride * i + addresses[i]`. */
struct shadow {
    origin_number *bytes;
    size_t lane_stride;
};

static origin_number *shadow_of(struct shadow shadow, const struct isa_lanes *access, size_t lane)
{
    return shadow.bytes + shadow.lane_stride * lane + access->addresses[lane];
}

static bool stores_suspects(const struct inspected_wave *wave, const struct isa_lanes *access)
{
    if (access->form.access != ISA_ACCESS_WRITE)
        return false;
    for (unsigned dword = 0; dword < dwords_of(access); dword++) {
        if (suspicion_of_data(wave, access, dword).lanes)
            return true;
    }
    return false;
}

static void store(const struct inspected_wave *wave, const struct isa_lanes *access,
                  struct shadow shadow)
{
    size_t width = MIN(access->form.bytes, 4);
    for (unsigned dword = 0; dword < dwords_of(access); dword++) {
        struct suspicion data = {0};
        if (access->form.access == ISA_ACCESS_WRITE)
            data = suspicion_of_data(wave, access, dword);
        for (uint64_t lanes = access->lanes; lanes;) {
            size_t lane = take_lane(&lanes);
            origin_number origin = data.lanes & lane_bit(lane) ? data.origin : 0;
            const origin_number four[4] = {origin, origin, origin, origin};
            origin_number *bytes = shadow_of(shadow, access, lane) + (size_t)4 * dword;
            if (width == 4)
                memcpy(bytes, four, sizeof(four));
            else
                bytes[0] = bytes[width - 1] = origin;
        }
    }
}

/* Returns 0 if any of the bytes is sound, and otherwise an origin or NEVER_WRITTEN. */
static origin_number judge_bytes(const origin_number *bytes, size_t count)
{
    origin_number lowest = NEVER_WRITTEN;
    for (size_t i = 0; i < count && lowest; i++)
        lowest = MIN(lowest, bytes[i]);
    return lowest;
}

/* Most loads find nothing, and whole dwords can be seen to at once. */
static bool is_all_sound(const struct isa_lanes *access, struct shadow shadow)
{
    if (access->form.bytes < 4 || access->lanes != ALL_LANES)
        return false;
    uint64_t any = 0;
    for (size_t first = 0; first < access->form.bytes; first += 4) {
        for (size_t lane = 0; lane < LANES; lane++) {
            uint64_t four;
            memcpy(&four, shadow_of(shadow, access, lane) + first, sizeof(four));
            any |= four;
        }
    }
    return !any;
}

/* Passes stored suspects on to the result. Returns the lanes in which no byte has been written. */
static uint64_t load(struct inspected_wave *wave, const struct isa_lanes *access,
                     struct shadow shadow)
{
    if (is_all_sound(access, shadow))
        return 0;
    size_t width = MIN(access->form.bytes, 4);
    uint64_t unwritten = access->lanes;
    for (unsigned dword = 0; dword < dwords_of(access); dword++) {
        struct suspicion stored = {0};
        uint64_t never = 0;
        for (uint64_t lanes = access->lanes; lanes;) {
            size_t lane = take_lane(&lanes);
            const origin_number *bytes = shadow_of(shadow, access, lane) + (size_t)4 * dword;
            origin_number origin = bytes[0] ? judge_bytes(bytes, width) : 0;
            if (origin == NEVER_WRITTEN)
                never |= lane_bit(lane);
            else if (origin)
                stored = (struct suspicion){stored.lanes | lane_bit(lane), origin};
        }
        suspect_dword(wave, access, dword, stored);
        unwritten &= never;
    }
    return unwritten;
}

uint64_t inspect_shared(struct inspected_wave *wave, const struct isa_lanes *access)
{
    uint32_t limit = wave->wave->dispatch->launch.group_segment_size;
    struct isa_lanes inside = *access;
    inside.lanes = check_bounds(wave, access, limit);
    if (!inside.lanes)
        return 0;

    origin_number **bytes = &wave->group->suspects.shared_shadow;
    bool checks_init = inspects(wave, SIMGPU_CHECK_INIT);
    if (!*bytes) {
        if (!checks_init && !stores_suspects(wave, &inside))
            return inside.lanes;
        *bytes = must_realloc(NULL, limit, sizeof(**bytes));
        memset(*bytes, checks_init ? 0xff : 0, limit * sizeof(**bytes));
    }

    const struct shadow shadow = {*bytes, 0};
    uint64_t unwritten = form_needs_old_value(access->form) ? load(wave, &inside, shadow) : 0;
    if (unwritten)
        suspect_unwritten(wave, access, unwritten);
    if (access->form.access != ISA_ACCESS_READ)
        store(wave, &inside, shadow);
    return inside.lanes;
}

void inspect_stack(struct inspected_wave *wave, const struct isa_lanes *access)
{
    /* Scratch interleaves the lanes' dwords, and each lane's own offset is wanted here. */
    const struct isa_launch *launch = &wave->wave->dispatch->launch;
    uint64_t slot =
        launch->scratch.address + (uint64_t)wave->wave->scratch_slot * launch->scratch.wave_bytes;
    uint64_t offsets[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        int32_t place = (int32_t)(access->addresses[lane] - slot);
        offsets[lane] = (uint32_t)((place >> 8) * 4 + (place & 3));
    }
    uint32_t limit = launch->private_segment_size;
    struct isa_lanes inside = *access;
    inside.addresses = offsets;
    inside.lanes = check_bounds(wave, &inside, limit);

    origin_number **bytes = &wave->suspects.stack_shadow;
    if (!*bytes && stores_suspects(wave, &inside))
        *bytes = must_calloc(LANES * limit, sizeof(**bytes));
    if (*bytes && access->form.access == ISA_ACCESS_READ)
        load(wave, &inside, (struct shadow){*bytes, limit});
    else if (*bytes)
        store(wave, &inside, (struct shadow){*bytes, limit});
}
