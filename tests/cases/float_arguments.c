// Floating-point and vector arguments and results arrive intact, and exact arithmetic
// leaves the rounding mode and the exception flags as the program set them.
//
// flags -lm
// expect calls sum_eight 1000
// expect calls halve 1000
// expect calls swap 1000
// expect calls add_vectors 1000
// expect calls sum_varargs 1000
// expect edge main check_round 1000
// expect edge check_round add_vectors 1000
// expect stdout mismatches 0
// expect stdout rounding kept 1, exception flags 0
#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

typedef float vec4 __attribute__((vector_size(16)));

struct point {
    double x, y;
};

NOINLINE double sum_eight(double a, double b, double c, double d, double e, double f, double g,
                          double h)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

NOINLINE long double halve(long double value)
{
    return value / 2;
}

NOINLINE struct point swap(struct point p)
{
    return (struct point){p.y, p.x};
}

NOINLINE vec4 add_vectors(vec4 a, vec4 b)
{
    return a + b;
}

NOINLINE double sum_varargs(int count, ...)
{
    double sum = 0;
    va_list args;

    va_start(args, count);
    while (count-- > 0)
        sum += va_arg(args, double);
    va_end(args);
    return sum;
}

NOINLINE int check_round(float x)
{
    struct point p = swap((struct point){x, 0.25});
    vec4 v = add_vectors((vec4){x, 1, 2, 3}, (vec4){4, 5, 6, x});
    int wrong = 0;

    wrong += p.x != 0.25 || p.y != x;
    wrong += v[0] != x + 4 || v[1] != 6 || v[2] != 8 || v[3] != x + 3;
    wrong += sum_eight(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7) != 36 * x + 168;
    wrong += halve(x) * 2 != x;
    wrong += sum_varargs(3, x, 0.5, 0.25) != x + 0.75;
    return wrong;
}

int main(void)
{
    int mismatches = 0;

    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 1000; i++)
        mismatches += check_round((float)i);
    int flags = fetestexcept(FE_ALL_EXCEPT);

    printf("mismatches %d\n", mismatches);
    printf("rounding kept %d, exception flags %d\n", fegetround() == FE_UPWARD, flags);
    return 0;
}
