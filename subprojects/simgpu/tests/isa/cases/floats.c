/* Floating-point instructions, conversions and modes that compiled code does not pin down. */
#include "case.h"

#define PI 3.14159265358979323846L
#define F16_OP(op, operands, expected) ASM_F16(op, #op " %[d], " operands, expected)
#define F32_OP(op, operands, expected) ASM_F32(op, #op " %[d], " operands, expected)
#define F64_OP(op, operands, expected) ASM_F64(op, #op " %[D], " operands, expected)
#define ON_HALVES(shift, expected)                                                   \
    ({                                                                               \
        __attribute__((unused)) half x = as_f16(a >> shift), y = as_f16(b >> shift), \
                                     z = as_f16(c >> shift);                         \
        f16(expected);                                                               \
    })
#define PAIR_OP(op, operands, expected)                                           \
    ASM(op, #op " %[d], " operands, halves(f16(as_f16(d >> 16)), f16(as_f16(d))), \
        halves(ON_HALVES(16, expected), ON_HALVES(0, expected)))
#define NEAR(op, expected) ASM_F32(op##_near, #op " %[d], %[a]", expected)

INLINE float flushed(float value)
{
    return __builtin_fabsf(value) < 0x1p-126F ? __builtin_copysignf(0, value) : value;
}

INLINE half flushed16(half value)
{
    return __builtin_fabsf(value) < 0x1p-14F ? __builtin_copysignf(0, value) : value;
}

INLINE double clamped(double value, double low, double high)
{
    return value != value ? 0 : value <= low ? low : value > high ? high : value;
}

#ifndef __AMDGCN__
/* In IEEE mode a signalling NaN poisons the result, and a quiet one is ignored. */
#define LEAST(x, y)                                                                    \
    (__builtin_issignaling(x) || __builtin_issignaling(y) ? __builtin_nanf("")         \
     : (x) != (x) || (y) < (x) || ((x) == (y) && __builtin_signbit((double)(y))) ? (y) \
                                                                                 : (x))

static float least(float x, float y)
{
    return LEAST(x, y);
}

static float greatest(float x, float y)
{
    return -least(-x, -y);
}

static float median(float x, float y, float z)
{
    if (x != x || y != y || z != z)
        return least(least(x, y), z);
    return least(least(greatest(x, y), greatest(y, z)), greatest(x, z));
}

static double sine(long double turns, long double phase)
{
    long double reduced = __builtin_fmodl(turns, 1) + phase;
    if (__builtin_fmodl(reduced, 0.5L) == 0)
        return turns == 0 && phase == 0 ? turns : 0;
    return __builtin_sinl(2 * PI * reduced);
}

static half toward_zero(float value)
{
    half nearest = value;
    return __builtin_fabsf(nearest) > __builtin_fabsf(value) ? as_f16(AS(u16, nearest) - 1)
                                                             : nearest;
}

/* Steps from the nearest result if the exact one lies beyond it. */
static float rounded_up(double exact)
{
    float nearest = exact;
    return nearest < exact ? __builtin_nextafterf(nearest, __builtin_inff()) : nearest;
}

static float float8(u32 byte, int fraction_bits)
{
    int exponent = (byte & 127) >> fraction_bits, bias = fraction_bits == 3 ? 8 : 16;
    float fraction = (float)(byte % (1 << fraction_bits)) / (1 << fraction_bits);
    float value = exponent ? __builtin_ldexpf(1 + fraction, exponent - bias)
                           : __builtin_ldexpf(fraction, 1 - bias);
    return byte == 128 ? __builtin_nanf("") : byte & 128 ? -value : value;
}

/* By search. The code after the last stands for overflow. */
static u32 nearest_float8(float value, int fraction_bits)
{
    float size = __builtin_fabsf(value);
    for (u32 code = 0; code < 128; code++) {
        float here = float8(code, fraction_bits);
        float next =
            code < 127 ? float8(code + 1, fraction_bits) : 2 * here - float8(126, fraction_bits);
        if (size < (here + next) / 2 || (size == (here + next) / 2 && code % 2 == 0))
            return code && value < 0 ? code | 128 : code;
    }
    return 128;
}
#endif

F32_OP(v_subrev_f32, "%[a], %[b]", fb - fa)
F32_OP(v_mul_legacy_f32, "%[a], %[b]", fa == 0 || fb == 0 ? 0 : fa * fb)
F32_OP(v_min_f32, "%[a], %[b]", least(fa, fb))
F32_OP(v_max_f32, "%[a], %[b]", greatest(fa, fb))
F32_OP(v_min3_f32, "%[a], %[b], %[c]", least(least(fa, fb), fc))
F32_OP(v_max3_f32, "%[a], %[b], %[c]", greatest(greatest(fa, fb), fc))
F32_OP(v_med3_f32, "%[a], %[b], %[c]", median(fa, fb, fc))
F32_OP(v_fract_f32, "%[a]",
       __builtin_isfinite(fa) ? __builtin_fminf(fa - __builtin_floorf(fa), 0x1.fffffep-1F)
                              : fa - fa)
F32_OP(v_dot2_f32_f16, "%[a], %[b], %[c] neg_hi:[1,0,0]",
       ((double)ha * hb) - (double)as_f16(a >> 16) * as_f16(b >> 16) + fc)
F32_OP(v_dot2c_f32_f16, "%[a], %[b]",
       ((double)ha * hb) + (double)as_f16(a >> 16) * as_f16(b >> 16) + as_f32(old))
F32_OP(v_fma_mix_f32, "|%[a]|, %[b], 2.0 op_sel:[1,0,0] op_sel_hi:[1,0,1]",
       __builtin_fmaf(__builtin_fabsf(as_f16(a >> 16)), fb, 2))
F64_OP(v_min_f64, "%[A], %[B]", LEAST(da, db))
F64_OP(v_max_f64, "-%[A], -%[B]", -LEAST(da, db))
F64_OP(v_fract_f64, "%[A]",
       __builtin_isfinite(da) ? __builtin_fmin(da - __builtin_floor(da), 0x1.fffffffffffffp-1)
                              : da - da)
F64_OP(v_sqrt_f64, "%[A]", __builtin_sqrt(da))
F64_OP(v_fmac_f64, "0x40091000, %[B]", __builtin_fma(0x1.91p1, db, dc))
F64_OP(v_mul_f64, "0.15915494309189532, %[B]", 0.15915494309189532 * db)
F16_OP(v_subrev_f16, "%[a], %[b]", hb - ha)
F16_OP(v_min_f16, "%[a], %[b]", LEAST(ha, hb))
F16_OP(v_fract_f16, "%[a]",
       __builtin_isfinite(ha) ? __builtin_fmin(ha - __builtin_floor(ha), 0x1.ffcp-1) : ha - ha)
F16_OP(v_frexp_mant_f16, "%[a]", ({
           int exponent;
           __builtin_frexp(ha, &exponent);
       }))
B32_OP(v_frexp_exp_i16_f16, "%[a]",
       __builtin_isfinite(ha) && ha != 0 ? (u16)(__builtin_ilogb(ha) + 1) : 0)
F16_OP(v_fma_legacy_f16, "%[a], %[b], %[c]", ((double)ha * hb) + hc)
F16_OP(v_mac_f16, "%[a], %[b]",
       flushed16(flushed16(flushed16(ha) * flushed16(hb)) + flushed16(as_f16(old))))
F16_OP(v_madmk_f16, "%[a], 0x4200, %[b]", flushed16(flushed16(ha) * 3 + flushed16(hb)))
PAIR_OP(v_pk_fma_f16, "%[a], %[b], %[c]", ((double)x * y) + z)
PAIR_OP(v_pk_min_f16, "%[a], %[b]", LEAST(x, y))
PAIR_OP(v_pk_max_f16, "%[a], %[b] neg_lo:[1,1] neg_hi:[1,1]", -LEAST(x, y))
F16_OP(v_rcp_f16, "%[a]", 1 / (double)ha)
F16_OP(v_rsq_f16, "%[a]", 1 / __builtin_sqrt(ha))
F16_OP(v_ldexp_f16, "%[a], %[b]", __builtin_ldexp(ha, (i16)b))
F16_OP(v_mad_f16, "%[a], %[b], %[c]",
       flushed16(flushed16(flushed16(ha) * flushed16(hb)) + flushed16(hc)))
F16_OP(v_madak_f16, "%[a], %[b], 0x4248",
       flushed16(flushed16(flushed16(ha) * flushed16(hb)) + as_f16(0x4248)))
F16_OP(v_pk_fmac_f16, "%[a], %[b]", ((double)ha * hb) + as_f16(old))
F16_OP(v_fma_mixlo_f16, "%[a], %[b], %[c] op_sel_hi:[0,1,0]", __builtin_fmaf(fa, hb, fc))
ASM(v_fma_mixhi_f16, "v_fma_mixhi_f16 %[d], %[a], %[b], %[c]", halves(f16(as_f16(d >> 16)), d),
    halves(f16(__builtin_fmaf(fa, fb, fc)), old))
ASM(f16_clears_the_high_half, "v_add_f16 %[d], %[a], %[b]", d >> 16, 0)
#ifndef __gfx942__
F32_OP(v_mad_f32, "%[a], %[b], %[c]", flushed(flushed(flushed(fa) * flushed(fb)) + flushed(fc)))
F32_OP(v_mac_f32, "%[a], %[b]", flushed(flushed(flushed(fa) * flushed(fb)) + flushed(as_f32(old))))
F32_OP(v_madak_f32, "%[a], %[b], 0x40400000", flushed(flushed(flushed(fa) * flushed(fb)) + 3))
F32_OP(v_madmk_f32, "%[a], 0x40400000, %[b]", flushed(flushed(fa) * 3 + flushed(fb)))
#endif

NEAR(v_rcp_f32, flushed(1 / flushed(fa)))
NEAR(v_rsq_f32, 1 / __builtin_sqrtl(flushed(fa)))
NEAR(v_exp_f32, flushed(__builtin_powl(2, fa)))
NEAR(v_log_f32, __builtin_logl(flushed(fa)) / __builtin_logl(2))
ASM_F16(v_exp_f16_near, "v_exp_f16 %[d], %[a]", __builtin_pow(2, ha))
ASM_F16(v_log_f16_near, "v_log_f16 %[d], %[a]", __builtin_log(ha) / __builtin_log(2))
/* Adding zero hides its sign. */
ASM(v_sin_f32_near, "v_sin_f32 %[d], %[a]", f32(as_f32(d) + 0), f32((float)sine(fa, 0) + 0))
ASM(v_cos_f32_near, "v_cos_f32 %[d], %[a]", f32(as_f32(d) + 0), f32((float)sine(fa, 0.25L) + 0))
ASM_F64(first_bits_of_two_over_pi, "v_trig_preop_f64 %[D], 1.0, 0",
        __builtin_floorl(0x1p54L / PI) / 0x1p53L)

B32_OP(v_cvt_i32_f32, "%[a]", (i32)clamped(fa, INT32_MIN, INT32_MAX))
B32_OP(v_cvt_u32_f32, "%[a]", clamped(fa, 0, UINT32_MAX))
B32_OP(v_cvt_i32_f64, "%[A]", (i32)clamped(da, INT32_MIN, INT32_MAX))
B32_OP(v_cvt_u32_f64, "%[A]", clamped(da, 0, UINT32_MAX))
B32_OP(v_cvt_flr_i32_f32, "%[a]", (i32)clamped(__builtin_floor(fa), INT32_MIN, INT32_MAX))
B32_OP(v_cvt_rpi_i32_f32, "%[a]", (i32)clamped(__builtin_floor(fa + 0.5), INT32_MIN, INT32_MAX))
B32_OP(v_cvt_u16_f16, "%[a]", clamped(ha, 0, UINT16_MAX))
B32_OP(v_cvt_i16_f16, "%[a]", (u16)(i32)clamped(ha, INT16_MIN, INT16_MAX))
B32_OP(v_cvt_pk_u16_u32, "%[a], %[b]", halves(limit(b, 0, UINT16_MAX), limit(a, 0, UINT16_MAX)))
B32_OP(v_cvt_pk_i16_i32, "%[a], %[b]",
       halves(limit((i32)b, INT16_MIN, INT16_MAX), limit((i32)a, INT16_MIN, INT16_MAX)))
B32_OP(v_cvt_pknorm_u16_f32, "%[a], 1.0",
       halves(UINT16_MAX, __builtin_rint(clamped(fa, 0, 1) * UINT16_MAX)))
B32_OP(v_cvt_pknorm_i16_f32, "-1.0, %[b]",
       halves((i32)__builtin_rint(clamped(fb, -1, 1) * INT16_MAX), -INT16_MAX))
B32_OP(v_cvt_norm_i16_f16, "%[a]", (u16)(i32)__builtin_rint(clamped(ha, -1, 1) * INT16_MAX))
B32_OP(v_cvt_pk_u8_f32, "%[a], 1, %[c]",
       (c & ~0xff00U) | (u32)__builtin_rint(clamped(fa, 0, 255)) << 8)
B32_OP(v_sat_pk_u8_i16, "%[a]", limit((i16)a, 0, 255) | limit((i32)a >> 16, 0, 255) << 8)
B32_OP(v_pack_b32_f16, "%[a], -%[b] op_sel:[1,0,0]", halves(b ^ 0x8000, a >> 16))
F32_OP(v_cvt_off_f32_i4, "%[a]", ((i32)(a << 28) >> 28) / 16.0F)
F16_OP(v_cvt_pkrtz_f16_f32, "%[a], %[b]", toward_zero(fa))
#ifndef __gfx90a__
ASM_F32(v_cvt_f32_fp8, "v_cvt_f32_fp8_sdwa %[d], %[a] src0_sel:BYTE_2", float8((u8)(a >> 16), 3))
F32_OP(v_cvt_f32_bf8, "%[a]", float8((u8)a, 2))
ASM(v_cvt_pk_f32_fp8, "v_cvt_pk_f32_fp8_sdwa %[D], %[a] src0_sel:WORD_1", f32(as_f32(D >> 32)),
    f32(float8(a >> 24, 3)))
B32_OP(v_cvt_pk_fp8_f32, "%[a], %[b]",
       halves(old >> 16, nearest_float8(fa, 3) | nearest_float8(fb, 3) << 8))
B32_OP(v_cvt_pk_bf8_f32, "%[a], %[b] op_sel:[0,0,1]",
       halves(nearest_float8(fa, 2) | nearest_float8(fb, 2) << 8, old))
/* 1.0625 is midway between the codes 0x40 and 0x41. */
ASM32(v_cvt_sr_fp8_f32,
      "v_mov_b32 v40, 0x3f880000\n v_cvt_sr_fp8_f32 %[d], v40, %[b] op_sel:[0,0,1,0]",
      (old & ~0xff00U) | (0x40 + (b >> 31)) << 8)
#endif

/* A direction is longest in z if it can be, and else in y. */
#define ON_CUBE(x, y, z)                                                                      \
    (__builtin_fabsf(fc) >= __builtin_fabsf(fa) && __builtin_fabsf(fc) >= __builtin_fabsf(fb) \
         ? (z)                                                                                \
     : __builtin_fabsf(fb) >= __builtin_fabsf(fa) ? (y)                                       \
                                                  : (x))
#define CUBE(part, ...) \
    ASM_F32(v_cube##part, "v_cube" #part "_f32 %[d], %[a], %[b], %[c]", ON_CUBE(__VA_ARGS__))
CUBE(id, fa < 0, 2 + (fb < 0), 4 + (fc < 0))
CUBE(sc, fa < 0 ? fc : -fc, fa, fc < 0 ? -fa : fa)
CUBE(tc, -fb, fb < 0 ? -fc : fc, -fb)
CUBE(ma, fa + fa, fb + fb, fc + fc)

/* The low ten bits of MODE: rounding, denormals, whether CLAMP clears a NaN, and IEEE mode. */
#define IN_MODE(mode, text)                                \
    "s_setreg_imm32_b32 hwreg(1, 0, 10), " #mode "\n" text \
    "\n s_setreg_imm32_b32 hwreg(1, 0, 10), 0x3f0"
#define PRODUCT ((double)fa * fb)
#define MULTIPLY "v_mul_f32 %[d], %[a], %[b]"

ASM_F32(round_up, IN_MODE(0x3f1, MULTIPLY), rounded_up(PRODUCT))
ASM_F32(round_down, IN_MODE(0x3f2, MULTIPLY), -rounded_up(-PRODUCT))
ASM_F16(round_half_to_zero, IN_MODE(0x3fc, "v_cvt_f16_f32 %[d], %[a]"), toward_zero(fa))
ASM_F32(rndne_in_any_mode, IN_MODE(0x3f1, "v_rndne_f32 %[d], %[a]"), __builtin_rintf(fa))
ASM_F32(mode_from_a_register,
        IN_MODE(0x3f0, "s_mov_b32 s40, 1\n s_setreg_b32 hwreg(1, 0, 2), s40\n" MULTIPLY),
        rounded_up(PRODUCT))
ASM_F32(flush_inputs, IN_MODE(0x3e0, MULTIPLY), flushed(fa) * flushed(fb))
ASM_F32(flush_outputs, IN_MODE(0x3d0, MULTIPLY), flushed(PRODUCT))
ASM_F16(flush_halves, IN_MODE(0x330, "v_mul_f16 %[d], %[a], %[b]"),
        flushed16(flushed16(ha) * flushed16(hb)))
ASM_F64(flush_doubles, IN_MODE(0x330, "v_mul_f64 %[D], %[A], 1.0"),
        __builtin_issubnormal(da) ? da * 0 : da)
ASM_F32(output_scale, IN_MODE(0x1c0, "v_add_f32 %[d], %[a], 1.0 mul:4"), (fa + 1) * 4)
ASM_F32(no_output_scale_in_ieee_mode, "v_add_f32 %[d], %[a], 1.0 mul:4", fa + 1)
ASM_F32(clamp, MULTIPLY " clamp", clamped((float)PRODUCT, 0, 1))
ASM_F64(clamp_double, "v_add_f64 %[D], %[A], %[B] clamp", clamped(da + db, 0, 1))
