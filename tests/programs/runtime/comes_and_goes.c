// Threads come and go, four at a time: readers, and writers that name themselves in turn.
// Usage: comes_and_goes THREADS [snapshot|kill]. Either happens halfway, among live threads.
#include <cprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define EIGHT(call) call, call, call, call, call, call, call, call

enum { AT_ONCE = 4 };

static pthread_barrier_t halfway;
static volatile long sum;
static void *volatile kept[AT_ONCE];

KEPT static void leaf(void)
{
    sum++;
}

KEPT static void branch(void)
{
    EIGHT(leaf());
}

// With 72 calls and as many records.
KEPT static void serve(long number, long meets)
{
    EIGHT(branch());
    free(kept[number % AT_ONCE]);
    kept[number % AT_ONCE] = malloc(100);
    for (int i = 0; i < 2 * meets; i++)
        pthread_barrier_wait(&halfway);
}

static void *reader(void *argument)
{
    pthread_setname_np(pthread_self(), "reader");
    serve((long)argument / 2, (long)argument % 2);
    return NULL;
}

static void *writer(void *argument)
{
    pthread_setname_np(pthread_self(), (long)argument % 16 < 8 ? "writer-a" : "writer-b");
    serve((long)argument / 2, (long)argument % 2);
    return NULL;
}

int main(int count, char **arguments)
{
    long total = strtol(arguments[1], NULL, 10);
    pthread_t threads[AT_ONCE];

    pthread_barrier_init(&halfway, NULL, AT_ONCE + 1);
    for (long started = 0; started < total; started += AT_ONCE) {
        long meets = count > 2 && started + AT_ONCE == total / 2;

        for (long i = 0; i < AT_ONCE; i++)
            pthread_create(&threads[i], NULL, i % 2 ? reader : writer,
                           (void *)(2 * (started + i) + meets));
        if (meets) {
            pthread_barrier_wait(&halfway);
            if (strcmp(arguments[2], "kill") == 0)
                raise(SIGKILL);
            cprof_snapshot("halfway");
            pthread_barrier_wait(&halfway);
        }
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
