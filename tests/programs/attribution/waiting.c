// Scenes with known CPU time and waiting. The argument names one.
#define _GNU_SOURCE
#include <cprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "known.h"

enum { ROUND_TRIPS = 2000, TINY_CALLS = 3000000, BLOCKS = 500000 };

static int there[2], back[2];
static volatile long sink;

APART static void computes(int milliseconds)
{
    burn(milliseconds * MILLISECOND);
}

APART static void sleeps(int milliseconds)
{
    doze(milliseconds * MILLISECOND);
}

APART static void does_both(int milliseconds)
{
    burn(milliseconds * MILLISECOND);
    doze(milliseconds * MILLISECOND);
}

APART static void first_caller(void)
{
    sleeps(30);
    computes(10);
    AND_RETURN();
}

APART static void second_caller(void)
{
    computes(40);
    does_both(20);
    AND_RETURN();
}

APART static void tiny(void)
{
    sink++;
}

APART static void *idles(void *unused)
{
    pthread_setname_np(pthread_self(), "janitor");
    pause();
    return unused;
}

APART static void *spins(void *unused)
{
    for (;;)
        sink++;
    return unused;
}

// Until the spinner has had 100 ms, while this thread goes on making calls.
APART static void run_beside_others(void)
{
    pthread_t idler, spinner;
    clockid_t clock;

    pthread_create(&idler, NULL, idles, NULL);
    pthread_create(&spinner, NULL, spins, NULL);
    pthread_getcpuclockid(spinner, &clock);
    while (now(clock) < 100 * MILLISECOND)
        sleeps(1);
    for (int i = 0; i < 10; i++)
        sleeps(1);
}

APART static void *echoes(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

APART static void asks(void)
{
    char byte = 0;

    if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
        abort();
}

APART static void thinks(void)
{
    for (int i = 0; i < 100000; i++)
        sink++;
}

// Each wait is far shorter than the computing that follows it.
APART static void converse(void)
{
    pthread_t peer;
    long long cpu = 0, wall = 0;

    if (pipe(there) != 0 || pipe(back) != 0)
        abort();
    pthread_create(&peer, NULL, echoes, NULL);
    for (int i = 0; i < ROUND_TRIPS; i++) {
        cpu -= now(CLOCK_THREAD_CPUTIME_ID);
        wall -= now(CLOCK_MONOTONIC);
        asks();
        wall += now(CLOCK_MONOTONIC);
        cpu += now(CLOCK_THREAD_CPUTIME_ID);
        thinks();
    }
    printf("%lld\n", wall - cpu);
}

APART static void call_often(void)
{
    for (int i = 0; i < TINY_CALLS; i++)
        tiny();
}

// Under the heap's probe, much of the time here is the probe's.
APART static void allocates(void)
{
    for (int i = 0; i < BLOCKS; i++) {
        void *volatile block = malloc(1);

        free(block);
    }
}

int main(int count, char **arguments)
{
    const char *scene = arguments[count - 1];

    if (strcmp(scene, "paths") == 0) {
        first_caller();
        second_caller();
    } else if (strcmp(scene, "sleep") == 0) {
        sleeps(100);
    } else if (strcmp(scene, "converse") == 0) {
        converse();
    } else if (strcmp(scene, "crowded") == 0) {
        computes(50);
        call_often();
        allocates();
    } else if (strcmp(scene, "pause") == 0) {
        does_both(100);
        for (int i = 0; i < 20000; i++) // the runtime's own work in a pause is left out too
            cprof_resume_thread();
        cprof_resume();
        does_both(50);
        cprof_pause();
        does_both(100);
    } else {
        run_beside_others();
    }
    if (strcmp(scene, "killed") == 0)
        raise(SIGKILL);
    if (strcmp(scene, "live") == 0) {
        printf("ready\n");
        fflush(stdout);
        getchar();
    }
    return 0;
}
