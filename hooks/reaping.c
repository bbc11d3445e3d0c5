// The ways to wait for a child. Only its parent can learn which signal killed a process.
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hooks/next.h"
#include "runtime/entry/endings.h"
#include "trace_outcome.h"

// libc's other name for it. A static program has it only if it also calls that name.
extern __typeof__(wait) __wait __attribute__((weak));

enum { WAIT, WAITPID, WAIT3, WAIT4, WAITID, KINDS };

static struct next nexts[KINDS] = {[WAIT] = {.name = "wait"},
                                   [WAITPID] = {.name = "waitpid"},
                                   [WAIT3] = {.name = "wait3"},
                                   [WAIT4] = {.name = "wait4"},
                                   [WAITID] = {.name = "waitid"}};

FIND_NEXT_AT_START(nexts, KINDS)

// A static program has no next function. Like libc's, this one is a cancellation point.
static int wait_directly(long number, long first, long second, long third, long fourth)
{
    int type;

    // NOLINTNEXTLINE(cert-pos47-c): only for the length of a system call
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    int result = (int)syscall(number, first, second, third, fourth, 0L);

    pthread_setcanceltype(type, &type);
    return result;
}

static pid_t pass_on(int kind, pid_t pid, int *status, int options, struct rusage *usage)
{
    void *real = find_next(&nexts[kind]);

    if (real == NULL)
        return wait_directly(SYS_wait4, pid, (long)status, options, (long)usage);
    switch (kind) {
    case WAIT:
        return ((__typeof__(wait) *)real)(status);
    case WAITPID:
        return ((__typeof__(waitpid) *)real)(pid, status, options);
    case WAIT3:
        return ((__typeof__(wait3) *)real)(status, options, usage);
    default:
        return ((__typeof__(wait4) *)real)(pid, status, options, usage);
    }
}

static pid_t reap(int kind, pid_t pid, int *status, int options, struct rusage *usage)
{
    int own = 0, *place = status != NULL ? status : &own;
    pid_t child = pass_on(kind, pid, place, options, usage);

    if (child > 0 && (WIFEXITED(*place) || WIFSIGNALED(*place)))
        ending_note_child(child, trace_ending_of_wait(*place));
    return child;
}

WEAK_WRAPPER pid_t wait(int *status)
{
    __typeof__(wait) *real = find_next(&nexts[WAIT]);

    // A library's own function of so common a name may mean something else by its argument.
    return real != NULL && real != __wait ? real(status) : reap(WAIT, -1, status, 0, NULL);
}

WEAK_WRAPPER pid_t waitpid(pid_t pid, int *status, int options)
{
    return reap(WAITPID, pid, status, options, NULL);
}

WEAK_WRAPPER pid_t wait3(int *status, int options, struct rusage *usage)
{
    return reap(WAIT3, -1, status, options, usage);
}

WEAK_WRAPPER pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    return reap(WAIT4, pid, status, options, usage);
}

WEAK_WRAPPER int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    __typeof__(waitid) *real = find_next(&nexts[WAITID]);
    siginfo_t own, *child = info != NULL ? info : &own;
    int result = real != NULL ? real(type, id, child, options)
                              : wait_directly(SYS_waitid, type, id, (long)child, options);

    if (result != 0 || child->si_pid <= 0)
        return result;
    if (child->si_code == CLD_EXITED)
        ending_note_child(child->si_pid, trace_ending_of_exit(child->si_status));
    else if (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED)
        ending_note_child(child->si_pid, TRACE_ENDING_SIGNAL | child->si_status);
    return result;
}
