// A watchdog's handler unwinds the stack from wherever it interrupts, epilogues included.
#include <execinfo.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static volatile int ticks, steps;

static void watch(int number)
{
    void *places[32];

    (void)number;
    backtrace(places, 32);
    ticks++;
}

__attribute__((noinline)) static void inner(void)
{
    steps++;
}

__attribute__((noinline)) static void outer(void)
{
    inner();
    steps++;
}

int main(void)
{
    watch(0); // the first call loads the unwinder
    signal(SIGALRM, watch);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (ticks < 300)
        outer();
    return 0;
}
