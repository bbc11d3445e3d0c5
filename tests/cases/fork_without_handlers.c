// _Fork, the raw system call and clone() run no atfork handlers. Parent and child count at once.
//
// expect edge both_count work 120000
// expect edge main both_count 6
// expect edge cloned work 500
// expect calls main 1
// expect stdout failed 0
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

static void work(void)
{
    sink++;
}

static void both_count(long child)
{
    for (int i = 0; i < 20000; i++)
        work();
    if (child == 0)
        exit(0);
}

static int cloned(void *unused)
{
    (void)unused;
    for (int i = 0; i < 500; i++)
        work();
    return 0;
}

int main(void)
{
    static _Alignas(16) char stack[65536];
    int status, failed = 0;

    for (int i = 0; i < 3; i++)
        both_count(i == 1 ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : _Fork());
    clone(cloned, stack + sizeof stack, SIGCHLD, NULL);
    while (wait(&status) > 0)
        failed += status != 0;
    printf("failed %d\n", failed);
}
