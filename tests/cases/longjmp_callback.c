// A qsort callback jumps out of every other sort, and the next sort is started from the same place.
//
// expect edge sort compare printed
// expect edge compare give_up 200
// expect edge main sort 400
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf on_error;
static int comparisons, failing;

static void give_up(void)
{
    longjmp(on_error, 1);
}

static int compare(const void *left, const void *right)
{
    comparisons++;
    if (failing)
        give_up();
    return *(const int *)left - *(const int *)right;
}

static void sort(int fail_first)
{
    int values[] = {3, 1, 2, 5, 4, 9, 7};

    failing = fail_first;
    if (setjmp(on_error) != 0)
        failing = 0;
    qsort(values, 7, sizeof *values, compare);
}

int main(void)
{
    for (int i = 0; i < 400; i++)
        sort(i % 2);
    printf("count compare %d\n", comparisons);
}
