// Serves requests, in the way that its argument names. The request "slow" works, then sleeps.
#define _GNU_SOURCE
#include <cprof.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

enum { SLOW = 7, FATAL = -1, SNAPSHOT = -2, MILLISECOND = 1000000 };

static volatile long sum;

__attribute__((no_instrument_function)) static long read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

KEPT void work(void)
{
    long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 100 * MILLISECOND;

    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (int step = 0; step < 200000; step++)
            sum++;
    }
}

KEPT void rest(void)
{
    for (struct timespec left = {0, 200 * MILLISECOND}; nanosleep(&left, &left) != 0;)
        continue;
    sum++;
}

KEPT void parse(void)
{
    sum++;
}

KEPT long watched(long id, const char *name)
{
    parse();
    if (strcmp(name, "slow") == 0) {
        work();
        rest();
    } else if (strcmp(name, "busy") == 0) {
        work();
    } else if (id == FATAL) {
        raise(SIGKILL);
    } else if (id == SNAPSHOT) {
        CHECK(cprof_snapshot("middle") == 0);
    }
    return id + 1;
}

// Each has values of its own.
static void serve(long count)
{
    static long next = 100;
    char name[32];

    while (count-- > 0) {
        long id = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED);

        sprintf(name, "request %ld", id);
        CHECK(watched(id, name) == id + 1);
    }
}

static void *serve_ten(void *unused)
{
    serve(10);
    return unused;
}

static void serve_in_threads(long rounds)
{
    pthread_t threads[4];

    while (rounds-- > 0) {
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, serve_ten, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
}

static void *spin(void *unused)
{
    while (unused == NULL)
        sum++;
    return unused;
}

static void serve_in_crowd(long threads)
{
    cpu_set_t one = {0};
    pthread_t thread;

    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    while (threads-- > 0)
        pthread_create(&thread, NULL, spin, NULL);
    watched(SLOW, "busy");
}

// The child serves 3, and the program that it becomes 5.
static void serve_in_child(char *program)
{
    int status;

    if (fork() == 0) {
        serve(3);
        execl(program, program, "plain", "5", NULL);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

int main(int count, char **words)
{
    CHECK(count == 3);
    const char *how = words[1];
    long number = atol(words[2]);

    if (strcmp(how, "slow") == 0 || strcmp(how, "killed") == 0)
        watched(SLOW, "slow");
    if (strcmp(how, "threads") == 0)
        serve_in_threads(number);
    else if (strcmp(how, "crowded") == 0)
        serve_in_crowd(number);
    else
        serve(number);
    if (strcmp(how, "killed") == 0) {
        watched(FATAL, "fatal");
    } else if (strcmp(how, "fork") == 0) {
        serve_in_child(words[0]);
    } else if (strcmp(how, "snapshot") == 0) {
        watched(SNAPSHOT, "snapshot");
        serve(number);
    } else if (strcmp(how, "pause") == 0) {
        cprof_pause();
        serve(1000);
        cprof_resume();
        serve(number);
    }
}
