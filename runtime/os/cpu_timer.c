#include "runtime/os/cpu_timer.h"

#include <time.h>

enum { NS_PER_SECOND = 1000000000, NS_FOR_ALL_TO_RUN = 200000000, CANCEL_SIGNAL = __SIGRTMIN };

#define SIGNAL_BIT (1ul << (CANCEL_SIGNAL - 1))

typedef void signal_handler(int number, siginfo_t *cause, void *context);

// As the kernel takes it: libc's sigaction refuses this signal.
struct action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static timer_handler *on_timer;
static signal_handler *libcs_handler;
static bool is_ever_masked;

static void on_signal(int number, siginfo_t *cause, void *context)
{
    signal_handler *other = __atomic_load_n(&libcs_handler, __ATOMIC_RELAXED);

    if (cause->si_code == SI_TIMER) {
        seccomp_begin_use(); // the return from here is a system call
        __atomic_load_n(&on_timer, __ATOMIC_RELAXED)(arch_context_registers(context));
        seccomp_end_use();
    } else if (other != NULL) {
        other(number, cause, context);
    }
}

// `wanted` may be NULL. The result has no handler and no flags if the call failed.
static struct action exchange_action(const struct action *wanted)
{
    struct action former = {0};

    SYSTEM(rt_sigaction, CANCEL_SIGNAL, wanted, &former, sizeof former.mask);
    if ((former.flags & SA_SIGINFO) && former.handler != on_signal &&
        (uintptr_t)former.handler > (uintptr_t)SIG_IGN)
        __atomic_store_n(&libcs_handler, former.handler, __ATOMIC_RELAXED);
    return former;
}

// Erlang and OCaml 5 export these.
extern const char enif_alloc[] __attribute__((weak)), caml_alloc_stack[] __attribute__((weak));

// Some languages run on stacks that have no room for a signal's frame, and give each thread an
// alternate one for that. Go is known by its handler for preemption, which masks all other signals.
// If it starts later, it sets SA_ONSTACK on this signal itself.
static bool has_tiny_stacks(void)
{
    struct action urgent = {0};

    SYSTEM(rt_sigaction, SIGURG, NULL, &urgent, sizeof urgent.mask);
    return enif_alloc != NULL || caml_alloc_stack != NULL ||
           ((urgent.flags & SA_ONSTACK) && (urgent.flags & SA_RESTART) && urgent.mask >> 63 != 0);
}

// Otherwise no SA_ONSTACK: a program's alternate stack may be too small for the kernel's signal
// frame, or freed. The flag is never taken off. Go may be starting on another thread, so the result
// is checked again.
static bool take_signal(void)
{
    enum { MOST_TRIES = 3 };

    if (!seccomp_allows(SYS_rt_sigreturn, (const long[6]){0}))
        return false;
    for (int i = 0; i < MOST_TRIES; i++) {
        struct action present = exchange_action(NULL);
        bool is_ours = present.handler == on_signal, is_on_stack = present.flags & SA_ONSTACK;

        if (is_ours && (is_on_stack || !has_tiny_stacks()))
            return true;
        struct action wanted = {on_signal, SA_SIGINFO | SA_RESTART | ARCH_RESTORER_FLAG,
                                arch_signal_restorer(), 0};

        wanted.flags |= has_tiny_stacks() ? SA_ONSTACK : 0;
        wanted.mask = wanted.flags & SA_ONSTACK ? UINT64_MAX : 0;
        exchange_action(&wanted);
    }
    return false;
}

int cpu_timer_start(int tid, uint64_t hz, timer_handler *handler)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = CANCEL_SIGNAL};
    long ns = (long)(NS_PER_SECOND / hz);
    struct timespec period = {ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    struct itimerspec schedule = {period, period};
    int timer = -1;

    __atomic_store_n(&on_timer, handler, __ATOMIC_RELAXED);
    event._sigev_un._tid = tid;
    if (!take_signal() || SYSTEM(timer_create, system_thread_clock(tid), &event, &timer) != 0)
        return 0;
    SYSTEM(timer_settime, timer, 0, &schedule, NULL);
    return timer + 1;
}

void cpu_timer_stop(int *timer)
{
    if (*timer != 0)
        SYSTEM(timer_delete, *timer - 1);
    *timer = 0;
}

bool cpu_timer_is_used(void)
{
    return __atomic_load_n(&on_timer, __ATOMIC_RELAXED) != NULL;
}

void cpu_timer_keep_signal(void)
{
    if (cpu_timer_is_used())
        take_signal();
}

void cpu_timer_set_masked(sigset_t *mask, bool masked)
{
    mask->__val[0] = masked ? mask->__val[0] | SIGNAL_BIT : mask->__val[0] & ~SIGNAL_BIT;
    if (masked)
        __atomic_store_n(&is_ever_masked, true, __ATOMIC_RELAXED);
}

// The thread may still be on its alternate stack, so a sample that is pending is discarded first.
void cpu_timer_unmask(void)
{
    uint64_t bit = SIGNAL_BIT, mask = 0;
    bool is_cancelled = false;
    siginfo_t cause = {0};

    if (!__atomic_load_n(&is_ever_masked, __ATOMIC_RELAXED) ||
        SYSTEM(rt_sigprocmask, SIG_SETMASK, NULL, &mask, sizeof mask) != 0 || !(mask & bit))
        return;
    while (SYSTEM(rt_sigtimedwait, &bit, &cause, &(struct timespec){0}, sizeof bit) > 0)
        is_cancelled |= cause.si_code != SI_TIMER;
    mask &= ~bit;
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    if (!is_cancelled)
        return;
    long pid = SYSTEM(getpid, 0), tid = SYSTEM(gettid, 0);

    SYSTEM(tgkill, pid, tid, CANCEL_SIGNAL);
}

// Nothing shows that the kernel has sent a thread into the handler, until that thread next runs.
void cpu_timer_mind_filter(const struct seccomp_filter *filter)
{
    if (!cpu_timer_is_used() || seccomp_filter_allows(filter, SYS_rt_sigreturn, (const long[6]){0}))
        return;
    exchange_action(&(struct action){.handler = (void *)SIG_IGN});
    SYSTEM(clock_nanosleep, CLOCK_MONOTONIC, 0, (&(struct timespec){0, NS_FOR_ALL_TO_RUN}), NULL);
}
