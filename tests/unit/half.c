#include "lib/api.h"
#include "tests/test.h"

#include <math.h>

enum {
    INFINITE = 0x7c00,
    SIGN = 0x8000
};

/* By the definition of binary16. For INFINITE it gives 65536, the value that rounding reckons with.
 */
static float value_of(uint32_t half)
{
    int exponent = (int)(half >> 10);
    float fraction = (float)(half & 0x3ff);
    return exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
}

TEST(every_half_widens_exactly_and_comes_back)
{
    for (uint32_t half = 0; half < INFINITE; half++) {
        assert_true(api___gnu_h2f_ieee((uint16_t)half) == value_of(half));
        assert_true(api___gnu_h2f_ieee((uint16_t)(half | SIGN)) == -value_of(half));
        assert_int_equal(api___gnu_f2h_ieee(-value_of(half)), half | SIGN);
    }
    assert_true(api___gnu_h2f_ieee(INFINITE) == INFINITY &&
                isnan(api___gnu_h2f_ieee(INFINITE + 1)));
}

TEST(narrowing_rounds_to_nearest_and_ties_to_even)
{
    for (uint32_t half = 0; half < INFINITE; half++) {
        float tie = (value_of(half) + value_of(half + 1)) / 2;
        assert_int_equal(api___gnu_f2h_ieee(nextafterf(tie, 0)), half);
        assert_int_equal(api___gnu_f2h_ieee(tie), half + half % 2);
        assert_int_equal(api___gnu_f2h_ieee(nextafterf(tie, INFINITY)), half + 1);
    }
    assert_int_equal(api___gnu_f2h_ieee(1e30F), INFINITE);
    assert_int_equal(api___gnu_f2h_ieee(1e-30F), 0);
    assert_true((api___gnu_f2h_ieee(NAN) & ~SIGN) > INFINITE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_widens_exactly_and_comes_back),
        cmocka_unit_test(narrowing_rounds_to_nearest_and_ties_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
