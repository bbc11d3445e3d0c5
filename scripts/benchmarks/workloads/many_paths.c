// Ten functions on each of six levels, each calling all of the next level's: 10^N call paths.
// The argument is N, from 1 to 6.
#include <stdlib.h>

#define TEN(apply, level, next)                                                                    \
    apply(level, 0, next) apply(level, 1, next) apply(level, 2, next) apply(level, 3, next)        \
        apply(level, 4, next) apply(level, 5, next) apply(level, 6, next) apply(level, 7, next)    \
            apply(level, 8, next) apply(level, 9, next)
#define DEFINE(level, number, next)                                                                \
    static void level##number(int depth)                                                           \
    {                                                                                              \
        for (int i = 0; depth > 1 && i < 10; i++)                                                  \
            (next)[i](depth - 1);                                                                  \
    }
#define NAME(level, number, next) level##number,
#define LEVEL(level, next)                                                                         \
    TEN(DEFINE, level, next) static void (*volatile(level)[10])(int) = {TEN(NAME, level, next)}

static void (*volatile none[10])(int);
LEVEL(f, none);
LEVEL(e, f);
LEVEL(d, e);
LEVEL(c, d);
LEVEL(b, c);
LEVEL(a, b);

int main(int argc, char **argv)
{
    int depth = argc > 1 ? atoi(argv[1]) : 0;

    if (depth < 1 || depth > 6)
        return 2;
    for (int i = 0; i < 10; i++)
        a[i](depth);
    return 0;
}
