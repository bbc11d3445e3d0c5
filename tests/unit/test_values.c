#include "analyzer/base/values.h"
#include "tests/unit/unit.h"

#include <string.h>

#define WHOLE TRACE_VALUE_WHOLE
#define assert_shown(form, bytes, expected)                                                        \
    assert_string_equal(shown(form, bytes, sizeof(bytes) - 1), expected)

static struct sample {
    struct trace_signature head;
    struct trace_parameter parameters[2];
    struct trace_enumerator enumerators[4];
    char texts[16];
} sample;

static struct writer out;

static uint16_t text_at(size_t offset)
{
    return (uint16_t)(offsetof(struct sample, texts) + offset);
}

// The second argument is always a C string.
static void describe(enum trace_type type, uint8_t size)
{
    sample = (struct sample){
        .head = {.size = sizeof sample, .argument_count = 2},
        .parameters = {{.type = type, .size = size, .name = text_at(0)},
                       {.type = TRACE_TYPE_C_STRING, .size = 8, .name = text_at(3)}},
        .texts = "id\0s\0A\0B\0C\0D",
    };
}

static void describe_enum(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth)
{
    const uint64_t values[] = {first, second, third, fourth};

    describe(TRACE_TYPE_SIGNED, 1);
    sample.parameters[0].enumerators = offsetof(struct sample, enumerators);
    sample.parameters[0].enumerator_count = COUNT_OF(values);
    for (size_t index = 0; index < COUNT_OF(values); index++)
        sample.enumerators[index] =
            (struct trace_enumerator){values[index], .name = text_at(5 + 2 * index)};
}

static struct value recorded(uint8_t form, const void *bytes, size_t size)
{
    static uint8_t record[2 + UINT8_MAX];

    assert_true(signature_check(&sample.head, sizeof sample));
    record[0] = form;
    record[1] = (uint8_t)size;
    memcpy(record + 2, bytes, size);
    return value_of_parameter(&sample.head, 0, record, 2 + size);
}

static const char *shown(uint8_t form, const void *bytes, size_t size)
{
    struct value value = recorded(form, bytes, size);

    writer_cut(&out, 0);
    write_value(&out, &value);
    return writer_text(&out);
}

static const char *listed(const char *bytes, size_t size)
{
    writer_cut(&out, 0);
    write_arguments(&out, &sample.head, bytes, size);
    return writer_text(&out);
}

UNIT_TEST(integers_of_each_size)
{
    describe(TRACE_TYPE_SIGNED, 2);
    assert_shown(WHOLE, "\x00\x80", "-32768");
    describe(TRACE_TYPE_UNSIGNED, 2);
    assert_shown(WHOLE, "\x00\x80", "32768");
    describe(TRACE_TYPE_SIGNED, 16);
    assert_shown(WHOLE, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x80",
                 "-170141183460469231731687303715884105728");
}

UNIT_TEST(characters_and_bools)
{
    describe(TRACE_TYPE_SIGNED, 1);
    sample.parameters[0].flags = TRACE_PARAMETER_CHARACTER;
    assert_shown(WHOLE, "a", "97 'a'");
    assert_shown(WHOLE, "'", "39 '\\''");
    assert_shown(WHOLE, "\0", "0 '\\000'");
    assert_shown(WHOLE, "\xff", "-1 '\\377'");
    describe(TRACE_TYPE_BOOL, 1);
    assert_shown(WHOLE, "\x01", "true");
    assert_shown(WHOLE, "\xfe", "false");
}

UNIT_TEST(enums_by_name_by_flags_or_by_number)
{
    describe_enum(0, 1, 2, 0xfd);
    assert_shown(WHOLE, "\xfd", "D");
    assert_shown(WHOLE, "\x03", "3");
    describe_enum(1, 2, 4, 7);
    assert_shown(WHOLE, "\x05", "A|C");
    assert_shown(WHOLE, "\x07", "D");
    assert_shown(WHOLE, "\x09", "9");
    assert_shown(WHOLE, "\x00", "0");
    describe_enum(1, 2, 3, 4);
    assert_shown(WHOLE, "\x05", "5");
}

UNIT_TEST(floats_in_their_shortest_form)
{
    static const struct {
        double number;
        const char *text;
    } doubles[] = {{0.1, "0.1"},       {0.1 + 0.2, "0.30000000000000004"},
                   {1500, "1500"},     {1e300, "1e+300"},
                   {5e-324, "5e-324"}, {-0.0, "-0"}};

    describe(TRACE_TYPE_FLOAT, 8);
    for (size_t index = 0; index < COUNT_OF(doubles); index++)
        assert_string_equal(shown(WHOLE, &doubles[index].number, 8), doubles[index].text);
    describe(TRACE_TYPE_FLOAT, 4);
    assert_string_equal(shown(WHOLE, &(float){0.1F}, 4), "0.1");
    assert_shown(WHOLE, "\x00\x00\x80\xff", "-inf");
    assert_shown(WHOLE, "\x00\x00\xc0\xff", "nan");
    describe(TRACE_TYPE_FLOAT, 10);
    assert_shown(WHOLE, "\0\0\0\0\0\0\0\xc0\xff\xbf", "-1.5");
    assert_shown(WHOLE, "\0\0\0\0\0\0\0\x80\xff\x7f", "inf");
}

UNIT_TEST(pointers_and_bad_addresses)
{
    describe(TRACE_TYPE_POINTER, 8);
    assert_shown(WHOLE, "\x30\x12\0\0\0\0\0\0", "0x1230");
    assert_shown(WHOLE, "\0\0\0\0\0\0\0\0", "NULL");
    describe(TRACE_TYPE_C_STRING, 8);
    assert_shown(TRACE_VALUE_BAD_ADDRESS, "\x10\0\0\0\0\0\0\0", "0x10 (unreadable)");
    assert_shown(TRACE_VALUE_BAD_ADDRESS, "\0\0\0\0\0\0\0\0", "NULL");
}

UNIT_TEST(strings_are_quoted_and_escaped)
{
    describe(TRACE_TYPE_ADDRESS_AND_SIZE, 16);
    assert_shown(WHOLE, "", "\"\"");
    assert_shown(WHOLE, "a\"\\\n\0\x1b'", "\"a\\\"\\\\\\n\\000\\033'\"");
    assert_shown(WHOLE, "\xc3\xa9\xf0\x9f\x99\x82", "\"\xc3\xa9\xf0\x9f\x99\x82\"");
    assert_shown(WHOLE, "\xc2\x9b\xed\xa0\x80\xc3", "\"\\302\\233\\355\\240\\200\\303\"");
    assert_shown(TRACE_VALUE_CUT, "ab\xe2\x82", "\"ab\"...");
}

UNIT_TEST(a_value_that_does_not_suit_its_type_is_unknown)
{
    describe(TRACE_TYPE_SIGNED, 4);
    assert_shown(TRACE_VALUE_UNKNOWN, "", "?");
    assert_shown(WHOLE, "ab", "?");
    assert_shown(TRACE_VALUE_CUT, "abcd", "?");
    assert_shown(TRACE_VALUE_BAD_ADDRESS, "abcd", "?");
    assert_shown(9, "abcd", "?");
    describe(TRACE_TYPE_SIGNED, 17);
    assert_shown(WHOLE, "0123456789abcdefg", "?");
    describe(200, 1);
    assert_shown(WHOLE, "a", "?");
}

UNIT_TEST(a_list_ends_where_its_bytes_do)
{
    describe(TRACE_TYPE_UNSIGNED, 1);
    assert_string_equal(listed("\1\1\5\0\0\0\0\0\1\1x", 11), "id=5, s=\"x\"");
    assert_string_equal(listed("\1\1\5\0\0\0\0\0\1\2x", 11), "id=5, s=?");
    sample.head.has_more_arguments = 1;
    assert_string_equal(listed(NULL, 0), "id=?, s=?, ...");
    sample.head.argument_count = 0;
    assert_string_equal(listed(NULL, 0), "...");
}

UNIT_TEST(only_numbers_have_a_number)
{
    long double number;

    describe(TRACE_TYPE_SIGNED, 1);
    struct value value = recorded(WHOLE, "\xfe", 1);

    assert_true(value_number(&value, &number) && number == -2);
    value = recorded(TRACE_VALUE_UNKNOWN, "", 0);
    assert_false(value_number(&value, &number));
    describe(TRACE_TYPE_C_STRING, 8);
    value = recorded(WHOLE, "12345678", 8);
    assert_false(value_number(&value, &number));
}

UNIT_TEST(a_signature_must_hold_what_it_names)
{
    describe_enum(0, 1, 2, 3);
    assert_false(signature_check(&sample.head, sizeof sample - 1));
    sample.enumerators[3].name = sizeof sample;
    assert_false(signature_check(&sample.head, sizeof sample));
    describe_enum(0, 1, 2, 3);
    sample.parameters[0].enumerator_count = 6;
    assert_false(signature_check(&sample.head, sizeof sample));
    describe(TRACE_TYPE_BOOL, 1);
    memset(sample.texts, 'x', sizeof sample.texts);
    assert_false(signature_check(&sample.head, sizeof sample));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_of_each_size),
        cmocka_unit_test(characters_and_bools),
        cmocka_unit_test(enums_by_name_by_flags_or_by_number),
        cmocka_unit_test(floats_in_their_shortest_form),
        cmocka_unit_test(pointers_and_bad_addresses),
        cmocka_unit_test(strings_are_quoted_and_escaped),
        cmocka_unit_test(a_value_that_does_not_suit_its_type_is_unknown),
        cmocka_unit_test(a_list_ends_where_its_bytes_do),
        cmocka_unit_test(only_numbers_have_a_number),
        cmocka_unit_test(a_signature_must_hold_what_it_names),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    writer_finish(&out);
    return failures;
}
