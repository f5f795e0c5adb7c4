/* The instructions that gfx950 adds, except for matrices. */
#include "case.h"

#define B_IN(source) ((u32)in->lanes[1][source])

struct format {
    int exponent_bits, fraction_bits;
    u32 largest; /* finite code */
};

#define FP8 ((struct format){4, 3, 0x7e})
#define BF8 ((struct format){5, 2, 0x7b})
#define FP6 ((struct format){2, 3, 0x1f})
#define BF6 ((struct format){3, 2, 0x1f})
#define FP4 ((struct format){2, 1, 0x7})
#define F16 ((struct format){5, 10, 0x7bff})
#define BF16 ((struct format){8, 7, 0x7f7f})
#define F32 ((struct format){8, 23, 0x7f7fffff})

/* Makes all NaNs one. */
INLINE u32 canonical(u32 code, struct format format)
{
    u32 sign = 1U << (format.exponent_bits + format.fraction_bits);
    code &= 2 * sign - 1;
    return (code & ~sign) > format.largest + (format.exponent_bits > 4) ? sign - 1 : code;
}

INLINE int width_of(struct format format)
{
    return 1 + format.exponent_bits + format.fraction_bits;
}

INLINE u32 element_of(const u32 *words, int index, int width)
{
    int position = index * width;
    u64 pair =
        join(position % 32 + width > 32 ? words[position / 32 + 1] : 0, words[position / 32]);
    return pair >> position % 32 & ((1ULL << width) - 1);
}

INLINE u32 next_bits(u32 bits)
{
    return bits >> 31 ? bits * 2 ^ 197 : bits * 2;
}

#ifndef __AMDGCN__
static double magnitude_of(u32 code, struct format format)
{
    int exponent = code >> format.fraction_bits, bias = (1 << (format.exponent_bits - 1)) - 1;
    double fraction = (double)(code % (1 << format.fraction_bits)) / (1 << format.fraction_bits);
    return exponent ? __builtin_ldexp(1 + fraction, exponent - bias)
                    : __builtin_ldexp(fraction, 1 - bias);
}

static double value_of(u32 code, struct format format)
{
    u32 sign = 1U << (format.exponent_bits + format.fraction_bits), rest = code % sign;
    double size = magnitude_of(rest, format);
    if (rest > format.largest)
        size = rest == format.largest + 1 && format.exponent_bits > 4 ? __builtin_inf()
                                                                      : __builtin_nan("");
    return code & sign ? -size : size;
}

/* By search. `random` is negative for rounding to nearest. */
static u32 code_of(double value, i64 random, bool saturates, struct format format)
{
    u32 sign = 1U << (format.exponent_bits + format.fraction_bits), code = 0;
    double size = __builtin_fabs(value);
    if (value != value)
        return __builtin_signbit(value) ? 2 * sign - 1 : sign - 1;
    for (u32 step = sign / 2; step; step /= 2)
        code += magnitude_of(code + step, format) <= size ? step : 0;
    double below = magnitude_of(code, format);
    double part = (size - below) / (magnitude_of(code + 1, format) - below);
    int spare = 23 - format.fraction_bits;
    if (random < 0)
        code += part > 0.5 || (part == 0.5 && code % 2);
    else
        code += __builtin_ldexp(part, spare) + (random >> (32 - spare)) >= 1 << spare;
    if (code > format.largest)
        code = format.largest + (sign > 32 && !saturates);
    return __builtin_signbit(value) ? code | sign : code;
}

static double power_in(u32 scale)
{
    return (u8)(scale >> 23) == 255 ? __builtin_nan("")
                                    : __builtin_ldexp(1, (u8)(scale >> 23) - 127);
}

static double strict_least(double x, double y)
{
    return x != x || y != y ? x + y : x < y || (x == y && __builtin_signbit(x)) ? x : y;
}

static u32 by_table(u32 table, u32 x, u32 y, u32 z)
{
    u32 result = 0;
    for (int i = 0; i < 32; i++)
        result |= (table >> (4 * (x >> i & 1) + 2 * (y >> i & 1) + (z >> i & 1)) & 1) << i;
    return result;
}
#endif

/* Most scales are near one, and the rest are anything but a NaN. */
#define SCALE (old % 4 ? (c & 0x87ffffff) + 0x3c000000 : c & ~0x800000)
#define NEAREST (-1)
#define NARROWED(code, from, random, to) \
    canonical(code_of(value_of(code, from) / power_in(SCALE), random, false, to), to)
#define WIDENED(code, from, to) \
    canonical(code_of(value_of(code, from) * power_in(SCALE), NEAREST, false, to), to)

/* The result has `count` elements from bit `first`, around which it stays as it was. */
INLINE u64 canonical_field(u64 result, int first, int count, struct format format)
{
    int width = width_of(format);
    for (int shift = first; shift < first + count * width; shift += width) {
        u64 code = canonical(result >> shift, format);
        result = (result & ~(((1ULL << width) - 1) << shift)) | code << shift;
    }
    return result;
}

INLINE u64 with_field(u64 rest, int first, int count, int width, u64 low, u64 high)
{
    u64 mask = ~0ULL >> (64 - count * width);
    return (rest & ~(mask << first)) | ((high << width | low) & mask) << first;
}

#define SCALED(op, operands, to, first, count, low, high)                                     \
    CASE(op, ON_GPU(({                                                                        \
                        RUN("v_cvt_scalef32_" #op " " operands, [k] "v"(SCALE));              \
                        canonical_field(count * width_of(to) > 32 ? D : d, first, count, to); \
                    }),                                                                       \
                    with_field(old, first, count, width_of(to), low, high)))

#define WIDEN_ONE(op, select, from, to, byte, first)            \
    SCALED(op, "%[d], %[a], %[k] op_sel:" select, to, first, 1, \
           WIDENED(a >> 8 * (byte), from, to), 0)
#define WIDEN_TWO(op, result, select, from, to, byte)                                              \
    SCALED(op, result ", %[a], %[k] op_sel:" select, to, 0, 2, WIDENED(a >> 8 * (byte), from, to), \
           WIDENED(a >> (8 * (byte) + width_of(from)), from, to))
#define NARROW_TWO(op, operands, from, to, first, high)                         \
    SCALED(op, "%[d], " operands, to, first, 2, NARROWED(a, from, NEAREST, to), \
           NARROWED(high, from, NEAREST, to))
#define NARROW_RANDOMLY(op, source, select, from, to, first, count, high)       \
    SCALED(op, "%[d], " source ", %[b], %[k] op_sel:" select, to, first, count, \
           NARROWED(a, from, b, to), NARROWED(high, from, next_bits(b), to))

WIDEN_ONE(f32_fp8, "[1,0,0]", FP8, F32, 1, 0)
WIDEN_ONE(f32_bf8, "[0,1,0]", BF8, F32, 2, 0)
WIDEN_ONE(f16_fp8, "[1,1,1]", FP8, F16, 3, 16)
WIDEN_ONE(f16_bf8, "[0,0,0]", BF8, F16, 0, 0)
WIDEN_TWO(pk_f32_fp8, "%[D]", "[1,0,0]", FP8, F32, 2)
WIDEN_TWO(pk_f32_bf8, "%[D]", "[0,0,0]", BF8, F32, 0)
WIDEN_TWO(pk_f32_fp4, "%[D]", "[1,0,0]", FP4, F32, 1)
WIDEN_TWO(pk_f16_fp8, "%[d]", "[0,0,0]", FP8, F16, 0)
WIDEN_TWO(pk_f16_bf8, "%[d]", "[1,0,0]", BF8, F16, 2)
WIDEN_TWO(pk_f16_fp4, "%[d]", "[0,1,0]", FP4, F16, 2)
WIDEN_TWO(pk_bf16_fp8, "%[d]", "[1,0,0]", FP8, BF16, 2)
WIDEN_TWO(pk_bf16_bf8, "%[d]", "[0,0,0]", BF8, BF16, 0)
WIDEN_TWO(pk_bf16_fp4, "%[d]", "[1,1,0]", FP4, BF16, 3)
NARROW_TWO(pk_fp8_f32, "%[a], -%[b], %[k]", F32, FP8, 0, b ^ 1U << 31)
NARROW_TWO(pk_bf8_f32, "%[a], |%[b]|, %[k] op_sel:[0,0,0,1]", F32, BF8, 16, b << 1 >> 1)
NARROW_TWO(pk_fp4_f32, "%[a], %[b], %[k] op_sel:[0,0,1,0]", F32, FP4, 8, b)
NARROW_TWO(pk_fp8_f16, "%[a], %[k] op_sel:[0,0,1]", F16, FP8, 16, a >> 16)
NARROW_TWO(pk_bf8_f16, "%[a], %[k]", F16, BF8, 0, a >> 16)
NARROW_TWO(pk_fp4_f16, "%[a], %[k] op_sel:[0,0,0,1]", F16, FP4, 16, a >> 16)
NARROW_TWO(pk_fp8_bf16, "%[a], %[k]", BF16, FP8, 0, a >> 16)
NARROW_TWO(pk_bf8_bf16, "%[a], %[k] op_sel:[0,0,1]", BF16, BF8, 16, a >> 16)
NARROW_TWO(pk_fp4_bf16, "%[a], %[k] op_sel:[0,0,1,1]", BF16, FP4, 24, a >> 16)
NARROW_RANDOMLY(sr_fp8_f32, "%[a]", "[0,0,1,0]", F32, FP8, 8, 1, 0)
NARROW_RANDOMLY(sr_bf8_f32, "%[a]", "[0,0,0,1]", F32, BF8, 16, 1, 0)
NARROW_RANDOMLY(sr_fp8_f16, "%[a]", "[0,0,1,1]", F16, FP8, 24, 1, 0)
NARROW_RANDOMLY(sr_bf8_f16, "%[a]", "[0,0,0,0]", F16, BF8, 0, 1, 0)
NARROW_RANDOMLY(sr_fp8_bf16, "%[a]", "[0,0,0,0]", BF16, FP8, 0, 1, 0)
NARROW_RANDOMLY(sr_bf8_bf16, "%[a]", "[0,0,1,0]", BF16, BF8, 8, 1, 0)
NARROW_RANDOMLY(sr_pk_fp4_f32, "%[A]", "[0,0,1,1]", F32, FP4, 24, 2, A >> 32)
NARROW_RANDOMLY(sr_pk_fp4_f16, "%[a]", "[0,0,0,0]", F16, FP4, 0, 2, a >> 16)
NARROW_RANDOMLY(sr_pk_fp4_bf16, "%[a]", "[0,0,1,0]", BF16, FP4, 8, 2, a >> 16)
ASM_F32(scale_is_nan, "v_mov_b32 v40, 0x7f800000\n v_cvt_scalef32_f32_fp8 %[d], %[a], v40",
        __builtin_nanf(""))

/* Sources of many registers come from the other lanes' inputs, in v[64:95]. Results are in
 * v[96:127]. */
typedef u32 u32x32 __attribute__((ext_vector_type(32)));
union registers {
    u32x32 all;
    u32 each[32];
};

INLINE union registers gathered(const struct wave_inputs *in, u32 lane)
{
    union registers sources;
    for (u32 i = 0; i < 32; i++)
        sources.each[i] = A_IN((lane + i) % 64);
    return sources;
}

#define THIRTY_TWO(op, operands, to, expected)                                                    \
    CASE(op, ({                                                                                   \
             union registers x = gathered((const struct wave_inputs *)in, lane), y;               \
             ON_GPU(__asm__ volatile("v_cvt_scalef32_" #op                                        \
                                     " " operands : "=&{v[96:127]}"(y.all) : "{v[64:95]}"(x.all), \
                                     [b] "v"(b), [k] "v"(SCALE)),                                 \
                    (void)y);                                                                     \
             u64 sum = 0;                                                                         \
             for (u32 i = 0, random = b; i < 32; i++, random = next_bits(random))                 \
                 sum = sum * 0x1234567 +                                                          \
                       ON_GPU(canonical(element_of(y.each, i, width_of(to)), to), expected);      \
             sum;                                                                                 \
         }))
#define ELEMENT(index, from) element_of(x.each, index, width_of(from))
#define WIDEN_32(op, result, from, to) \
    THIRTY_TWO(op, result ", v[64:69], %[k]", to, WIDENED(ELEMENT(i, from), from, to))
#define NARROW_32(op, sources, from, to, index, random) \
    THIRTY_TWO(op, "v[96:101], " sources ", %[k]", to,  \
               NARROWED(ELEMENT(index, from), from, random, to))

WIDEN_32(pk32_f32_fp6, "v[96:127]", FP6, F32)
WIDEN_32(pk32_f32_bf6, "v[96:127]", BF6, F32)
WIDEN_32(pk32_f16_fp6, "v[96:111]", FP6, F16)
WIDEN_32(pk32_f16_bf6, "v[96:111]", BF6, F16)
WIDEN_32(pk32_bf16_fp6, "v[96:111]", FP6, BF16)
WIDEN_32(pk32_bf16_bf6, "v[96:111]", BF6, BF16)
NARROW_32(2xpk16_fp6_f32, "v[64:79], v[80:95]", F32, FP6, i % 2 * 16 + i / 2, NEAREST)
NARROW_32(2xpk16_bf6_f32, "v[64:79], v[80:95]", F32, BF6, i % 2 * 16 + i / 2, NEAREST)
NARROW_32(pk32_fp6_f16, "v[64:79]", F16, FP6, i, NEAREST)
NARROW_32(pk32_bf6_f16, "v[64:79]", F16, BF6, i, NEAREST)
NARROW_32(pk32_fp6_bf16, "v[64:79]", BF16, FP6, i, NEAREST)
NARROW_32(pk32_bf6_bf16, "v[64:79]", BF16, BF6, i, NEAREST)
NARROW_32(sr_pk32_fp6_f32, "v[64:95], %[b]", F32, FP6, i, random)
NARROW_32(sr_pk32_bf6_f32, "v[64:95], %[b]", F32, BF6, i, random)
NARROW_32(sr_pk32_fp6_f16, "v[64:79], %[b]", F16, FP6, i, random)
NARROW_32(sr_pk32_bf6_f16, "v[64:79], %[b]", F16, BF6, i, random)
NARROW_32(sr_pk32_fp6_bf16, "v[64:79], %[b]", BF16, FP6, i, random)
NARROW_32(sr_pk32_bf6_bf16, "v[64:79], %[b]", BF16, BF6, i, random)

#define UNSCALED(name, text, to, first, count, random, saturates)     \
    ASM(name, text, canonical_field(d, first, count, to),             \
        with_field(old, first, count, width_of(to),                   \
                   canonical(code_of(fa, random, saturates, to), to), \
                   canonical(code_of(fb, random, saturates, to), to)))
#define CONVERT(op, select, to, first, count, random) \
    UNSCALED(op, #op " %[d], %[a], %[b] " select, to, first, count, random, false)
#define SATURATING(op)                            \
    "s_setreg_imm32_b32 hwreg(1, 23, 1), 1\n" #op \
    " %[d], %[a], %[b]\n s_setreg_imm32_b32 hwreg(1, 23, 1), 0"

CONVERT(v_cvt_pk_fp8_f32, "", FP8, 0, 2, NEAREST)
CONVERT(v_cvt_pk_bf8_f32, "op_sel:[0,0,1]", BF8, 16, 2, NEAREST)
CONVERT(v_cvt_pk_f16_f32, "", F16, 0, 2, NEAREST)
CONVERT(v_cvt_pk_bf16_f32, "", BF16, 0, 2, NEAREST)
CONVERT(v_cvt_sr_fp8_f32, "op_sel:[0,0,1,0]", FP8, 8, 1, b)
CONVERT(v_cvt_sr_bf8_f32, "op_sel:[0,0,1,1]", BF8, 24, 1, b)
CONVERT(v_cvt_sr_f16_f32, "op_sel:[0,0,1]", F16, 16, 1, b)
CONVERT(v_cvt_sr_bf16_f32, "", BF16, 0, 1, b)
UNSCALED(saturating_fp8, SATURATING(v_cvt_pk_fp8_f32), FP8, 0, 2, NEAREST, true)
UNSCALED(saturating_bf8, SATURATING(v_cvt_pk_bf8_f32), BF8, 0, 2, NEAREST, true)
ASM_F16(saturating_f16, SATURATING(v_cvt_pk_f16_f32),
        __builtin_isfinite(fa) && __builtin_isinf((half)fa) ? __builtin_copysignf(65504, fa) : fa)
ASM_F32(v_cvt_f32_fp8, "v_cvt_f32_fp8_sdwa %[d], %[a] src0_sel:BYTE_2", value_of(a >> 16, FP8))
ASM_F32(v_cvt_f32_bf8, "v_cvt_f32_bf8 %[d], %[a]", value_of(a, BF8))
ASM(v_cvt_pk_f32_fp8, "v_cvt_pk_f32_fp8 %[D], %[a]", f32(as_f32(D >> 32)),
    f32(value_of(a >> 8, FP8)))
ASM(v_cvt_pk_f32_bf8, "v_cvt_pk_f32_bf8 %[D], %[a]", f32(as_f32(D >> 32)),
    f32(value_of(a >> 8, BF8)))
ASM_F32(v_cvt_f32_bf16, "v_cvt_f32_bf16_sdwa %[d], -%[a] src0_sel:WORD_1", -value_of(a >> 16, BF16))
ASM_F32(bf16_constant, "v_cvt_f32_bf16 %[d], -2.0", -2)

#define BF16_DOT \
    (value_of(a, BF16) * value_of(b, BF16) + value_of(a >> 16, BF16) * value_of(b >> 16, BF16))
#define LEAST_OF_HALVES(sign)                                                                   \
    f16((sign) * strict_least(strict_least((sign) * as_f16(a >> 16), (sign) * as_f16(b >> 16)), \
                              (sign) * as_f16(c >> 16)))

ASM_F32(v_dot2_f32_bf16, "v_dot2_f32_bf16 %[d], %[a], %[b], %[c]", BF16_DOT + fc)
ASM_F32(v_dot2c_f32_bf16, "v_dot2c_f32_bf16 %[d], %[a], %[b]", BF16_DOT + as_f32(old))
ASM_F32(v_minimum3_f32, "v_minimum3_f32 %[d], %[a], %[b], %[c]",
        strict_least(strict_least(fa, fb), fc))
ASM_F32(v_maximum3_f32, "v_maximum3_f32 %[d], %[a], %[b], %[c]",
        -strict_least(strict_least(-fa, -fb), -fc))
ASM(v_pk_minimum3_f16, "v_pk_minimum3_f16 %[d], %[a], %[b], %[c]", f16(as_f16(d >> 16)),
    LEAST_OF_HALVES(1))
ASM(v_pk_maximum3_f16, "v_pk_maximum3_f16 %[d], %[a], %[b], %[c]", f16(as_f16(d >> 16)),
    LEAST_OF_HALVES(-1))

B32_OP(v_prng_b32, "%[a]", next_bits(a))
B32_OP(v_bitop3_b32, "%[a], %[b], %[c] bitop3:0x4d", by_table(0x4d, a, b, c))
ASM32(other_truth_table, "v_bitop3_b32 %[d], %[a], %[s], %[c] bitop3:0xb4", by_table(0xb4, a, s, c))
B32_OP(v_bitop3_b16, "%[a], %[b], %[c] bitop3:0x63 op_sel:[1,0,0,1]",
       halves(by_table(0x63, a >> 16, b, c), old))
B32_OP(v_ashr_pk_i8_i32, "%[a], %[b], %[c] op_sel:[0,0,0,1]",
       halves((u8)limit((i32)a >> c % 32, -128, 127) | (u8)limit((i32)b >> c % 32, -128, 127) << 8,
              old))
ASM(v_ashr_pk_u8_i32, "v_ashr_pk_u8_i32 %[d], %[a], %[b], %[c]", (u16)d,
    limit((i32)a >> c % 32, 0, 255) | limit((i32)b >> c % 32, 0, 255) << 8)

/* These need every lane, so they run before the case leaves some out. */
#ifdef __AMDGCN__
static LOCAL u32 lds[40960] __attribute__((loader_uninitialized, aligned(16)));

#define WHOLE_WAVE(name, text, expected)                                                          \
    EXPORT __attribute__((amdgpu_kernel)) void case_##name(GLOBAL struct wave_inputs *inputs,     \
                                                           GLOBAL u64 *results)                   \
    {                                                                                             \
        u32 lane = __builtin_amdgcn_workitem_id_x(), wave = __builtin_amdgcn_workgroup_id_x();    \
        GLOBAL struct wave_inputs *in = &inputs[wave];                                            \
        OPERANDS;                                                                                 \
        RUN(text, [L] "s"((u32)(u64)lds), [P] "s"(uniform64((u64)in->lanes)), [o] "v"(8 * lane)); \
        if (in->active >> lane & 1)                                                               \
            results[wave * 64 + lane] = D;                                                        \
    }
#else
#define WHOLE_WAVE(name, text, expected) CASE(name, expected)

/* Each 16 lanes have stored a matrix with rows of 16 elements. */
static u64 column_of(const struct wave_inputs *in, u32 lane, int width)
{
    u32 matrix[32];
    u64 column = 0;
    __builtin_memcpy(matrix, &in->lanes[0][lane / 16 * 16], sizeof matrix);
    for (int row = 0; row < 64 / width; row++)
        column |= (u64)element_of(matrix, 16 * row + lane % 16, width) << row * width;
    return column;
}
#endif

#define SWAP(width)                                                            \
    WHOLE_WAVE(v_permlane##width##_swap_b32,                                   \
               "v_mov_b32 v40, %[a]\n v_mov_b32 v41, %[b]\n v_permlane" #width \
               "_swap_b32 v40, v41\n v_mov_b64 %[D], v[40:41]",                \
               lane / (width) % 2 ? join(b, B_IN(lane - (width))) : join(A_IN(lane + (width)), a))
#define TRANSPOSE(width)                                                     \
    WHOLE_WAVE(ds_read_b64_tr_b##width,                                      \
               "ds_write_b64 %[o], %[A] offset:64\n ds_read_b64_tr_b" #width \
               " %[D], %[o] offset:64",                                      \
               column_of(in, lane, width))
/* Each lane loads 16 bytes from its own input on, into the last KiB of LDS, and reads the last 8.
 */
#define TO_LDS(name, load, expected)                                                              \
    WHOLE_WAVE(name,                                                                              \
               "s_mov_b32 m0, 162816\n v_lshl_add_u32 v42, %[o], 1, m0\n ds_write_b32 v42, %[c] " \
               "offset:12\n" load "\n ds_read_b64 %[D], v42 offset:8",                            \
               expected)
#define NEXT_INPUT (lane < 63 ? in->lanes[0][lane + 1] : in->lanes[1][0])
#define DESCRIBE "s_mov_b64 s[40:41], %[P]\n s_mov_b32 s42, 4096\n s_mov_b32 s43, 0x20000\n"

SWAP(16)
SWAP(32)
TRANSPOSE(4)
TRANSPOSE(8)
TRANSPOSE(16)
TO_LDS(global_load_lds_dwordx4, "global_load_lds_dwordx4 %[o], %[P]", NEXT_INPUT)
TO_LDS(global_load_lds_dwordx3, "global_load_lds_dwordx3 %[o], %[P]", join(c, NEXT_INPUT))
TO_LDS(buffer_load_dwordx4, DESCRIBE "buffer_load_dwordx4 %[o], s[40:43], 0 offen lds", NEXT_INPUT)
TO_LDS(buffer_load_dwordx3, DESCRIBE "buffer_load_dwordx3 %[o], s[40:43], 0 offen lds",
       join(c, NEXT_INPUT))
WHOLE_WAVE(buffer_atomic_pk_add_bf16,
           DESCRIBE
           "v_mov_b32 v40, 0x3f80c000\n v_mov_b32 v41, 0\n buffer_store_dword v40, %[o], s[40:43], "
           "0 offen offset:1536\n"
           "buffer_atomic_pk_add_bf16 v40, %[o], s[40:43], 0 offen offset:1536\n buffer_load_dword "
           "v40, %[o], s[40:43], 0 offen offset:1536\n v_mov_b64 %[D], v[40:41]",
           0x4000c080)
