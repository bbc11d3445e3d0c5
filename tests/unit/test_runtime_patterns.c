#include "tests/unit/unit.h"

#include "runtime/os/patterns.c"
#include "runtime/os/seccomp.c"
#include "runtime/os/system.c"
#include "runtime/os/text.c"

UNIT_TEST(patterns_match_whole_names)
{
    assert_true(patterns_match("a,b*c,d", "bxxcxc"));
    assert_true(patterns_match("*", ""));
    assert_true(patterns_match("x, [!a-c]?", "dz"));
    assert_true(patterns_match("a[", "a["));
    assert_false(patterns_match("", "a"));
    assert_false(patterns_match("ab,b", "a"));
    assert_false(patterns_match("a*b,c", "abc"));
    assert_false(patterns_match("[a-c]", "d"));
}

UNIT_TEST(scopes_are_read_from_symbols)
{
    static const char *const names[][2] = {
        {"_Z4scani", "scan"},
        {"_ZL6helperv", "helper"},
        {"_Z3get5Table", "get"},
        {"_ZNK2db5Table4scanEi.constprop.0", "db::Table::scan"},
        {"_ZN2db5TableC2Ev", "db::Table::Table"},
        {"_ZN2db5TableD1Ev", "db::Table::~Table"},
        {"_ZN2db5TableixEi", "db::Table::operator"},
        {"_ZN2db4nameB5cxx11Ev", "db::name"},
        {"_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<"},
        {"_ZSt4moveIRiEvT_", "std::move<"},
        {"_ZN2db99", "db"},
    };
    static struct text name;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_true(patterns_scoped_name(&name, names[i][0]));
        assert_string_equal(name.data, names[i][1]);
    }
    assert_false(patterns_scoped_name(&name, "main"));
    patterns_plain_symbol(&name, "parse.isra.0");
    assert_string_equal(name.data, "parse");
}

UNIT_TEST(a_thunk_goes_by_the_symbol_of_its_function)
{
    static const char *const symbols[][2] = {
        {"_ZThn16_N4File5writeEv", "_ZN4File5writeEv"},
        {"_ZTv0_n24_N4FileD1Ev.cold", "_ZN4FileD1Ev"},
        {"_ZTcv0_n32_h8_N4File4copyEv", "_ZN4File4copyEv"},
        {"_ZTW5state", "_ZTW5state"},
        {"_ZTch8_", "_ZTch8_"},
        {"_ZThn8_", "_ZThn8_"},
    };
    static struct text name;

    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        patterns_plain_symbol(&name, symbols[i][0]);
        assert_string_equal(name.data, symbols[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_whole_names),
        cmocka_unit_test(scopes_are_read_from_symbols),
        cmocka_unit_test(a_thunk_goes_by_the_symbol_of_its_function),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
