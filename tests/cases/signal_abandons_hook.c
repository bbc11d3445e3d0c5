// A handler jumps away after the first instruction, then after the second, and so on, leaving a
// hook unfinished at each point in turn.
//
// expect edge main attempt 200
// expect edge attempt recover 200
// expect edge recover leaf 200
// expect calls escape printed
#include <setjmp.h>
#include <stdio.h>

#include "parts/stepping.h"

static sigjmp_buf safety;
static volatile int steps_left, escapes, sink;

static void escape(void)
{
    escapes++;
    siglongjmp(safety, 1);
}

__attribute__((no_instrument_function)) static void on_step(int number)
{
    (void)number;
    if (--steps_left == 0)
        escape();
}

__attribute__((noinline)) static void leaf(void)
{
    sink++;
}

__attribute__((noinline)) static void victim(void)
{
    sink++;
}

__attribute__((noinline)) static void recover(void)
{
    leaf();
}

__attribute__((noinline)) static void attempt(int steps)
{
    steps_left = steps;
    if (sigsetjmp(safety, 1) == 0) {
        START_STEPPING();
        victim();
    }
    STOP_STEPPING();
    recover();
}

int main(void)
{
    signal(STEP_SIGNAL, on_step);
    for (int steps = 200; steps > 0; steps--)
        attempt(steps);
    printf("count escape %d\n", escapes);
}
