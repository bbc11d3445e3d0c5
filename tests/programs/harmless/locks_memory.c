// Locks all its memory, and then uses most of a limit of 8 MiB. Prints the KiB that are locked.
// Usage: locks_memory FLAGS MORE_KIB. Before it locks, it has threads and many call paths.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../../cases/parts/many_paths.h"

enum { THREADS = 3 };

static pthread_barrier_t barrier;

static void *worker(void *unused)
{
    path_0();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

// Samples lack the top of this frame, so the runtime maps a ring for longer ones.
__attribute__((noinline, no_instrument_function)) static void work_in_a_large_frame(void)
{
    volatile char frame[8 << 10];

    for (long turn = 0; turn < 2000000; turn++)
        frame[turn % sizeof frame] = 1;
}

__attribute__((noinline)) static void between_frames(void)
{
    __asm__ volatile("");
}

static int print_locked(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];

    while (status != NULL && fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, "VmLck:", 6) == 0)
            printf("%ld\n", strtol(line + 6, NULL, 10));
    }
    return status != NULL ? fclose(status) : 1;
}

int main(int count, char **arguments)
{
    pthread_t threads[THREADS];
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], &small, worker, NULL);
    pthread_barrier_wait(&barrier);
    if (count != 3 || mlockall((int)strtol(arguments[1], NULL, 10)) != 0)
        return 2;
    if (mmap(NULL, strtol(arguments[2], NULL, 10) << 10, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        return 3;
    for (int i = 0; i < 40; i++) {
        work_in_a_large_frame();
        between_frames();
    }
    path_0();
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return print_locked();
}
