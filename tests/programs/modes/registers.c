// Passes values in every kind of argument and result register, on first calls (the slow path) and
// on later ones. Prints how many arrived changed.
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

#define KEPT __attribute__((noipa))
#define WIDE(name, bytes, feature)                                                                 \
    typedef double name##_vector __attribute__((vector_size(bytes)));                              \
    KEPT __attribute__((target(feature))) static name##_vector name##_sum(                         \
        name##_vector a, name##_vector b, name##_vector c, name##_vector d, name##_vector e,       \
        name##_vector f, name##_vector g, name##_vector h)                                         \
    {                                                                                              \
        return a + b + c + d + e + f + g + h;                                                      \
    }                                                                                              \
    KEPT __attribute__((target(feature))) static int name##_wrong(double x)                        \
    {                                                                                              \
        name##_vector v = (name##_vector){0} + x;                                                  \
        name##_vector sum = name##_sum(v, 2 * v, 3 * v, 4 * v, 5 * v, 6 * v, 7 * v, 8 * v);        \
        return sum[0] != 36 * x || sum[(bytes) / sizeof x - 1] != 36 * x;                          \
    }

WIDE(avx, 32, "avx")
WIDE(avx512, 64, "avx512f")

KEPT static __int128 integers(long a, long b, long c, long d, long e, long f)
{
    return (__int128)(a + 2 * b + 3 * c) << 64 | (d + 2 * e + 3 * f);
}

KEPT static long double complex on_x87(long double x)
{
    return x + 2 * x * I;
}

KEPT static double variadic(int count, ...)
{
    double sum = 0;
    va_list values;

    va_start(values, count);
    while (count-- > 0)
        sum += va_arg(values, double);
    va_end(values);
    return sum;
}

KEPT static long add(long value)
{
    return value + 1;
}

// A static chain, as nested functions have, travels in r10.
KEPT __attribute__((naked, no_instrument_function)) static long chain(void)
{
    __asm__("call __fentry__; mov %r10, %rax; call __return__; ret");
}

int main(void)
{
    long (*volatile chained)(void) = chain;
    int wrong = 0;

    for (long i = 1; i <= 300000; i++) {
        double x = (double)i;

        wrong += __builtin_cpu_supports("avx") && avx_wrong(x);
        wrong += __builtin_cpu_supports("avx512f") && avx512_wrong(x);
        wrong += integers(i, i, i, 1, i, i) != ((__int128)(6 * i) << 64 | (5 * i + 1));
        wrong += on_x87(x) != x + 2 * x * I;
        wrong += variadic(3, x, x, 0.5) != 2 * x + 0.5;
        wrong += add(i) != i + 1;
        wrong += __builtin_call_with_static_chain(chained(), (void *)i) != i;
    }
    printf("wrong %d\n", wrong);
    return 0;
}
