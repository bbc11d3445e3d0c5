// An instrumented handler runs after every instruction, the hooks' too, on either stack.
//
// expect calls on_step printed
// expect edge on_step in_handler printed
// expect edge main stepped 2
// expect edge stepped outer 10
// expect edge outer inner 20
// expect edge inner leaf 20
// expect edge in_handler leaf printed
#include <stdio.h>

#include "parts/stepping.h"

static volatile int steps, sink;

__attribute__((noinline)) static void leaf(void)
{
    sink++;
}

static void in_handler(void)
{
    steps++;
    leaf();
}

static void on_step(int number)
{
    (void)number;
    in_handler();
}

static void inner(void)
{
    leaf();
}

__attribute__((noinline)) static void outer(void)
{
    inner();
    inner();
}

__attribute__((noinline)) static void stepped(void)
{
    START_STEPPING();
    for (int i = 0; i < 5; i++)
        outer();
    STOP_STEPPING();
}

int main(void)
{
    static char stack[65536];

    sigaction(STEP_SIGNAL, &(struct sigaction){.sa_handler = on_step, .sa_flags = SA_ONSTACK},
              NULL);
    stepped();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    stepped();
    printf("count on_step %d\ncount in_handler %d\ncount leaf %d\n", steps, steps, steps);
}
