#include "analyzer/encode/layout.h"
#include "tests/unit/unit.h"

static void check_name(const char *name, int width, const char *expected)
{
    struct writer text = {0};

    write_fitted_name(&text, name, width);
    assert_string_equal(writer_text(&text), expected);
    writer_finish(&text);
}

UNIT_TEST(names_lose_what_matters_least_first)
{
    static const char name[] = "std::__cxx11::basic_string<char, std::allocator<char> >::append";

    check_name(name, 70, name);
    check_name(name, 60, "std::basic_string::append");
    check_name(name, 20, "basic_string::append");
    check_name(name, 10, "append");
    check_name(name, 5, "app..");
    check_name("(anonymous namespace)::Set<int>::operator<<", 30, "Set::operator<<");
}

UNIT_TEST(lambdas_keep_their_function)
{
    static const char name[] = "db::scan(std::string const&)::{lambda(db::Row&)#2}::operator()";

    check_name(name, 40, "db::scan::{lambda#2}::operator()");
    check_name(name, 24, "{lambda#2}::operator()");
    check_name("main::{lambda(int)#1} [std::function]", 22, "{lambda#1} [std::fu..]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_what_matters_least_first),
        cmocka_unit_test(lambdas_keep_their_function),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
