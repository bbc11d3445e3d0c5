#include "analyzer/base/name_differences.h"
#include "analyzer/encode/layout.h"
#include "analyzer/encode/name_fitting.h"
#include "tests/unit/unit.h"

// Each row is a name and its short form.
static void check_short_forms(const char *const (*rows)[2], size_t count)
{
    struct string_pool pool = {0};
    const char *names[count];

    for (size_t index = 0; index < count; index++)
        names[index] = intern(&pool, rows[index][0]);
    keep_differing_arguments(&pool, names, count);
    for (size_t index = 0; index < count; index++)
        assert_string_equal(names[index], rows[index][1]);
    string_pool_free(&pool);
}

UNIT_TEST(only_the_arguments_that_differ_are_kept)
{
    static const char *const rows[][2] = {
        {"alone<int>::f", "alone::f"},
        {"map<int, A, less<int> >::find", "map<.., A, ..>::find"},
        {"map<int, std::__cxx11::list<B>, less<int> >::find", "map<.., std::list, ..>::find"},
        {"Set<int>::add<void (int, char)>", "Set::add<void (int, char)>"},
        {"Set<int>::add<void (int, long)>", "Set::add<void (int, long)>"},
        {"pack<int>", "pack"},
        {"pack<int, int>", "pack<.., int>"},
        {"operator<< <A>", "operator<< <A>"},
        {"operator<< <B>", "operator<< <B>"},
        {"P<int>::operator->", "P::operator->"},
        {"P<int>::operator<=>", "P::operator<=>"},
        {"mem::drop::<u8>", "mem::drop::<u8>"},
        {"mem::drop::<u16>", "mem::drop::<u16>"},
        {"mem::swap::<u8>", "mem::swap"},
        {"<A as B>::go", "<A as B>::go"},
        {"hold<v1::__1::X>", "hold<v1::__1::X>"},
        {"hold<v1::X>", "hold<v1::X>"},
    };

    check_short_forms(rows, COUNT_OF(rows));
}

// Names of few kinds of piece are much alike, and are seldom well formed.
static const char *random_name(struct string_pool *pool, unsigned *seed)
{
    static const char *const pieces[] = {
        "a",    "::",       "<",  ">",    ", ",    "(",
        ")",    "operator", " [", "#1",   "..",    "long_common_word",
        "Word", "é",        "漢", "\x01", "__1::", " "};
    const char *name = "f";

    for (int count = rand_r(seed) % 12; count > 0; count--)
        name = intern_format(pool, "%s%s", name, pieces[rand_r(seed) % COUNT_OF(pieces)]);
    return intern(pool, name);
}

UNIT_TEST(different_names_stay_different_and_fit)
{
    enum { COUNT = 300 };

    for (unsigned round = 0, seed = 1; round < 40; round++) {
        struct string_pool pool = {0};
        struct fitted_name names[COUNT];
        const char *short_forms[COUNT];

        for (size_t index = 0; index < COUNT; index++) {
            short_forms[index] = random_name(&pool, &seed);
            names[index] = (struct fitted_name){.name = short_forms[index],
                                                .room = 8 + (int)(round + index % 3)};
        }
        keep_differing_arguments(&pool, short_forms, COUNT);
        fit_names(names, COUNT, round % 4 ? FIT_FUNCTIONS : FIT_STACKS, &pool);
        for (size_t index = 0; index < COUNT; index++) {
            assert_in_range(layout_width(names[index].text), 0, names[index].room);
            for (size_t other = 0; other < index; other++) {
                bool differ = names[index].name != names[other].name;

                assert_int_equal(short_forms[index] != short_forms[other], differ);
                assert_true(names[index].text != names[other].text || !differ);
            }
        }
        string_pool_free(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_arguments_that_differ_are_kept),
                                       cmocka_unit_test(different_names_stay_different_and_fit)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
