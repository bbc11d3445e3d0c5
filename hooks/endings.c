// The ways to end a process image that run no destructor. Each first brings the trace up to the
// present, and notes in it how the image ends.
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks/next.h"
#include "runtime/entry/endings.h"
#include "trace_outcome.h"

typedef int executor(const char *path, char *const arguments[], char *const environment[]);

// A static libc's own name for execvpe, which posix_spawnp brings in.
extern executor __execvpe __attribute__((weak));
__attribute__((used)) static __typeof__(posix_spawnp) *const bring_it_in = posix_spawnp;

enum { EXECV, EXECVE, EXECVP, EXECVPE, FEXECVE, EXIT, DAEMON, KINDS };

static struct next nexts[KINDS] = {
    [EXECV] = {.name = "execv"},     [EXECVE] = {.name = "execve"},   [EXECVP] = {.name = "execvp"},
    [EXECVPE] = {.name = "execvpe"}, [FEXECVE] = {.name = "fexecve"}, [EXIT] = {.name = "_exit"},
    [DAEMON] = {.name = "daemon"}};

FIND_NEXT_AT_START(nexts, KINDS)

static void *before(int kind, uint32_t ending)
{
    void *real = find_next(&nexts[kind]);

    ending_announce(ending);
    return real;
}

static int go_on(long result)
{
    ending_retract();
    return (int)result;
}

// No wrapper calls another: a program may have its own version of one, built on the rest.

static _Noreturn void end_process(int status)
{
    void (*real)(int) = before(EXIT, trace_ending_of_exit(status));

    if (real != NULL)
        real(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

// `kind` is one of the first four.
static int execute(int kind, const char *path, char *const arguments[], char *const environment[])
{
    void *real = find_next(&nexts[kind]);

    ending_announce_exec(path, kind == EXECVP || kind == EXECVPE, environment);
    if (real == NULL && (kind == EXECV || kind == EXECVE))
        return go_on(syscall(SYS_execve, path, arguments, environment));
    if (real != NULL && (kind == EXECV || kind == EXECVP))
        return go_on(((__typeof__(execv) *)real)(path, arguments));
    return go_on((real != NULL ? (executor *)real : __execvpe)(path, arguments, environment));
}

WEAK_WRAPPER void _exit(int status)
{
    end_process(status);
}

WEAK_WRAPPER void _Exit(int status)
{
    end_process(status);
}

// For a static program, which has no next daemon.
static int detach(int keeps_directory, int keeps_descriptors)
{
    pid_t child = fork();

    if (child > 0)
        syscall(SYS_exit_group, 0);
    if (child < 0 || setsid() < 0)
        return -1;
    if (!keeps_directory)
        syscall(SYS_chdir, "/");
    if (keeps_descriptors)
        return 0;
    int null = (int)syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);

    for (int standard = 0; null >= 0 && standard <= STDERR_FILENO; standard++)
        dup2(null, standard);
    if (null > STDERR_FILENO)
        close(null);
    return null < 0 ? -1 : 0;
}

// Its parent leaves by an _exit inside libc, which no wrapper sees.
WEAK_WRAPPER int daemon(int keeps_directory, int keeps_descriptors)
{
    __typeof__(daemon) *real = before(DAEMON, trace_ending_of_exit(0));

    return go_on((real != NULL ? real : detach)(keeps_directory, keeps_descriptors));
}

WEAK_WRAPPER int execv(const char *path, char *const arguments[])
{
    return execute(EXECV, path, arguments, environ);
}

WEAK_WRAPPER int execve(const char *path, char *const arguments[], char *const environment[])
{
    return execute(EXECVE, path, arguments, environment);
}

WEAK_WRAPPER int execvp(const char *file, char *const arguments[])
{
    return execute(EXECVP, file, arguments, environ);
}

WEAK_WRAPPER int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return execute(EXECVPE, file, arguments, environment);
}

WEAK_WRAPPER int execveat(int directory, const char *path, char *const arguments[],
                          char *const environment[], int flags)
{
    ending_announce(TRACE_ENDING_EXEC);
    return go_on(syscall(SYS_execveat, directory, path, arguments, environment, flags));
}

WEAK_WRAPPER int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    __typeof__(fexecve) *real = before(FEXECVE, TRACE_ENDING_EXEC);

    return go_on(real != NULL ? real(descriptor, arguments, environment)
                              : syscall(SYS_execveat, descriptor, "", arguments, environment,
                                        AT_EMPTY_PATH));
}

// `first` and `rest` are the arguments up to a NULL; for EXECVE, the environment follows.
static int execute_list(int kind, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, rest);
    while (va_arg(counted, char *) != NULL)
        count++;
    va_end(counted);
    char *arguments[count + 1];

    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return execute(kind, path, arguments, kind == EXECVE ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_LISTING(name, kind)                                                                 \
    WEAK_WRAPPER int name(const char *path, const char *first, ...)                                \
    {                                                                                              \
        va_list rest;                                                                              \
                                                                                                   \
        va_start(rest, first);                                                                     \
        int result = execute_list(kind, path, first, rest);                                        \
                                                                                                   \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_LISTING(execl, EXECV)
DEFINE_LISTING(execle, EXECVE)
DEFINE_LISTING(execlp, EXECVP)
