// Two thousand contexts are suspended at once. Half are abandoned, and new ones take their stacks.
//
// expect edge - body 3000
// expect edge body step 5000
// expect edge body yield 3000
// expect edge main resume 5000
#include <ucontext.h>

enum { CONTEXTS = 2000 };

static ucontext_t home, contexts[CONTEXTS];
static char stacks[CONTEXTS][16384];
static volatile int current;

static void step(void)
{
    __asm__ volatile("");
}

static void yield(void)
{
    swapcontext(&contexts[current], &home);
}

static void body(void)
{
    step();
    yield();
    step();
}

static void resume(int afresh)
{
    ucontext_t *context = &contexts[current];

    if (afresh) {
        getcontext(context);
        context->uc_stack = (stack_t){.ss_sp = stacks[current], .ss_size = sizeof stacks[0]};
        context->uc_link = &home;
        makecontext(context, body, 0);
    }
    swapcontext(&home, context);
}

int main(void)
{
    for (current = 0; current < CONTEXTS; current++)
        resume(1);
    for (current = 0; current < CONTEXTS; current += 2)
        resume(1);
    for (current = 0; current < CONTEXTS; current++)
        resume(0);
}
