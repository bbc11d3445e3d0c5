// Code without hooks recurses through megabytes of stack, and calls back at every level.
//
// expect calls visit 60000
// expect edge explore visit 60000
// expect edge explore report 1
// expect stdout visited 60000
#include <pthread.h>
#include <stdio.h>

static volatile long visited;

static __attribute__((noinline)) void visit(void)
{
    visited++;
}

// Nothing is called on the way down, so the first callback is far from any known frame.
static __attribute__((noinline, no_instrument_function)) void descend(int levels)
{
    volatile char padding[64] = {0};

    if (levels > 1)
        descend(levels - 1);
    visit();
    visited += padding[0];
}

static __attribute__((noinline)) void report(void)
{
    printf("visited %ld\n", visited);
}

static void *explore(void *arg)
{
    descend(60000);
    report();
    return arg;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_t thread;

    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 64 << 20);
    pthread_create(&thread, &attr, explore, NULL);
    return pthread_join(thread, NULL);
}
