// Interrupts the hooks of a call after their first instruction, then after their second, and so on.
// The argument says what the handler does then; with a second one, it has no hooks of its own.
// Prints how many calls it made, and how many of them it interrupted.
#define _GNU_SOURCE
#include <cprof.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../cases/parts/stepping.h"

#define KEPT __attribute__((noipa)) static
#define UNSEEN __attribute__((no_instrument_function)) static

// Stepping is so slow that the hooks look for a wait, which takes them 1,000 instructions. The cost
// is the square of that, so past the first ones only some are tried, up to the end of the call.
enum { FIRST_STEPS = 400, LATER_STRIDE = 5, UNINTERRUPTED_CALLS = 10, PAST_CALIBRATION_US = 2100 };

static const char *action;
static bool is_seen;
static volatile int steps_left, actions, sink;
static ucontext_t home, away;
static sigjmp_buf landing;

KEPT void inside(void)
{
    sink++;
}

// After a sleep, its caller's exit is left to the slow path.
KEPT void rest(void)
{
    if (strcmp(action, "sleeps") == 0)
        usleep(PAST_CALIBRATION_US);
    sink++;
}

UNSEEN void fiber(void)
{
    for (;;) {
        inside();
        swapcontext(&away, &home);
    }
}

UNSEEN void act(void)
{
    actions++;
    if (strcmp(action, "pauses") == 0 || strcmp(action, "blinks") == 0)
        cprof_pause();
    if (strcmp(action, "blinks") == 0)
        cprof_resume();
    if (strcmp(action, "switches") == 0)
        swapcontext(&home, &away);
    if (strcmp(action, "jumps") == 0)
        siglongjmp(landing, 1);
    inside();
    rest();
}

KEPT void handler(void)
{
    act();
    sink++;
}

UNSEEN void on_step(int number, siginfo_t *cause, void *context)
{
    (void)number, (void)cause;
    if (--steps_left != 0)
        return;
    (is_seen ? handler : act)();
    STOP_STEPPING_ON_RETURN(context);
}

KEPT void victim(void)
{
    sink++;
}

KEPT void bystander(void)
{
    rest();
    sink++;
}

KEPT void attempt(int steps)
{
    inside(); // so that its callees are not in the order of the victim's
    steps_left = steps;
    if (sigsetjmp(landing, 1) == 0) {
        START_STEPPING();
        victim();
    }
    STOP_STEPPING();
    if (strcmp(action, "pauses") == 0)
        cprof_resume();
    bystander();
    sink++;
}

int main(int argc, char **argv)
{
    static char stack[65536];
    int attempts = 0;

    action = argv[1];
    is_seen = argc == 2;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&away, fiber, 0);
    sigaction(STEP_SIGNAL, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
              NULL);
    for (int steps = 1; steps <= FIRST_STEPS || attempts - actions < UNINTERRUPTED_CALLS;
         steps += steps < FIRST_STEPS ? 1 : LATER_STRIDE) {
        attempt(steps);
        attempts++;
    }
    printf("%d %d\n", attempts, actions);
}
