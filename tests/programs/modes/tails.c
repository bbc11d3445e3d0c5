// Every kind of tail jump. Built twice: as a library with -DLIBRARY, and as the program.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noipa))

int in_library(int value);

#ifdef LIBRARY

int in_library(int value)
{
    return value + 1;
}

#else

static int values[2];

KEPT static int leaf(int value)
{
    return value + 1;
}

KEPT static int near(int value)
{
    return leaf(value);
}

KEPT static int by_register(int value, int (*next)(int))
{
    return next(value);
}

static int (*table[2])(int);

KEPT static int by_table(int value)
{
    return table[value & 1](value);
}

KEPT static int through_plt(int value)
{
    return in_library(value);
}

KEPT static int to_libc(int value)
{
    return ffs(value);
}

KEPT static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

KEPT static void sort(void)
{
    qsort(values, 2, sizeof *values, compare);
}

KEPT static int is_odd(int value);

KEPT static int is_even(int value)
{
    return value == 0 ? 1 : is_odd(value - 1);
}

KEPT static int is_odd(int value)
{
    return value == 0 ? 0 : is_even(value - 1);
}

int main(void)
{
    // One call site for all: only the jump's target tells a tail call from the next call.
    int (*volatile each[])(int) = {near, leaf, to_libc, leaf, through_plt, in_library, by_table};
    volatile int count = sizeof each / sizeof *each;
    long sum = 0;

    table[0] = table[1] = leaf;
    for (int i = 0; i < 100 * count; i++)
        sum += each[i % count](i);
    for (int i = 0; i < 100; i++) {
        sum += by_register(i, leaf);
        qsort(values, 2, sizeof *values, compare);
        sort();
    }
    printf("%d\n", is_even(5000000) + (sum == 0));
    return 0;
}

#endif
