/* What the dispatches of one GPU share. */
#ifndef SIMGPU_ISA_DEVICE_H
#define SIMGPU_ISA_DEVICE_H

#include "code_cache.h"
#include "wave.h"

enum {
    MAX_SCRATCH_SLOTS = 4096, /* what COMPUTE_TMPRING_SIZE.WAVES can count */
};

struct gws_resource {
    int32_t counter;
    uint32_t generation; /* advances when the waiting waves are released */
};

/* Which slots of one scratch ring hold a wave. */
struct scratch_ring {
    struct scratch_ring *next;
    uint64_t address;
    uint32_t users;
    uint64_t taken[MAX_SCRATCH_SLOTS / 64];
};

struct isa_device {
    struct decoder decoder;
    struct code_cache code;
    struct gws_resource gws[ISA_GWS_RESOURCES];
    struct scratch_ring *rings;
    struct wave *spare_waves;
    uint32_t spare_wave_count;
};

/* The vector registers hold whatever their last user left, as on hardware. NULL if out of memory.
 */
struct wave *isa_device_take_wave(struct isa_device *device);
void isa_device_return_wave(struct isa_device *device, struct wave *wave);

/* NULL if out of memory. */
struct scratch_ring *isa_device_join_ring(struct isa_device *device, uint64_t address);
void isa_device_leave_ring(struct isa_device *device, struct scratch_ring *ring);

/* Takes the lowest free slot below `limit`, if there is one. */
bool isa_ring_take_slot(struct scratch_ring *ring, uint32_t limit, uint32_t *out_slot);
void isa_ring_return_slot(struct scratch_ring *ring, uint32_t slot);

#endif
