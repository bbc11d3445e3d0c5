// A handler forks after the first instruction, then after a later one, and so on. Each child
// returns into the hook that was interrupted, and must not write to its parent's records.
//
// expect edge attempt in_parent 40
// expect edge attempt in_child printed
// expect edge main attempt 40
// expect stdout failed 0
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parts/stepping.h"

static volatile int steps_left, is_child, children, failed;

__attribute__((no_instrument_function)) static void on_step(int status)
{
    if (--steps_left != 0)
        return;
    is_child = fork() == 0;
    if (!is_child) {
        children++;
        failed += wait(&status) < 0 || status != 0;
    }
}

__attribute__((noinline)) static void victim(void)
{
    __asm__ volatile("");
}

static void in_child(void)
{
    _exit(0);
}

static void in_parent(void)
{
    __asm__ volatile("");
}

__attribute__((noinline)) static void attempt(int steps)
{
    steps_left = steps;
    START_STEPPING();
    victim();
    STOP_STEPPING();
    if (is_child)
        in_child();
    in_parent();
}

int main(void)
{
    signal(STEP_SIGNAL, on_step);
    for (int i = 40; i > 0; i--)
        attempt(4 * i);
    printf("count in_child %d\nfailed %d\n", children, failed);
}
