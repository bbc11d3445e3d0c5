// A jump leaves an inlined call, and the next call comes from libc.
//
// expect edge attempt fail 100
// expect edge attempt compare printed
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf on_error;
static int comparisons;

__attribute__((noinline)) static void jump(void)
{
    longjmp(on_error, 1);
}

static inline __attribute__((always_inline)) void fail(void)
{
    jump();
}

static int compare(const void *left, const void *right)
{
    comparisons++;
    return *(const int *)left - *(const int *)right;
}

static void attempt(void)
{
    int values[] = {3, 1, 2, 5, 4};

    if (setjmp(on_error) == 0)
        fail();
    qsort(values, 5, sizeof *values, compare);
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        attempt();
    printf("count compare %d\n", comparisons);
}
