// A signal handler switches contexts, as a preemptive scheduler of green threads does.
//
// expect edge left step 200
// expect edge right step 200
// expect edge left on_tick 200
// expect edge right on_tick 200
// expect edge on_tick schedule 400
// expect edge main step 1
#include <signal.h>
#include <ucontext.h>

static ucontext_t home, contexts[2];
static char stacks[2][65536];
static volatile int current, sink;

static void step(void)
{
    sink++;
}

static void schedule(void)
{
    current = !current;
    swapcontext(&contexts[!current], &contexts[current]);
}

static void on_tick(int number)
{
    sink = number;
    schedule();
}

static void left(void)
{
    for (int i = 0; i < 200; i++) {
        step();
        raise(SIGUSR1);
    }
}

static void right(void)
{
    for (int i = 0; i < 200; i++) {
        step();
        raise(SIGUSR1);
    }
}

int main(void)
{
    signal(SIGUSR1, on_tick);
    for (int i = 0; i < 2; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        contexts[i].uc_link = &home;
        makecontext(&contexts[i], i == 0 ? left : right, 0);
    }
    swapcontext(&home, &contexts[0]);
    step();
}
