// Prints what its own clocks say of functions that spin and sleep, on named threads.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_instrument_function))
#define MILLISECONDS 1000000LL

UNSEEN static long long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MILLISECONDS + time.tv_nsec;
}

UNSEEN static void burn(long long duration)
{
    long long end = now(CLOCK_THREAD_CPUTIME_ID) + duration;

    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
}

static void spin(long long duration)
{
    burn(duration);
}

static void nap(void)
{
    usleep(60000);
}

static void *spinner(void *result)
{
    pthread_setname_np(pthread_self(), "spinner");
    long long start = now(CLOCK_MONOTONIC);

    spin(10 * MILLISECONDS);
    spin(40 * MILLISECONDS);
    printf("spin %lld\n", now(CLOCK_MONOTONIC) - start);
    return result;
}

static void *sleeper(void *result)
{
    long long start = now(CLOCK_MONOTONIC);

    nap();
    printf("nap %lld\n", now(CLOCK_MONOTONIC) - start);
    pthread_setname_np(pthread_self(), "sleeper");
    return result;
}

static void last_words(void)
{
    fflush(stdout);
}

static void doomed(void)
{
    burn(20 * MILLISECONDS);
    last_words();
    raise(SIGKILL);
}

int main(int count, char **arguments)
{
    pthread_t threads[2];

    (void)arguments;
    pthread_create(&threads[0], NULL, spinner, NULL);
    pthread_create(&threads[1], NULL, sleeper, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    if (count > 1)
        doomed();
}
