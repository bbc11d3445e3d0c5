// Calls work() once, and then takes each argument as a step. Every child calls work() once too.
#define _GNU_SOURCE
#include <cprof.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(word) (strcmp(step, word) == 0)

static void work(void)
{
    __asm__ volatile("");
}

static void descend(int generations)
{
    if (generations > 0 && fork() == 0) {
        work();
        descend(generations - 1);
        exit(0);
    }
    wait(NULL);
}

// These take away the right to create traces. An ordinary user can only close the directory.
static int confine(const char *step)
{
    if (geteuid() != 0)
        return chmod(".", 0555);
    return IS("chroot") ? chroot(".") : setgid(65534) || setuid(65534);
}

// Returns 0 on success.
static int take(const char *step, char *self)
{
    char *words[] = {self, NULL};
    pid_t child;

    if (IS("setuid") || IS("chroot"))
        return confine(step);
    if (IS("spawn") || IS("spawn_bare"))
        return posix_spawn(&child, self, NULL, NULL, words, IS("spawn") ? environ : words + 1) ||
               wait(NULL) != child;
    if (IS("exec") || (IS("fork_exec") && fork() == 0))
        return execv(self, words);
    if (IS("exec_elsewhere"))
        return execve(self, words, (char *[]){"CPROF_OUTPUT=/dev/null", NULL});
    if (IS("exec_true"))
        return execlp("true", "true", NULL);
    if (IS("system") || IS("system_true"))
        return system(IS("system") ? self : "true; /bin/true");
    if (IS("idle") && fork() == 0)
        _exit(0);
    if (IS("snapshot") || IS("named"))
        return cprof_snapshot(IS("named") ? "kept" : NULL);
    descend(IS("fork") ? 1 : IS("grandchild") ? 2 : 0);
    return 0;
}

int main(int count, char **arguments)
{
    work();
    for (int i = 1; i < count; i++) {
        if (take(arguments[i], arguments[0]) != 0)
            return 1;
    }
    return 0;
}
