#include "driver/kfd.h"

#include <errno.h>

#include "base/counters.h"
#include "base/settings.h"
#include "base/util.h"
#include "chip/engine.h"
#include "chip/events.h"
#include "driver/kfd_abi.h"
#include "memory/vm.h"

static bool runtime_enabled;

bool kfd_find_gpu(uint32_t gpu_id, unsigned *gpu)
{
    *gpu = gpu_id - kfd_gpu_id(0);
    return *gpu < settings.gpus && !gpu_is_denied(*gpu);
}

bool kfd_runtime_is_enabled(void)
{
    return runtime_enabled;
}

void kfd_forget(void)
{
    runtime_enabled = false;
    kfd_memory_forget();
    kfd_queues_forget();
}

static int validate_gpu_id(uint32_t gpu_id)
{
    unsigned gpu;
    return kfd_find_gpu(gpu_id, &gpu) ? 0 : -EINVAL;
}

static int get_version(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_get_version_args *args = argument;
    args->major_version = KFD_VERSION_MAJOR;
    args->minor_version = KFD_VERSION_MINOR;
    return 0;
}

static int get_clock_counters(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_get_clock_counters_args *args = argument;
    counters.clock_ioctls++;
    /* One reading for all, so that ROCr's conversion between the clocks has no jitter. */
    uint64_t ticks = gpu_clock_now();
    args->gpu_clock_counter = validate_gpu_id(args->gpu_id) == 0 ? ticks : 0;
    args->system_clock_counter = ticks * (SECOND / GPU_CLOCK_HZ);
    args->cpu_clock_counter = args->system_clock_counter;
    args->system_clock_freq = SECOND;
    return 0;
}

static uint32_t describe_apertures(struct kfd_process_device_apertures *apertures, uint32_t room)
{
    uint32_t count = 0;
    for (unsigned gpu = 0; gpu < settings.gpus && count < room; gpu++) {
        if (gpu_is_denied(gpu))
            continue;
        apertures[count++] = (struct kfd_process_device_apertures){
            .lds_base = LDS_APERTURE,
            .lds_limit = LDS_APERTURE + UINT32_MAX,
            .scratch_base = SCRATCH_APERTURE,
            .scratch_limit = SCRATCH_APERTURE + UINT32_MAX,
            .gpuvm_base = VM_START,
            .gpuvm_limit = VM_END - 1,
            .gpu_id = kfd_gpu_id(gpu),
        };
    }
    return count;
}

static int get_apertures(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_get_process_apertures_args *args = argument;
    args->num_of_nodes = describe_apertures(args->process_apertures, NUM_OF_SUPPORTED_GPUS);
    return 0;
}

static int get_apertures_new(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_get_process_apertures_new_args *args = argument;
    void *apertures = (void *)(uintptr_t)args->kfd_process_device_apertures_ptr;
    args->num_of_nodes = args->num_of_nodes
                             ? describe_apertures(apertures, args->num_of_nodes)
                             : settings.gpus - (unsigned)__builtin_popcount(settings.denied_gpus);
    return 0;
}

static int acquire_vm(unsigned unused UNUSED, void *argument)
{
    const struct kfd_ioctl_acquire_vm_args *args = argument;
    unsigned gpu;
    struct device_file given;
    if (!kfd_find_gpu(args->gpu_id, &gpu) || !files_is_device((int)args->drm_fd, &given))
        return -EINVAL;
    return !given.is_kfd && given.gpu == gpu ? 0 : -EINVAL;
}

/* On gfx9, caching is a property of each page and this has no effect. */
static int set_memory_policy(unsigned unused UNUSED, void *argument)
{
    return validate_gpu_id(((const struct kfd_ioctl_set_memory_policy_args *)argument)->gpu_id);
}

/* Each queue's scratch descriptor holds a whole address, so the base is not needed. */
static int set_scratch_backing(unsigned unused UNUSED, void *argument)
{
    return validate_gpu_id(
        ((const struct kfd_ioctl_set_scratch_backing_va_args *)argument)->gpu_id);
}

/* The packet processor raises a trap's queue error itself, and never runs the handler. */
static int set_trap_handler(unsigned unused UNUSED, void *argument)
{
    return validate_gpu_id(((const struct kfd_ioctl_set_trap_handler_args *)argument)->gpu_id);
}

/* gfx9 has no tile tables. */
static int get_tile_config(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_get_tile_config_args *args = argument;
    args->num_tile_configs = 0;
    args->num_macro_tile_configs = 0;
    args->gb_addr_config = 0;
    args->num_banks = 0;
    args->num_ranks = 0;
    return validate_gpu_id(args->gpu_id);
}

static int runtime_enable(unsigned unused UNUSED, void *argument)
{
    struct kfd_runtime_enable *args = argument;
    runtime_enabled = args->mode & KFD_RUNTIME_MODE_ENABLE;
    /* Otherwise ROCr answers a fault by dumping the GPU's state through the debugger's ioctl. */
    args->capabilities = KFD_RUNTIME_DUMPS_CORE;
    return 0;
}

/* ROCr 5 probes for AMD's out-of-tree debugger, and gets the answer of a mainline kernel. */
static int refuse_probe(unsigned unused UNUSED, void *argument UNUSED)
{
    return -ENOTTY;
}

static int create_event(unsigned unused UNUSED, void *argument)
{
    struct kfd_ioctl_create_event_args *args = argument;
    counters.event_ioctls++;
    if (args->event_page_offset) {
        struct buffer *page = kfd_buffer_of_handle(args->event_page_offset);
        int error = page ? events_set_mailboxes(page) : -EINVAL;
        if (error)
            return error;
    }
    int error = events_create(args->event_type, args->auto_reset, &args->event_id);
    if (error)
        return error;
    args->event_trigger_data = args->event_id;
    if (args->event_id < KFD_SIGNAL_EVENT_LIMIT) {
        args->event_slot_index = args->event_id;
        args->event_page_offset = buffer_mmap_offset(events_mailboxes());
    }
    return 0;
}

static int destroy_event(unsigned unused UNUSED, void *argument)
{
    counters.event_ioctls++;
    return events_destroy(((const struct kfd_ioctl_destroy_event_args *)argument)->event_id);
}

static int set_event(unsigned unused UNUSED, void *argument)
{
    /* The host has changed a signal, which a packet may be waiting for. */
    engine_wake();
    return events_set(((const struct kfd_ioctl_set_event_args *)argument)->event_id);
}

static int reset_event(unsigned unused UNUSED, void *argument)
{
    return events_reset(((const struct kfd_ioctl_reset_event_args *)argument)->event_id);
}

static int wait_events(unsigned unused UNUSED, void *argument)
{
    /* A host that waits has probably just rung a doorbell. */
    engine_wake();
    return events_wait(argument);
}

#define STANDARD(name, handler) {#name, handler, sizeof(struct kfd_ioctl_##name##_args), false}
#define EVENT_TRAFFIC(name) {#name, name, sizeof(struct kfd_ioctl_##name##_args), true}

const struct ioctl kfd_ioctls[IOCTL_NUMBERS] = {
    [0x01] = STANDARD(get_version, get_version),
    /* Newer headers have a longer structure than older libraries pass. */
    [0x02] = {"create_queue", kfd_create_queue,
              offsetof(struct kfd_ioctl_create_queue_args, ctl_stack_size), false},
    [0x03] = STANDARD(destroy_queue, kfd_destroy_queue),
    [0x04] = STANDARD(set_memory_policy, set_memory_policy),
    [0x05] = STANDARD(get_clock_counters, get_clock_counters),
    [0x06] = STANDARD(get_process_apertures, get_apertures),
    [0x07] = STANDARD(update_queue, kfd_update_queue),
    [0x08] = STANDARD(create_event, create_event),
    [0x09] = STANDARD(destroy_event, destroy_event),
    [0x0a] = EVENT_TRAFFIC(set_event),
    [0x0b] = EVENT_TRAFFIC(reset_event),
    [0x0c] = EVENT_TRAFFIC(wait_events),
    [0x0d] = UNSUPPORTED(dbg_register),
    [0x0e] = UNSUPPORTED(dbg_unregister),
    [0x0f] = UNSUPPORTED(dbg_address_watch),
    [0x10] = UNSUPPORTED(dbg_wave_control),
    [0x11] = STANDARD(set_scratch_backing_va, set_scratch_backing),
    [0x12] = STANDARD(get_tile_config, get_tile_config),
    [0x13] = STANDARD(set_trap_handler, set_trap_handler),
    [0x14] = STANDARD(get_process_apertures_new, get_apertures_new),
    [0x15] = STANDARD(acquire_vm, acquire_vm),
    [0x16] = STANDARD(alloc_memory_of_gpu, kfd_alloc_memory),
    [0x17] = STANDARD(free_memory_of_gpu, kfd_free_memory),
    [0x18] = STANDARD(map_memory_to_gpu, kfd_map_memory),
    [0x19] = STANDARD(unmap_memory_from_gpu, kfd_unmap_memory),
    [0x1a] = STANDARD(set_cu_mask, kfd_set_cu_mask),
    [0x1b] = UNSUPPORTED(get_queue_wave_state),
    [0x1c] = STANDARD(get_dmabuf_info, kfd_get_dmabuf_info),
    [0x1d] = STANDARD(import_dmabuf, kfd_import_dmabuf),
    [0x1e] = STANDARD(alloc_queue_gws, kfd_alloc_queue_gws),
    [0x1f] = UNSUPPORTED(smi_events),
    [0x20] = STANDARD(svm, kfd_svm),
    [0x21] = STANDARD(set_xnack_mode, kfd_set_xnack_mode),
    [0x22] = UNSUPPORTED(criu_op),
    [0x23] = HANDLED(available_memory, kfd_available_memory, struct kfd_available_memory),
    [0x24] = HANDLED(export_dmabuf, kfd_export_dmabuf, struct kfd_export_dmabuf),
    [0x25] = HANDLED(runtime_enable, runtime_enable, struct kfd_runtime_enable),
    [0x26] = UNSUPPORTED(dbg_trap),
    [0x80] = HANDLED(ipc_import_handle, kfd_ipc_import, struct kfd_ipc_import),
    [0x81] = HANDLED(ipc_export_handle, kfd_ipc_export, struct kfd_ipc_export),
    [0x82] = {"dbg_trap_out_of_tree", refuse_probe, 0, false},
    [0x83] = UNSUPPORTED(cross_memory_copy),
    [0x84] = UNSUPPORTED(rlc_spm),
    [0x85] = UNSUPPORTED(pc_sample),
};
