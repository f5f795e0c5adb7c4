#include "base/compiler.h"
#include "lib/api.h"

#include <string.h>

enum {
    HALF_INFINITY = 0x7c00,
    HALF_QUIET = 0x0200,
    HALF_FRACTION = 0x03ff,
    SINGLE_INFINITY = 0x7f800000,
    SINGLE_QUIET = 0x00400000,
    EXTRA_FRACTION_BITS = 13,
    /* As bits of a float: the difference of the exponents' biases, and the least normal half. */
    REBIAS = 112 << 23,
    LEAST_NORMAL = 113 << 23,
};

static uint32_t bits_of(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

float api___gnu_h2f_ieee(uint16_t half)
{
    uint32_t magnitude = half & 0x7fffU;
    uint32_t bits = (magnitude << EXTRA_FRACTION_BITS) + REBIAS;
    if (magnitude >= HALF_INFINITY)
        bits |= SINGLE_INFINITY | (magnitude > HALF_INFINITY ? SINGLE_QUIET : 0U);
    else if (magnitude <= HALF_FRACTION)
        bits = bits_of((float)magnitude * 0x1p-24F);
    bits |= (uint32_t)(half & 0x8000U) << 16;

    float single = 0;
    memcpy(&single, &bits, sizeof(single));
    return single;
}

/* To nearest, ties to even. */
static uint32_t shift_rounding(uint32_t value, uint32_t shift)
{
    return shift > 24 ? 0 : (value + (1U << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

uint16_t api___gnu_f2h_ieee(float single)
{
    uint32_t magnitude = bits_of(single) & 0x7fffffffU;
    uint32_t half = 0;
    if (magnitude > SINGLE_INFINITY)
        half = HALF_INFINITY | HALF_QUIET | (magnitude >> EXTRA_FRACTION_BITS & HALF_FRACTION);
    else if (magnitude < LEAST_NORMAL)
        half = shift_rounding((magnitude & 0x7fffffU) | 0x800000U, 126 - (magnitude >> 23));
    else
        half = (uint32_t)min_u64(shift_rounding(magnitude - REBIAS, EXTRA_FRACTION_BITS),
                                 HALF_INFINITY);
    return (uint16_t)(half | (bits_of(single) >> 16 & 0x8000U));
}
