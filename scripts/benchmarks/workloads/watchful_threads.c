// 200 threads that count all that could show them a profiler: a signal, an interrupted system call,
// or a wrong result. Says "ready", and at the end of its input prints that count.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>

enum { THREADS = 200, NAP_MS = 50, STEPS = 10000 };

static long surprises;

static void note_surprise(int unused)
{
    (void)unused;
    __atomic_fetch_add(&surprises, 1, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static double compute(void)
{
    volatile double sum = 0;

    for (int step = 1; step < STEPS; step++)
        sum += 1.0 / step;
    return sum;
}

// A debugger's stop ends epoll_wait too.
static void *work_and_nap(void *poller)
{
    struct epoll_event event;

    for (double expected = compute();;) {
        if (epoll_wait(*(int *)poller, &event, 1, NAP_MS) != 0 || compute() != expected)
            note_surprise(0);
    }
    return NULL;
}

int main(void)
{
    static int poller;
    pthread_t thread;

    poller = epoll_create1(0);
    for (int number = 1; number < NSIG; number++)
        signal(number, note_surprise);
    for (int count = 1; count < THREADS; count++)
        pthread_create(&thread, NULL, work_and_nap, &poller);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    printf("%ld\n", surprises);
    return 0;
}
