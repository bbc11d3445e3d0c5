// Makes the calls, returns, jumps, signals and stack switches that the file "script" lists, each as
// a letter and a number. With an argument, it switches stacks itself and names its fibers.
#include <alloca.h>
#include <cprof.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "../../cases/parts/switch_stack.h"

#define UNSEEN __attribute__((no_instrument_function, noinline))

enum { FIBERS = 4, DEEPEST = 64 };

static struct fiber {
    _Alignas(16) char stack[1 << 20];
    jmp_buf landings[DEEPEST];
    ucontext_t context;
    void *sp;
    cprof_fiber *calls;
    int depth;
} fibers[FIBERS], *volatile current = fibers;

static FILE *script;
static int names_fibers, operand;
static void *volatile sink;

static void f0(void), f1(void), f2(void), f3(void), f4(void), f5(void);
static void (*const functions[])(void) = {f0, f1, f2, f3, f4, f5};

UNSEEN static char next_step(void)
{
    char letter;

    if (fscanf(script, " %c %d", &letter, &operand) != 2)
        exit(0);
    return letter;
}

UNSEEN static void switch_to(struct fiber *next)
{
    struct fiber *left = current;

    current = next;
    if (names_fibers) {
        cprof_fiber_switch(next->calls);
        switch_stack(&left->sp, next->sp);
    } else {
        swapcontext(&left->context, &next->context);
    }
}

// Stands for a library that calls back.
UNSEEN static void call_back(void)
{
    char room[200];

    sink = room;
    functions[operand]();
    sink = NULL;
}

static inline __attribute__((always_inline)) void inlined(void)
{
    functions[operand]();
}

#define PUPPET(name, parameter, locals)                                                            \
    static void name(parameter)                                                                    \
    {                                                                                              \
        locals;                                                                                    \
        const int depth = current->depth++;                                                        \
        setjmp(current->landings[depth]);                                                          \
        current->depth = depth + 1;                                                                \
        for (char step; (step = next_step()) != 'r';) {                                            \
            if (step == 'c')                                                                       \
                functions[operand]();                                                              \
            else if (step == 'b')                                                                  \
                call_back();                                                                       \
            else if (step == 'i')                                                                  \
                inlined();                                                                         \
            else if (step == 'j')                                                                  \
                longjmp(current->landings[operand], 1);                                            \
            else if (step == 's')                                                                  \
                raise(SIGUSR1);                                                                    \
            else                                                                                   \
                switch_to(&fibers[operand]);                                                       \
        }                                                                                          \
        current->depth = depth;                                                                    \
    }

PUPPET(f0, void, )
PUPPET(f1, void, )
PUPPET(f2, void, char room[40]; sink = room)
PUPPET(f3, void, char room[5000]; sink = room)
PUPPET(f4, void, sink = alloca(1 + ftell(script) % 300))
PUPPET(f5, void, _Alignas(64) char room[8]; sink = room)
PUPPET(handler, int number, (void)number)

__attribute__((no_instrument_function)) int main(int count, char **arguments)
{
    (void)arguments;
    names_fibers = count > 1;
    script = fopen("script", "r");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER}, NULL);
    for (struct fiber *fiber = fibers + 1; fiber < fibers + FIBERS; fiber++) {
        if (names_fibers) {
            fiber->calls = cprof_fiber_create();
            fiber->sp = prepare_stack(fiber->stack, sizeof fiber->stack, f0);
        } else {
            getcontext(&fiber->context);
            fiber->context.uc_stack =
                (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
            makecontext(&fiber->context, f0, 0);
        }
    }
    f0();
}
