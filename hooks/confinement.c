// The ways for a program to confine itself, or to lock its memory. libc's own functions do nothing
// but make the system call, so these need no next one.
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "hooks/next.h"
#include "runtime/entry/confinement.h"
#include "runtime/os/system.h"

// Apart from the runtime's own work (see runtime/text.ld), so that a sample there counts for the
// program.
#define PROGRAMS_CODE __attribute__((section("cprof_system_calls")))

enum { LARGEST_ERROR = 4095 };

PROGRAMS_CODE static long as_libc_returns(long result)
{
    if (result >= 0 || result < -LARGEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}

PROGRAMS_CODE static long make_call(long number, const long arguments[6])
{
    if (number == SYS_mlockall)
        return as_libc_returns(confinement_lock_memory((int)arguments[0]));
    if ((number == SYS_seccomp || number == SYS_prctl) && confinement_may_follow(number, arguments))
        return as_libc_returns(confinement_enter(number, arguments));
    return as_libc_returns(arch_syscall(number, arguments[0], arguments[1], arguments[2],
                                        arguments[3], arguments[4], arguments[5]));
}

// Both pass all the arguments on, whether or not the caller gave them, as libc does.

WEAK_WRAPPER PROGRAMS_CODE long syscall(long number, ...)
{
    long arguments[6];
    va_list rest;

    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(rest, long);
    va_end(rest);
    return make_call(number, arguments);
}

WEAK_WRAPPER PROGRAMS_CODE int prctl(int option, ...)
{
    long arguments[6] = {option};
    va_list rest;

    va_start(rest, option);
    for (int i = 1; i < 5; i++)
        arguments[i] = va_arg(rest, long);
    va_end(rest);
    return (int)make_call(SYS_prctl, arguments);
}

WEAK_WRAPPER PROGRAMS_CODE int mlockall(int flags)
{
    return (int)make_call(SYS_mlockall, (const long[6]){flags});
}
