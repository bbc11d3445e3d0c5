// Inlined calls that a longjmp ends, beside live ones that must not be taken for dead.
#include <setjmp.h>
#include <stdlib.h>

#define INLINED static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))

static jmp_buf on_error;
static volatile int sink;

__attribute__((noreturn)) APART void fail(void)
{
    longjmp(on_error, 1);
}

APART void work(void)
{
    sink++;
}

INLINED void inner(void)
{
    work(); // call: inner work
    fail();
}

INLINED void outer(void)
{
    inner(); // call: outer inner
}

INLINED void recover(void)
{
    work(); // call: recover work
}

APART void attempt(void)
{
    if (setjmp(on_error) == 0)
        outer();
    work();    // call: attempt work
    recover(); // call: attempt recover
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

INLINED void sort(void)
{
    int pair[] = {2, 1};

    qsort(pair, 2, sizeof *pair, compare);
}

int main(void)
{
    for (int round = 0; round < 100; round++)
        attempt();
    sort();
    return 0;
}
