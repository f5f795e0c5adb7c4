#include "chip/validate.h"

#include "base/report.h"
#include "base/settings.h"
#include "base/util.h"
#include "chip/packet.h"
#include "chip/signal.h"
#include "memory/vm.h"

enum {
    HEADER_FIRST_RESERVED_BIT = 13,
    DESCRIPTOR_ALIGNMENT = 64,
    KERNARG_ALIGNMENT = 16,
};

struct flaw {
    enum queue_error error;
    const char *text;
};

static const struct flaw no_flaw = {QUEUE_OK, NULL};

static struct flaw find_size_flaw(const hsa_kernel_dispatch_packet_t *packet)
{
    const uint32_t grid[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
    const uint32_t group[] = {packet->workgroup_size_x, packet->workgroup_size_y,
                              packet->workgroup_size_z};
    if (packet->setup < 1 || packet->setup > 3)
        return (struct flaw){QUEUE_BAD_DIMENSIONS, "its setup field is not 1, 2 or 3 dimensions"};
    for (unsigned axis = 0; axis < 3; axis++) {
        if (grid[axis] == 0 || group[axis] == 0)
            return (struct flaw){QUEUE_BAD_DIMENSIONS, "a grid or workgroup size is 0"};
        if (axis >= packet->setup && (grid[axis] != 1 || group[axis] != 1))
            return (struct flaw){QUEUE_BAD_DIMENSIONS, "a size of an unused dimension is not 1"};
    }
    if ((uint64_t)group[0] * group[1] * group[2] > ISA_MAX_GROUP_SIZE)
        return (struct flaw){QUEUE_BAD_GROUP_SIZE, "its workgroup has more than 1024 work-items"};
    if (packet->group_segment_size > settings.model->lds_kib * KIB)
        return (struct flaw){QUEUE_BAD_GROUP_SEGMENT, "its group segment is larger than the LDS"};
    return no_flaw;
}

static struct flaw find_dispatch_flaw(unsigned gpu, const hsa_kernel_dispatch_packet_t *packet)
{
    if (!packet->kernel_object || packet->kernel_object % DESCRIPTOR_ALIGNMENT != 0)
        return (struct flaw){QUEUE_BAD_CODE, "its kernel object is null or not aligned to 64"};
    if ((uintptr_t)packet->kernarg_address % KERNARG_ALIGNMENT != 0)
        return (struct flaw){QUEUE_BAD_PACKET, "its kernarg address is not aligned to 16"};

    /* An unmapped descriptor is a memory fault, which the interpreter raises. */
    struct kernel_descriptor kernel;
    if (!settings.null && vm_read(gpu, packet->kernel_object, &kernel, sizeof(kernel))) {
        if (packet->group_segment_size < kernel.group_segment_size)
            return (struct flaw){QUEUE_BAD_GROUP_SEGMENT,
                                 "its group segment is smaller than the kernel needs"};
        if (packet->private_segment_size < kernel.private_segment_size)
            return (struct flaw){QUEUE_BAD_PACKET,
                                 "its private segment is smaller than the kernel needs"};
    }
    return find_size_flaw(packet);
}

static struct flaw find_body_flaw(const struct work *work)
{
    const hsa_barrier_and_packet_t *barrier = &work->packet.barrier;
    switch (work->kind) {
    case WORK_DISPATCH:
        return find_dispatch_flaw(work_gpu(work), &work->packet.dispatch);
    case WORK_BARRIER_AND:
    case WORK_BARRIER_OR:
        if (barrier->reserved0 || barrier->reserved1 || barrier->reserved2)
            return (struct flaw){QUEUE_BAD_PACKET, "a reserved field is not 0"};
        if (work->kind == WORK_BARRIER_OR && work->condition_count == 0)
            return (struct flaw){QUEUE_BAD_PACKET, "it has no signal, so it can never pass"};
        return no_flaw;
    case WORK_BARRIER_VALUE:
        /* AMD's own HIP leaves this packet's reserved fields unset, so they cannot matter. */
        if (work->packet.barrier_value.compare > HSA_SIGNAL_CONDITION_GTE)
            return (struct flaw){QUEUE_BAD_VENDOR_PACKET, "its condition is unknown"};
        return no_flaw;
    case WORK_PM4:
        return no_flaw;
    default:
        if (work->packet.first_word == 0)
            return (struct flaw){QUEUE_BAD_VENDOR_PACKET,
                                 "its header is 0, which is a vendor packet and not INVALID"};
        if (packet_type(work->packet.first_word) == HSA_PACKET_TYPE_VENDOR_SPECIFIC)
            return (struct flaw){QUEUE_BAD_VENDOR_PACKET, "its vendor format is unknown"};
        return (struct flaw){QUEUE_BAD_PACKET, "its type is not one that a GPU runs"};
    }
}

static struct flaw find_flaw(const struct work *work)
{
    if (work->acquire > HSA_FENCE_SCOPE_SYSTEM || work->release > HSA_FENCE_SCOPE_SYSTEM ||
        work->packet.dispatch.header >> HEADER_FIRST_RESERVED_BIT)
        return (struct flaw){QUEUE_BAD_PACKET, "its header has a reserved scope or bit"};
    if (work->signal_address) {
        const amd_signal_t *signal =
            signal_find(work_gpu(work), work->packet.dispatch.completion_signal);
        if (!signal || signal->kind != AMD_SIGNAL_KIND_USER)
            return (struct flaw){QUEUE_BAD_PACKET, "its completion signal is not a signal"};
    }
    return find_body_flaw(work);
}

enum queue_error packet_validate(const struct work *work)
{
    struct flaw flaw = find_flaw(work);
    if (flaw.error != QUEUE_OK)
        report("malformed packet: %s, header 0x%08x: %s", work_name(work), work->packet.first_word,
               flaw.text);
    return flaw.error;
}
