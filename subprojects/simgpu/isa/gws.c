/*
 * Global wave sync: the device-wide barriers and semaphores behind gfx90a's cooperative launches.
 * A wave waits by running its instruction again on each turn.
 */
#include "bits.h"
#include "device.h"
#include "dispatch.h"

static struct gws_resource *resource_of(const struct wave *wave, const struct instruction *inst)
{
    uint32_t id = bits(wave->sgprs[SGPR_M0], 21, 16) + (uint32_t)inst->immediate;
    return &wave->dispatch->device->gws[id % ISA_GWS_RESOURCES];
}

/* Counts have 16 bits at most. */
static int32_t count_of(struct wave *wave, const struct instruction *inst)
{
    uint64_t active = exec_mask(wave);
    return (int32_t)bits(vgpr(wave, inst->src[0].reg)[active ? first_lane(active) : 0], 15, 0);
}

static void wait_for_release(struct wave *wave, const struct instruction *inst,
                             const struct gws_resource *resource)
{
    if (!wave->in_gws_queue)
        wave->gws_generation = resource->generation;
    wave->in_gws_queue = wave->gws_generation == resource->generation;
    if (wave->in_gws_queue) {
        wave->pc -= inst->size;
        wave->state = WAVE_WAITING;
    }
}

static void initialise(struct wave *wave, const struct instruction *inst)
{
    resource_of(wave, inst)->counter = count_of(wave, inst);
}

/* The counter is how many more waves must wait. The one after them rearms it and releases all. */
static void barrier(struct wave *wave, const struct instruction *inst)
{
    struct gws_resource *resource = resource_of(wave, inst);
    if (wave->in_gws_queue || resource->counter-- > 0) {
        wait_for_release(wave, inst, resource);
        return;
    }
    resource->counter = count_of(wave, inst);
    resource->generation++;
    wave->stored = true; /* others can now move, so this turn was not idle */
}

static void add_to_semaphore(struct gws_resource *resource, int32_t count)
{
    resource->counter = MIN(resource->counter + count, UINT16_MAX);
}

static void post(struct wave *wave, const struct instruction *inst)
{
    add_to_semaphore(resource_of(wave, inst), 1);
}

static void post_many(struct wave *wave, const struct instruction *inst)
{
    add_to_semaphore(resource_of(wave, inst), count_of(wave, inst));
}

static void take(struct wave *wave, const struct instruction *inst)
{
    struct gws_resource *resource = resource_of(wave, inst);
    bool released = wave->in_gws_queue && wave->gws_generation != resource->generation;
    if (released || resource->counter <= 0) {
        wait_for_release(wave, inst, resource);
        return;
    }
    resource->counter--;
    wave->in_gws_queue = false;
}

static void release_all(struct wave *wave, const struct instruction *inst)
{
    resource_of(wave, inst)->generation++;
}

#define GWS(number, name, function) \
    OPCODE(ENCODING_DS, number, name, .execute = (function), .flags = NEEDS_GDS_BIT)

const struct opcode isa_gws_opcodes[] = {
    GWS(152, "ds_gws_sema_release_all", release_all),
    GWS(153, "ds_gws_init", initialise),
    GWS(154, "ds_gws_sema_v", post),
    GWS(155, "ds_gws_sema_br", post_many),
    GWS(156, "ds_gws_sema_p", take),
    GWS(157, "ds_gws_barrier", barrier),
    END_OF_TABLE,
};
