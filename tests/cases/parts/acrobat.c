// A plugin that jumps and switches stacks.
#include <setjmp.h>
#include <ucontext.h>

static jmp_buf net;
static ucontext_t home, away;
static char stack[65536];
static volatile int landings;

static void fall(void)
{
    longjmp(net, 1);
}

static void land(void)
{
    landings++;
}

static void partner(void)
{
    for (;;) {
        land();
        swapcontext(&away, &home);
    }
}

int acrobat_run(int steps)
{
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&away, partner, 0);
    for (volatile int i = 0; i < steps; i++) {
        if (setjmp(net) == 0)
            fall();
        swapcontext(&home, &away);
        land();
    }
    return landings;
}
