#include "tests/unit/unit.h"

#include "runtime/run/snapshot_turns.c"

enum { MS = 1000000, INTERVAL = 20 * MS };

static uint64_t now_ms;
static struct trace_control counter;

uint64_t clock_read_ns(clockid_t clock)
{
    (void)clock;
    return now_ms * MS;
}

static uint64_t claim_at(uint64_t ms)
{
    now_ms = ms;
    return snapshot_claim_turn(&counter, INTERVAL);
}

static uint64_t begin_first_turn(void)
{
    counter = (struct trace_control){0};
    assert_int_equal(claim_at(100), 0);
    assert_int_equal(claim_at(119), 0);
    return claim_at(120);
}

UNIT_TEST(turns_come_at_the_interval)
{
    uint64_t began = begin_first_turn();

    now_ms = 121;
    snapshot_end_turn(&counter, INTERVAL, began);
    assert_int_equal(snapshot_next_turn(&counter, INTERVAL), 140 * MS);
    assert_int_equal(claim_at(139), 0);
    assert_int_equal(claim_at(140), 140 * MS);
}

UNIT_TEST(a_slow_taker_is_not_overtaken)
{
    uint64_t began = begin_first_turn();

    assert_int_equal(claim_at(220), 0);
    assert_int_equal(snapshot_next_turn(&counter, INTERVAL), 240 * MS);
    snapshot_end_turn(&counter, INTERVAL, began);
    assert_int_equal(claim_at(319), 0);
    assert_int_equal(claim_at(320), 320 * MS);
}

UNIT_TEST(a_taker_that_was_killed_loses_its_turn)
{
    begin_first_turn();
    assert_int_equal(claim_at(1120), 1120 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_come_at_the_interval),
        cmocka_unit_test(a_slow_taker_is_not_overtaken),
        cmocka_unit_test(a_taker_that_was_killed_loses_its_turn),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
