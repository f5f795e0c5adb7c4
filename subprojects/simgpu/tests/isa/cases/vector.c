/* Vector instructions and modifiers that compiled code reaches seldom or not at all. */
#include "case.h"

#define OP1(op, expected) ASM32(op, #op " %[d], %[a]", expected)
#define OP2(op, expected) ASM32(op, #op " %[d], %[a], %[b]", expected)
#define OP3(op, expected) ASM32(op, #op " %[d], %[a], %[b], %[c]", expected)
#define CLAMP2(op, expected) ASM32(op##_clamp, #op " %[d], %[a], %[b] clamp", expected)
#define CLAMP3(op, expected) ASM32(op##_clamp, #op " %[d], %[a], %[b], %[c] clamp", expected)
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))
#define MEDIAN(type) ((i64)(type)a + (type)b + (type)c - LEAST(type) - GREATEST(type))
#define LEAST(type) MIN(MIN((type)a, (type)b), (type)c)
#define GREATEST(type) MAX(MAX((type)a, (type)b), (type)c)
#define IN_LOW_HALF(value) halves(old >> 16, value)

INLINE i64 part(u64 value, u32 index, u32 width, bool is_signed)
{
    i64 result = value >> index * width & ((1ULL << width) - 1);
    return is_signed && result >> (width - 1) ? result - (1LL << width) : result;
}

#define SUM(count, term)                  \
    ({                                    \
        i64 sum = 0;                      \
        for (u32 i = 0; i < (count); i++) \
            sum += (term);                \
        sum;                              \
    })
#define DOT(width, sign) SUM(32 / width, part(a, i, width, sign) * part(b, i, width, sign))
#define SAD(x, width) SUM(32 / width, __builtin_llabs(part(x, i, width, 0) - part(b, i, width, 0)))
#define U24(x) part(x, 0, 24, false)
#define I24(x) part(x, 0, 24, true)

INLINE u32 permuted(u64 bytes, u32 selector)
{
    if (selector < 8)
        return part(bytes, selector, 8, false);
    return selector > 12 || (selector < 12 && part(bytes, selector - 8, 16, true) < 0) ? 0xff : 0;
}

OP2(v_mul_u32_u24, U24(a) * U24(b))
OP2(v_mul_i32_i24, I24(a) * I24(b))
OP2(v_mul_hi_u32_u24, U24(a) * U24(b) >> 32)
OP2(v_mul_hi_i32_i24, I24(a) * I24(b) >> 32)
OP3(v_mad_u32_u24, U24(a) * U24(b) + c)
OP3(v_mad_i32_i24, I24(a) * I24(b) + c)
CLAMP3(v_mad_u32_u24, limit(U24(a) * U24(b) + c, 0, UINT32_MAX))
CLAMP3(v_mad_i32_i24, limit(I24(a) * I24(b) + (i32)c, INT32_MIN, INT32_MAX))
OP3(v_mad_u32_u16, ((u32)(u16)a * (u16)b) + c)
OP3(v_mad_i32_i16, ((i16)a * (i16)b) + c)
CLAMP2(v_subrev_u32, b > a ? b - a : 0)
OP3(v_xad_u32, (a ^ b) + c)
OP3(v_add_lshl_u32, (a + b) << c % 32)
OP3(v_lshl_or_b32, a << b % 32 | c)
OP3(v_and_or_b32, (a & b) | c)
OP3(v_bfe_u32, c % 32 ? part(a >> b % 32, 0, c % 32, false) : 0)
OP3(v_bfe_i32, c % 32 ? part((i32)a >> b % 32, 0, c % 32, true) : 0)
OP2(v_bfm_b32, ((1U << a % 32) - 1) << b % 32)
OP3(v_alignbit_b32, join(a, b) >> c % 32)
OP3(v_alignbyte_b32, join(a, b) >> c % 4 * 8)
ASM32(v_perm_b32, "v_and_b32 v40, 0x1f0f0f0f, %[c]\n v_perm_b32 %[d], %[a], %[b], v40",
      SUM(4, permuted(join(a, b), part(c & 0x1f0f0f0f, i, 8, false)) << 8 * i))
OP1(v_ffbh_i32, __builtin_clzg(a >> 31 ? ~a : a, -1))
OP2(v_mbcnt_lo_u32_b32, __builtin_popcountg(a & ((1ULL << lane) - 1)) + b)
OP2(v_mbcnt_hi_u32_b32, __builtin_popcountg(join(a, 0) & ((1ULL << lane) - 1)) + b)
OP3(v_lerp_u8, SUM(4, (part(a, i, 8, 0) + part(b, i, 8, 0) + part(c, 8 * i, 1, 0)) / 2 << 8 * i))
OP3(v_sad_u8, SAD(a, 8) + c)
OP3(v_sad_hi_u8, (SAD(a, 8) << 16) + c)
OP3(v_sad_u16, SAD(a, 16) + c)
OP3(v_sad_u32, SAD(a, 32) + c)
OP3(v_msad_u8,
    SUM(4, part(b, i, 8, 0) ? __builtin_llabs(part(a, i, 8, 0) - part(b, i, 8, 0)) : 0) + c)
ASM64(v_qsad_pk_u16_u8, "v_qsad_pk_u16_u8 %[D], %[A], %[b], %[C]",
      join(halves(SAD(A >> 24, 8) + (C >> 48), SAD(A >> 16, 8) + (C >> 32)),
           halves(SAD(A >> 8, 8) + (C >> 16), SAD(A, 8) + C)))

OP3(v_dot2_i32_i16, DOT(16, true) + c)
OP3(v_dot2_u32_u16, DOT(16, false) + c)
OP3(v_dot4_i32_i8, DOT(8, true) + c)
OP3(v_dot4_u32_u8, DOT(8, false) + c)
OP3(v_dot8_i32_i4, DOT(4, true) + c)
OP3(v_dot8_u32_u4, DOT(4, false) + c)
CLAMP3(v_dot2_i32_i16, limit(DOT(16, true) + (i32)c, INT32_MIN, INT32_MAX))
CLAMP3(v_dot4_u32_u8, limit(DOT(8, false) + c, 0, UINT32_MAX))
OP2(v_dot2c_i32_i16, DOT(16, true) + old)
OP2(v_dot4c_i32_i8, DOT(8, true) + old)
OP2(v_dot8c_i32_i4, DOT(4, true) + old)

#define THREE_WAY(type)                                     \
    OP3(v_min3_##type##32, LEAST(type##32))                 \
    OP3(v_max3_##type##32, GREATEST(type##32))              \
    OP3(v_med3_##type##32, MEDIAN(type##32))                \
    OP3(v_min3_##type##16, IN_LOW_HALF(LEAST(type##16)))    \
    OP3(v_max3_##type##16, IN_LOW_HALF(GREATEST(type##16))) \
    OP3(v_med3_##type##16, IN_LOW_HALF(MEDIAN(type##16)))

THREE_WAY(i)
THREE_WAY(u)
OP2(v_subrev_u16, (u16)(b - a))
OP2(v_add_i16, IN_LOW_HALF(a + b))
OP3(v_mad_legacy_u16, (u16)(a * b + c))
CLAMP3(v_mad_u16, IN_LOW_HALF(limit(((i64)(u16)a * (u16)b) + (u16)c, 0, UINT16_MAX)))
CLAMP3(v_mad_i16, IN_LOW_HALF(limit(((i16)a * (i16)b) + (i16)c, INT16_MIN, INT16_MAX)))
ASM32(op_sel, "v_mad_u16 %[d], %[a], %[b], %[c] op_sel:[1,0,1,1]",
      halves((a >> 16) * b + (c >> 16), old))
OP3(v_pk_mad_u16, halves((a >> 16) * (b >> 16) + (c >> 16), (a * b) + c))
ASM32(packed_op_sel, "v_pk_mad_i16 %[d], %[a], %[s], -2 op_sel:[1,0,0] op_sel_hi:[0,1,1]",
      halves((s >> 16) * a - 1, (a >> 16) * s - 2))

/* Carries are read back through a select. */
#define CARRY(name, text, expected) \
    ASM32(name, text "\n v_cndmask_b32 %[d], 0, 1, s[40:41]", expected)
#define CARRY_IN (S >> lane & 1)
CARRY(addc, "v_addc_co_u32 v40, s[40:41], %[a], %[b], %[S]", ((u64)a + b + CARRY_IN) >> 32)
CARRY(subb, "v_subb_co_u32 v40, s[40:41], %[a], %[b], %[S]", (u64)b + CARRY_IN > a)
CARRY(subbrev, "v_subbrev_co_u32 v40, s[40:41], %[a], %[b], %[S]", (u64)a + CARRY_IN > b)
CARRY(subrev, "v_subrev_co_u32 v40, s[40:41], %[a], %[b]", a > b)
CARRY(mad_u64, "v_mad_u64_u32 v[40:41], s[40:41], %[a], %[b], %[C]", ((u64)a * b) + C < C)
CARRY(mad_i64, "v_mad_i64_i32 v[40:41], s[40:41], %[a], %[b], %[C]",
      ((__int128)(i32)a * (i32)b) + (i64)C < 0)
ASM32(add_co_clamp, "v_add_co_u32 %[d], vcc, %[a], %[b] clamp", a + b < a ? UINT32_MAX : a + b)
ASM64(inactive_lanes_compare_false, "v_cmp_t_u32 vcc, 0, %[a]\n v_lshlrev_b64 %[D], 0, vcc",
      in->active)

#define COMPARE(op, x, y, expected)                                                           \
    ASM32(op,                                                                                 \
          "v_cmp_" #op " s[40:41], %[" x "], %[" y "]\n v_cndmask_b32 %[d], 0, 1, s[40:41]\n" \
          "s_mov_b64 s[42:43], exec\n v_cmpx_" #op " vcc, %[" x "], %[" y "]\n"               \
          "v_or_b32 %[d], 2, %[d]\n s_mov_b64 exec, s[42:43]",                                \
          3 * (expected))
#define INTEGER_RELATIONS(type, x, y)              \
    COMPARE(f_##type, #x, #y, 0)                   \
    COMPARE(lt_##type, #x, #y, (type)x < (type)y)  \
    COMPARE(eq_##type, #x, #y, (type)x == (type)y) \
    COMPARE(le_##type, #x, #y, (type)x <= (type)y) \
    COMPARE(gt_##type, #x, #y, (type)x > (type)y)  \
    COMPARE(ne_##type, #x, #y, (type)x != (type)y) \
    COMPARE(ge_##type, #x, #y, (type)x >= (type)y)
#define FLOAT_RELATIONS(type, x, y, p, q)          \
    COMPARE(lt_##type, #x, #y, p < q)              \
    COMPARE(le_##type, #x, #y, p <= q)             \
    COMPARE(gt_##type, #x, #y, p > q)              \
    COMPARE(ngt_##type, #x, #y, !(p > q))          \
    COMPARE(lg_##type, #x, #y, p<q || p> q)        \
    COMPARE(o_##type, #x, #y, p == p && q == q)    \
    COMPARE(u_##type, #x, #y, p != p || q != q)    \
    COMPARE(nge_##type, #x, #y, !(p >= q))         \
    COMPARE(nlg_##type, #x, #y, !(p < q || p > q)) \
    COMPARE(neq_##type, #x, #y, p != q)            \
    COMPARE(nlt_##type, #x, #y, !(p < q))

INTEGER_RELATIONS(i16, a, b)
INTEGER_RELATIONS(u16, a, b)
INTEGER_RELATIONS(i32, a, b)
INTEGER_RELATIONS(u32, a, b)
INTEGER_RELATIONS(i64, A, B)
INTEGER_RELATIONS(u64, A, B)
FLOAT_RELATIONS(f16, a, b, ha, hb)
FLOAT_RELATIONS(f32, a, b, fa, fb)
FLOAT_RELATIONS(f64, A, B, da, db)

#define SDWA(name, op, fields, expected) ASM32(sdwa_##name, op " " fields, expected)
SDWA(sources, "v_add_u32_sdwa %[d], sext(%[a]), %[s]", "src0_sel:BYTE_2 src1_sel:WORD_1",
     (i8)(a >> 16) + (s >> 16))
SDWA(pad, "v_mov_b32_sdwa %[d], %[a]", "dst_sel:BYTE_1 dst_unused:UNUSED_PAD", (u8)a << 8)
SDWA(sign, "v_mov_b32_sdwa %[d], %[a]", "dst_sel:BYTE_2 dst_unused:UNUSED_SEXT", (i8)a * 65536)
SDWA(keep, "v_sub_u16_sdwa %[d], 5, %[b]",
     "dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src1_sel:BYTE_3", halves(5 - (b >> 24), old))
CARRY(sdwa_compare, "v_cmp_lt_f16_sdwa s[40:41], -%[a], |%[b]| src0_sel:WORD_1",
      -as_f16(a >> 16) < __builtin_fabsf(hb))

ASM32(gpr_index,
      "v_mov_b32 v41, %[a]\n v_mov_b32 v42, %[b]\n s_set_gpr_idx_on 1, gpr_idx(SRC0)\n v_mov_b32 "
      "%[d], v40\n s_set_gpr_idx_idx 2\n s_set_gpr_idx_mode gpr_idx(SRC1,DST)\n v_sub_u32 v41, "
      "%[d], v40\n s_set_gpr_idx_off\n v_mov_b32 %[d], v43",
      a - b)
ASM32(hints_change_nothing,
      "s_setprio 2\n s_wakeup\n s_icache_inv\n v_nop\n s_cbranch_cdbgsys 1\n v_mov_b32 %[d], %[a]",
      a)
ASM32(agprs,
      "v_accvgpr_write_b32 a0, %[a]\n v_accvgpr_mov_b32 a1, a0\n v_accvgpr_write_b32 a0, 7\n "
      "v_accvgpr_read_b32 %[d], a1",
      a)
ASM32(swap, "v_mov_b32 v40, %[a]\n v_swap_b32 %[d], v40\n v_sub_u32 %[d], %[d], v40", a - old)
ASM64(move_pair, "v_pk_mov_b32 %[D], %[A], %[S] op_sel:[1,0]", join(s, A >> 32))
#ifndef __gfx90a__
ASM64(v_lshl_add_u64, "v_lshl_add_u64 %[D], %[A], 3, %[S]", A * 8 + S)
ASM64(v_mov_b64, "v_mov_b64 %[D], -5", -5)
#endif
