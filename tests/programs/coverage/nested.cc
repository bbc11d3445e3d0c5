// Functions that never run, placed where lcov 2.3 would take a line that ran to be theirs.
#include "nested.h"

#include <cstdio>

int never_first(int value)
{
    return value - 1;
}

int never_before_a_template(int value)
{
    return value + 1;
}

template <typename Function>
int apply(Function function, int value)
{
    return function(value);
}

// clang-format off
int on_one_line(int value) { return value; } int never_on_one_line(int value) { return -value; }
// clang-format on

int never_before_a_variable()
{
    return 3;
}

int variable = on_one_line(4);

template <typename Number>
static inline Number halve(Number value)
{
    return value / 2;
}

int main(int count, char **)
{
    struct Local {
        void never_method()
        {
            std::puts("one");
        }
        void never_either()
        {
            std::puts("two");
        }
    } local;
    auto never_lambda = [](int value) {
        std::puts("three");
        return value;
    };
    int sum = apply([](int value) { return halve(value); }, variable) + Settings().size;

    if (count > 5) {
        struct Twin {
            static int get()
            {
                return 1;
            }
        };
        local.never_method();
        local.never_either();
        sum += never_lambda(count) + Twin::get() + (int)halve(1.0) + never_in_a_header();
    } else {
        struct Twin {
            static int get()
            {
                return 2;
            }
        };
        sum += Twin::get();
    }
    std::printf("%d\n", sum);
    return 0;
}
