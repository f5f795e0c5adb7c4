/* Passes what the interpreter does on to the checks within a kernel. */
#include "inspect/inspect.h"

#include <stdlib.h>

#include "base/util.h"
#include "check/bounds.h"
#include "check/notes.h"
#include "check/unwritten.h"
#include "chip/queue.h"
#include "inspect/state.h"

struct finding_actor inspect_actor(const struct inspection *inspection, struct isa_place place,
                                   const char *action)
{
    struct finding_actor actor = {
        .label = &inspection->label, .action = action, .pc = place.pc, .has_thread = true};
    memcpy(actor.block, place.block, sizeof(actor.block));
    memcpy(actor.thread, place.thread, sizeof(actor.thread));
    return actor;
}

struct finding_actor inspect_lanes(const struct inspected_wave *wave, uint64_t lanes,
                                   const char *action)
{
    return inspect_actor(wave->group->inspection,
                         isa_wave_place(wave->wave, lanes, running_pc(wave)), action);
}

struct finding inspect_finding(const struct inspected_wave *wave, const struct isa_lanes *access,
                               uint64_t lanes, enum simgpu_check check, const char *title)
{
    static const char *const actions[] = {
        [ISA_ACCESS_READ] = "reads",
        [ISA_ACCESS_WRITE] = "writes",
        [ISA_ACCESS_ATOMIC] = "atomically updates",
    };
    static const enum simgpu_space spaces[] = {
        [ISA_SPACE_GLOBAL] = SIMGPU_SPACE_GLOBAL,
        [ISA_SPACE_LDS] = SIMGPU_SPACE_SHARED,
        [ISA_SPACE_SCRATCH] = SIMGPU_SPACE_STACK,
    };
    const struct isa_launch *launch = &wave->wave->dispatch->launch;
    const uint32_t limits[] = {
        [ISA_SPACE_GLOBAL] = 0,
        [ISA_SPACE_LDS] = launch->group_segment_size,
        [ISA_SPACE_SCRATCH] = launch->private_segment_size,
    };
    return (struct finding){
        .check = check,
        .title = title,
        .actor = inspect_lanes(wave, access->is_scalar ? 0 : lanes, actions[access->form.access]),
        .space = spaces[access->space],
        .address = access->addresses[first_lane(lanes)],
        .size = access->form.bytes,
        .limit = limits[access->space],
    };
}

static void start_group(struct isa_dispatch *dispatch, struct workgroup *group)
{
    struct inspected_group *inspected =
        must_calloc(1, sizeof(*inspected) + group->live_waves * sizeof(inspected->waves[0]));
    inspected->inspection = dispatch->launch.inspection;
    inspected->wave_count = group->live_waves;
    group->inspected = inspected;
    for (uint32_t i = 0; i < group->live_waves; i++) {
        inspected->waves[i].wave = group->waves[i];
        inspected->waves[i].group = inspected;
        group->waves[i]->inspected = &inspected->waves[i];
    }
}

static void end_group(struct workgroup *group)
{
    struct inspected_group *inspected = group->inspected;
    for (uint32_t i = 0; i < inspected->wave_count; i++) {
        suspects_finish_wave(&inspected->waves[i].suspects);
        free(inspected->waves[i].carried);
    }
    suspects_finish_group(&inspected->suspects);
    free(inspected->shared_cells);
    free(inspected);
}

static void open_barrier(struct workgroup *group)
{
    group->inspected->arrivals = (struct arrivals){0};
    order_pass_barrier(group->inspected);
}

static void execute(struct wave *wave, const struct instruction *inst)
{
    struct inspected_wave *inspected = wave->inspected;
    inspected->inst = inst;
    inspected->accesses = 0;
    inspected->suspects.in_transit.lanes = 0;
    if (inspected->suspects.registers)
        flow_execute(inspected, inst);
    else
        inst->execute(wave, inst);
    if (inspected->suspects.in_transit.lanes)
        suspect_texels(inspected);

    if (wave->state == WAVE_RUNNING || !inspected->group->inspection->races)
        return;
    if (wave->state == WAVE_AT_BARRIER)
        barriers_arrive(inspected);
    else if (wave->state == WAVE_ENDED)
        barriers_end_wave(inspected);
}

static void access_lanes(struct wave *wave, const struct isa_lanes *access)
{
    struct inspected_wave *inspected = wave->inspected;
    inspected->accesses++;
    if (access->space == ISA_SPACE_SCRATCH) {
        inspect_stack(inspected, access);
        return;
    }
    struct isa_lanes inside = *access;
    inside.lanes = access->space == ISA_SPACE_LDS ? inspect_shared(inspected, access)
                                                  : inspect_global(inspected, access);
    if (inside.lanes && inspected->group->inspection->races)
        suspect_result(inspected, access, races_access(inspected, &inside));
}

/* A scalar access is checked as if each of its dwords were a lane's. */
static void access_scalar(struct wave *wave, enum isa_access kind, struct isa_range range,
                          const uint32_t *sgprs)
{
    uint64_t addresses[LANES] = {0};
    size_t dwords = range.size / 4;
    for (size_t i = 0; i < dwords; i++)
        addresses[i] = range.address + 4 * i;
    const struct isa_lanes access = {
        .space = ISA_SPACE_GLOBAL,
        .form = {.access = (uint8_t)kind, .bytes = 4},
        .is_scalar = true,
        .addresses = addresses,
        .lanes = lane_bit(dwords) - 1,
        .data = sgprs,
    };
    if (kind == ISA_ACCESS_READ)
        inspect_scalar(wave->inspected, &access, (unsigned)(sgprs - wave->sgprs));
    else
        access_lanes(wave, &access);
}

static void fence(struct wave *wave)
{
    if (!wave->inspected->group->inspection->races)
        return;
    order_release_wave(wave->inspected, ORDER_KERNEL);
    order_acquire_wave(wave->inspected, ORDER_KERNEL);
}

static void end_dispatch(struct inspection *inspection)
{
    races_destroy(inspection->races);
    order_finish_kernel(&inspection->order);
    free(inspection);
}

void inspect_launch(struct work *work, struct isa_launch *launch)
{
    static const struct isa_inspector inspector = {
        .start_group = start_group,
        .end_group = end_group,
        .open_barrier = open_barrier,
        .end_dispatch = end_dispatch,
        .execute = execute,
        .access = access_lanes,
        .access_scalar = access_scalar,
        .fence = fence,
    };
    if (!noted_checks)
        return;
    struct inspection *inspection = must_calloc(1, sizeof(*inspection));
    inspection->work = work;
    inspection->label = work_label(work);
    inspection->checks = noted_checks;
    inspection->is_copy = inspection->label.name || work->queue->writer == WRITER_ROCR;
    if ((noted_checks & SIMGPU_CHECK_RACE) && !inspection->is_copy)
        inspection->races = races_create();
    launch->inspector = &inspector;
    launch->inspection = inspection;
}

void inspect_transfer(const struct work *work, uint64_t to, uint64_t from, uint64_t size)
{
    bool copies = work->kind == WORK_COPY;
    if (noted_checks & SIMGPU_CHECK_MEMORY) {
        if (copies)
            bounds_check_transfer(work, from, size, false);
        bounds_check_transfer(work, to, size, true);
    }
    if ((noted_checks & SIMGPU_CHECK_INIT) && copies)
        unwritten_copy(work, to, from, size);
    else if (noted_checks & SIMGPU_CHECK_INIT)
        unwritten_clear(work, to, size);
}
