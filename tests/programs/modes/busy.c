// Spends known CPU time in known places. The argument picks how.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define UNSEEN __attribute__((no_instrument_function))

enum { PAGES = 1000 };

static volatile unsigned long state;
static char from[1 << 20], to[1 << 20];

UNSEEN static long cpu_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

KEPT static void compute(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;) {
        for (int i = 0; i < 200000; i++)
            state = state * 31 + 7; // the hot line
    }
}

KEPT static void copy(long ms)
{
    void *(*volatile move)(void *, const void *, size_t) = memmove;

    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        move(to, from, sizeof to);
}

KEPT static void rest(void)
{
    usleep(300000);
}

KEPT static int wait_often(void)
{
    int interrupted = 0;

    for (int i = 0; i < 200; i++) {
        compute(1);
        interrupted += poll(NULL, 0, 1) < 0 && errno == EINTR;
        interrupted += usleep(100) < 0 && errno == EINTR;
    }
    return interrupted;
}

static void *worker(void *unused)
{
    compute(200);
    return unused;
}

KEPT static void touch_pages(volatile char *pages)
{
    long size = sysconf(_SC_PAGESIZE);

    for (long i = 0; i < PAGES; i++)
        pages[i * size] = 1;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";

    if (strcmp(how, "wait") == 0) {
        printf("interrupted %d\n", wait_often());
    } else if (strcmp(how, "masked") == 0) {
        sigset_t all;
        pthread_t thread;

        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, NULL);
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(how, "faults") == 0) {
        size_t size = PAGES * sysconf(_SC_PAGESIZE);
        char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        madvise(pages, size, MADV_NOHUGEPAGE);
        touch_pages(pages);
    } else {
        compute(300);
        rest();
        copy(200);
    }
    return 0;
}
