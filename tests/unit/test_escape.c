#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"
#include "tests/unit/unit.h"

#define assert_writes(expected, function, ...)                                                     \
    do {                                                                                           \
        struct writer written = {0};                                                               \
        function(&written, __VA_ARGS__);                                                           \
        assert_string_equal(writer_text(&written), expected);                                      \
        writer_finish(&written);                                                                   \
    } while (0)

UNIT_TEST(only_valid_utf8_passes)
{
    assert_writes("\xc3\xa9\xf0\x9f\x94\xa5", write_visible, "\xc3\xa9\xf0\x9f\x94\xa5");
    assert_writes("\\xc0\\xaf", write_visible, "\xc0\xaf");                   // overlong
    assert_writes("\\xed\\xa0\\x80", write_visible, "\xed\xa0\x80");          // a surrogate
    assert_writes("\\xf4\\x90\\x80\\x80", write_visible, "\xf4\x90\x80\x80"); // too high
    assert_writes("\\xe2\\x80", write_visible, "\xe2\x80");                   // cut
    assert_writes("\\x7f\\u0085\\uffff", write_visible, "\x7f\xc2\x85\xef\xbf\xbf");
}

UNIT_TEST(each_format_guards_its_own_syntax)
{
    assert_writes("\"\\\"\\\\\\u000a\\\\xff\"", write_json_string, "\"\\\n\xff");
    assert_writes("&lt;&amp;&quot;\\x01", write_xml, "<&\"\x01");
    assert_writes("\"' @a\"\"\"", write_csv_field, " @a\"");
    assert_writes("\"\"", write_csv_field, "");
    assert_writes("a\\x3bb c", write_folded_frame, "a;b c");
    assert_writes("a\\x201.5", write_folded_frame, "a 1.5");
}

UNIT_TEST(text_is_cut_to_fit)
{
    assert_writes("abcdef", write_fitted, "abcdef", 6, KEEP_END);
    assert_writes("..def", write_fitted, "abcdef", 5, KEEP_END);
    assert_writes("abc..", write_fitted, "abcdef", 5, KEEP_START);
    assert_writes("list<int>::size", write_fitted_name, "list<int>::size", 15);
    assert_writes("list::size", write_fitted_name, "std::list<int>::size", 14);
    assert_writes("res..", write_fitted_name, "std::list<int>::resize", 5);
    assert_writes("> one two\n  unbroke\n  n\n", write_paragraph, "> ", "one two unbroken", 9);
}

UNIT_TEST(template_arguments_are_left_out_but_not_operators)
{
    assert_writes("a::b", write_without_template_arguments, "a<x<y>, z>::b<int>");
    assert_writes("a::operator<<", write_without_template_arguments, "a<x>::operator<<");
    assert_writes("operator< ", write_without_template_arguments, "operator< <x>");
    assert_writes("a::f", write_without_template_arguments, "a<&b::operator->, c>::f");
}

UNIT_TEST(rust_keeps_the_brackets_of_its_scopes)
{
    void (*shorten)(struct writer *, const char *) = write_without_template_arguments;

    assert_writes("<a::V as b::T>::f", shorten, "<a::V<u8> as b::T<fn() -> u8>>::f::<x<y>>");
    assert_writes("a::<impl b::T for R>::f", shorten, "a::<impl b::T for R<A>>::f");
    assert_writes("<<A as B>::C as D>::f", shorten, "<<A<u8> as B>::C as D>::f");
    assert_writes("a::f::{closure#0}", shorten, "a::f::<()>::{closure#0}");
    assert_writes("<(V, &W) as T>::f", write_without_noise, "<(a::V, &a::b::W) as b::T>::f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_valid_utf8_passes),
        cmocka_unit_test(each_format_guards_its_own_syntax),
        cmocka_unit_test(text_is_cut_to_fit),
        cmocka_unit_test(template_arguments_are_left_out_but_not_operators),
        cmocka_unit_test(rust_keeps_the_brackets_of_its_scopes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
