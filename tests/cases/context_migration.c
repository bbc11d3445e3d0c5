// Eight ucontext fibers are resumed by a new thread each time, several threads at once.
//
// expect calls body 8
// expect edge body task 8
// expect edge task step 400
// expect edge task yield 400
// expect edge worker after_fiber 408
#include <pthread.h>
#include <ucontext.h>

enum { FIBERS = 8, STEPS = 50 };

static struct fiber {
    ucontext_t context, home;
    volatile int steps;
    char stack[65536];
} fibers[FIBERS];

static void step(struct fiber *fiber)
{
    fiber->steps++;
}

static void yield(struct fiber *fiber)
{
    swapcontext(&fiber->context, &fiber->home);
}

static void task(struct fiber *fiber)
{
    for (int i = 0; i < STEPS; i++) {
        step(fiber);
        yield(fiber);
    }
}

static void body(int index)
{
    task(&fibers[index]);
}

static void *after_fiber(void)
{
    return NULL;
}

static void *worker(void *argument)
{
    struct fiber *fiber = argument;

    swapcontext(&fiber->home, &fiber->context);
    return after_fiber();
}

int main(void)
{
    pthread_t threads[FIBERS];

    for (int i = 0; i < FIBERS; i++) {
        getcontext(&fibers[i].context);
        fibers[i].context.uc_stack =
            (stack_t){.ss_sp = fibers[i].stack, .ss_size = sizeof fibers[i].stack};
        fibers[i].context.uc_link = &fibers[i].home;
        makecontext(&fibers[i].context, (void (*)(void))body, 1, i);
    }
    for (int round = 0; round <= STEPS; round++) {
        for (int i = 0; i < FIBERS; i++)
            pthread_create(&threads[i], NULL, worker, &fibers[i]);
        for (int i = 0; i < FIBERS; i++)
            pthread_join(threads[i], NULL);
    }
}
