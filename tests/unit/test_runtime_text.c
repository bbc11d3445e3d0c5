#include "tests/unit/unit.h"

#include "runtime/os/seccomp.c"
#include "runtime/os/system.c"
#include "runtime/os/text.c"

static struct text text;

UNIT_TEST(numbers_are_written_whole)
{
    text_set(&text, "");
    text_add_decimal(&text, 0);
    text_add(&text, " ");
    text_add_decimal(&text, UINT64_MAX);
    text_add(&text, " ");
    text_add_hex(&text, 0xabc, 16);
    text_add(&text, " ");
    text_add_hex(&text, UINT64_MAX, 1);
    assert_string_equal(text.data, "0 18446744073709551615 0000000000000abc ffffffffffffffff");
}

UNIT_TEST(overflow_is_remembered_until_a_cut)
{
    text_set(&text, "");
    for (size_t i = 0; i < sizeof text.data - 1; i++)
        text_add(&text, "x");
    assert_false(text.overflowed);
    text_add(&text, "y");
    text_add(&text, "");
    assert_true(text.overflowed);
    assert_int_equal(strlen(text.data), sizeof text.data - 1);
    text_cut(&text, 2);
    assert_false(text.overflowed);
    assert_string_equal(text.data, "xx");
}

UNIT_TEST(numbers_are_parsed_only_if_they_fit)
{
    uint64_t value;

    assert_string_equal(string_parse_number("18446744073709551615a", 10, &value), "a");
    assert_int_equal(value, UINT64_MAX);
    assert_string_equal(string_parse_number("0f9:", 16, &value), ":");
    assert_int_equal(value, 0xf9);
    assert_null(string_parse_number("18446744073709551616", 10, &value));
    assert_null(string_parse_number("10000000000000000", 16, &value));
    assert_null(string_parse_number("", 10, &value));
    assert_null(string_parse_number("-1", 10, &value));
}

UNIT_TEST(strings_are_compared_and_split)
{
    assert_string_equal(string_after("trace.bin", "trace"), ".bin");
    assert_null(string_after("tra", "trace"));
    assert_true(string_equals("", ""));
    assert_false(string_equals("ab", "a") || string_equals("a", "ab"));
    assert_string_equal(string_file_name("/a/b.c"), "b.c");
    assert_string_equal(string_file_name("b.c"), "b.c");
    assert_string_equal(string_file_name("a/"), "");
    assert_string_equal(string_for_error(-ENOENT), "No such file or directory");
    assert_string_equal(string_for_error(-4000), "Unknown error");
}

UNIT_TEST(a_part_of_a_warning_is_printable_and_leaves_room)
{
    static char part[8192];

    text_set(&text, "");
    add_printable(&text, "a\n\033\xff");
    assert_string_equal(text.data, "a\\x0a\\x1b\\xff");
    add_printable(&text, memset(part, '\n', sizeof part - 1));
    assert_in_range(text.size, 1000, 1100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_whole),
        cmocka_unit_test(overflow_is_remembered_until_a_cut),
        cmocka_unit_test(numbers_are_parsed_only_if_they_fit),
        cmocka_unit_test(strings_are_compared_and_split),
        cmocka_unit_test(a_part_of_a_warning_is_printable_and_leaves_room),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
