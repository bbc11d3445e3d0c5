#include "tests/unit/unit.h"

#include "nearest_name.h"
#include "typed.h"

enum { MEGABYTE = 1 << 20 };

#define REFUSED UINT64_MAX

static uint64_t time_of(const char *text)
{
    uint64_t nanoseconds;

    return typed_amount(text, TYPED_TIME, 0, &nanoseconds) ? nanoseconds : REFUSED;
}

static uint64_t whole_of(const char *text, enum typed_dimension dimension)
{
    uint64_t number;

    return typed_whole(text, dimension, dimension == TYPED_BYTES ? MEGABYTE : 1, &number) ? number
                                                                                          : REFUSED;
}

UNIT_TEST(a_time_means_the_same_however_it_is_spelt)
{
    static const char *const same[] = {
        "10ms",    "10 ms",      " 10\tMS\r\n", "0.01s",           ".01 Sec",
        "10000µs", "10000 usec", "10.000ms",    "10 milliseconds", "10000000ns"};
    static const char *const bad[] = {"",     "ms",    "10",   "-10ms",       "1,5ms",
                                      "10 k", "10mss", "1e3s", "99999999999h"};

    for (size_t i = 0; i < sizeof same / sizeof *same; i++)
        assert_int_equal(time_of(same[i]), 10000000);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(time_of(bad[i]), REFUSED);
    assert_int_equal(time_of("1.5 Hours"), 5400000000000);
    assert_int_equal(time_of("2 min"), time_of("120s"));
    assert_int_equal(time_of("0"), 0);
}

UNIT_TEST(a_count_takes_a_unit_or_groups_of_digits)
{
    static const char *const same[] = {"4000", " 4000\r", "4k", "4 K", "4,000", "4_000", "0.004M"};
    static const char *const bad[] = {
        "",         "k",    "4.000",  "4,00",  "4,0000",
        "4000,000", ",400", "4,000,", "4.5",   "4,000k",
        "0.0001k",  "4 MB", "-4",     "4 000", "99999999999999999999"};

    for (size_t i = 0; i < sizeof same / sizeof *same; i++)
        assert_int_equal(whole_of(same[i], TYPED_COUNT), 4000);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(whole_of(bad[i], TYPED_COUNT), REFUSED);
    assert_int_equal(whole_of("12,345,678", TYPED_COUNT), 12345678);
    assert_int_equal(whole_of("1.5kHz", TYPED_RATE), 1500);
    assert_int_equal(whole_of("99 Hz", TYPED_RATE), 99);
}

UNIT_TEST(a_size_is_a_whole_number_of_megabytes)
{
    assert_int_equal(whole_of("64", TYPED_BYTES), 64);
    assert_int_equal(whole_of("64 MiB", TYPED_BYTES), 64);
    assert_int_equal(whole_of("1.5gb", TYPED_BYTES), 1536);
    assert_int_equal(whole_of("2048k", TYPED_BYTES), 2);
    assert_int_equal(whole_of("4k", TYPED_BYTES), REFUSED);
}

static const char *meant_by(const char *text)
{
    static const char *const names[] = {"clock",  "locks",        "time",   "timeline",
                                        "output", "timeline-min", "format", "hz"};
    struct nearest_name nearest = nearest_name_to(text);

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        nearest_name_consider(&nearest, names[i]);
    return nearest.name != NULL ? nearest.name : "";
}

UNIT_TEST(each_kind_of_slip_leads_to_the_name)
{
    static const char *const slips[][2] = {{"tiem", "time"},
                                           {"ouput", "output"},
                                           {"formatt", "format"},
                                           {"firmat", "format"},
                                           {" HZ ", "hz"},
                                           {"TIMELINE_MN", "timeline-min"},
                                           {"time-line", "timeline"},
                                           {"out", "output"},
                                           {"output_file", "output"},
                                           {"lock", "locks"},
                                           {"timelineee", "timeline"}};

    for (size_t i = 0; i < sizeof slips / sizeof *slips; i++)
        assert_string_equal(meant_by(slips[i][0]), slips[i][1]);
}

UNIT_TEST(another_word_leads_to_none)
{
    static const char *const words[] = {"", "t", "cc", "home", "prefix", "timestamps"};
    char longest[2 * NEAREST_LONGEST] = "time";

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        assert_string_equal(meant_by(words[i]), "");
    for (size_t size = 4; size < sizeof longest - 1; size++)
        longest[size] = 'x';
    assert_string_equal(meant_by(longest), "");
    assert_int_equal(nearest_score(longest, NEAREST_LONGEST, longest), NEAREST_PART);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_means_the_same_however_it_is_spelt),
        cmocka_unit_test(a_count_takes_a_unit_or_groups_of_digits),
        cmocka_unit_test(a_size_is_a_whole_number_of_megabytes),
        cmocka_unit_test(each_kind_of_slip_leads_to_the_name),
        cmocka_unit_test(another_word_leads_to_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
