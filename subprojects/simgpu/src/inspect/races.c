/* Races between the waves of one kernel, in shared and in global memory. */
#include <stdlib.h>

#include "base/page_map.h"
#include "base/util.h"
#include "inspect/state.h"

enum deed {
    READ,
    WRITE,
    UPDATE,   /* an atomic that returns nothing */
    EXCHANGE, /* an atomic that returns the old value, or an atomic or volatile store */
    OBSERVE,  /* an atomic or volatile load, which leaves no trace */
    /* Only as a cell's `write`: several waves have stored the same value, in any order. */
    AGREED = READ,
};

/* An access to some bytes of a dword. */
struct trace {
    uint32_t stint : STINT_BITS; /* 0 if there was none */
    uint32_t bytes : 4;
    uint32_t lane : 6;
    uint32_t deed : 2;
    int32_t instruction; /* in dwords from the kernel's entry */
};

/* What is remembered of a dword. Forgetting the rest can hide a race. */
struct cell {
    struct trace write;
    struct trace others[2]; /* the latest reads and atomics of two stints, newest first */
};

enum {
    PAGE_CELLS = PAGE_BYTES / 4,
    KNOWN_LOADS = 64,
};

struct races {
    struct page_map pages; /* of PAGE_CELLS cells each, by GPU address */
    uint64_t last_page;
    struct cell *last_cells; /* of that page, or NULL */
    struct {
        uint64_t pc;
        bool is_poll;
    } loads[KNOWN_LOADS];
};

/* One instruction's access, while its lanes are judged. */
struct visit {
    struct inspected_wave *wave;
    const struct isa_lanes *access;
    enum deed deed;
    enum order_scope scope;
    struct trace trace;
    uint32_t settled;       /* Stints up to this one are known to precede it, */
    uint32_t known_earlier; /* and so is this one. */
    bool acquires;

    uint64_t racing_lanes;
    bool may_synchronise; /* as the first of those lanes may */
    struct trace rival;   /* of that lane */
    uint64_t address;
};

struct races *races_create(void)
{
    return must_calloc(1, sizeof(struct races));
}

static void forget_pages(struct races *races)
{
    page_map_remove_range(&races->pages, 0, UINT64_MAX, free);
    races->last_cells = NULL;
}

void races_destroy(struct races *races)
{
    if (!races)
        return;
    forget_pages(races);
    free(races->pages.slots);
    free(races);
}

static void forget_all(struct inspected_wave *wave)
{
    forget_pages(wave->group->inspection->races);
    order_finish_kernel(&wave->group->inspection->order);
    for (struct workgroup *group = wave->wave->dispatch->groups; group; group = group->next) {
        order_restart_group(group->inspected);
        free(group->inspected->shared_cells);
        group->inspected->shared_cells = NULL;
    }
}

static uint64_t pc_of(const struct visit *visit, struct trace trace)
{
    return visit->wave->wave->dispatch->setup.entry + (uint64_t)((int64_t)trace.instruction * 4);
}

static bool is_poll(const struct visit *visit, struct trace read)
{
    struct races *races = visit->wave->group->inspection->races;
    uint64_t pc = pc_of(visit, read);
    size_t slot = pc / 8 % KNOWN_LOADS;
    if (races->loads[slot].pc != pc) {
        races->loads[slot].pc = pc;
        races->loads[slot].is_poll = load_is_poll(visit->wave->wave, pc);
    }
    return races->loads[slot].is_poll;
}

static void read_data(const struct isa_lanes *access, size_t lane, uint32_t out_dwords[4])
{
    for (unsigned i = 0; i < dwords_of(access); i++)
        out_dwords[i] = access->data[i * LANES + lane];
    out_dwords[0] >>= access->form.placement & PLACE_HIGH_HALF ? 16 : 0;
}

static bool store_changes_nothing(const struct visit *visit, size_t lane)
{
    const struct isa_lanes *access = visit->access;
    uint64_t address = access->addresses[lane];
    uint32_t stored[4] = {0};
    uint32_t present[4];
    read_data(access, lane, stored);
    if (access->space == ISA_SPACE_LDS)
        return memcmp(visit->wave->wave->group->lds + address, stored, access->form.bytes) == 0;
    return isa_peek(visit->wave->wave, ISA_ACCESS_READ, address, present, access->form.bytes) &&
           memcmp(present, stored, access->form.bytes) == 0;
}

static inline bool is_unordered(struct visit *visit, struct trace earlier, struct trace now)
{
    if (earlier.stint <= visit->settled || earlier.stint == now.stint ||
        earlier.stint == visit->known_earlier || !(earlier.bytes & now.bytes))
        return false;
    if (!order_precedes(visit->wave, earlier.stint))
        return true;
    visit->known_earlier = earlier.stint;
    return false;
}

static void note_race(struct visit *visit, struct trace earlier, struct trace now, uint64_t dword,
                      bool may_synchronise)
{
    if (!visit->racing_lanes) {
        visit->rival = earlier;
        visit->address = dword + first_lane(earlier.bytes & now.bytes);
        visit->may_synchronise = may_synchronise;
    }
    visit->racing_lanes |= lane_bit(now.lane);
}

static inline struct trace with_bytes(struct trace trace, size_t lane, uint32_t bytes)
{
    trace.lane = lane % LANES;
    trace.bytes = bytes % 16;
    return trace;
}

static struct trace as_write(struct trace trace)
{
    trace.deed = WRITE;
    return trace;
}

/*
 * An atomic store looks like an ordinary one in shared memory, and anywhere on gfx90a, where its
 * release leaves no trace either. So a store that a wave waits for is taken to have released.
 */
static void meet_write(struct visit *visit, struct trace write, struct trace now, uint64_t dword)
{
    bool waits = visit->deed == OBSERVE || (visit->deed == READ && is_poll(visit, now));
    if (waits || visit->deed == EXCHANGE) {
        order_release_stint(&visit->wave->group->inspection->order, write.stint, visit->scope);
        visit->acquires |= visit->deed == READ;
    }
    if (!waits && !(visit->deed == READ && write.deed == AGREED))
        note_race(visit, as_write(write), now, dword, visit->deed == EXCHANGE);
}

/* An atomic conflicts with more than a read does, so a read never takes its place. */
static inline void remember_other(struct cell *cell, struct trace now)
{
    if (cell->others[0].stint == now.stint && cell->others[0].deed == now.deed)
        now.bytes |= cell->others[0].bytes;
    else if (cell->others[0].deed != READ || cell->others[1].deed == READ)
        cell->others[1] = cell->others[0];
    cell->others[0] = now;
}

/* An atomic load within a workgroup may look like an ordinary one too. */
static inline void read_cell(struct visit *visit, struct cell *cell, struct trace now,
                             uint64_t dword)
{
    if (is_unordered(visit, cell->write, now))
        meet_write(visit, cell->write, now, dword);
    for (size_t i = 0; i < 2; i++) {
        if (cell->others[i].deed != READ && is_unordered(visit, cell->others[i], now)) {
            visit->acquires = true;
            note_race(visit, cell->others[i], now, dword, true);
        }
    }
    remember_other(cell, now);
}

static inline void write_cell(struct visit *visit, struct cell *cell, struct trace now,
                              uint64_t dword)
{
    if (is_unordered(visit, cell->write, now)) {
        if (store_changes_nothing(visit, now.lane)) {
            now.deed = AGREED;
            cell->write = now;
            return;
        }
        note_race(visit, as_write(cell->write), now, dword, false);
    }
    for (size_t i = 0; i < 2; i++) {
        struct trace other = cell->others[i];
        if (other.deed != EXCHANGE && is_unordered(visit, other, now) &&
            (other.deed == UPDATE || !is_poll(visit, other)))
            note_race(visit, other, now, dword, false);
    }
    if (cell->write.stint == now.stint)
        now.bytes |= cell->write.bytes;
    cell->write = now;
}

static inline void synchronise_cell(struct visit *visit, struct cell *cell, struct trace now,
                                    uint64_t dword)
{
    if (is_unordered(visit, cell->write, now))
        meet_write(visit, cell->write, now, dword);
    if (visit->deed != OBSERVE)
        remember_other(cell, now);
}

static struct cell *cells_of_page(struct races *races, uint64_t page)
{
    struct cell *cells = page_map_get(&races->pages, page);
    if (!cells) {
        cells = must_calloc(PAGE_CELLS, sizeof(*cells));
        page_map_add(&races->pages, page, cells);
    }
    return cells;
}

typedef void cell_visitor(struct visit *visit, struct cell *cell, struct trace now, uint64_t dword);

static struct cell *global_cell(struct races *races, uint64_t address)
{
    if (page_floor(address) != races->last_page || !races->last_cells) {
        races->last_page = page_floor(address);
        races->last_cells = cells_of_page(races, races->last_page);
    }
    return &races->last_cells[address % PAGE_BYTES / 4];
}

/* Each scattered lane misses the host's caches, and finding all cells first lets those overlap. */
static void find_cells(const struct visit *visit, struct cell **out_cells)
{
    const struct isa_lanes *access = visit->access;
    struct races *races = visit->wave->group->inspection->races;
    for (uint64_t lanes = access->lanes; lanes;) {
        size_t lane = take_lane(&lanes);
        out_cells[lane] = global_cell(races, access->addresses[lane]);
        __builtin_prefetch(out_cells[lane], 1);
        __builtin_prefetch(&out_cells[lane]->others[1], 1);
    }
}

ALWAYS_INLINE void visit_lanes(struct visit *visit, cell_visitor *visit_cell)
{
    const struct isa_lanes *access = visit->access;
    const struct inspected_group *group = visit->wave->group;
    const bool is_shared = access->space == ISA_SPACE_LDS;
    struct cell *first_cells[LANES];
    if (!is_shared)
        find_cells(visit, first_cells);

    /* Lanes in a row that have one address share the verdict of the first. */
    uint64_t previous = UINT64_MAX;
    size_t leader = 0;
    const uint32_t all_bytes = (1U << access->form.bytes) - 1;
    for (uint64_t lanes = access->lanes; lanes;) {
        size_t lane = take_lane(&lanes);
        uint64_t address = access->addresses[lane];
        if (address == previous) {
            if (visit->racing_lanes & lane_bit(leader))
                visit->racing_lanes |= lane_bit(lane);
            continue;
        }
        previous = address;
        leader = lane;
        struct cell *cell = is_shared ? &group->shared_cells[address / 4] : first_cells[lane];
        uint64_t dword = address - address % 4;
        for (uint32_t bytes = all_bytes << address % 4;;) {
            visit_cell(visit, cell++, with_bytes(visit->trace, lane, bytes % 16), dword);
            bytes /= 16;
            dword += 4;
            if (!bytes)
                break;
            if (!is_shared && dword % PAGE_BYTES == 0)
                cell = global_cell(group->inspection->races, dword);
        }
    }
}

static enum deed deed_of(const struct inspected_wave *wave, const struct isa_lanes *access)
{
    if (access->form.access == ISA_ACCESS_ATOMIC)
        return access->result ? EXCHANGE : UPDATE;
    const struct memory_modifiers *memory = &wave->inst->memory;
    bool is_marked = (memory->scope != ISA_SCOPE_GROUP || memory->is_group_coherent) &&
                     !(memory->to_lds && access->space == ISA_SPACE_LDS);
    if (access->form.access == ISA_ACCESS_READ)
        return is_marked ? OBSERVE : READ;
    return is_marked ? EXCHANGE : WRITE;
}

static struct finding describe(const struct visit *visit)
{
    static const char *const actions[] = {
        [READ] = "read",
        [WRITE] = "wrote",
        [UPDATE] = "atomically updated",
        [EXCHANGE] = "atomically wrote",
    };
    const struct inspected_wave *wave = visit->wave;
    const struct inspection *inspection = wave->group->inspection;
    const struct stint *stint = &inspection->order.stints[visit->rival.stint];
    struct finding finding =
        inspect_finding(wave, visit->access, visit->racing_lanes, SIMGPU_CHECK_RACE, "race");
    finding.other =
        inspect_actor(inspection,
                      isa_place_of(&wave->wave->dispatch->launch, stint->block, stint->wave_index,
                                   visit->rival.lane, pc_of(visit, visit->rival)),
                      actions[visit->rival.deed]);
    finding.address = visit->address;
    finding.reason = memcmp(stint->block, finding.actor.block, sizeof(stint->block)) == 0
                         ? "no barrier, atomic or fence orders the two waves"
                         : "no atomic or fence orders the two blocks";
    return finding;
}

/* Lanes run in step, so they can race only by storing different values to one place at once. */
static void find_clash(struct inspected_wave *wave, const struct isa_lanes *access)
{
    if (access->lanes == ALL_LANES && are_consecutive(access->addresses, access->form.bytes))
        return;
    /* By a hash of the address, the first lane that has it; two that collide hide a clash. */
    uint8_t firsts[251];
    memset(firsts, LANES, sizeof(firsts));
    for (uint64_t lanes = access->lanes; lanes;) {
        size_t lane = take_lane(&lanes);
        uint8_t *first = &firsts[(uint32_t)access->addresses[lane] % ARRAY_SIZE(firsts)];
        if (*first == LANES || access->addresses[*first] != access->addresses[lane]) {
            *first = (uint8_t)lane;
            continue;
        }
        uint32_t values[2][4] = {0};
        read_data(access, *first, values[0]);
        read_data(access, lane, values[1]);
        if (memcmp(values[0], values[1], access->form.bytes) == 0)
            continue;
        struct finding finding =
            inspect_finding(wave, access, lane_bit(lane), SIMGPU_CHECK_RACE, "race");
        finding.other = inspect_lanes(wave, lane_bit(*first), "writes too");
        finding.reason = "the two store different values at once";
        finding_report(&finding);
        return;
    }
}

struct suspicion races_access(struct inspected_wave *wave, const struct isa_lanes *access)
{
    struct inspected_group *group = wave->group;
    const struct isa_dispatch *dispatch = wave->wave->dispatch;
    enum deed deed = deed_of(wave, access);
    uint32_t stint = order_stint(wave, deed >= UPDATE);
    if (!stint) {
        forget_all(wave);
        stint = order_stint(wave, deed >= UPDATE);
    }
    bool is_shared = access->space == ISA_SPACE_LDS;
    if (is_shared && !group->shared_cells)
        group->shared_cells =
            must_calloc((dispatch->launch.group_segment_size + 3) / 4, sizeof(struct cell));

    struct visit visit = {
        .wave = wave,
        .access = access,
        .deed = deed,
        .scope = is_shared ? ORDER_GROUP : ORDER_KERNEL,
        .trace = {.stint = stint % MAX_STINTS,
                  .deed = deed & 3,
                  .instruction =
                      (int32_t)((int64_t)(running_pc(wave) - dispatch->setup.entry) / 4)},
        .settled = is_shared ? group->order.before_phase : 0,
        .acquires = deed >= EXCHANGE && access->form.access != ISA_ACCESS_WRITE,
    };
    if (deed == WRITE && is_shared)
        find_clash(wave, access);
    if (deed == READ)
        visit_lanes(&visit, read_cell);
    else if (deed == WRITE)
        visit_lanes(&visit, write_cell);
    else
        visit_lanes(&visit, synchronise_cell);

    if (deed == UPDATE || deed == EXCHANGE)
        order_release_wave(wave, visit.scope);
    if (visit.acquires)
        order_acquire_wave(wave, visit.scope);
    if (!visit.racing_lanes)
        return (struct suspicion){0};
    struct finding finding = describe(&visit);
    if (deed == READ || deed == EXCHANGE)
        return suspect_load(wave, access, visit.racing_lanes, &finding, visit.may_synchronise);
    finding_report(&finding);
    return (struct suspicion){0};
}
