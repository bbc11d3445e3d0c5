#include "common.h"

NOINLINE void complain(int value)
{
    sink = -value;
}

static NOINLINE int twin(int value, int factor) // line: second_twin
{
    for (int i = 0; i < factor; i++)
        sink ^= value + i;
    return sink;
}

NOINLINE int namesake(int value) // line: global_namesake
{
    sink |= value;
    return sink;
}

NOINLINE int __internal_name(int value)
{
    return value * sink;
}

int public_name(int value) __attribute__((weak, alias("__internal_name")));

__attribute__((visibility("hidden"))) NOINLINE int hidden(int value)
{
    if (value == 54321) {
        complain(value);
        complain(sink);
        __builtin_trap();
    }
    return sink - value;
}

int second_entry(int value) // line: second_entry
{
    return twin(value, 99) + twin(sink, 99) + namesake(value) + public_name(value) + hidden(value) +
           from_header(value) + innermost(value);
}
