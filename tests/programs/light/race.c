// Threads race through thousands of functions that are not patched yet. Half of them go in one
// order and half in the other, so that they both queue at a function and meet in a page.
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 8, ROUNDS = 3 };

#define KEEP __attribute__((noinline, used))

// clang-format off
#define TEN(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define HUNDRED(F, n) TEN(F, n##0) TEN(F, n##1) TEN(F, n##2) TEN(F, n##3) TEN(F, n##4) \
    TEN(F, n##5) TEN(F, n##6) TEN(F, n##7) TEN(F, n##8) TEN(F, n##9)
#define EACH(F) HUNDRED(F, 10) HUNDRED(F, 11) HUNDRED(F, 12) HUNDRED(F, 13) HUNDRED(F, 14) \
    HUNDRED(F, 15) HUNDRED(F, 16) HUNDRED(F, 17) HUNDRED(F, 18) HUNDRED(F, 19)

// Each is entered through a pointer, by a direct call, and by what gcc makes a tail jump.
#define DEFINE(n) \
    KEEP long last_##n(long value) { __asm__ volatile("" : "+r"(value)); return value + n; } \
    KEEP long middle_##n(long value) { return last_##n(value + rand_r(&(unsigned){n})); } \
    KEEP long first_##n(long value) { return middle_##n(value) ^ middle_##n(value + 1); }
#define NAME(n) first_##n,

EACH(DEFINE)

static long (*const firsts[])(long) = {EACH(NAME)};
// clang-format on

enum { COUNT = sizeof firsts / sizeof *firsts };

static pthread_barrier_t start;

KEEP static void *race(void *backwards)
{
    long sum = 0;

    pthread_barrier_wait(&start);
    for (int i = 0; i < ROUNDS * COUNT; i++) {
        int index = backwards ? COUNT - 1 - i % COUNT : i % COUNT;

        sum += firsts[index](index);
    }
    return (void *)sum;
}

// Fails if the threads' sums differ.
int main(void)
{
    pthread_t threads[THREADS];
    void *sums[THREADS];

    pthread_barrier_init(&start, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, race, (void *)(i % 2));
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], &sums[i]);
        if (sums[i] != sums[0])
            return 1;
    }
    return 0;
}
