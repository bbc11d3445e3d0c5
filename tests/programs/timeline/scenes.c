// Plays the scene that its first argument names. The second is a count, where a scene takes one.
#include <cprof.h>
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noipa)) static
#define UNSEEN __attribute__((no_instrument_function)) static

enum { MS = 1000000, STACK_SIZE = 1 << 18, TOUCHED = 16 << 20 };

static long count;
static volatile long sink;

UNSEEN long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000L * MS + now.tv_nsec;
}

KEPT void leaf(void)
{
    sink++;
}

KEPT void spin(long ns)
{
    for (long end = now_ns() + ns; now_ns() < end;)
        sink++;
}

KEPT void pair(void)
{
    leaf();
    leaf();
    sink++;
}

KEPT void descend(long depth, void (*bottom)(void))
{
    if (depth > 1)
        descend(depth - 1, bottom);
    else
        bottom();
    leaf();
    sink++;
}

KEPT void many(void)
{
    for (long done = 0; done < count; done++)
        pair();
}

// Gaps of every size that has an encoding of its own, on the way in and on the way out.
static void order(void)
{
    for (long ns = 50; ns < 4L * MS; ns *= 2) {
        spin(ns);
        for (long end = now_ns() + ns; now_ns() < end;)
            sink++;
        pair();
    }
    descend(3, pair);
}

KEPT void wait_briefly(void)
{
    spin(5000);
    sink++;
}

static void waits(void)
{
    for (long done = 0; done < count; done++)
        wait_briefly();
}

KEPT void request(int number)
{
    pair();
    cprof_mark("started");
    spin(number % 10 == 9 ? 3 * MS : 0);
    sink++;
}

static void requests(void)
{
    for (int number = 0; number < 100; number++)
        request(number);
}

KEPT void last_words(void)
{
    leaf();
    raise(count % 2 ? SIGKILL : SIGSEGV);
    sink++;
}

static void crash(void)
{
    many();
    descend(2, last_words);
}

static void deep(void)
{
    descend(2000, many);
}

static void *worker(void *name)
{
    cprof_thread_name(name);
    many();
    return NULL;
}

static void threads(void)
{
    pthread_t first, second;

    pthread_create(&first, NULL, worker, "first");
    pthread_create(&second, NULL, worker, "second");
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    leaf();
}

static void forks(void)
{
    pair();
    if (fork() == 0) {
        spin(MS);
        exit(0);
    }
    wait(NULL);
    leaf();
}

static jmp_buf landing;

KEPT void jump(void)
{
    longjmp(landing, 1);
}

__attribute__((always_inline)) static inline void inlined(void)
{
    jump();
}

static void jumps(void)
{
    for (volatile int round = 0; round < 2; round++) {
        if (setjmp(landing) == 0)
            descend(2, jump);
        leaf();
        if (setjmp(landing) == 0)
            inlined();
        pair();
    }
}

static void handler(int number)
{
    (void)number;
    leaf();
    sink++;
}

KEPT void interrupted(void)
{
    raise(SIGALRM);
    leaf();
    sink++;
}

static void signals(void)
{
    signal(SIGALRM, handler);
    interrupted();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    many();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static ucontext_t home, away;

static void fiber(void)
{
    leaf();
    swapcontext(&away, &home);
    pair();
}

static void fibers(void)
{
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    away.uc_link = &home;
    makecontext(&away, fiber, 0);
    swapcontext(&home, &away);
    spin(5 * MS);
    swapcontext(&home, &away);
}

KEPT void resumes(void)
{
    leaf();
    cprof_resume();
    pair();
}

static void pauses(void)
{
    leaf();
    cprof_pause();
    spin(5 * MS);
    resumes();
    leaf();
}

static void notes(void)
{
    cprof_region_begin("loading");
    for (int size = 1; size <= 3; size++) {
        cprof_counter("queue", -size);
        request(0);
    }
    cprof_region_end("loading");
    sink = (long)memset(malloc(TOUCHED), 1, TOUCHED);
}

static void plugin(void)
{
    leaf();
    void *library = dlopen("./alpha.so", RTLD_NOW);

    pair();
    sink = ((int (*)(int))dlsym(library, "alpha_run"))(2);
    dlclose(library);
}

static void runs(void)
{
    many();
    puts("running");
    fflush(stdout);
    for (;;)
        request(0);
}

KEPT int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

KEPT void sorts(int *values)
{
    qsort(values, 2, sizeof *values, compare);
}

KEPT void jumps_to_leaf(void)
{
    leaf();
}

static void tails(void)
{
    int values[] = {2, 1};

    for (int round = 0; round < 2; round++) {
        jumps_to_leaf();
        sorts(values);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"order", order},     {"requests", requests}, {"crash", crash},   {"deep", deep},
        {"threads", threads}, {"forks", forks},       {"jumps", jumps},   {"signals", signals},
        {"fibers", fibers},   {"pauses", pauses},     {"notes", notes},   {"runs", runs},
        {"tails", tails},     {"many", many},         {"plugin", plugin}, {"waits", waits}};

    count = argc > 2 ? atol(argv[2]) : 0;
    for (size_t index = 0; argc > 1 && index < sizeof scenes / sizeof *scenes; index++) {
        if (strcmp(argv[1], scenes[index].name) == 0) {
            scenes[index].play();
            return 0;
        }
    }
    return 2;
}
