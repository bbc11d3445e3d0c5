// Uses of cprof.h, chosen by the first argument.
#include <cprof.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CALL static __attribute__((noinline)) void
#define PLAIN static __attribute__((noinline, no_instrument_function)) void

static volatile long done;
static char bytecode[4096];

PLAIN burn(long milliseconds)
{
    struct timespec start, now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 20000; i++)
            done++;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
             milliseconds * 1000000);
}

CALL leaf(void)
{
    done++;
}

CALL pause_inside(void)
{
    burn(20);
    cprof_pause();
    burn(200);
    cprof_resume();
    leaf();
}

static void *count(void *name)
{
    cprof_thread_name(name);
    for (int i = 1; i <= 1000; i++) {
        cprof_mark("tick");
        cprof_counter("depth", i == 1000 ? 7 : i - 500);
    }
    return NULL;
}

CALL gauges(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, count, "a name of more than fifteen bytes");
    count("first");
    pthread_join(thread, NULL);
    cprof_pause();
    cprof_mark("tick");
    cprof_counter("depth", 9999);
}

// One native frame runs all the script's calls.
CALL interpret(void)
{
    cprof_code_add(bytecode, 100, "outer");
    cprof_code_add(bytecode + 100, 3000, "inner");
    cprof_code_add(bytecode + 200, 10, "newer");
    for (int i = 0; i < 50; i++) {
        cprof_code_enter(bytecode + 99);
        for (int depth = 0; depth < 200; depth++)
            cprof_code_enter(bytecode + 3099);
        leaf();
        cprof_code_leave(bytecode); // as an exception does
        cprof_code_enter(bytecode + 205);
        cprof_code_leave(bytecode + 205);
    }
    cprof_code_enter(bytecode);
    cprof_code_remove(bytecode);
    cprof_code_leave(bytecode);
    cprof_code_enter(bytecode);
    cprof_code_leave(bytecode);
    leaf();
}

CALL forks(void)
{
    CPROF_REGION("family");
    cprof_code_add(bytecode, 1, "inherited");
    cprof_mark("born");
    if (fork() == 0) {
        cprof_mark("born");
        cprof_code_enter(bytecode);
        leaf();
        cprof_code_leave(bytecode);
    }
    wait(NULL);
}

static volatile long signals;

static void on_alarm(int number)
{
    CPROF_REGION("in handler");
    cprof_region_end("busy"); // not the handler's to end
    signals += number == SIGALRM;
}

CALL interrupted(void)
{
    long rounds = 0;

    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; signals < 300; rounds++) {
        CPROF_REGION("busy");
        leaf();
    }
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", rounds, signals);
}

static ucontext_t home, away;

CALL coroutine(void)
{
    CPROF_REGION("away");
    for (;;) {
        swapcontext(&away, &home);
        leaf();
    }
}

PLAIN switches(void)
{
    static char stack[65536];

    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&away, coroutine, 0);
    cprof_region_begin("home");
    for (int i = 0; i < 10; i++) {
        swapcontext(&home, &away);
        leaf();
    }
    cprof_region_end("home");
    leaf();
}

CALL odd_names(void)
{
    static char longest[5000];
    const char *names[] = {NULL, "", memset(longest, 'x', sizeof longest - 1),
                           "<b>;\"\n\033[2J\xff"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        errno = EDOM;
        cprof_region_begin(names[i]);
        cprof_mark(names[i]);
        cprof_region_end(names[i]);
        if (errno != EDOM)
            abort();
    }
    leaf();
}

__attribute__((no_instrument_function)) int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"pause", pause_inside}, {"gauges", gauges},           {"interpret", interpret},
                  {"forks", forks},        {"interrupted", interrupted}, {"switches", switches},
                  {"names", odd_names}};

    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            return scenes[i].play(), 0;
    }
    return 2;
}
