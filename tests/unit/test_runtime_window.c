#include "tests/unit/unit.h"

#include <stdlib.h>

#include "runtime/record/node_map.c"

__thread struct hot hot;

void *arena_allocate(struct arena *arena, size_t size)
{
    (void)arena, (void)size;
    return NULL;
}

UNIT_TEST(a_new_window_holds_one_distance)
{
    struct window window = {0};

    assert_false(window_holds(window, 0));
    window_widen(&window, 48);
    assert_true(window_holds(window, 48));
    assert_false(window_holds(window, 47) || window_holds(window, 49));
}

UNIT_TEST(a_window_reaches_across_zero)
{
    struct window window = {0};

    window_widen(&window, 16);
    window_widen(&window, -32);
    assert_true(window_holds(window, -32) && window_holds(window, 0) && window_holds(window, 16));
    assert_false(window_holds(window, -33) || window_holds(window, 17));
}

UNIT_TEST(a_distance_from_another_stack_starts_afresh)
{
    for (intptr_t far = -WIDEST_WINDOW * 2; far <= WIDEST_WINDOW * 2; far += WIDEST_WINDOW * 4) {
        struct window window = {64, 1};

        window_widen(&window, far);
        assert_true(window_holds(window, far));
        assert_int_equal(window.span, 1);
    }
}

UNIT_TEST(a_sinking_stack_widens_it_only_a_few_times)
{
    struct window window = {0};
    int widenings = 0;

    for (uintptr_t distance = 16; distance < WIDEST_WINDOW; distance += 16) {
        widenings += !window_holds(window, distance);
        window_widen(&window, distance);
    }
    assert_in_range(widenings, 2, 20);
}

UNIT_TEST(any_distance_is_held_and_the_span_is_bounded)
{
    struct window window = {0};

    srandom(1);
    for (int i = 0; i < 100000; i++) {
        long range = 1L << random() % 31;
        uintptr_t distance = random() % range - range / 2;

        window_widen(&window, distance);
        assert_true(window_holds(window, distance));
        assert_in_range(window.span, 1, 2 * WIDEST_WINDOW);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_window_holds_one_distance),
        cmocka_unit_test(a_window_reaches_across_zero),
        cmocka_unit_test(a_distance_from_another_stack_starts_afresh),
        cmocka_unit_test(a_sinking_stack_widens_it_only_a_few_times),
        cmocka_unit_test(any_distance_is_held_and_the_span_is_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
