#include "analyzer/base/amount.h"
#include "analyzer/base/intern.h"
#include "analyzer/base/units.h"
#include "analyzer/base/writer.h"
#include "tests/unit/unit.h"

#include <errno.h>

UNIT_TEST(an_array_can_take_its_own_item)
{
    ARRAY(int) numbers = {0};

    array_append(&numbers, 7);
    for (size_t index = 1; index < 100; index++)
        assert_int_equal(array_append(&numbers, array_last(&numbers)), index);
    assert_int_equal(numbers.items[99], 7);
    array_free(&numbers);
}

UNIT_TEST(a_map_keeps_its_keys_as_it_grows)
{
    struct map map = {0};

    assert_int_equal(map_find(&map, 0, 0), MAP_ABSENT);
    for (uint32_t key = 0; key < 10000; key++)
        *map_slot(&map, key % 100, key / 100) = key;
    for (uint32_t key = 0; key < 10000; key++)
        assert_int_equal(map_find(&map, key % 100, key / 100), key);
    assert_int_equal(map_find(&map, 100, 0), MAP_ABSENT);
    assert_int_equal(map.count, 10000);
    map_free(&map);
}

UNIT_TEST(equal_strings_are_one)
{
    struct string_pool pool = {0};
    const char *first = intern(&pool, "name 5");

    for (int number = 0; number < 5000; number++)
        intern_format(&pool, "name %*d", number % 3 * 5000, number);
    assert_ptr_equal(intern_bytes(&pool, "name 55", 6), first);
    assert_ptr_equal(intern_bytes(&pool, "name 5\0\0", 8), first);
    assert_ptr_not_equal(intern(&pool, "name "), first);
    assert_null(intern(&pool, NULL));
    string_pool_free(&pool);
}

UNIT_TEST(amounts_stop_at_the_ends)
{
    assert_int_equal(amount_sum(INT64_MAX, 1), INT64_MAX);
    assert_int_equal(amount_sum(INT64_MIN, -1), INT64_MIN);
    assert_int_equal(amount_difference(0, INT64_MIN), INT64_MAX);
    assert_int_equal(amount_between(0, UINT64_MAX), INT64_MAX);
    assert_int_equal(amount_between(5, 4), 0);
    assert_int_equal(amount_round(1e30), INT64_MAX);
    assert_int_equal(amount_round(-1.5), -2);
}

UNIT_TEST(numbers_are_readable)
{
    assert_string_equal(readable_duration(0).text, "0 ns");
    assert_string_equal(readable_duration(999).text, "999 ns");
    assert_string_equal(readable_duration(9996).text, "10.0 us");
    assert_string_equal(readable_duration(999600).text, "1.00 ms");
    assert_string_equal(readable_duration(123400000000).text, "123 s");
    assert_string_equal(readable_duration(1800000000000).text, "30.0 min");
    assert_string_equal(readable_count(999).text, "999");
    assert_string_equal(readable_count(-123456).text, "-123,456");
    assert_string_equal(readable_count(INT64_MAX).text, "9,223,372,036,854,775,807");
    assert_string_equal(readable_share(1, 0).text, "0.0%");
}

UNIT_TEST(a_writer_builds_text_and_reports_failure)
{
    struct writer text = {0}, closed = writer_to(-1);

    write_integer(&text, INT64_MIN);
    write_spaces(&text, 1);
    write_integer(&text, 0);
    assert_string_equal(writer_text(&text), "-9223372036854775808 0");
    assert_int_equal(writer_finish(&text), 0);
    write_string(&closed, "lost");
    assert_int_equal(writer_finish(&closed), EBADF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_can_take_its_own_item),
        cmocka_unit_test(a_map_keeps_its_keys_as_it_grows),
        cmocka_unit_test(equal_strings_are_one),
        cmocka_unit_test(amounts_stop_at_the_ends),
        cmocka_unit_test(numbers_are_readable),
        cmocka_unit_test(a_writer_builds_text_and_reports_failure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
