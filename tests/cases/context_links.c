// Contexts end by returning: the first into the second through uc_link, the second into main's.
// A third switches with getcontext and setcontext alone.
//
// expect edge first step 200
// expect edge second step 200
// expect edge third step 400
// expect edge third hop 200
// expect edge round_trip hop 400
// expect edge round_trip step 600
// expect edge main round_trip 200
// expect calls first 200
// expect calls second 200
#include <ucontext.h>

static ucontext_t home, contexts[3];
static char stacks[3][65536];
static volatile int sink;

static void step(void)
{
    sink++;
}

static void hop(ucontext_t *from, ucontext_t *to)
{
    volatile int back = 0;

    getcontext(from);
    if (!back++)
        setcontext(to);
}

static void first(void)
{
    step();
}

static void second(void)
{
    step();
}

static void third(void)
{
    step();
    hop(&contexts[2], &home);
    step();
}

static void prepare(int which, void (*body)(void), ucontext_t *link)
{
    getcontext(&contexts[which]);
    contexts[which].uc_stack = (stack_t){.ss_sp = stacks[which], .ss_size = sizeof stacks[0]};
    contexts[which].uc_link = link;
    makecontext(&contexts[which], body, 0);
}

static void round_trip(void)
{
    prepare(0, first, &contexts[1]);
    prepare(1, second, &home);
    prepare(2, third, &home);
    swapcontext(&home, &contexts[0]);
    step();
    for (int i = 0; i < 2; i++) {
        hop(&home, &contexts[2]);
        step();
    }
}

int main(void)
{
    for (int i = 0; i < 200; i++)
        round_trip();
}
