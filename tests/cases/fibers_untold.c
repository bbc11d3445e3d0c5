// Stacks are switched behind cprof's back, moved between threads, and unmapped with calls open.
// Callers may suffer, but counts may not.
//
// expect calls body 80
// expect calls step 800
// expect calls yield 800
// expect calls resume 800
// expect stdout steps 800
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

#include "parts/switch_stack.h"

enum { FIBERS = 4, STACK = 65536 };

static void *home, *sps[FIBERS];
static volatile int current, steps;

static void step(void)
{
    steps++;
}

static void yield(void)
{
    switch_stack(&sps[current], home);
}

static void body(void)
{
    for (;;) {
        step();
        yield();
    }
}

static void resume(void)
{
    switch_stack(&home, sps[current]);
}

static void *run_all(void *result)
{
    for (current = 0; current < FIBERS; current++)
        resume();
    return result;
}

int main(void)
{
    pthread_t thread;

    for (int generation = 0; generation < 20; generation++) {
        char *stacks =
            mmap(NULL, FIBERS * STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        for (int i = 0; i < FIBERS; i++)
            sps[i] = prepare_stack(stacks + i * STACK, STACK, body);
        for (int round = 0; round < 5; round++) {
            run_all(NULL);
            pthread_create(&thread, NULL, run_all, NULL);
            pthread_join(thread, NULL);
        }
        munmap(stacks, FIBERS * STACK);
    }
    printf("steps %d\n", steps);
}
