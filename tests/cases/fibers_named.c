// A library with its own switch names its fibers, which run on the main thread and on others.
//
// expect calls body 4
// expect edge body task 4
// expect edge task step 400
// expect edge task yield 400
// expect edge run_all resume 400
// expect edge resume after_fiber 400
// expect edge main run_all 50
// expect stdout steps 400, confused 0
#include <cprof.h>
#include <pthread.h>
#include <stdio.h>

#include "parts/switch_stack.h"

enum { FIBERS = 4 };

static struct fiber {
    _Alignas(16) char stack[65536];
    void *sp;
    cprof_fiber *calls;
} fibers[FIBERS], *volatile current;
static void *home;
static volatile int steps, confused;

static void step(void)
{
    steps++;
    confused += cprof_fiber_current() != current->calls;
}

static void yield(void)
{
    cprof_fiber_switch(NULL);
    switch_stack(&current->sp, home);
}

static void task(void)
{
    for (;;) {
        step();
        yield();
    }
}

static void body(void)
{
    task();
}

static void after_fiber(void)
{
    confused += cprof_fiber_current() != NULL;
}

static void resume(struct fiber *fiber)
{
    current = fiber;
    cprof_fiber_switch(fiber->calls);
    switch_stack(&home, fiber->sp);
    after_fiber();
}

static void *run_all(void *result)
{
    for (int i = 0; i < FIBERS; i++)
        resume(&fibers[i]);
    return result;
}

int main(void)
{
    pthread_t thread;

    for (int i = 0; i < FIBERS; i++) {
        fibers[i].sp = prepare_stack(fibers[i].stack, sizeof fibers[i].stack, body);
        fibers[i].calls = cprof_fiber_create();
    }
    for (int round = 0; round < 50; round++) {
        run_all(NULL);
        pthread_create(&thread, NULL, run_all, NULL);
        pthread_join(thread, NULL);
    }
    for (int i = 0; i < FIBERS; i++)
        cprof_fiber_destroy(fibers[i].calls);
    printf("steps %d, confused %d\n", steps, confused);
}
