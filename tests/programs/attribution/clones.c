// A task that shares this process's memory makes calls while its parent does. The argument says
// where its stack is, or that the parent waits for it.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "known.h"

enum { STACK_SIZE = 1 << 16, CHILD_CALLS = 100000, PARENT_CALLS = 2000000 };

// What the runtime cannot wrap.
extern __typeof__(clone) __clone;

static volatile long sink;

APART static void step(void)
{
    sink++;
}

APART static int child(void *unused)
{
    for (int i = 0; i < CHILD_CALLS; i++)
        step();
    return unused != NULL;
}

APART static void parent(void)
{
    for (int i = 0; i < PARENT_CALLS; i++)
        step();
}

int main(int count, char **arguments)
{
    static _Alignas(16) char far[STACK_SIZE];
    _Alignas(16) char near[STACK_SIZE];
    const char *how = arguments[count - 1];
    int flags = SIGCHLD | CLONE_VM | (strcmp(how, "awaited") == 0 ? CLONE_VFORK : 0), status = 1;
    int pid = (strcmp(how, "unseen") == 0 ? __clone : clone)(
        child, (strcmp(how, "near") == 0 ? near : far) + STACK_SIZE, flags, NULL);

    parent();
    waitpid(pid, &status, 0);
    return status;
}
