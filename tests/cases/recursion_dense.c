// Twelve functions call one another at random, as an interpreter's do: almost every stack is new.
//
// expect calls f0 printed
// expect calls f11 printed
// expect edge main f3 300
// expect bytes 3000000
#include <stdio.h>

#define EACH(apply)                                                                                \
    apply(0) apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(7) apply(8) apply(9)      \
        apply(10) apply(11)
#define DECLARE(n) static void f##n(int depth);
#define LIST(n) f##n,
#define DEFINE(n)                                                                                  \
    static void f##n(int depth)                                                                    \
    {                                                                                              \
        calls[n]++;                                                                                \
        for (int i = 0; i < 2 && depth > 0; i++) {                                                 \
            seed = seed * 1103515245 + 12345;                                                      \
            functions[(seed >> 16) % 12](depth - 1);                                               \
        }                                                                                          \
    }

static unsigned seed, calls[12];

EACH(DECLARE)
static void (*const functions[])(int) = {EACH(LIST)};
EACH(DEFINE)

int main(void)
{
    for (int i = 0; i < 300; i++)
        f3(10);
    printf("count f0 %u\ncount f11 %u\n", calls[0], calls[11]);
}
