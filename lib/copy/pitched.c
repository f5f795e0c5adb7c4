#include "lib/copy/pitched.h"

#include "base/log.h"

#include <string.h>

bool pitched_advance(struct pitched *memory, const uint64_t position[3])
{
    const uint64_t pitches[3] = {1, memory->row_pitch, memory->slice_pitch};
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t offset = 0;
        if (__builtin_mul_overflow(position[axis], pitches[axis], &offset) ||
            __builtin_add_overflow(memory->address, offset, &memory->address))
            return false;
    }
    return true;
}

hipError_t pitched_span_of_rows(const struct pitched *memory, const struct extent *extent,
                                const char *role, size_t *span)
{
    const uint64_t end[3] = {extent->size[0], extent->size[1] - 1, extent->size[2] - 1};
    struct pitched last = {0, memory->row_pitch, memory->slice_pitch};
    if (!pitched_advance(&last, end))
        return fail(hipErrorInvalidValue, "the %s is larger than the address space", role);
    *span = last.address;
    return hipSuccess;
}

static void slices_become_rows(struct pitched *a, struct pitched *b, struct extent *extent)
{
    a->row_pitch = a->slice_pitch;
    b->row_pitch = b->slice_pitch;
    extent->size[1] = extent->size[2];
    extent->size[2] = 1;
}

void pitched_simplify(struct pitched *a, struct pitched *b, struct extent *extent)
{
    uint64_t *size = extent->size;
    if (size[1] == 1)
        slices_become_rows(a, b, extent);
    while (size[1] > 1 && a->row_pitch == size[0] && b->row_pitch == size[0]) {
        size[0] *= size[1];
        slices_become_rows(a, b, extent);
    }
}

void pitched_copy_on_host(struct pitched to, struct pitched from, const struct extent *extent)
{
    for (uint64_t slice = 0; slice < extent->size[2]; slice++) {
        for (uint64_t row = 0; row < extent->size[1]; row++)
            memmove((void *)(to.address + slice * to.slice_pitch + row * to.row_pitch),
                    (const void *)(from.address + slice * from.slice_pitch + row * from.row_pitch),
                    extent->size[0]);
    }
}

bool piece_next(struct piece *piece, const struct extent *whole, size_t limit)
{
    /* Like a counter: an axis that reaches its end carries into the next. */
    for (size_t axis = 0; axis < 3; axis++) {
        piece->position[axis] += piece->extent.size[axis];
        if (piece->position[axis] < whole->size[axis])
            break;
        if (axis == 2)
            return false;
        piece->position[axis] = 0;
    }
    uint64_t room = limit;
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t size = max_u64(min_u64(whole->size[axis] - piece->position[axis], room), 1);
        piece->extent.size[axis] = size;
        room = size == whole->size[axis] ? room / size : 1;
    }
    return true;
}

struct pitched piece_within(const struct piece *piece, struct pitched memory)
{
    pitched_advance(&memory, piece->position);
    return memory;
}

struct pitched piece_packed(const struct piece *piece, const void *address)
{
    const uint64_t *size = piece->extent.size;
    return (struct pitched){(uintptr_t)address, size[0], size[0] * size[1]};
}
