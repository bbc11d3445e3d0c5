// Prints the nanoseconds that one call of a tiny function takes, as the mean over some threads.
// The arguments are the number of calls and of threads.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_THREADS = 64 };

static long calls;

__attribute__((no_instrument_function)) static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

__attribute__((noinline)) static long tiny(long value)
{
    __asm__ volatile("" : "+r"(value));
    return value + 1;
}

static void *loop(void *result)
{
    double start = now_ns();

    for (long done = 0; done < calls;)
        done = tiny(done);
    *(double *)result = (now_ns() - start) / (double)calls;
    return NULL;
}

int main(int argc, char **argv)
{
    int count = argc > 2 ? atoi(argv[2]) : 0;
    pthread_t threads[MOST_THREADS];
    double results[MOST_THREADS], sum = 0;

    if (count < 1 || count > MOST_THREADS)
        return 2;
    calls = atol(argv[1]);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, loop, &results[i]);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        sum += results[i];
    }
    printf("%f\n", sum / count);
    return 0;
}
