// Threads call tiny functions until long after they are worth recording.
// Prints their result, and whether the functions' code has changed.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { THREADS = 4, CALLS = 3000000, CODE_SIZE = 24 };

static __thread volatile unsigned long state;

KEPT static void step(void)
{
    state = state * 31 + 7;
}

KEPT static unsigned long mix(unsigned long value)
{
    return value ^ state;
}

KEPT static void rare(void)
{
    usleep(1000);
}

static void *worker(void *result)
{
    unsigned long sum = 0;

    for (int i = 0; i < CALLS; i++) {
        step();
        sum += mix(i);
        if (i % (CALLS / 10) == 0)
            rare();
    }
    *(unsigned long *)result = sum;
    return NULL;
}

int main(void)
{
    void *volatile code = (void *)step;
    char before[CODE_SIZE];
    pthread_t threads[THREADS];
    unsigned long results[THREADS];

    memcpy(before, code, sizeof before);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, &results[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("%lu\n", results[i]);
    }
    puts(memcmp(before, code, sizeof before) != 0 ? "patched" : "unchanged");
    return 0;
}
