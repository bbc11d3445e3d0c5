// endings HOW             ends in that way
// endings HOW WAITER N    has N children end in that way, and waits for each by that function
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(text, word) (strcmp(text, word) == 0)
#define TWICE(name, next)                                                                          \
    static void name(void)                                                                         \
    {                                                                                              \
        next();                                                                                    \
        next();                                                                                    \
    }

static const char *how = "";

static void work(void)
{
    __asm__ volatile("");
}

// 256 call paths, which need more of the file than an exec has left.
TWICE(grow_7, work)
TWICE(grow_6, grow_7)
TWICE(grow_5, grow_6)
TWICE(grow_4, grow_5)
TWICE(grow_3, grow_4)
TWICE(grow_2, grow_3)
TWICE(grow_1, grow_2)
TWICE(grow, grow_1)

__attribute__((destructor)) static void clean_up(void)
{
    if (IS(how, "late_exit"))
        _exit(8);
    if (IS(how, "late_crash"))
        abort();
}

static void borrow_memory(void)
{
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
    if (vfork() == 0) {
        execl("/absent", "absent", NULL);
        _exit(0);
    }
    wait(NULL);
}

static int end(void)
{
    work();
    if (IS(how, "exit"))
        exit(256 + 3);
    if (IS(how, "_exit"))
        _exit(0);
    if (IS(how, "_Exit"))
        _Exit(4);
    if (IS(how, "quick_exit"))
        quick_exit(5);
    if (IS(how, "syscall"))
        syscall(SYS_exit_group, 6);
    if (IS(how, "exec"))
        execlp("sh", "sh", "-c", "exit 7", NULL);
    if (IS(how, "daemon") && daemon(1, 1) == 0)
        work();
    if (IS(how, "failed_exec") && execl("/absent", "absent", NULL) < 0)
        grow();
    if (IS(how, "vfork"))
        borrow_memory();
    if (IS(how, "kill") || IS(how, "failed_exec") || IS(how, "vfork"))
        raise(SIGKILL);
    return 2;
}

static int await(const char *waiter, pid_t child)
{
    siginfo_t info;
    int status;

    if (IS(waiter, "wait"))
        return wait(NULL) == child;
    if (IS(waiter, "waitpid"))
        return waitpid(child, &status, 0) == child;
    if (IS(waiter, "wait3"))
        return wait3(&status, 0, NULL) == child;
    if (IS(waiter, "wait4"))
        return wait4(child, NULL, 0, &(struct rusage){0}) == child;
    if (IS(waiter, "waitid"))
        return waitid(P_PID, child, &info, WEXITED) == 0 && info.si_pid == child;
    return syscall(SYS_wait4, child, NULL, 0, NULL) == child;
}

int main(int count, char **arguments)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (int i = count > 3 ? atoi(arguments[3]) : 0; i > 0; i--) {
        pid_t child = fork();

        if (child == 0)
            break;
        if (!await(arguments[2], child) || i == 1)
            return i != 1;
    }
    how = arguments[1];
    return end();
}
