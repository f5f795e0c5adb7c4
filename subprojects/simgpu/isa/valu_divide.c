/*
 * The steps of a correctly rounded division. Compiled code scales both operands away from the ends
 * of the exponent range (div_scale), refines a reciprocal with FMAs, undoes the scaling in the last
 * one (div_fmas), and handles zeros, infinities and NaNs (div_fixup).
 *
 * Both precisions are worked in double, which holds every scaled f32 exactly.
 */
#include "valu.h"

struct format {
    int bias;
    int precision;
    int widest_gap; /* between exponents, beyond which the quotient is scaled too */
    double scale;
};

static const struct format single_format = {127, 24, 96, 0x1p64};
static const struct format double_format = {1023, 53, 768, 0x1p128};

/* As encoded in the given format, so 0 for a denormal. */
ALWAYS_INLINE int exponent_in(const struct format *format, double value)
{
    int exponent = (int)(f64_bits(value) >> 52 & 0x7ff) - 1023 + format->bias;
    return MIN(MAX(exponent, 0), 2 * format->bias + 1);
}

/* `value` is one of the other two. The flag says that the quotient will need scaling back. */
ALWAYS_INLINE double scale(const struct format *format, double value, double denominator,
                           double numerator, uint32_t *out_flag)
{
    int below = exponent_in(format, denominator);
    int above = exponent_in(format, numerator);
    bool is_denominator = f64_bits(value) == f64_bits(denominator);
    bool huge_quotient = above - below >= format->widest_gap;
    bool tiny_quotient = below - above >= format->widest_gap;
    *out_flag = flag(huge_quotient || tiny_quotient);
    if (denominator == 0 || numerator == 0)
        return -NAN;
    if (huge_quotient)
        return is_denominator ? value * format->scale : value;
    if (below >= 2 * format->bias - 1)
        return is_denominator || !tiny_quotient ? value / format->scale : value;
    if (tiny_quotient)
        return is_denominator ? value : value * format->scale;
    return below == 0 || above <= format->precision ? value * format->scale : value;
}

/*
 * Scaling down may make the result denormal, and it must still be rounded only once. So the part
 * that the FMA rounded off goes along as a sticky bit. It is exact when c is close to the result,
 * as it is in a division.
 */
ALWAYS_INLINE long double scaled_fma(const struct format *format, double a, double b, double c)
{
    double sum = fma(a, b, c);
    double error = fma(a, b, c - sum);
    long double exact = sum;
    if (error != 0 && isfinite(error))
        exact += copysign(sum, error) * 0x1p-60L;
    return fabs(c) >= 2 ? exact * format->scale : exact / format->scale;
}

ALWAYS_INLINE double fix_up(const struct format *format, double quotient, double denominator,
                            double numerator)
{
    double sign =
        f64_from_bits((f64_bits(denominator) ^ f64_bits(numerator)) & ~(uint64_t)INT64_MAX);
    if (isnan(numerator))
        return numerator + numerator;
    if (denominator == 0 || numerator == 0 || !isfinite(denominator) || isinf(numerator))
        return numerator / denominator;
    if (exponent_in(format, denominator) - exponent_in(format, numerator) >=
        format->bias + format->precision)
        return sign;
    return copysign(isfinite(quotient) ? quotient : INFINITY, sign);
}

F32_KERNEL(scale_f32, scale(&single_format, a, b, c, &d[FLAGS + i]))
F64_KERNEL(scale_f64, scale(&double_format, a, b, c, &d[FLAGS + i]))
F32_KERNEL(fmas_f32, d[FLAGS + i] ? (float)scaled_fma(&single_format, a, b, c) : fmaf(a, b, c))
F64_KERNEL(fmas_f64, d[FLAGS + i] ? (double)scaled_fma(&double_format, a, b, c) : fma(a, b, c))
F32_KERNEL(fixup_f32, fix_up(&single_format, a, b, c))
F64_KERNEL(fixup_f64, fix_up(&double_format, a, b, c))

const struct opcode isa_divide_opcodes[] = {
    VOP3(478, "v_div_fixup_f32", fixup_f32, TERNARY(F32)),
    VOP3(479, "v_div_fixup_f64", fixup_f64, TERNARY(F64)),
    VOP3(480, "v_div_scale_f32", scale_f32, TERNARY(F32), .flags = WRITES_MASK),
    VOP3(481, "v_div_scale_f64", scale_f64, TERNARY(F64), .flags = WRITES_MASK),
    VOP3(482, "v_div_fmas_f32", fmas_f32, TERNARY(F32), .flags = READS_MASK | IGNORES_MODE),
    VOP3(483, "v_div_fmas_f64", fmas_f64, TERNARY(F64), .flags = READS_MASK | IGNORES_MODE),
    VOP3(495, "v_div_fixup_legacy_f16", fixup_f32, TERNARY(F16)),
    VOP3(519, "v_div_fixup_f16", fixup_f32, TERNARY(F16), .flags = KEEPS_HALF),
    END_OF_TABLE,
};
