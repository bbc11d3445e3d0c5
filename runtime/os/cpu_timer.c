#include "runtime/os/cpu_timer.h"

#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

// libc's sigaction, because the kernel's needs a restorer that unwinders recognize.
static bool take_signal(timer_handler *handler)
{
    struct sigaction action;

    if (sigaction(SIGURG, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return action.sa_sigaction == handler;
    action = (struct sigaction){.sa_sigaction = handler,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    return sigaction(SIGURG, &action, NULL) == 0;
}

int cpu_timer_start(uint64_t hz, timer_handler *handler, struct signal_state *signals)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    long ns = (long)(NS_PER_SECOND / hz);
    struct timespec period = {ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    struct itimerspec schedule = {period, period};
    int timer = -1;

    event._sigev_un._tid = (int)SYSTEM(gettid, 0);
    if (!take_signal(handler) || SYSTEM(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return -1;
    SYSTEM(timer_settime, timer, 0, &schedule, NULL);
    signals->mask &= ~(UINT64_C(1) << (SIGURG - 1));
    return timer;
}

void cpu_timer_stop(int timer)
{
    SYSTEM(timer_delete, timer);
}
