#include "analysis/sizing/curve.h"
#include "unit.h"

static int64_t extrapolate(int64_t at_128, int64_t at_256, int64_t n)
{
    const struct curve curve = curve_fit((struct curve_point[]){{128, at_128}, {256, at_256}}, 2);

    return curve_at(&curve, n);
}

static void two_points_show_a_square(void **state)
{
    (void)state;
    assert_int_equal(extrapolate(128 * 128L, 256 * 256L, 4096), 4096 * 4096L);
    assert_in_range(extrapolate(129 * 129L, 257 * 257L, 4096), 4096 * 4096L, 4097 * 4097L);
}

static void a_shifted_length_stays_a_line(void **state)
{
    (void)state;
    assert_int_equal(extrapolate(127 * 100L, 255 * 100L, 4096), 4095 * 100L);
}

static void a_jump_is_no_square(void **state)
{
    (void)state;
    assert_int_equal(extrapolate(1000, 9000, 384), 17000);
    assert_int_equal(extrapolate(512, 2048, 384), 3584);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_points_show_a_square),
        cmocka_unit_test(a_shifted_length_stays_a_line),
        cmocka_unit_test(a_jump_is_no_square),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
