#include "device.h"

#include <stdlib.h>

#include "bits.h"

/* A wave is large enough that allocating one costs system calls. */
enum {
    MAX_SPARE_WAVES = 128
};

struct isa_device *isa_device_create(enum isa_target target)
{
    struct isa_device *device = calloc(1, sizeof *device);
    if (device)
        isa_decoder_init(&device->decoder, target);
    return device;
}

void isa_device_destroy(struct isa_device *device)
{
    if (!device)
        return;
    while (device->spare_waves) {
        struct wave *wave = device->spare_waves;
        device->spare_waves = wave->next;
        free(wave);
    }
    isa_code_cache_drop(&device->code, 0, UINT64_MAX);
    free(device);
}

void isa_device_invalidate_code(struct isa_device *device, uint64_t address, uint64_t size)
{
    if (size)
        isa_code_cache_drop(&device->code, address, address + MIN(size - 1, ~address));
}

struct wave *isa_device_take_wave(struct isa_device *device)
{
    struct wave *wave = device->spare_waves;
    if (wave) {
        device->spare_waves = wave->next;
        device->spare_wave_count--;
    } else {
        wave = aligned_alloc(alignof(struct wave), sizeof *wave);
        if (!wave)
            return NULL;
    }
    memset(wave, 0, offsetof(struct wave, vgprs));
    return wave;
}

void isa_device_return_wave(struct isa_device *device, struct wave *wave)
{
    if (device->spare_wave_count == MAX_SPARE_WAVES) {
        free(wave);
        return;
    }
    wave->next = device->spare_waves;
    device->spare_waves = wave;
    device->spare_wave_count++;
}

struct scratch_ring *isa_device_join_ring(struct isa_device *device, uint64_t address)
{
    struct scratch_ring *ring = device->rings;
    while (ring && ring->address != address)
        ring = ring->next;
    if (!ring) {
        ring = calloc(1, sizeof *ring);
        if (!ring)
            return NULL;
        ring->address = address;
        ring->next = device->rings;
        device->rings = ring;
    }
    ring->users++;
    return ring;
}

void isa_device_leave_ring(struct isa_device *device, struct scratch_ring *ring)
{
    if (!ring || --ring->users)
        return;
    struct scratch_ring **link = &device->rings;
    while (*link != ring)
        link = &(*link)->next;
    *link = ring->next;
    free(ring);
}

bool isa_ring_take_slot(struct scratch_ring *ring, uint32_t limit, uint32_t *out_slot)
{
    for (uint32_t word = 0; word < MAX_SCRATCH_SLOTS / 64; word++) {
        if (ring->taken[word] == UINT64_MAX)
            continue;
        uint32_t slot = word * 64 + find_lowest_one(~ring->taken[word]);
        if (slot >= limit)
            break;
        ring->taken[word] |= UINT64_C(1) << slot % 64;
        *out_slot = slot;
        return true;
    }
    return false;
}

void isa_ring_return_slot(struct scratch_ring *ring, uint32_t slot)
{
    ring->taken[slot / 64] &= ~(UINT64_C(1) << slot % 64);
}
