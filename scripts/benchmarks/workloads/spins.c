// Functions that spin for 1, 10 and 100 ms. Prints how long each really took, in nanoseconds.
#include <stdio.h>
#include <time.h>

__attribute__((no_instrument_function)) static long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((no_instrument_function)) static long spin(long milliseconds)
{
    long start = now_ns(), elapsed = 0;

    while (elapsed < milliseconds * 1000000)
        elapsed = now_ns() - start;
    return elapsed;
}

static long spin_1(void)
{
    return spin(1);
}

static long spin_10(void)
{
    return spin(10);
}

static long spin_100(void)
{
    return spin(100);
}

int main(void)
{
    printf("spin_1 %ld\n", spin_1());
    printf("spin_10 %ld\n", spin_10());
    printf("spin_100 %ld\n", spin_100());
    return 0;
}
