/* Buffer loads and stores that convert between a format in memory and a register per component. */
#include "buffer.h"
#include "texel.h"

static void load(struct wave *wave, const struct instruction *inst)
{
    struct texel_format format;
    if (!isa_find_texel_format(wave, inst, &format))
        return;
    struct texels raw = {0};
    const struct transfer transfer = texel_transfer(inst, &format, &raw);
    isa_access_buffer(wave, inst, &transfer);
    struct texels components;
    isa_unpack_texels(&format, &raw, &components);
    isa_return_texels(wave, inst, &format, &components);
}

static void store(struct wave *wave, const struct instruction *inst)
{
    struct texel_format format;
    if (!isa_find_texel_format(wave, inst, &format))
        return;
    struct texels raw;
    isa_pack_texels(wave, inst, &format, &raw);
    const struct transfer transfer = texel_transfer(inst, &format, &raw);
    isa_access_buffer(wave, inst, &transfer);
}

#define BOTH(number, name, ...)                                  \
    OPCODE(ENCODING_MUBUF, number, "buffer_" name, __VA_ARGS__), \
        OPCODE(ENCODING_MTBUF, number, "tbuffer_" name, __VA_ARGS__)
#define LOADS .execute = load, .form.access = ISA_ACCESS_READ, .flow = FLOW_FORMATS
#define STORES .execute = store, .form.access = ISA_ACCESS_WRITE, .flow = FLOW_FORMATS

/* The decoder takes the components and their size from the bits of these numbers. */
const struct opcode isa_format_opcodes[] = {
    BOTH(0, "load_format_x", LOADS),
    BOTH(1, "load_format_xy", LOADS),
    BOTH(2, "load_format_xyz", LOADS),
    BOTH(3, "load_format_xyzw", LOADS),
    BOTH(4, "store_format_x", STORES),
    BOTH(5, "store_format_xy", STORES),
    BOTH(6, "store_format_xyz", STORES),
    BOTH(7, "store_format_xyzw", STORES),
    BOTH(8, "load_format_d16_x", LOADS),
    BOTH(9, "load_format_d16_xy", LOADS),
    BOTH(10, "load_format_d16_xyz", LOADS),
    BOTH(11, "load_format_d16_xyzw", LOADS),
    BOTH(12, "store_format_d16_x", STORES),
    BOTH(13, "store_format_d16_xy", STORES),
    BOTH(14, "store_format_d16_xyz", STORES),
    BOTH(15, "store_format_d16_xyzw", STORES),
    OPCODE(ENCODING_MUBUF, 38, "buffer_load_format_d16_hi_x", NAME_ONLY),
    OPCODE(ENCODING_MUBUF, 39, "buffer_store_format_d16_hi_x", NAME_ONLY),
    END_OF_TABLE,
};
