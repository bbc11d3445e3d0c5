// Callers and stacks that only the analyzer can name: inlined functions, tail calls, callbacks, and
// the library's functions. Each phase runs for 60 ms of CPU time, unless there is an argument.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

#undef APART // these functions must make tail calls
#define APART __attribute__((noinline))
#define PLAIN __attribute__((no_instrument_function))

static volatile long sink;
static volatile int steps = 20000, depth = 10;
static volatile size_t size = 1 << 20;
static char from[1 << 20], to[1 << 20];
static long phase_ms = 60;

#define PHASE(work)                                                                                \
    for (int round = 0; round < 3; round++)                                                        \
        work;                                                                                      \
    FOR_CPU_MS(phase_ms) work

APART void leaf(void)
{
    for (int i = steps; i > 0; i--)
        sink++;
}

APART void jumps_on(void)
{
    sink++;
    leaf();
}

APART void jumps(void)
{
    sink--;
    jumps_on();
}

APART void tick(void)
{
    sink++;
}

PLAIN static inline __attribute__((always_inline)) void without_hooks(void)
{
    tick();
    for (int i = steps; i > 0; i--)
        sink--;
}

static inline __attribute__((always_inline)) void inner(void)
{
    without_hooks();
}

static inline __attribute__((always_inline)) void outer(void)
{
    inner();
    tick();
}

static int fibonacci(int n)
{
    sink++;
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int compare(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

APART void never_called(void)
{
    sink = 0;
}

static void *copier(void *result)
{
    PHASE(memcpy(to, from, size));
    memmove(to + 1, to, size - 1);
    sink += to[sink & 1];
    return result;
}

int main(int count, char **words)
{
    pthread_t thread;

    phase_ms *= count < 2;
    if (count > 2)
        never_called();
    PHASE(jumps());
    PHASE(outer());
    sink = fibonacci(depth);
    qsort(from, 2, 1, compare);
    pthread_create(&thread, NULL, copier, words);
    pthread_join(thread, NULL);
    return 0;
}
