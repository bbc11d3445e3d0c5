// Known amounts of CPU time and of waiting, spent in the calling function itself.
#include <fcntl.h>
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

// In a virtual machine a thread's CPU clock can jump, when the host takes the processor away. The
// amount is then not the known one, and a file tells the test so.
UNSEEN void burn(long long ns)
{
    long long end = now(CLOCK_THREAD_CPUTIME_ID) + ns, excess;

    while ((excess = now(CLOCK_THREAD_CPUTIME_ID) - end) < 0) {
        for (int i = 0; i < 10000; i++) // so that most samples fall outside the kernel
            __asm__ volatile("");
    }
    if (excess > MILLISECOND / 5)
        close(creat("overshot", 0600));
}

UNSEEN void doze(long long ns)
{
    usleep((useconds_t)(ns / 1000));
    AND_RETURN();
}
