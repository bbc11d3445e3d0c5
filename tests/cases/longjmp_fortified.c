// A fortified build jumps through __longjmp_chk. After each jump the first call comes from libc,
// far below the abandoned frames.
//
// flags -O1 -D_FORTIFY_SOURCE=2
// expect edge attempt descend 500
// expect edge descend fail 500
// expect edge attempt compare printed
// expect edge main attempt 500
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf on_error;
static int comparisons;

__attribute__((noinline)) static void fail(void)
{
    longjmp(on_error, 1);
}

__attribute__((noinline)) static void descend(void)
{
    fail();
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
        descend();
    qsort(values, 5, sizeof *values, compare);
}

int main(void)
{
    for (int i = 0; i < 500; i++)
        attempt();
    printf("count compare %d\n", comparisons);
}
