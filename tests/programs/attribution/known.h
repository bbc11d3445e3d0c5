// Known amounts of CPU time and of waiting, spent in the calling function itself.
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))
#define APART __attribute__((noinline))
#define MILLISECOND 1000000LL

// After a call, so that it is no tail call.
#define AND_RETURN() __asm__ volatile("")

UNSEEN long long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

UNSEEN void burn(long long ns)
{
    long long end = now(CLOCK_THREAD_CPUTIME_ID) + ns;

    while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (int i = 0; i < 10000; i++) // so that most samples fall outside the kernel
            __asm__ volatile("");
    }
}

UNSEEN void doze(long long ns)
{
    usleep((useconds_t)(ns / 1000));
    AND_RETURN();
}
