/* Each scalar instruction, with the SCC that it leaves. */
#include "case.h"

/* `text` writes to s[40:41], which start as T. SCC starts as `before`. */
#define SALU(name, text, result, scc)                                       \
    CASE(name, ON_GPU(RUN_SCALAR(text), ({                                  \
                          __attribute__((unused)) bool before = t >> 5 & 1; \
                          u64 r = (result);                                 \
                          r * 3 + (scc);                                    \
                      })))
#define RUN_SCALAR(text)                                                                       \
    ({                                                                                         \
        RUN("s_mov_b64 s[40:41], %[T]\n s_bitcmp1_b32 %[t], 5\n" text "\n"                     \
            "s_cselect_b32 s42, 1, 0\n v_mov_b32 %[d], s42\n v_lshlrev_b64 %[D], 0, s[40:41]", \
            [T] "s"(uniform64(T)));                                                            \
        D * 3 + d;                                                                             \
    })

#define NARROW(op, operands, result, scc) \
    SALU(op, #op " s40, " operands, join(T >> 32, result), scc)
#define WIDE(op, operands, result, scc) SALU(op, #op " s[40:41], " operands, result, scc)
#define TEST(op, operands, scc) SALU(op, #op " " operands, T, scc)
#define BINARY(op, result, scc) NARROW(op, "%[s], %[t]", result, scc)
#define NONZERO ((u32)r != 0)
#define LOGIC(op, expression)                 \
    BINARY(s_##op##_b32, expression, NONZERO) \
    WIDE(s_##op##_b64, "%[S], %[T]", expression, r != 0)

INLINE u64 field(u64 value, u32 control, u32 size, bool is_signed)
{
    u32 width = control >> 16 & 127;
    u64 result = 0;
    for (u32 i = 0; i < size && width; i++) {
        u32 from = (i < width ? i : width - 1) + control % size;
        if (is_signed || (i < width && from < size))
            result |= (value >> (from < size ? from : size - 1) & 1) << i;
    }
    return result;
}

INLINE u64 quads(u64 mask, bool spread)
{
    u64 result = 0;
    for (u32 i = 0; i < 64; i++)
        result |= (mask >> i & 1) * (spread ? 15ULL << (i & 60) : 1ULL << i / 4);
    return result;
}

INLINE u64 doubled(u32 mask)
{
    u64 result = 0;
    for (u32 i = 0; i < 64; i++)
        result |= (u64)(mask >> i / 2 & 1) << i;
    return result;
}

BINARY(s_add_u32, s + t, s + t < s)
BINARY(s_sub_u32, s - t, t > s)
BINARY(s_addc_u32, s + t + before, (u64)s + t + before > UINT32_MAX)
BINARY(s_subb_u32, s - t - before, (u64)t + before > s)
BINARY(s_add_i32, s + t, (~(s ^ t) & (s ^ (s + t))) >> 31)
BINARY(s_sub_i32, s - t, ((s ^ t) & (s ^ (s - t))) >> 31)
BINARY(s_min_i32, (i32)s < (i32)t ? s : t, (i32)s < (i32)t)
BINARY(s_max_i32, (i32)s > (i32)t ? s : t, (i32)s > (i32)t)
BINARY(s_min_u32, s < t ? s : t, s < t)
BINARY(s_max_u32, s > t ? s : t, s > t)
BINARY(s_mul_i32, (s * t), before)
BINARY(s_mul_hi_u32, ((u64)s * t) >> 32, before)
BINARY(s_mul_hi_i32, ((i64)(i32)s * (i32)t) >> 32, before)
BINARY(s_absdiff_i32, (i32)(s - t) < 0 ? t - s : s - t, NONZERO)
BINARY(s_lshl1_add_u32, s * 2 + t, s * 2ULL + t > UINT32_MAX)
BINARY(s_lshl2_add_u32, s * 4 + t, s * 4ULL + t > UINT32_MAX)
BINARY(s_lshl3_add_u32, s * 8 + t, s * 8ULL + t > UINT32_MAX)
BINARY(s_lshl4_add_u32, s * 16 + t, s * 16ULL + t > UINT32_MAX)
BINARY(s_cselect_b32, before ? s : t, before)
BINARY(s_pack_ll_b32_b16, halves(t, s), before)
BINARY(s_pack_lh_b32_b16, halves(t >> 16, s), before)
BINARY(s_pack_hh_b32_b16, halves(t >> 16, s >> 16), before)
BINARY(s_lshl_b32, s << t % 32, NONZERO)
BINARY(s_lshr_b32, s >> t % 32, NONZERO)
BINARY(s_ashr_i32, (i32)s >> t % 32, NONZERO)
BINARY(s_bfm_b32, ((1U << s % 32) - 1) << t % 32, before)
BINARY(s_bfe_u32, field(s, t, 32, false), NONZERO)
BINARY(s_bfe_i32, field(s, t, 32, true), NONZERO)
WIDE(s_cselect_b64, "%[S], -3", before ? S : -3ULL, before)
WIDE(s_lshl_b64, "%[S], %[t]", S << t % 64, r != 0)
WIDE(s_lshr_b64, "%[S], %[t]", S >> t % 64, r != 0)
WIDE(s_ashr_i64, "%[S], %[t]", (i64)S >> t % 64, r != 0)
WIDE(s_bfm_b64, "%[s], %[t]", ((1ULL << s % 64) - 1) << t % 64, before)
WIDE(s_bfe_u64, "%[S], %[t]", field(S, t, 64, false), r != 0)
WIDE(s_bfe_i64, "%[S], %[t]", field(S, t, 64, true), r != 0)
LOGIC(and, (S & T))
LOGIC(or, S | T)
LOGIC(xor, S ^ T)
LOGIC(andn2, (S & ~T))
LOGIC(orn2, S | ~T)
LOGIC(nand, ~S | ~T)
LOGIC(nor, ~(S | T))
LOGIC(xnor, ~(S ^ T))

NARROW(s_cmov_b32, "%[s]", before ? s : t, before)
NARROW(s_not_b32, "%[s]", ~s, NONZERO)
NARROW(s_abs_i32, "%[s]", (i32)s < 0 ? -s : s, NONZERO)
NARROW(s_sext_i32_i8, "%[s]", (i8)s, before)
NARROW(s_sext_i32_i16, "%[s]", (i16)s, before)
NARROW(s_brev_b32, "%[s]", __builtin_bitreverse32(s), before)
NARROW(s_wqm_b32, "%[s]", quads(s, true), NONZERO)
NARROW(s_quadmask_b32, "%[s]", quads(s, false), NONZERO)
NARROW(s_bcnt0_i32_b32, "%[s]", __builtin_popcountg(~s), NONZERO)
NARROW(s_bcnt0_i32_b64, "%[S]", __builtin_popcountg(~S), NONZERO)
NARROW(s_bcnt1_i32_b32, "%[s]", __builtin_popcountg(s), NONZERO)
NARROW(s_bcnt1_i32_b64, "%[S]", __builtin_popcountg(S), NONZERO)
NARROW(s_ff0_i32_b32, "%[s]", __builtin_ctzg(~s, -1), before)
NARROW(s_ff0_i32_b64, "%[S]", __builtin_ctzg(~S, -1), before)
NARROW(s_ff1_i32_b32, "%[s]", __builtin_ctzg(s, -1), before)
NARROW(s_ff1_i32_b64, "%[S]", __builtin_ctzg(S, -1), before)
NARROW(s_flbit_i32_b32, "%[s]", __builtin_clzg(s, -1), before)
NARROW(s_flbit_i32_b64, "%[S]", __builtin_clzg(S, -1), before)
NARROW(s_flbit_i32, "%[s]", __builtin_clzg(s >> 31 ? ~s : s, -1), before)
NARROW(s_flbit_i32_i64, "%[S]", __builtin_clzg(S >> 63 ? ~S : S, -1), before)
NARROW(s_bitset0_b32, "%[s]", (t & ~(1U << s % 32)), before)
NARROW(s_bitset1_b32, "%[s]", t | 1U << s % 32, before)
WIDE(s_mov_b64, "0x89abcdef", 0x89abcdef, before)
WIDE(s_cmov_b64, "1.0", before ? AS(u64, 1.0) : T, before)
WIDE(s_not_b64, "%[S]", ~S, r != 0)
WIDE(s_brev_b64, "%[S]", __builtin_bitreverse64(S), before)
WIDE(s_wqm_b64, "%[S]", quads(S, true), r != 0)
WIDE(s_quadmask_b64, "%[S]", quads(S, false), r != 0)
WIDE(s_bitset0_b64, "%[s]", (T & ~(1ULL << s % 64)), before)
WIDE(s_bitset1_b64, "%[s]", T | 1ULL << s % 64, before)
WIDE(s_bitreplicate_b64_b32, "%[s]", doubled(s), before)

NARROW(s_movk_i32, "0x8001", -0x7fff, before)
NARROW(s_cmovk_i32, "0x7001", before ? 0x7001 : t, before)
NARROW(s_addk_i32, "0xfff0", t - 16, (i32)t < INT32_MIN + 16)
NARROW(s_mulk_i32, "0xfffd", (t * -3), before)

#define RELATION(name, op)                                   \
    TEST(s_cmp_##name##_i32, "%[s], %[t]", (i32)s op(i32) t) \
    TEST(s_cmp_##name##_u32, "%[s], %[t]", s op t)           \
    TEST(s_cmpk_##name##_i32, "%[s], 0xffff", (i32)s op(-1)) \
    TEST(s_cmpk_##name##_u32, "%[s], 0xffff", s op 0xffff)

RELATION(eq, ==)
RELATION(lg, !=)
RELATION(gt, >)
RELATION(ge, >=)
RELATION(lt, <)
RELATION(le, <=)
TEST(s_cmp_eq_u64, "%[S], %[T]", S == T)
TEST(s_cmp_lg_u64, "%[S], %[T]", S != T)
TEST(s_bitcmp0_b32, "%[s], %[t]", !(s >> t % 32 & 1))
TEST(s_bitcmp1_b32, "%[s], %[t]", s >> t % 32 & 1)
TEST(s_bitcmp0_b64, "%[S], %[t]", !(S >> t % 64 & 1))
TEST(s_bitcmp1_b64, "%[S], %[t]", S >> t % 64 & 1)

/* Leaves the new EXEC in s[40:41], and restores the old one from where the instruction saved it. */
#define E in->active
#define SAVEEXEC(op, result)                                                                   \
    SALU(op##_saveexec,                                                                        \
         "s_" #op                                                                              \
         "_saveexec_b64 s[42:43], %[S]\n s_mov_b64 s[40:41], exec\n s_mov_b64 exec, s[42:43]", \
         result, r != 0)
#define WREXEC(op, result)                                        \
    SALU(op##_wrexec,                                             \
         "s_mov_b64 s[42:43], exec\n s_" #op                      \
         "_wrexec_b64 s[40:41], %[S]\n s_mov_b64 exec, s[42:43]", \
         result, r != 0)

SAVEEXEC(and, (S & E))
SAVEEXEC(or, S | E)
SAVEEXEC(xor, S ^ E)
SAVEEXEC(andn1, (~S & E))
SAVEEXEC(andn2, (S & ~E))
SAVEEXEC(orn1, ~S | E)
SAVEEXEC(orn2, S | ~E)
SAVEEXEC(nand, ~S | ~E)
SAVEEXEC(nor, ~(S | E))
SAVEEXEC(xnor, ~(S ^ E))
WREXEC(andn1, (~S & E))
WREXEC(andn2, (S & ~E))

SALU(relative_source, "s_mov_b32 m0, 3\n s_movrels_b32 s40, s38", join(T >> 32, T >> 32), before)
SALU(relative_destination, "s_mov_b32 m0, 2\n s_movreld_b64 s[38:39], %[S]", S, before)
SALU(condition_sources, "s_mov_b64 vcc, %[S]\n s_mov_b32 s40, src_vccz\n s_mov_b32 s41, src_scc",
     join(before, S == 0), before)
SALU(call_and_return,
     "s_call_b64 s[42:43], 1\n s_branch 2\n s_mov_b32 s40, 7\n s_setpc_b64 s[42:43]",
     join(T >> 32, 7), before)
SALU(apertures, "s_getreg_b32 s40, hwreg(15, 16, 16)\n s_getreg_b32 s41, hwreg(15, 0, 16)",
     join(2, 1), before)
