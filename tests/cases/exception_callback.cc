// Exceptions pass through qsort, are rethrown, and are caught in functions that may be inlined.
//
// expect edge sort compare printed
// expect edge compare reject 200
// expect edge guarded sort 400
// expect edge guarded note 200
// expect edge main guarded 400
// expect edge main note 100
#include <stdio.h>
#include <stdlib.h>

static int comparisons, failing;

static void note()
{
    __asm__ volatile("");
}

static void reject()
{
    throw 1;
}

static int compare(const void *left, const void *right)
{
    comparisons++;
    if (failing)
        reject();
    return *(const int *)left - *(const int *)right;
}

static void sort()
{
    int values[] = {3, 1, 2, 5, 4};

    qsort(values, 5, sizeof *values, compare);
}

static void guarded(bool rethrows)
{
    try {
        sort();
    } catch (int) {
        note();
        if (rethrows)
            throw;
    }
}

int main()
{
    for (int i = 0; i < 400; i++) {
        failing = i % 2;
        try {
            guarded(i % 4 == 1);
        } catch (int) {
            note();
        }
    }
    printf("count compare %d\n", comparisons);
}
