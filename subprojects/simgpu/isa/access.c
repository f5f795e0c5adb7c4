#include "access.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "bits.h"
#include "device.h"
#include "dispatch.h"

static bool holds(const struct isa_window *window, uint64_t address)
{
    return address - window->base < window->size;
}

static void record_fault(struct isa_dispatch *dispatch, enum isa_access access, uint64_t address)
{
    dispatch->status = ISA_MEMORY_FAULT;
    dispatch->error.access = access;
    dispatch->error.address = address;
}

static const struct isa_window *translate(struct isa_dispatch *dispatch, enum isa_access access,
                                          uint64_t address)
{
    struct window_cache *cache = &dispatch->translations[access];
    for (size_t i = 0; i < cache->count; i++) {
        if (holds(&cache->windows[i], address))
            return &cache->windows[i];
    }
    struct isa_window window;
    const struct isa_launch *launch = &dispatch->launch;
    if (!launch->host->translate(launch->context, address, access, &window) ||
        !holds(&window, address)) {
        record_fault(dispatch, access, address);
        return NULL;
    }
    size_t slot =
        cache->count < CACHED_WINDOWS ? cache->count++ : cache->next_victim++ % CACHED_WINDOWS;
    cache->windows[slot] = window;
    return &cache->windows[slot];
}

static void fail_with_fault(struct wave *wave, const char *cause)
{
    static const char *const kinds[ACCESS_KINDS] = {"read", "write", "atomic", "fetch"};
    const struct isa_error *error = &wave->dispatch->error;
    isa_wave_fail(wave, ISA_MEMORY_FAULT, "%s at 0x%" PRIx64 ", %s", kinds[error->access],
                  error->address, cause);
}

static void fail_unmapped(struct wave *wave)
{
    fail_with_fault(wave, "which is not mapped for it");
}

static bool copy_range(struct isa_dispatch *dispatch, enum isa_access access, uint64_t address,
                       uint8_t *data, size_t size)
{
    while (size) {
        const struct isa_window *window = translate(dispatch, access, address);
        if (!window)
            return false;
        uint64_t offset = address - window->base;
        size_t part = MIN(size, window->size - offset);
        uint8_t *host = (uint8_t *)window->host + offset;
        if (access == ISA_ACCESS_WRITE)
            memcpy(host, data, part);
        else
            memcpy(data, host, part);
        address += part;
        data += part;
        size -= part;
    }
    return true;
}

bool isa_peek(const struct wave *wave, enum isa_access access, uint64_t address, void *data,
              size_t size)
{
    const struct isa_launch *launch = &wave->dispatch->launch;
    struct isa_window window;
    if (!launch->host->translate(launch->context, address, access, &window) ||
        !holds(&window, address + size - 1))
        return false;
    memcpy(data, (const uint8_t *)window.host + (address - window.base), size);
    return true;
}

size_t isa_memory_result_registers(const struct instruction *inst)
{
    const struct opcode *row = inst->opcode;
    if (row->encoding == ENCODING_DS)
        return isa_lds_result_registers(row);
    if (row->flow == FLOW_FORMATS)
        return row->form.access == ISA_ACCESS_READ ? isa_texel_registers(inst) : 0;
    return isa_returns_value(inst) && !inst->memory.to_lds ? (row->form.bytes + 3U) / 4 : 0;
}

static void inspect(struct wave *wave, enum isa_space space, const struct transfer *transfer,
                    const uint64_t *addresses, uint64_t lanes)
{
    if (!wave->inspected || !lanes)
        return;
    const struct isa_lanes access = {
        .space = space,
        .form = transfer->form,
        .addresses = addresses,
        .lanes = lanes,
        .data = transfer->data,
        .result = transfer->result,
    };
    wave->dispatch->launch.inspector->access(wave, &access);
}

static void announce_range(const struct isa_launch *launch, enum isa_access access,
                           enum isa_scope scope, uint64_t address, size_t size)
{
    if (launch->host->observe_access)
        launch->host->observe_access(launch->context, access, scope,
                                     &(struct isa_range){address, size}, 1);
}

/*
 * The host lets a load overtake an earlier store, which a kernel's fences and sequentially
 * consistent atomics forbid. Pairs with the same fence on the thread of any other wave.
 */
static void finish_stores(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

bool isa_access_range(struct wave *wave, enum isa_access access, enum isa_scope scope,
                      uint64_t address, void *data, size_t size)
{
    if (access == ISA_ACCESS_READ && scope != ISA_SCOPE_GROUP)
        finish_stores();
    wave->dispatch->announcement =
        (struct announcement){.wave = wave, .is_fetch = access == ISA_ACCESS_FETCH};
    announce_range(&wave->dispatch->launch, access, scope, address, size);
    wave->dispatch->announcement.wave = NULL;
    if (wave->inspected && access != ISA_ACCESS_FETCH)
        wave->dispatch->launch.inspector->access_scalar(wave, access,
                                                        (struct isa_range){address, size}, data);
    wave->stored |= access == ISA_ACCESS_WRITE;
    if (copy_range(wave->dispatch, access, address, data, size))
        return true;
    fail_unmapped(wave);
    return false;
}

bool isa_read_for_launch(struct isa_dispatch *dispatch, const char *what, uint64_t address,
                         void *data, size_t size)
{
    announce_range(&dispatch->launch, ISA_ACCESS_READ, ISA_SCOPE_GROUP, address, size);
    if (copy_range(dispatch, ISA_ACCESS_READ, address, data, size))
        return true;
    snprintf(dispatch->error.message, sizeof dispatch->error.message,
             "cannot read the %s: 0x%" PRIx64 " is not mapped", what, dispatch->error.address);
    return false;
}

void isa_operate_cache(struct wave *wave, enum isa_cache_op op, enum isa_scope scope)
{
    const struct isa_launch *launch = &wave->dispatch->launch;
    finish_stores();
    if (launch->host->observe_cache)
        launch->host->observe_cache(launch->context, op, scope);
    if (wave->inspected)
        launch->inspector->fence(wave);
}

static void announce_lanes(const struct isa_launch *launch, const struct transfer *transfer,
                           const uint64_t *addresses, uint64_t lanes)
{
    struct isa_range ranges[LANES];
    size_t count = 0;
    uint64_t bytes = transfer->form.bytes;
    if (lanes == ALL_LANES && are_consecutive(addresses, bytes)) {
        announce_range(launch, transfer->form.access, transfer->scope, addresses[0], LANES * bytes);
        return;
    }
    uint64_t start = addresses[take_lane(&lanes)];
    uint64_t end = start + bytes;
    while (lanes) {
        uint64_t address = addresses[take_lane(&lanes)];
        if (address == end) {
            end += bytes;
        } else if (address < start || address + bytes > end) {
            ranges[count++] = (struct isa_range){start, end - start};
            start = address;
            end = address + bytes;
        }
    }
    ranges[count++] = (struct isa_range){start, end - start};
    launch->host->observe_access(launch->context, transfer->form.access, transfer->scope, ranges,
                                 count);
}

bool isa_dispatch_place(const struct isa_dispatch *dispatch, uint64_t address,
                        struct isa_place *out_place)
{
    const struct announcement *access = &dispatch->announcement;
    if (!access->wave) {
        *out_place = dispatch->error.place;
        return out_place->pc != 0;
    }
    uint64_t lanes = access->lanes;
    if (access->transfer) {
        uint64_t span = access->transfer->form.bytes - 1U;
        lanes &= isa_lanes_within(access->addresses, address - span, span);
    }
    uint64_t pc = access->wave->pc - (access->is_fetch ? 0 : MEMORY_INSTRUCTION_BYTES);
    *out_place = isa_wave_place(access->wave, lanes ? lanes : access->lanes, pc);
    return true;
}

/* Runs one lane's load or store against a buffer. */
static void transfer_through(const struct transfer *transfer, size_t lane, uint8_t *buffer)
{
    static const uint64_t no_offsets[LANES];
    isa_transfer(transfer, (uintptr_t)buffer, no_offsets, lane_bit(lane));
}

static bool access_across_windows(struct isa_dispatch *dispatch, const struct transfer *transfer,
                                  uint64_t address, size_t lane)
{
    uint8_t buffer[MAX_TRANSFER_BYTES] = {0};
    if (transfer->form.access == ISA_ACCESS_WRITE)
        transfer_through(transfer, lane, buffer);
    if (!copy_range(dispatch, transfer->form.access, address, buffer, transfer->form.bytes))
        return false;
    if (transfer->form.access == ISA_ACCESS_READ)
        transfer_through(transfer, lane, buffer);
    return true;
}

static bool check_alignment(struct wave *wave, const struct transfer *transfer,
                            const uint64_t *addresses, uint64_t lanes)
{
    while (lanes) {
        size_t lane = take_lane(&lanes);
        uint64_t address = addresses[lane];
        if (address & (transfer->form.bytes - 1U)) {
            wave->dispatch->faulting_lanes = lane_bit(lane);
            record_fault(wave->dispatch, ISA_ACCESS_ATOMIC, address);
            fail_with_fault(wave, "which is misaligned");
            return false;
        }
    }
    return true;
}

static void access_lanes(struct wave *wave, const struct transfer *transfer,
                         const uint64_t *addresses, uint64_t lanes)
{
    enum isa_access access = transfer->form.access;
    if (access == ISA_ACCESS_ATOMIC && !check_alignment(wave, transfer, addresses, lanes))
        return;
    while (lanes) {
        size_t lane = first_lane(lanes);
        const struct isa_window *window = translate(wave->dispatch, access, addresses[lane]);
        if (!window)
            break;
        uint64_t inside =
            lanes & isa_lanes_within(addresses, window->base, window->size - transfer->form.bytes);
        if (inside & lane_bit(lane)) {
            isa_transfer(transfer, (uintptr_t)window->host - window->base, addresses, inside);
            lanes &= ~inside;
        } else if (access_across_windows(wave->dispatch, transfer, addresses[lane], lane)) {
            lanes &= ~lane_bit(lane);
        } else {
            break;
        }
    }
    if (lanes) {
        wave->dispatch->faulting_lanes = lanes;
        fail_unmapped(wave);
    }
}

void isa_access_global(struct wave *wave, const struct transfer *transfer,
                       const uint64_t *addresses, uint64_t lanes)
{
    const struct isa_launch *launch = &wave->dispatch->launch;
    if (!lanes || wave->state == WAVE_FAILED)
        return;
    if (transfer->form.access == ISA_ACCESS_READ && transfer->scope != ISA_SCOPE_GROUP)
        finish_stores();
    if (launch->host->observe_access) {
        wave->dispatch->announcement =
            (struct announcement){wave, transfer, addresses, lanes, false};
        announce_lanes(launch, transfer, addresses, lanes);
        wave->dispatch->announcement.wave = NULL;
    }
    inspect(wave, ISA_SPACE_GLOBAL, transfer, addresses, lanes);
    access_lanes(wave, transfer, addresses, lanes);
    if (!transfer->result) {
        wave->stored = true;
    } else if (transfer->scope != ISA_SCOPE_GROUP) {
        size_t lane = first_lane(lanes);
        isa_wave_note_poll(wave, addresses[lane], transfer->result[lane]);
    }
}

/*
 * Scratch is the wave's own, so no observer is told. Compilers may load from beyond a frame on
 * speculation, so only stores are held to the slot.
 */
static void access_scratch(struct wave *wave, const struct transfer *transfer,
                           const uint64_t *addresses, uint64_t lanes)
{
    const struct isa_scratch *scratch = &wave->dispatch->launch.scratch;
    if (wave->state == WAVE_FAILED)
        return;
    inspect(wave, ISA_SPACE_SCRATCH, transfer, addresses, lanes);
    uint64_t outside = transfer->form.access == ISA_ACCESS_READ ? 0 : lanes;
    if (outside && wave->has_scratch) {
        uint64_t slot = scratch->address + (uint64_t)wave->scratch_slot * scratch->wave_bytes;
        outside &= ~isa_lanes_within(addresses, slot, scratch->wave_bytes - 1);
    }
    if (outside) {
        wave->dispatch->faulting_lanes = outside;
        record_fault(wave->dispatch, transfer->form.access, addresses[first_lane(outside)]);
        fail_with_fault(wave, "beyond the wave's scratch (stack overflow?)");
        return;
    }
    access_lanes(wave, transfer, addresses, lanes);
}

void isa_access_lds(struct wave *wave, const struct transfer *transfer, const uint64_t *addresses,
                    uint64_t lanes)
{
    struct workgroup *group = wave->group;
    inspect(wave, ISA_SPACE_LDS, transfer, addresses, lanes);
    uint64_t inside = 0;
    if (group->lds_bytes)
        inside = lanes & isa_lanes_within(addresses, 0, group->lds_bytes - transfer->form.bytes);
    isa_transfer(transfer, (uintptr_t)group->lds, addresses, inside);
    if (inside != lanes)
        isa_transfer_nothing(transfer, lanes & ~inside);
}

void isa_store_planes_to_lds(struct wave *wave, const struct instruction *inst,
                             const uint32_t *planes)
{
    const struct transfer store = {
        .form = {.access = ISA_ACCESS_WRITE, .bytes = MAX(inst->opcode->form.bytes, 4)},
        .data = planes};
    unsigned top_bit = wave->dispatch->device->decoder.target == ISA_GFX950 ? 17 : 15;
    uint32_t start = bits(wave->sgprs[SGPR_M0], top_bit, 0) + (uint32_t)inst->immediate;
    uint32_t stride = store.form.bytes == 4 ? 4 : 16;
    uint64_t addresses[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        addresses[lane] = start + stride * lane;
    isa_access_lds(wave, &store, addresses, exec_mask(wave));
}

/* One piece of each lane's access, `skip` bytes in, that lies within a dword. */
static void access_swizzled_piece(struct wave *wave, const struct transfer *piece,
                                  const struct swizzled *memory, uint32_t skip, uint64_t lanes)
{
    uint64_t addresses[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        uint32_t offset = memory->offsets[lane] + skip;
        uint32_t place = offset / 4 * memory->row_bytes + memory->columns[lane] + offset % 4;
        addresses[lane] = memory->base + (uint32_t)(memory->bias + place);
    }
    if (memory->is_private)
        access_scratch(wave, piece, addresses, lanes);
    else
        isa_access_global(wave, piece, addresses, lanes);
}

/* Gathers a misaligned access, or a 64-bit atomic, a byte at a time. */
static void access_swizzled_bytes(struct wave *wave, const struct transfer *transfer,
                                  const struct swizzled *memory, size_t lane)
{
    alignas(8) uint8_t buffer[MAX_TRANSFER_BYTES];
    uint32_t plane[LANES] = {0};
    struct transfer byte = {
        .form = {.access = ISA_ACCESS_READ, .bytes = 1}, .data = plane, .result = plane};
    for (uint32_t i = 0; transfer->form.access != ISA_ACCESS_WRITE && i < transfer->form.bytes;
         i++) {
        access_swizzled_piece(wave, &byte, memory, i, lane_bit(lane));
        buffer[i] = (uint8_t)plane[lane];
    }
    transfer_through(transfer, lane, buffer);
    byte.form.access = ISA_ACCESS_WRITE;
    byte.result = NULL;
    for (uint32_t i = 0; transfer->form.access != ISA_ACCESS_READ && i < transfer->form.bytes;
         i++) {
        plane[lane] = buffer[i];
        access_swizzled_piece(wave, &byte, memory, i, lane_bit(lane));
    }
}

void isa_access_swizzled(struct wave *wave, const struct transfer *transfer,
                         const struct swizzled *memory, uint64_t lanes)
{
    uint32_t bytes = transfer->form.bytes;
    uint32_t alignment = MIN(bytes, 4) - 1;
    PLANE_ALIGNED uint32_t misaligned[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        misaligned[lane] = flag(memory->offsets[lane] & alignment);
    uint64_t awkward = lanes & mask_from_flags(misaligned);
    if (transfer->form.access == ISA_ACCESS_ATOMIC && bytes == 8)
        awkward = lanes;

    for (uint32_t skip = 0; skip < bytes; skip += 4) {
        struct transfer piece = isa_transfer_dword(transfer, skip / 4);
        access_swizzled_piece(wave, &piece, memory, skip, lanes & ~awkward);
    }
    while (awkward)
        access_swizzled_bytes(wave, transfer, memory, take_lane(&awkward));
}
