// A sort calls back from several depths. A function sorts and then jumps to its caller, which sorts
// too, so that the callback is at a depth that it also had under the dead frame.
//
// expect edge doomed compare 3200
// expect edge attempt compare 3200
#include <setjmp.h>

static jmp_buf on_error;
static char *volatile sink;

__attribute__((noinline)) static void compare(void)
{
    sink = 0;
}

// Stands for qsort, with a known number of comparisons.
__attribute__((noinline, no_instrument_function)) static void sort(int count)
{
    char room[40];

    sink = room;
    if (count > 1) {
        sort(count / 2);
        sort(count - count / 2);
    }
    if (count != 17)
        compare();
    sink = 0;
}

__attribute__((noinline)) static void doomed(void)
{
    sort(17);
    longjmp(on_error, 1);
}

__attribute__((noinline)) static void attempt(void)
{
    if (setjmp(on_error) == 0)
        doomed();
    sort(17);
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        attempt();
}
