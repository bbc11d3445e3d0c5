// Coroutines take turns on one stack, which is copied out and in, so their frames coincide.
//
// expect edge reader step 300
// expect edge writer step 300
// expect edge reader yield 300
// expect edge writer yield 300
// expect edge body reader 3
// expect edge body writer 3
// expect edge main resume 606
#include <string.h>
#include <ucontext.h>

enum { COROUTINES = 6, STEPS = 100, STACK = 32768 };

static ucontext_t home, contexts[COROUTINES];
static char stack[STACK], saved[COROUTINES][STACK];
static volatile int current, sink;

static void step(void)
{
    sink++;
}

static void yield(void)
{
    swapcontext(&contexts[current], &home);
}

static void reader(void)
{
    for (int i = 0; i < STEPS; i++) {
        step();
        yield();
    }
}

static void writer(void)
{
    for (int i = 0; i < STEPS; i++) {
        yield();
        step();
    }
}

static void (*volatile roles[])(void) = {reader, writer};

static void body(void)
{
    roles[current % 2]();
}

static void resume(int round)
{
    ucontext_t *context = &contexts[current];

    memcpy(stack, saved[current], STACK);
    if (round == 0) {
        getcontext(context);
        context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
        context->uc_link = &home;
        makecontext(context, body, 0);
    }
    swapcontext(&home, context);
    memcpy(saved[current], stack, STACK);
}

int main(void)
{
    for (int round = 0; round <= STEPS; round++) {
        for (current = 0; current < COROUTINES; current++)
            resume(round);
    }
}
