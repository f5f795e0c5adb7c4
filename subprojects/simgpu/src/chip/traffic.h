/* Counts what the GPUs move across the links to the host and to their peers. */
#ifndef SIMGPU_TRAFFIC_H
#define SIMGPU_TRAFFIC_H

#include "chip/queue.h"
#include "isa.h"
#include "memory/vm.h"

/* An SDMA transfer reads or writes `size` bytes of a region. */
void traffic_of_transfer(unsigned gpu, const struct region *region, uint64_t size);

/* These two are slow, and serve the counting mode. */
void traffic_of_kernargs(unsigned gpu, const hsa_kernel_dispatch_packet_t *packet);
void traffic_of_kernel(struct work *work, enum isa_access access, enum isa_scope scope,
                       const struct isa_range *ranges, size_t count);

#endif
