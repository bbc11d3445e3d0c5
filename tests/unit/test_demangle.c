#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "analyzer/elf/demangle.h"
#include "analyzer/elf/suffix.h"

static struct arena arena;

static void names_lose_types_and_tags(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN2db4scanEi", "db::scan"},
        {"_ZL6helperv", "helper"},
        {"_ZNK2db5Table4sizeEv", "db::Table::size"},
        {"_ZN2db5TableD0Ev", "db::Table::~Table"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_Z4pickIiEPFvT_Ev", "pick<int>"},
        {"_ZN3BoxIFviEE3getEv", "Box<void (int)>::get"},
        {"_ZN3BoxIM1AFviEE3getEv", "Box<void (A::*)(int)>::get"},
        {"_ZN1AclEi", "A::operator()"},
        {"_ZN1AltERKS_", "A::operator<"},
        {"_ZN1AlsIiEEvT_", "A::operator<< <int>"},
        {"_ZN1AixEm", "A::operator[]"},
        {"_ZNK1AcvPFviEEv", "A::operator void (*)(int)"},
        {"_Znam", "operator new[]"},
        {"_ZN1AB3tag4nameB5cxx11Ev", "A::name"},
        {"_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work"},
        {"_ZN1a12_GLOBAL__N_14workEv", "a::(anonymous namespace)::work"},
        {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
        {"_ZZ5outerPFviEEN5Local3runEv", "outer::Local::run"},
        {"_ZZNKR1A1fEiENKUlvE0_clEv", "A::f::{lambda()#2}::operator()"},
        {"_ZZZ1fvENKUlvE_clEvENKUlvE_clEv",
         "f::{lambda()#1}::operator()::{lambda()#1}::operator()"},
        {"_ZZ1fIiEvT_ENKUlvE_clEv", "f<int>::{lambda()#1}::operator()"},
        {"_Z5applyIZ1fiEUlvE_EvT_", "apply<f::{lambda()#1}>"},
        {"_ZThn8_NK1A1fEi", "non-virtual thunk to A::f"},
        {"_Z4workv._omp_fn.0", "work._omp_fn.0"},
        {"_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place"},
        {"_ZN26_$LT$a..B$u20$as$u20$C$GT$1f17h0123456789abcdefE.7", "<a::B as C>::f"},
        {"_RNvCs1234_3app4main.llvm.5", "app::main"},
        {"_ZN1a17h0123456789abcdefEv", "a::h0123456789abcdef"},
        {"__physics_MOD_advance", "physics::advance"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(demangle(&arena, cases[i][0]).name, cases[i][1]);
}

static void signatures_are_whole(void **state)
{
    (void)state;
    assert_string_equal(demangle(&arena, "_Z3maxIiET_S0_S0_").signature, "int max<int>(int, int)");
    assert_string_equal(demangle(&arena, "_ZNK1A4nameB5cxx11Ev").signature,
                        "A::name[abi:cxx11]() const");
}

static void assert_unchanged(const char *symbol)
{
    struct readable_name readable = demangle(&arena, symbol);
    assert_string_equal(readable.name, symbol);
    assert_string_equal(readable.signature, symbol);
}

static void other_names_are_kept(void **state)
{
    (void)state;
    static const char *const cases[] = {"",        "f",       "main",        "__", "__a_MOD_",
                                        "_R",      "_RNv",    "_Read",       "_Z", "_Z99ab",
                                        "_ZN2db4", "_Z\xff<", "_GLOBAL__I_a"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_unchanged(cases[i]);
}

static const char *repeat(const char *start, const char *piece, size_t count, const char *end)
{
    char *text = arena_allocate(&arena, strlen(start) + count * strlen(piece) + strlen(end) + 1);
    char *at = stpcpy(text, start);
    while (count-- > 0)
        at = stpcpy(at, piece);
    strcpy(at, end);
    return text;
}

static void long_names_are_read(void **state)
{
    (void)state;
    assert_string_equal(demangle(&arena, repeat("_ZN", "9namespace", 400, "1fEv")).name,
                        repeat("", "namespace::", 400, "f"));
}

static void enormous_names_are_kept(void **state)
{
    (void)state;
    assert_unchanged(repeat("_Z1fI", "P", 8000, "iEvv"));
    assert_unchanged(repeat("_Z1fI", "P", 1000000, "iEvv"));
    assert_unchanged(repeat("_Z", "Z", 8000, "1fv"));
    assert_unchanged(repeat("_Z1fI", "1AIRT_E", 1100, "Evv"));
}

// A type of 2^34 parts: each level is a pair of the level below, the second by back-reference.
static const char *doubling_type(void)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *type = "1A";
    for (int level = 0; level < 34; level++)
        type = arena_format(&arena, "Fv%sS%c_E", type, digits[level]);
    return type;
}

static void endless_text_is_cut_short(void **state)
{
    (void)state;
    assert_unchanged(arena_format(&arena, "_Z1fI%sEvv", doubling_type()));
}

// The demangler searches the whole type for a parameter pack before it prints any of it.
static void endless_work_is_cut_short(void **state)
{
    (void)state;
    assert_unchanged(arena_format(&arena, "_Z1fIDp%sEvv", doubling_type()));
    assert_string_equal(demangle(&arena, "_ZN2db4scanEi").name, "db::scan");
}

static void suffixes_are_split(void **state)
{
    (void)state;
    static const struct {
        const char *symbol, *base, *stem;
        bool is_clone;
    } cases[] = {
        {"f", "f", "f", false},
        {"cold", "cold", "cold", false},
        {"f.cold", "f", "f", true},
        {"f.constprop.0.isra.12.cold", "f", "f", true},
        {"f.part.0.lto_priv.1", "f", "f", true},
        {"f.lto_priv.1", "f", "f.lto_priv.1", false},
        {"f.lto_priv.1.cold", "f", "f.lto_priv.1", true},
        {"f.llvm.8812", "f", "f.llvm.8812", false},
        {"f.3", "f", "f.3", false},
        {"f._omp_fn.0", "f._omp_fn.0", "f._omp_fn.0", false},
        {"f._omp_fn.0.cold", "f._omp_fn.0", "f._omp_fn.0", true},
        {".omp_outlined..1", ".omp_outlined..1", ".omp_outlined..1", false},
        {"f@@LIB_1.2", "f", "f", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct name_parts parts = split_suffixes(cases[i].symbol);
        assert_string_equal(arena_copy(&arena, cases[i].symbol, parts.base_length), cases[i].base);
        assert_string_equal(arena_copy(&arena, cases[i].symbol, parts.stem_length), cases[i].stem);
        assert_int_equal(parts.is_clone, cases[i].is_clone);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_types_and_tags), cmocka_unit_test(signatures_are_whole),
        cmocka_unit_test(other_names_are_kept),      cmocka_unit_test(long_names_are_read),
        cmocka_unit_test(enormous_names_are_kept),   cmocka_unit_test(endless_text_is_cut_short),
        cmocka_unit_test(endless_work_is_cut_short), cmocka_unit_test(suffixes_are_split),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
