#include "chip/traffic.h"

#include "base/counters.h"
#include "base/settings.h"
#include "chip/packet.h"

enum {
    WAVE_ITEMS = 64,
};

enum route {
    ROUTE_LOCAL,
    ROUTE_TO_HOST,
    ROUTE_TO_PEER,
};

static enum route route_to(unsigned gpu, const struct region *region)
{
    if (region->in_host_memory)
        return settings.model->is_apu ? ROUTE_LOCAL : ROUTE_TO_HOST;
    return region->gpu == gpu ? ROUTE_LOCAL : ROUTE_TO_PEER;
}

/* An address that is going to fault counts as local. */
static enum route route_to_address(unsigned gpu, uint64_t address)
{
    struct region region;
    return vm_translate(gpu, address, VM_READ, &region) ? route_to(gpu, &region) : ROUTE_LOCAL;
}

void traffic_of_transfer(unsigned gpu, const struct region *region, uint64_t size)
{
    enum route route = route_to(gpu, region);
    if (route == ROUTE_TO_HOST)
        counters.sdma_host_bytes += size;
    else if (route == ROUTE_TO_PEER)
        counters.sdma_peer_bytes += size;
}

static uint32_t kernarg_bytes(unsigned gpu, const hsa_kernel_dispatch_packet_t *packet)
{
    struct kernel_descriptor kernel;
    return vm_read(gpu, packet->kernel_object, &kernel, sizeof(kernel)) ? kernel.kernarg_size : 0;
}

void traffic_of_kernargs(unsigned gpu, const hsa_kernel_dispatch_packet_t *packet)
{
    if (kernarg_bytes(gpu, packet) > 0 &&
        route_to_address(gpu, (uintptr_t)packet->kernarg_address) != ROUTE_LOCAL)
        counters.kernarg_link_reads++;
}

static bool is_input(const struct work *work, uint64_t address)
{
    const hsa_kernel_dispatch_packet_t *packet = &work->packet.dispatch;
    return address - (uintptr_t)packet->kernarg_address < kernarg_bytes(work_gpu(work), packet) ||
           address - packet_address(work->queue, work->index) < sizeof(*packet) ||
           address - packet->kernel_object < sizeof(struct kernel_descriptor);
}

static uint64_t pieces(uint64_t size, uint64_t piece)
{
    return (size + piece - 1) / piece;
}

static uint64_t waves_of(const hsa_kernel_dispatch_packet_t *packet)
{
    uint64_t group_items =
        (uint64_t)packet->workgroup_size_x * packet->workgroup_size_y * packet->workgroup_size_z;
    return pieces(group_items, WAVE_ITEMS) * pieces(packet->grid_size_x, packet->workgroup_size_x) *
           pieces(packet->grid_size_y, packet->workgroup_size_y) *
           pieces(packet->grid_size_z, packet->workgroup_size_z);
}

void traffic_of_kernel(struct work *work, enum isa_access access, enum isa_scope scope,
                       const struct isa_range *ranges, size_t count)
{
    bool may_be_poll = access != ISA_ACCESS_WRITE && scope != ISA_SCOPE_GROUP;
    if (access == ISA_ACCESS_FETCH || may_be_poll)
        return;
    for (size_t i = 0; i < count; i++) {
        enum route route = route_to_address(work_gpu(work), ranges[i].address);
        if (route == ROUTE_LOCAL || is_input(work, ranges[i].address))
            continue;
        *(route == ROUTE_TO_HOST ? &counters.kernel_host_bytes : &counters.kernel_peer_bytes) +=
            ranges[i].size;
        if (!work->crosses_link)
            counters.link_waves += waves_of(&work->packet.dispatch);
        work->crosses_link = true;
    }
}
