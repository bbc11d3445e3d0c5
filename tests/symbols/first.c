#include <stdio.h>
#include <stdlib.h>

#include "common.h"

volatile int sink;
int (*volatile library_function)(const char *);

static inline __attribute__((always_inline)) int middle(int value)
{
    return innermost(value) * 5; // line: middle_calls
}

static NOINLINE int twin(int value, int factor) // line: first_twin
{
    for (int i = 0; i < factor; i++)
        sink += value;
    return sink;
}

// Only a clone of this is kept, and the other file has a global function of the same name.
static NOINLINE int namesake(int value, int unused) // line: static_namesake
{
    (void)unused;
    sink -= value;
    return sink;
}

NOINLINE int with_cold_part(int value) // line: with_cold_part
{
    if (value == 12345) {
        complain(value);
        complain(sink);
        abort();
    }
    return middle(value); // line: outer_calls
}

#ifdef WITH_DISCARDED
#define TIMES_8(code) code code code code code code code code

// Once the linker discards it, its addresses count from 0 and overlap the code that is kept.
int discarded(int value)
{
    TIMES_8(TIMES_8(TIMES_8(value += innermost(value);)))
    return value;
}
#endif

int main(int count, char **arguments) // line: main
{
    library_function = puts;
    return with_cold_part(count) + twin(count, 77) + twin(sink, 77) + namesake(count, 1) +
           from_header(count) + second_entry(arguments[0][0]);
}
