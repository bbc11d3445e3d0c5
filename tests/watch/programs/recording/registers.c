// Uses every kind of argument and result, through each slow path that a watched call may take.
#include <complex.h>
#include <errno.h>
#include <stdarg.h>

#include "common.h"

enum { ROUNDS = 3000 };

struct mixed {
    long whole;
    double part;
};

struct large {
    long words[5];
};

static char *text; // long, and in a mapping that the kernel must read

KEPT double watched_all(long a, long b, long c, long d, long e, const char *f, double g, double h,
                        double i, double j, double k, double l, double m, double n, long o)
{
    CHECK(b == a + 1 && c == a + 2 && d == a + 3 && e == a + 4 && f == text && o == a + 5);
    CHECK(h == g + 1 && i == g + 2 && j == g + 3 && k == g + 4 && l == g + 5 && m == g + 6);
    return n;
}

KEPT long double complex watched_x87(long double real, long double imaginary)
{
    return real + imaginary * I;
}

KEPT double complex watched_pair(double real, double imaginary)
{
    return real + imaginary * I;
}

KEPT __int128 watched_wide(__int128 number)
{
    return -number;
}

KEPT struct mixed watched_mixed(struct mixed value)
{
    return (struct mixed){value.whole + 1, value.part + 1};
}

KEPT struct large watched_large(struct large value)
{
    value.words[4]++;
    return value;
}

KEPT double watched_variadic(const char *first, ...)
{
    va_list rest;

    va_start(rest, first);
    double number = va_arg(rest, double);

    va_end(rest);
    return number;
}

int main(void)
{
    text = memset(calloc(1, 1 << 20), 'x', 300);
    for (long n = 0; n < ROUNDS; n++) {
        double x = n + 0.5;
        __int128 wide = (__int128)n << 70 | n;

        errno = EDOM;
        CHECK(watched_all(n, n + 1, n + 2, n + 3, n + 4, text, x, x + 1, x + 2, x + 3, x + 4, x + 5,
                          x + 6, x + 7, n + 5) == x + 7);
        CHECK(watched_x87(x, -x) == x - x * I && watched_pair(x, -x) == x - x * I);
        CHECK(watched_wide(wide) == -wide && watched_variadic(text, x) == x);
        struct mixed mixed = watched_mixed((struct mixed){n, x});

        CHECK(mixed.whole == n + 1 && mixed.part == x + 1);
        CHECK(watched_large((struct large){{[4] = n}}).words[4] == n + 1 && errno == EDOM);
    }
}
