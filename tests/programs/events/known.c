// Causes known numbers of page faults and context switches, and prints what getrusage counted.
// Arguments: the pages that `touch_pages` touches, and the naps that `take_naps` takes.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, ROUNDS = 10 };

static long pages, naps;

__attribute__((noinline)) void touch_pages(long count)
{
    volatile char *memory =
        mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)memory, count * PAGE, MADV_NOHUGEPAGE);
    for (long page = 0; page < count; page++)
        memory[page * PAGE] = 1; // the faulting line
    munmap((void *)memory, count * PAGE);
}

__attribute__((noinline)) void take_naps(long count)
{
    for (long nap = 0; nap < count; nap++)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

__attribute__((noinline)) void compute(void)
{
    struct timespec start, now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int turn = 0; turn < 100000; turn++)
            ;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 10000000);
}

__attribute__((noinline)) void *work(void *unused)
{
    struct rusage before, after;

    getrusage(RUSAGE_THREAD, &before);
    for (int round = 0; round < ROUNDS; round++) {
        touch_pages(pages / ROUNDS);
        compute();
        take_naps(naps / ROUNDS);
    }
    getrusage(RUSAGE_THREAD, &after);
    printf("%ld\n", after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw);
    return unused;
}

// With a third argument, a thread and a child do the same work too.
int main(int count, char **arguments)
{
    pthread_t thread;

    pages = atol(arguments[1]);
    naps = atol(arguments[2]);
    if (count > 3) {
        if (fork() == 0)
            return work(NULL) != NULL;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
        wait(NULL);
    }
    work(NULL);
}
