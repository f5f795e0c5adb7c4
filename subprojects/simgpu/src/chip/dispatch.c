#include "chip/dispatch.h"

#include "base/counters.h"
#include "base/model.h"
#include "base/report.h"
#include "base/settings.h"
#include "check/check.h"
#include "chip/engine.h"
#include "chip/errors.h"
#include "chip/events.h"
#include "chip/pace.h"
#include "chip/packet.h"
#include "chip/scratch.h"
#include "chip/traffic.h"
#include "chip/workers.h"
#include "inspect/inspect.h"

static struct isa_device *shader_arrays[MAX_GPUS];

static unsigned permissions_for(enum isa_access access)
{
    static const unsigned permissions[] = {
        [ISA_ACCESS_READ] = VM_READ,
        [ISA_ACCESS_WRITE] = VM_WRITE,
        [ISA_ACCESS_ATOMIC] = VM_READ | VM_WRITE,
        [ISA_ACCESS_FETCH] = VM_READ | VM_EXECUTE,
    };
    return permissions[access];
}

static bool translate(void *context, uint64_t address, enum isa_access access,
                      struct isa_window *window)
{
    const struct work *work = context;
    struct region region;
    if (!vm_translate(work_gpu(work), address, permissions_for(access), &region))
        return false;
    *window = (struct isa_window){region.start, region.end - region.start, region.host};
    if (access != ISA_ACCESS_FETCH)
        check_kernel_window(work, &region, address, window);
    return true;
}

static void interrupt(void *context UNUSED, uint32_t m0)
{
    /* Waves on several workers may be here at once. */
    __atomic_fetch_add(&counters.interrupts, 1, __ATOMIC_RELAXED);
    events_interrupt(m0);
}

static uint64_t read_clock(void *context UNUSED)
{
    engine_note_clock_read();
    return gpu_clock_now();
}

static void count_access(void *context, enum isa_access access, enum isa_scope scope,
                         const struct isa_range *ranges, size_t count)
{
    struct work *work = context;
    traffic_of_kernel(work, access, scope, ranges, count);
    if (work->record)
        check_kernel_access(work, access, scope, ranges, count);
}

static struct isa_dispatch *start(struct work *work)
{
    static struct isa_host host = {
        .translate = translate,
        .interrupt = interrupt,
        .clock = read_clock,
    };
    if (settings.checks) {
        host.observe_access = check_kernel_access;
        host.observe_cache = check_kernel_cache_op;
    }
    if (settings.counting)
        host.observe_access = count_access;

    const struct queue *queue = work->queue;
    const hsa_kernel_dispatch_packet_t *packet = &work->packet.dispatch;
    struct isa_launch launch = {
        .host = &host,
        .context = work,
        .kernel_descriptor = packet->kernel_object,
        .grid_size = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z},
        .group_size = {packet->workgroup_size_x, packet->workgroup_size_y,
                       packet->workgroup_size_z},
        .group_segment_size = packet->group_segment_size,
        .private_segment_size = packet->private_segment_size,
        .kernarg_address = (uintptr_t)packet->kernarg_address,
        .packet_address = packet_address(queue, work->index),
        .queue_address = queue->descriptor_address,
        .dispatch_id = work->index,
        .lds_aperture = LDS_APERTURE,
        .scratch_aperture = SCRATCH_APERTURE,
        .compute_units = queue->compute_units,
        .cooperative = queue->cooperative,
        .cycles_per_tick = settings.model->engine_mhz / (GPU_CLOCK_HZ / 1000000),
        .seed = pace_dispatch_seed(),
    };
    if (packet->private_segment_size > 0)
        launch.scratch = scratch_of(queue);

    struct isa_device **device = &shader_arrays[queue->setup.gpu];
    if (!*device)
        *device = isa_device_create(settings.model->isa);
    if (!*device)
        return NULL;
    inspect_launch(work, &launch);
    return isa_dispatch_create(*device, &launch);
}

static void raise_error(struct work *work, enum isa_status status)
{
    const struct isa_error *error = work->dispatch ? isa_dispatch_error(work->dispatch) : NULL;
    if (!error || status == ISA_OUT_OF_MEMORY) {
        report("the host has no memory left to run %s", work_name(work));
        raise_queue_error(work->queue, QUEUE_BAD_GROUP_SEGMENT);
    } else if (status == ISA_MEMORY_FAULT) {
        raise_memory_fault(work, error->address, permissions_for(error->access), error->message);
    } else if (status == ISA_TRAP) {
        /* The kernel asked for this, with abort() or an assertion. */
        note("trap: %s: %s", work_name(work), error->message);
        raise_queue_error(work->queue, QUEUE_TRAP);
    } else if (status == ISA_ILLEGAL_INSTRUCTION) {
        report("illegal instruction: %s: %s", work_name(work), error->message);
        raise_queue_error(work->queue, QUEUE_ILLEGAL_INSTRUCTION);
    } else {
        report("malformed packet: %s: %s", work_name(work), error->message);
        raise_queue_error(work->queue, QUEUE_BAD_GROUP_SIZE);
    }
}

/* The engine runs short kernels and those that mostly wait, and leaves the rest to workers. */
static uint64_t budget_of(const struct work *work, bool is_new)
{
    if (work->is_with_workers)
        return 0;
    return is_new && workers_are_usable() ? WORKER_TURN_INSTRUCTIONS : pace_instructions();
}

enum isa_status dispatch_step(struct work *work)
{
    bool is_new = !work->dispatch;
    if (is_new) {
        work->start_ticks = gpu_clock_now();
        work->dispatch = start(work);
    }
    enum isa_status status = work->dispatch
                                 ? isa_dispatch_step(work->dispatch, budget_of(work, is_new))
                                 : ISA_OUT_OF_MEMORY;
    check_kernel_paused(work);
    work->is_with_workers = status == ISA_RUNNING && workers_are_usable();
    if (work->is_with_workers) {
        workers_enlist(work);
        return ISA_YIELDING;
    }
    if (status == ISA_RUNNING || status == ISA_YIELDING)
        return status;
    check_inputs(work);
    if (status != ISA_DONE)
        raise_error(work, status);
    isa_dispatch_destroy(work->dispatch);
    work->dispatch = NULL;
    return status;
}

void dispatch_drop_code(unsigned gpu, const struct region *region)
{
    if (shader_arrays[gpu])
        isa_device_invalidate_code(shader_arrays[gpu], region->start, region->end - region->start);
}

void dispatch_forget(void)
{
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++) {
        isa_device_destroy(shader_arrays[gpu]);
        shader_arrays[gpu] = NULL;
    }
}
