// Runs as many short threads as its argument says, then prints its memory outside files, in
// KiB, and how many mappings it has.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define UNSEEN __attribute__((no_instrument_function))

enum { AT_ONCE = 4 };

static void leaf(void)
{
    __asm__ volatile("");
}

static void step(void)
{
    leaf();
}

static void *worker(void *result)
{
    for (int i = 0; i < 3; i++)
        step();
    return result;
}

UNSEEN static void report(void)
{
    FILE *status = fopen("/proc/self/status", "r"), *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    long anonymous = -1, mappings = 0;

    while (fgets(line, sizeof line, status) != NULL)
        sscanf(line, "RssAnon: %ld", &anonymous);
    while (fgets(line, sizeof line, maps) != NULL)
        mappings++;
    printf("%ld %ld\n", anonymous, mappings);
}

int main(int count, char **arguments)
{
    pthread_t threads[AT_ONCE];

    for (int left = atoi(arguments[count - 1]); left > 0; left -= AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            pthread_create(&threads[i], NULL, worker, NULL);
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
    report();
}
