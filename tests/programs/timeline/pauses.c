// Pauses around open calls. Arguments: a scene, how to pause ("process", "thread", or the path of
// `cprof`), and how to end ("return", "_exit" or "kill").
#include <cprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noipa)) static
#define UNSEEN __attribute__((no_instrument_function)) static

enum { STACK_SIZE = 1 << 18, RING_FILLING_CALLS = 400000 };

static const char *way, *ending;
static volatile long sink;

UNSEEN void set_paused(bool paused)
{
    char command[4096];

    if (strcmp(way, "process") == 0) {
        (paused ? cprof_pause : cprof_resume)();
    } else if (strcmp(way, "thread") == 0) {
        (paused ? cprof_pause_thread : cprof_resume_thread)();
    } else {
        snprintf(command, sizeof command, "%s ctl trace.bin %s", way, paused ? "pause" : "resume");
        if (system(command) != 0)
            abort();
    }
}

UNSEEN void end(void)
{
    if (strcmp(ending, "_exit") == 0)
        _exit(0);
    if (strcmp(ending, "kill") == 0)
        raise(SIGKILL);
}

KEPT void leaf(void)
{
    sink++;
}

// Each letter is a step: pause, resume, sleep for 10 ms, call, fill a ring, or end.
UNSEEN void act(const char *steps)
{
    for (; *steps != '\0'; steps++) {
        if (*steps == 'p' || *steps == 'r')
            set_paused(*steps == 'p');
        if (*steps == 's')
            usleep(10000);
        for (int calls = *steps == 'f' ? RING_FILLING_CALLS : *steps == 'c'; calls > 0; calls--)
            leaf();
        if (*steps == 'e')
            end();
    }
}

#define ACTOR(name)                                                                                \
    KEPT void name(const char *steps)                                                              \
    {                                                                                              \
        act(steps);                                                                                \
        sink++;                                                                                    \
    }

ACTOR(request)
ACTOR(spans)
ACTOR(quit)

KEPT void serve(void)
{
    spans("pcsrcspcsrcs"); // it is short at its first pause
    for (int round = 0; round < 3; round++) {
        request(round == 0 ? "spcs" : round == 1 ? "ssp" : "sssp"); // ends in the pause
        if (round < 2)
            request(round == 0 ? "r" : "rcpcrcsssss"); // begins in it
    }
    request("rsp"); // with `cprof ctl`, no hook sees that recording went on
    quit("se");
    sink++;
}

KEPT void warmed_up(void)
{
    act("sr");
    request("sfs");
    act("p");
    quit("e");
    sink++;
}

// One call for each of the scripts, which commas part.
KEPT void repeats(char *scripts)
{
    for (const char *steps; (steps = strsep(&scripts, ",")) != NULL;)
        request(steps);
}

static void *toggle(void *unused)
{
    for (;;) {
        cprof_pause();
        cprof_resume();
    }
    return unused;
}

KEPT void branch(int depth)
{
    for (int calls = 0; depth > 0 && calls < 3; calls++)
        branch(depth - 1);
    act(depth == 2 ? "pr" : "");
    sink++;
}

// Pauses land at any moment: in a hook, on the slow path, or wholly between two hooks.
KEPT void flickers(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, toggle, NULL);
    for (int round = 0; round < 300; round++) {
        usleep(50);
        branch(4);
    }
}

static ucontext_t home, away;

KEPT void yields(const char *before, const char *after)
{
    act(before);
    swapcontext(&away, &home);
    act(after);
    sink++;
}

KEPT void fiber(void)
{
    yields("s", "");  // ends in the pause
    yields("", "cs"); // begins in it
    sink++;
}

KEPT void fibers(void)
{
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    away.uc_link = &home;
    makecontext(&away, fiber, 0);
    swapcontext(&home, &away);
    act("spc");
    swapcontext(&home, &away);
    act("rc");
    swapcontext(&home, &away);
    sink++;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    way = argv[2];
    ending = argv[3];
    if (strcmp(argv[1], "warmed_up") == 0)
        warmed_up();
    else if (strcmp(argv[1], "fibers") == 0)
        fibers();
    else if (strcmp(argv[1], "flickers") == 0)
        flickers();
    else if (strcmp(argv[1], "serve") == 0)
        serve();
    else
        repeats(argv[1]);
    return 0;
}
