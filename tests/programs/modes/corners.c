// Things that gcc does to functions, which hooks must survive. Prints what they compute.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline, noclone))

static volatile int count;
static int values[2];

KEPT static void leaf(void)
{
    count++;
}

static void (*choose(void))(void)
{
    return leaf;
}

static void chosen(void) __attribute__((ifunc("choose")));

KEPT static int outer(void)
{
    int sum = 0;
#ifndef __clang__
    KEPT void nested(int value)
    {
        leaf();
        sum += value;
    }

    for (int i = 0; i < 10; i++)
        nested(i);
#endif
    return sum;
}

KEPT static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

KEPT static void sort(void)
{
    qsort(values, 2, sizeof *values, compare);
}

// Its own 100 ms of CPU time come after a tail callee has returned, with no hook between.
KEPT static void work(void)
{
    sort();
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
        for (int i = 0; i < 100000; i++)
            count++;
    }
}

int main(void)
{
    chosen();
    work();
    printf("%d\n", outer());
    return 0;
}
