// The ways to end a process image that run no destructor. Each first brings the trace up to the
// present: the time since the last hook would else be lost.
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks/next.h"
#include "runtime/core/events.h"

typedef int executor(const char *path, char *const arguments[], char *const environment[]);

// A static libc's own name for execvpe, which posix_spawnp brings in.
extern executor __execvpe __attribute__((weak));
__attribute__((used)) static __typeof__(posix_spawnp) *const bring_it_in = posix_spawnp;

enum { EXECVE, EXECVPE, FEXECVE, EXIT, KINDS };

static struct next nexts[KINDS] = {[EXECVE] = {.name = "execve"},
                                   [EXECVPE] = {.name = "execvpe"},
                                   [FEXECVE] = {.name = "fexecve"},
                                   [EXIT] = {.name = "_exit"}};

__attribute__((constructor)) static void prepare(void)
{
    find_next_early(nexts, KINDS);
}

static void *before(struct next *next)
{
    event_image_may_end();
    return find_next(next);
}

WEAK_WRAPPER void _exit(int status)
{
    void (*real)(int) = before(&nexts[EXIT]);

    if (real != NULL)
        real(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

WEAK_WRAPPER void _Exit(int status)
{
    _exit(status);
}

WEAK_WRAPPER int execve(const char *path, char *const arguments[], char *const environment[])
{
    executor *real = before(&nexts[EXECVE]);

    return real != NULL ? real(path, arguments, environment)
                        : (int)syscall(SYS_execve, path, arguments, environment);
}

WEAK_WRAPPER int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    executor *real = before(&nexts[EXECVPE]);

    return (real != NULL ? real : __execvpe)(file, arguments, environment);
}

WEAK_WRAPPER int execveat(int directory, const char *path, char *const arguments[],
                          char *const environment[], int flags);

int execveat(int directory, const char *path, char *const arguments[], char *const environment[],
             int flags)
{
    event_image_may_end();
    return (int)syscall(SYS_execveat, directory, path, arguments, environment, flags);
}

WEAK_WRAPPER int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    __typeof__(fexecve) *real = before(&nexts[FEXECVE]);

    return real != NULL
               ? real(descriptor, arguments, environment)
               : (int)syscall(SYS_execveat, descriptor, "", arguments, environment, AT_EMPTY_PATH);
}

// libc's own versions of the rest do not go through the wrappers above.

WEAK_WRAPPER int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

WEAK_WRAPPER int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

// `first` and `rest` are the arguments up to a NULL, and then the environment if `has_environment`.
static int execute_list(executor *execute, const char *path, const char *first, va_list rest,
                        bool has_environment)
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
    return execute(path, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_LISTING(name, execute, has_environment)                                             \
    WEAK_WRAPPER int name(const char *path, const char *first, ...)                                \
    {                                                                                              \
        va_list rest;                                                                              \
                                                                                                   \
        va_start(rest, first);                                                                     \
        int result = execute_list(execute, path, first, rest, has_environment);                    \
                                                                                                   \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_LISTING(execl, execve, false)
DEFINE_LISTING(execle, execve, true)
DEFINE_LISTING(execlp, execvpe, false)
