// `prepares` takes 50 ms, and ends the image in the way that the argument names. Each exec runs a
// shell that prints its argument and a variable.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "known.h"

#define SCRIPT "echo $0 $WHICH"
#define IS(name) (strcmp(way, name) == 0)

#ifdef OWN_EXECVPE // as portable programs define it
int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    environ = (char **)environment;
    return execvp(file, arguments);
}
#endif

APART static void becomes_another(void)
{
    execl("/bin/true", "true", NULL);
    _exit(1);
}

APART static void prepares(const char *way)
{
    char *arguments[] = {"sh", "-c", SCRIPT, "argument", NULL}, *given[] = {"WHICH=given", NULL};

    if (IS("child") && fork() != 0)
        exit(wait(NULL) < 0);
    if (IS("vfork") && vfork() == 0) // NOLINT: the child only execs
        becomes_another();
    burn(50 * MILLISECOND);
    if (IS("execl") || IS("child"))
        execl("/bin/sh", "sh", "-c", SCRIPT, "argument", NULL);
    if (IS("execle"))
        execle("/bin/sh", "sh", "-c", SCRIPT, "argument", NULL, given);
    if (IS("execlp"))
        execlp("sh", "sh", "-c", SCRIPT, "argument", NULL);
    if (IS("execv"))
        execv("/bin/sh", arguments);
    if (IS("execve"))
        execve("/bin/sh", arguments, given);
    if (IS("execvp"))
        execvp("sh", arguments);
    if (IS("execvpe"))
        execvpe("sh", arguments, given);
    if (IS("fexecve"))
        fexecve(open("/bin/sh", O_RDONLY), arguments, given);
    if (IS("execveat"))
        execveat(AT_FDCWD, "/bin/sh", arguments, given, 0);
    if (IS("_exit"))
        _exit(0);
    if (IS("_Exit"))
        _Exit(0);
    if (IS("quick_exit"))
        quick_exit(0);
    if (IS("daemon"))
        exit(daemon(1, 1));
    if (execl("/no/such/program", "none", NULL) == -1)
        printf("%m\n");
}

int main(int count, char **arguments)
{
    prepares(arguments[count - 1]);
    return 0;
}
