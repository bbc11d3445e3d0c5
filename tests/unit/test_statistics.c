#include "analyzer/diff/statistics.h"
#include "tests/unit/unit.h"

#include <math.h>

// cmocka's assert_float_equal takes NaN for equal to anything.
#define assert_near(value, expected, within) assert_true(fabs((value) - (expected)) <= (within))

// Two-sided critical values, as in any table of the t distribution.
UNIT_TEST(tails_agree_with_the_tables)
{
    static const struct {
        size_t freedom;
        double t, tail;
    } points[] = {{1, 12.706, 0.05}, {2, 9.925, 0.01},  {3, 3.182, 0.05},    {8, 5.041, 0.001},
                  {9, 3.250, 0.01},  {30, 2.042, 0.05}, {120, 3.373, 0.001}, {5, 0, 1}};

    for (size_t index = 0; index < sizeof points / sizeof *points; index++)
        assert_near(student_tail(points[index].t, points[index].freedom) / points[index].tail, 1,
                    0.005);
}

UNIT_TEST(equal_values_have_no_scatter)
{
    struct moments moments = {0};

    for (size_t count = 1; count <= 7; count++)
        moments_add(&moments, 0.1, count);
    assert_true(moments.squares == 0);
    assert_true(two_sample_p_value(1e-9, 0, 3, 4) == 0);
    assert_true(two_sample_p_value(0, 0, 3, 4) == 1);
}

// Of {1, 2, 3} against {5, 6, 7}: t is 4.899, with 4 degrees of freedom.
UNIT_TEST(two_samples)
{
    assert_near(two_sample_p_value(4, 4, 3, 3), 0.00805, 0.00001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tails_agree_with_the_tables),
        cmocka_unit_test(equal_values_have_no_scatter),
        cmocka_unit_test(two_samples),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
