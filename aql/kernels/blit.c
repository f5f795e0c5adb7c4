/* The copy and fill kernels, compiled for the GPU. Each covers a box of any size with a grid of
 * bounded size: x strides along a row, y over rows and z over slices. */
#include "arguments.h"

#define KERNEL __attribute__((amdgpu_kernel, visibility("protected")))
#define GLOBAL __attribute__((address_space(1)))

/* Global memory takes unaligned access on every MI GPU; the compiler knows and splits if not. */
typedef uint64_t piece_t __attribute__((vector_size(BLIT_PIECE_BYTES), aligned(1)));

static uint64_t first_byte(const struct blit_arguments *box)
{
    uint64_t item = (uint64_t)__builtin_amdgcn_workgroup_id_x() * box->group[0] +
                    __builtin_amdgcn_workitem_id_x();
    return item * BLIT_PIECE_BYTES;
}

static uint64_t first_row(const struct blit_arguments *box)
{
    return (uint64_t)__builtin_amdgcn_workgroup_id_y() * box->group[1] +
           __builtin_amdgcn_workitem_id_y();
}

static GLOBAL uint8_t *row_at(uint64_t base, const uint64_t pitch[2], uint64_t row, uint64_t slice)
{
    return (GLOBAL uint8_t *)(base + row * pitch[0] + slice * pitch[1]);
}

static void copy_row(const struct blit_arguments *box, GLOBAL uint8_t *to,
                     const GLOBAL uint8_t *from)
{
    uint64_t at = first_byte(box);
    for (; at + BLIT_PIECE_BYTES <= box->size[0]; at += (uint64_t)box->items[0] * BLIT_PIECE_BYTES)
        *(GLOBAL piece_t *)(to + at) = *(const GLOBAL piece_t *)(from + at);
    for (; at < box->size[0]; at++)
        to[at] = from[at];
}

static void fill_row(const struct blit_arguments *box, GLOBAL uint8_t *to)
{
    uint64_t at = first_byte(box);
    for (; at + BLIT_PIECE_BYTES <= box->size[0]; at += (uint64_t)box->items[0] * BLIT_PIECE_BYTES)
        *(GLOBAL piece_t *)(to + at) = (piece_t){box->source, box->source};
    for (; at < box->size[0]; at++)
        to[at] = (uint8_t)(box->source >> (at % 8 * 8));
}

KERNEL void aquila_copy(struct blit_arguments box)
{
    for (uint64_t slice = __builtin_amdgcn_workgroup_id_z(); slice < box.size[2];
         slice += box.items[2]) {
        for (uint64_t row = first_row(&box); row < box.size[1]; row += box.items[1])
            copy_row(&box, row_at(box.destination, box.destination_pitch, row, slice),
                     row_at(box.source, box.source_pitch, row, slice));
    }
}

KERNEL void aquila_fill(struct blit_arguments box)
{
    for (uint64_t slice = __builtin_amdgcn_workgroup_id_z(); slice < box.size[2];
         slice += box.items[2]) {
        for (uint64_t row = first_row(&box); row < box.size[1]; row += box.items[1])
            fill_row(&box, row_at(box.destination, box.destination_pitch, row, slice));
    }
}

/* These two are for a word of 4 or 8 bytes that others use at any time, so they are atomic at
 * system scope. The release pairs with the acquire of whoever polls the destination. */
KERNEL void aquila_store_word(struct blit_arguments box)
{
    if (box.size[0] == sizeof(uint32_t))
        __atomic_store_n((GLOBAL uint32_t *)box.destination, (uint32_t)box.source,
                         __ATOMIC_RELEASE);
    else
        __atomic_store_n((GLOBAL uint64_t *)box.destination, box.source, __ATOMIC_RELEASE);
}

/* The acquire pairs with the release of whoever wrote the source. */
KERNEL void aquila_copy_word(struct blit_arguments box)
{
    if (box.size[0] == sizeof(uint32_t))
        *(GLOBAL uint32_t *)box.destination =
            __atomic_load_n((GLOBAL uint32_t *)box.source, __ATOMIC_ACQUIRE);
    else
        *(GLOBAL uint64_t *)box.destination =
            __atomic_load_n((GLOBAL uint64_t *)box.source, __ATOMIC_ACQUIRE);
}

#ifdef __gfx90a__
/* Here a cooperative grid synchronises on hardware barrier 0, which counts from this value. */
KERNEL void aquila_set_up_barrier(struct blit_arguments box)
{
    __builtin_amdgcn_ds_gws_init((uint32_t)box.source, 0);
}
#endif
