// Prints the nanoseconds that one call takes. Usage: watched_calls KIND CALLS
//
// `number` and `size` take too many values for a table, and `name` takes four.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile long sink;

__attribute__((noipa)) static long with_numbers(int number, long size)
{
    sink += number;
    return size;
}

__attribute__((noipa)) static long with_text(int number, long size, const char *name)
{
    sink += number + name[0];
    return size;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *nothing(void *unused)
{
    return unused;
}

int main(int count, char **arguments)
{
    const char *names[] = {"get", "set", "delete", "scan"};
    pthread_t thread;

    if (count != 3)
        return 2;
    long calls = strtol(arguments[2], NULL, 10);
    int has_text = strcmp(arguments[1], "numbers") != 0;

    if (strcmp(arguments[1], "heap") == 0) {
        for (int index = 0; index < 4; index++)
            names[index] = strdup(names[index]);
        pthread_create(&thread, NULL, nothing, NULL);
        pthread_join(thread, NULL);
    }
    double start = now();

    for (long call = 0; call < calls; call++) {
        if (has_text)
            with_text((int)call, call % 1024, names[call % 4]);
        else
            with_numbers((int)call, call % 1024);
    }
    printf("%.1f\n", (now() - start) / (double)calls);
    return 0;
}
