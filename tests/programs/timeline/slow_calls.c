// One call of `handle` or `serve` is slow: it makes STEPS calls of `step`, and sleeps in `flush`.
// The argument says what else happens in that call.
#include <cprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { CALLS = 200, SLOW_CALL = 150, SLEEP_US = 200000, STACK_SIZE = 1 << 18, FIBERS = 3 };

static const char *scene;
static long steps = 30000;
static volatile long sink;
static ucontext_t home, fibers[FIBERS];

KEPT static void parse(void)
{
    sink++;
}

KEPT static void step(void)
{
    for (int turn = 0; turn < 100; turn++)
        sink++;
}

KEPT static void flush(void)
{
    usleep(SLEEP_US);
    sink++;
}

KEPT static void handle(int number)
{
    parse();
    for (long count = 0; number == SLOW_CALL && count < steps; count++) {
        if (count == steps / 2 && strcmp(scene, "pause") == 0) {
            cprof_pause();
            step();
            cprof_resume();
        }
        step();
    }
    if (number == SLOW_CALL)
        flush();
    sink++;
}

// Each fiber's first call starts at the same time by its own clock.
KEPT static void serve(int number)
{
    for (long count = 0; count < (number == 1 ? steps : 7); count++)
        step();
    swapcontext(&fibers[number], &home);
    if (number == 1)
        flush();
    sink++;
}

static void *run_fibers(void *unused)
{
    for (int number = 0; number < FIBERS; number++)
        swapcontext(&home, &fibers[number]);
    return unused;
}

static void play_fibers(void)
{
    pthread_t thread;

    for (int number = 0; number < FIBERS; number++) {
        getcontext(&fibers[number]);
        fibers[number].uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
        fibers[number].uc_link = &home;
        makecontext(&fibers[number], (void (*)(void))serve, 1, number);
    }
    run_fibers(NULL);
    if (strcmp(scene, "fibers") == 0)
        run_fibers(NULL);
    else if (pthread_create(&thread, NULL, run_fibers, NULL) == 0)
        pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    scene = argc > 1 ? argv[1] : "";
    steps = argc > 2 ? atol(argv[2]) : steps;
    if (strstr(scene, "fibers"))
        play_fibers();
    for (int number = 0; !strstr(scene, "fibers") && number < CALLS; number++)
        handle(number);
    return 0;
}
