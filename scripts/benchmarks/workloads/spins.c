// Functions that compute for 1, 10 and 100 ms, and then sleep for as long. Prints the CPU time and
// the waiting that each really had, in nanoseconds.
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct times {
    long cpu, waiting;
};

__attribute__((no_instrument_function)) static long now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((no_instrument_function, always_inline)) static inline struct times
spend(long milliseconds)
{
    long start = now_ns(CLOCK_MONOTONIC), cpu_start = now_ns(CLOCK_THREAD_CPUTIME_ID);

    while (now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start < milliseconds * 1000000)
        continue;
    usleep((useconds_t)milliseconds * 1000);
    long cpu = now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start;

    return (struct times){cpu, now_ns(CLOCK_MONOTONIC) - start - cpu};
}

__attribute__((noinline)) static struct times spend_1(void)
{
    return spend(1);
}

__attribute__((noinline)) static struct times spend_10(void)
{
    return spend(10);
}

__attribute__((noinline)) static struct times spend_100(void)
{
    return spend(100);
}

int main(void)
{
    struct times times[] = {spend_1(), spend_10(), spend_100()};

    for (int i = 0, milliseconds = 1; i < 3; i++, milliseconds *= 10)
        printf("spend_%d %ld %ld\n", milliseconds, times[i].cpu, times[i].waiting);
    return 0;
}
