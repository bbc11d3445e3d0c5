// Chains that compilers give only by chance. The machine function `host` has `left` inlined twice,
// and `right` and `quiet` once; `quiet` has no hooks.
#include "analyzer/resolve/inlining.h"
#include "tests/unit/unit.h"

#define FRAME(instance, symbol, line)                                                              \
    ((struct inline_frame){instance, symbol, .source = {"app.c", line}})
#define HOST FRAME(1, "host", 10)
#define LEFT FRAME(2, "left", 20)
#define LEFT_AGAIN FRAME(3, "left", 20)
#define RIGHT FRAME(4, "right", 30)
#define QUIET FRAME(5, "quiet", 40)

#define PLACE(...)                                                                                 \
    ((struct place){.frames = (struct inline_frame[]){__VA_ARGS__},                                \
                    .frame_count = COUNT_OF(((struct inline_frame[]){__VA_ARGS__}))})

static enum standing standing(struct place parent, struct place call, uint32_t level)
{
    struct resolver resolver = {.places.items = (struct place[]){parent, call}};
    struct map known = {0};

    for (uint64_t instance = LEFT.instance; instance <= RIGHT.instance; instance++)
        *map_slot(&resolver.instrumented, 0, instance) = 0;

    enum standing result = inlining_standing(&resolver, &known, (struct origin){1, level}, 0);

    map_free(&known);
    map_free(&resolver.instrumented);
    return result;
}

UNIT_TEST(a_parent_outside_the_chain_is_dead)
{
    assert_int_equal(standing(PLACE(LEFT, HOST), PLACE(HOST), 0), STANDING_DEAD);
    assert_int_equal(standing(PLACE(LEFT, HOST), PLACE(LEFT_AGAIN, HOST), 1), STANDING_DEAD);
    assert_int_equal(standing(PLACE(HOST), PLACE(QUIET, HOST), 0), STANDING_CALLER);
}

UNIT_TEST(any_instance_of_the_parent_keeps_it_alive)
{
    assert_int_equal(standing(PLACE(LEFT, HOST), PLACE(LEFT, HOST), 0), STANDING_CALLER);
    assert_int_equal(standing(PLACE(LEFT, HOST), PLACE(LEFT_AGAIN, HOST), 0), STANDING_CALLER);
}

UNIT_TEST(doubtful_chains_prove_nothing)
{
    struct place no_lines = {0};

    assert_int_equal(standing(PLACE(LEFT, HOST), no_lines, 0), STANDING_UNKNOWN);
    assert_int_equal(standing(PLACE(LEFT, HOST), PLACE(FRAME(9, "qsort", 5)), 0), STANDING_UNKNOWN);
    assert_int_equal(standing(PLACE(LEFT, HOST), PLACE(FRAME(1, "host", 0)), 0), STANDING_UNKNOWN);
    // A call that `left` and `right` share, credited to `right`, must not move to `host`.
    assert_int_equal(standing(PLACE(HOST), PLACE(RIGHT, HOST), 0), STANDING_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parent_outside_the_chain_is_dead),
        cmocka_unit_test(any_instance_of_the_parent_keeps_it_alive),
        cmocka_unit_test(doubtful_chains_prove_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
