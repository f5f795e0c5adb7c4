/*
 * Matrix multiply-adds: D = A B + C for each of several blocks, with square results. They use every
 * lane whatever EXEC says.
 *
 * In A and B, a lane holds consecutive elements along K for one row or column. Lanes count first
 * through the rows or columns, then the blocks, then further along K.
 */
#include "floats.h"
#include "wave.h"

enum element {
    ELEMENT_F64,
    ELEMENT_F32,
    ELEMENT_XF32, /* f32 storage with ten fraction bits used */
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_I8,
    ELEMENT_FP8,
    ELEMENT_BF8,
};

enum {
    MAX_SIDE = 32,
    MAX_PER_LANE = 16,
};

struct shape {
    uint32_t side, depth, blocks;
    enum element a, b;
};

#define SHAPE(side, depth, blocks, a, b) \
    ((side) | (depth) << 8 | (blocks) << 16 | ELEMENT_##a << 24 | ELEMENT_##b << 28)

static struct shape shape_of(const struct opcode *row)
{
    uint32_t code = row->variant;
    return (struct shape){bits(code, 7, 0), bits(code, 15, 8), bits(code, 23, 16),
                          bits(code, 27, 24), bits(code, 31, 28)};
}

/* A double holds every element exactly, and every product but that of two f64s. */
static double read_element(const uint32_t *planes, size_t lane, size_t index, enum element element)
{
    switch (element) {
    case ELEMENT_F64:
        return f64_from_bits(get_u64(planes + 2 * index * LANES, lane));
    case ELEMENT_F32:
        return f32_from_bits(planes[index * LANES + lane]);
    case ELEMENT_XF32:
        return f32_from_bits(planes[index * LANES + lane] & 0xffffe000);
    case ELEMENT_F16:
        return f32_from_f16(planes[index / 2 * LANES + lane] >> index % 2 * 16);
    case ELEMENT_BF16:
        return f32_from_bf16(planes[index / 2 * LANES + lane] >> index % 2 * 16);
    default:
        break;
    }
    uint32_t byte = planes[index / 4 * LANES + lane] >> index % 4 * 8;
    if (element == ELEMENT_I8)
        return sign_extend(byte, 8);
    return f32_from_float8(byte, element == ELEMENT_FP8 ? FP8_FRACTION_BITS : BF8_FRACTION_BITS);
}

/* Within each group of blocks, one supplies A to all. */
static size_t block_for_a(const struct matrix_modifiers *modifiers, size_t block)
{
    size_t group = (size_t)1 << modifiers->broadcast_size;
    return block - block % group + modifiers->broadcast_block % group;
}

static size_t lane_for_b(uint32_t pattern, size_t lane)
{
    if (pattern >= 4)
        return lane % 16 + (size_t)(pattern - 4) * 16;
    if (pattern == 3)
        return (lane + 16) % LANES;
    return pattern ? lane % 32 + (size_t)(pattern - 1) * 32 : lane;
}

/* Indexed by position along K within a lane, then by lane. */
struct factors {
    size_t per_lane;
    double a[MAX_PER_LANE][LANES];
    double b[MAX_PER_LANE][LANES];
};

/* A sparse A stores two of every four elements, with two bits each to say which. */
static void expand_sparse_a(struct wave *wave, const struct instruction *inst,
                            const struct shape *shape, struct factors *factors)
{
    size_t index_bits = factors->per_lane;
    size_t set = inst->matrix.broadcast_size ? 0 : inst->matrix.broadcast_block;
    memset(factors->a, 0, sizeof factors->a);
    for (size_t lane = 0; lane < LANES; lane++) {
        uint32_t indices = vgpr(wave, inst->src[2].reg)[lane] >> set * index_bits % 32;
        for (size_t i = 0; i < factors->per_lane / 2; i++) {
            factors->a[i / 2 * 4 + (indices >> 2 * i & 3)][lane] +=
                read_element(vgpr(wave, inst->src[0].reg), lane, i, shape->a);
        }
    }
}

static void load_factors(struct wave *wave, const struct instruction *inst,
                         const struct shape *shape, struct factors *factors)
{
    const struct matrix_modifiers *modifiers = &inst->matrix;
    bool sparse = inst->opcode->flags & ACCUMULATES;
    bool permutes = !sparse && shape->a != ELEMENT_F64;
    factors->per_lane = (size_t)shape->side * shape->depth * shape->blocks / LANES;
    if (sparse)
        expand_sparse_a(wave, inst, shape, factors);
    for (size_t lane = 0; lane < LANES; lane++) {
        size_t block = block_for_a(modifiers, lane / shape->side);
        size_t lane_a = permutes ? (block * shape->side + lane % shape->side) % LANES : lane;
        size_t lane_b = permutes ? lane_for_b(modifiers->lane_pattern, lane) : lane;
        for (size_t i = 0; i < factors->per_lane; i++) {
            if (!sparse)
                factors->a[i][lane] =
                    read_element(vgpr(wave, inst->src[0].reg), lane_a, i, shape->a);
            factors->b[i][lane] = read_element(vgpr(wave, inst->src[1].reg), lane_b, i, shape->b);
        }
    }
}

/* Where a row of the result starts, as an element index within a lane and a lane. */
static void locate_row(const struct shape *shape, size_t block, size_t row, size_t *out_index,
                       size_t *out_lane)
{
    size_t side = shape->side;
    if (shape->a == ELEMENT_F64) {
        *out_index = row / 4;
        *out_lane = row % 4 * 16 + block * side;
        return;
    }
    /* Four rows take four registers. Such strips fill the lanes, then further registers. */
    size_t start = (block * side + row) / 4 * side;
    *out_index = start / LANES * 4 + row % 4;
    *out_lane = start % LANES;
}

VECTORISED(accumulate_row,
           (double *restrict sums, const struct factors *factors, const struct shape *shape,
            size_t block, size_t row),
           (sums, factors, shape, block, row))
{
    size_t side = shape->side;
    for (size_t first = block * side; first < LANES; first += side * shape->blocks) {
        for (size_t i = 0; i < factors->per_lane; i++) {
            double a = factors->a[i][first + row];
            const double *b = &factors->b[i][first];
            for (size_t column = 0; column < side; column += 4) {
                for (size_t j = 0; j < 4; j++)
                    sums[column + j] = fma(a, b[column + j], sums[column + j]);
            }
        }
    }
}

static double read_addend(struct wave *wave, const struct operand *addend, enum type type,
                          size_t index, size_t lane)
{
    uint64_t value;
    if (addend->kind != OPERAND_VGPR)
        value = scalar_operand(wave, addend, type == F64);
    else if (type == F64)
        value = get_u64(vgpr(wave, addend->reg + 2 * index), lane);
    else
        value = vgpr(wave, addend->reg + index)[lane];
    if (type == F64)
        return f64_from_bits(value);
    return type == F32 ? (double)f32_from_bits((uint32_t)value) : (int32_t)value;
}

static void write_sum(uint32_t *planes, enum type type, size_t index, size_t lane, double sum)
{
    if (type == F64)
        put_u64(planes + 2 * index * LANES, lane, f64_bits(sum));
    else
        planes[index * LANES + lane] = type == F32 ? f32_bits((float)sum) : (uint32_t)(int64_t)sum;
}

/* On gfx942 the f64 instructions take BLGP as one sign bit for each of A, B and C. */
static uint32_t negated_operands(const struct instruction *inst)
{
    bool negates = inst->opcode->types[0] == F64 && inst->opcode->flags & ONLY_GFX942;
    return negates ? inst->matrix.lane_pattern : 0;
}

static void multiply(struct wave *wave, const struct instruction *inst)
{
    const struct shape shape = shape_of(inst->opcode);
    const struct operand in_place = {.kind = OPERAND_VGPR, .reg = inst->dst};
    const struct operand *addend = inst->opcode->flags & ACCUMULATES ? &in_place : &inst->src[2];
    enum type type = inst->opcode->types[0];
    uint32_t negated = negated_operands(inst);

    struct factors factors;
    load_factors(wave, inst, &shape, &factors);
    for (size_t lane = 0; bit(negated, 0) != bit(negated, 1) && lane < LANES; lane++)
        factors.a[0][lane] = -factors.a[0][lane];

    uint32_t result[LONGEST_OPERAND * LANES];
    for (size_t block = 0; block < shape.blocks; block++) {
        for (size_t row = 0; row < shape.side; row++) {
            double sums[MAX_SIDE] = {0};
            size_t index, lane;
            locate_row(&shape, block, row, &index, &lane);
            for (size_t column = 0; column < shape.side; column++) {
                double value = read_addend(wave, addend, type, index, lane + column);
                sums[column] = bit(negated, 2) ? -value : value;
            }
            accumulate_row(sums, &factors, &shape, block, row);
            for (size_t column = 0; column < shape.side; column++)
                write_sum(result, type, index, lane + column, sums[column]);
        }
    }
    size_t elements = (size_t)shape.side * shape.side * shape.blocks;
    memcpy(vgpr(wave, inst->dst), result, elements * (type == F64 ? 8 : 4));
}

#define MFMA(number, name, result, more, ...)                                \
    OPCODE(ENCODING_VOP3P, number, name, .execute = multiply, TYPES(result), \
           .flags = MATRIX | (more), .variant = SHAPE(__VA_ARGS__))
#define GFX90A(number, name, result, ...) MFMA(number, name, result, ONLY_GFX90A, __VA_ARGS__)
#define GFX942(number, name, result, ...) MFMA(number, name, result, ONLY_GFX942, __VA_ARGS__)
#define SPARSE(number, name, result, ...) \
    MFMA(number, name, result, ONLY_GFX942 | ACCUMULATES, __VA_ARGS__)

/* After the result's type: the side of a block, K, the number of blocks, and A's and B's types. */
const struct opcode isa_matrix_opcodes[] = {
    GFX90A(64, "v_mfma_f32_32x32x1f32", F32, 32, 1, 2, F32, F32),
    GFX90A(65, "v_mfma_f32_16x16x1f32", F32, 16, 1, 4, F32, F32),
    GFX90A(66, "v_mfma_f32_4x4x1f32", F32, 4, 1, 16, F32, F32),
    GFX90A(68, "v_mfma_f32_32x32x2f32", F32, 32, 2, 1, F32, F32),
    GFX90A(69, "v_mfma_f32_16x16x4f32", F32, 16, 4, 1, F32, F32),
    GFX90A(72, "v_mfma_f32_32x32x4f16", F32, 32, 4, 2, F16, F16),
    GFX90A(73, "v_mfma_f32_16x16x4f16", F32, 16, 4, 4, F16, F16),
    GFX90A(74, "v_mfma_f32_4x4x4f16", F32, 4, 4, 16, F16, F16),
    GFX90A(76, "v_mfma_f32_32x32x8f16", F32, 32, 8, 1, F16, F16),
    GFX90A(77, "v_mfma_f32_16x16x16f16", F32, 16, 16, 1, F16, F16),
    GFX90A(80, "v_mfma_i32_32x32x4i8", B32, 32, 4, 2, I8, I8),
    GFX90A(81, "v_mfma_i32_16x16x4i8", B32, 16, 4, 4, I8, I8),
    GFX90A(82, "v_mfma_i32_4x4x4i8", B32, 4, 4, 16, I8, I8),
    GFX90A(84, "v_mfma_i32_32x32x8i8", B32, 32, 8, 1, I8, I8),
    GFX90A(85, "v_mfma_i32_16x16x16i8", B32, 16, 16, 1, I8, I8),
    GFX90A(99, "v_mfma_f32_32x32x4bf16_1k", F32, 32, 4, 2, BF16, BF16),
    GFX90A(100, "v_mfma_f32_16x16x4bf16_1k", F32, 16, 4, 4, BF16, BF16),
    GFX90A(101, "v_mfma_f32_4x4x4bf16_1k", F32, 4, 4, 16, BF16, BF16),
    GFX90A(102, "v_mfma_f32_32x32x8bf16_1k", F32, 32, 8, 1, BF16, BF16),
    GFX90A(103, "v_mfma_f32_16x16x16bf16_1k", F32, 16, 16, 1, BF16, BF16),
    GFX90A(104, "v_mfma_f32_32x32x2bf16", F32, 32, 2, 2, BF16, BF16),
    GFX90A(105, "v_mfma_f32_16x16x2bf16", F32, 16, 2, 4, BF16, BF16),
    GFX90A(107, "v_mfma_f32_4x4x2bf16", F32, 4, 2, 16, BF16, BF16),
    GFX90A(108, "v_mfma_f32_32x32x4bf16", F32, 32, 4, 1, BF16, BF16),
    GFX90A(109, "v_mfma_f32_16x16x8bf16", F32, 16, 8, 1, BF16, BF16),
    GFX90A(110, "v_mfma_f64_16x16x4f64", F64, 16, 4, 1, F64, F64),
    GFX90A(111, "v_mfma_f64_4x4x4f64", F64, 4, 4, 4, F64, F64),

    GFX942(62, "v_mfma_f32_16x16x8_xf32", F32, 16, 8, 1, XF32, XF32),
    GFX942(63, "v_mfma_f32_32x32x4_xf32", F32, 32, 4, 1, XF32, XF32),
    GFX942(64, "v_mfma_f32_32x32x1_2b_f32", F32, 32, 1, 2, F32, F32),
    GFX942(65, "v_mfma_f32_16x16x1_4b_f32", F32, 16, 1, 4, F32, F32),
    GFX942(66, "v_mfma_f32_4x4x1_16b_f32", F32, 4, 1, 16, F32, F32),
    GFX942(68, "v_mfma_f32_32x32x2_f32", F32, 32, 2, 1, F32, F32),
    GFX942(69, "v_mfma_f32_16x16x4_f32", F32, 16, 4, 1, F32, F32),
    GFX942(72, "v_mfma_f32_32x32x4_2b_f16", F32, 32, 4, 2, F16, F16),
    GFX942(73, "v_mfma_f32_16x16x4_4b_f16", F32, 16, 4, 4, F16, F16),
    GFX942(74, "v_mfma_f32_4x4x4_16b_f16", F32, 4, 4, 16, F16, F16),
    GFX942(76, "v_mfma_f32_32x32x8_f16", F32, 32, 8, 1, F16, F16),
    GFX942(77, "v_mfma_f32_16x16x16_f16", F32, 16, 16, 1, F16, F16),
    GFX942(80, "v_mfma_i32_32x32x4_2b_i8", B32, 32, 4, 2, I8, I8),
    GFX942(81, "v_mfma_i32_16x16x4_4b_i8", B32, 16, 4, 4, I8, I8),
    GFX942(82, "v_mfma_i32_4x4x4_16b_i8", B32, 4, 4, 16, I8, I8),
    GFX942(86, "v_mfma_i32_32x32x16_i8", B32, 32, 16, 1, I8, I8),
    GFX942(87, "v_mfma_i32_16x16x32_i8", B32, 16, 32, 1, I8, I8),
    GFX942(93, "v_mfma_f32_32x32x4_2b_bf16", F32, 32, 4, 2, BF16, BF16),
    GFX942(94, "v_mfma_f32_16x16x4_4b_bf16", F32, 16, 4, 4, BF16, BF16),
    GFX942(95, "v_mfma_f32_4x4x4_16b_bf16", F32, 4, 4, 16, BF16, BF16),
    GFX942(96, "v_mfma_f32_32x32x8_bf16", F32, 32, 8, 1, BF16, BF16),
    GFX942(97, "v_mfma_f32_16x16x16_bf16", F32, 16, 16, 1, BF16, BF16),
    SPARSE(98, "v_smfmac_f32_16x16x32_f16", F32, 16, 32, 1, F16, F16),
    SPARSE(100, "v_smfmac_f32_32x32x16_f16", F32, 32, 16, 1, F16, F16),
    SPARSE(102, "v_smfmac_f32_16x16x32_bf16", F32, 16, 32, 1, BF16, BF16),
    SPARSE(104, "v_smfmac_f32_32x32x16_bf16", F32, 32, 16, 1, BF16, BF16),
    SPARSE(106, "v_smfmac_i32_16x16x64_i8", B32, 16, 64, 1, I8, I8),
    SPARSE(108, "v_smfmac_i32_32x32x32_i8", B32, 32, 32, 1, I8, I8),
    GFX942(110, "v_mfma_f64_16x16x4_f64", F64, 16, 4, 1, F64, F64),
    GFX942(111, "v_mfma_f64_4x4x4_4b_f64", F64, 4, 4, 4, F64, F64),
    GFX942(112, "v_mfma_f32_16x16x32_bf8_bf8", F32, 16, 32, 1, BF8, BF8),
    GFX942(113, "v_mfma_f32_16x16x32_bf8_fp8", F32, 16, 32, 1, BF8, FP8),
    GFX942(114, "v_mfma_f32_16x16x32_fp8_bf8", F32, 16, 32, 1, FP8, BF8),
    GFX942(115, "v_mfma_f32_16x16x32_fp8_fp8", F32, 16, 32, 1, FP8, FP8),
    GFX942(116, "v_mfma_f32_32x32x16_bf8_bf8", F32, 32, 16, 1, BF8, BF8),
    GFX942(117, "v_mfma_f32_32x32x16_bf8_fp8", F32, 32, 16, 1, BF8, FP8),
    GFX942(118, "v_mfma_f32_32x32x16_fp8_bf8", F32, 32, 16, 1, FP8, BF8),
    GFX942(119, "v_mfma_f32_32x32x16_fp8_fp8", F32, 32, 16, 1, FP8, FP8),
    SPARSE(120, "v_smfmac_f32_16x16x64_bf8_bf8", F32, 16, 64, 1, BF8, BF8),
    SPARSE(121, "v_smfmac_f32_16x16x64_bf8_fp8", F32, 16, 64, 1, BF8, FP8),
    SPARSE(122, "v_smfmac_f32_16x16x64_fp8_bf8", F32, 16, 64, 1, FP8, BF8),
    SPARSE(123, "v_smfmac_f32_16x16x64_fp8_fp8", F32, 16, 64, 1, FP8, FP8),
    SPARSE(124, "v_smfmac_f32_32x32x32_bf8_bf8", F32, 32, 32, 1, BF8, BF8),
    SPARSE(125, "v_smfmac_f32_32x32x32_bf8_fp8", F32, 32, 32, 1, BF8, FP8),
    SPARSE(126, "v_smfmac_f32_32x32x32_fp8_bf8", F32, 32, 32, 1, FP8, BF8),
    SPARSE(127, "v_smfmac_f32_32x32x32_fp8_fp8", F32, 32, 32, 1, FP8, FP8),
    END_OF_TABLE,
};
