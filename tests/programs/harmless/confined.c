// Confines itself as its argument says, then works and sleeps. Further arguments are a command to
// execute in place of that.
#include <errno.h>
#include <pthread.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "../../cases/parts/many_paths.h"
#include "filters.h"

#define KILL SECCOMP_RET_KILL_PROCESS
#define USUAL_CALLS                                                                                \
    ALLOW(write), ALLOW(exit), ALLOW(exit_group), ALLOW(brk), ALLOW(mmap), ALLOW(munmap),          \
        ALLOW(madvise), ALLOW(futex), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn),                  \
        ALLOW(clock_gettime), ALLOW(clock_nanosleep), ALLOW(getpid), ALLOW(gettid)
#define FORBID(call) INSTALL(by_prctl, ON(call, KILL), ALWAYS(SECCOMP_RET_ALLOW))

enum { BUSY_THREADS = 6 };

static volatile long sum;
static pthread_barrier_t barrier;

__attribute__((noinline)) static void spin(void)
{
    for (int i = 0; i < 500000; i++)
        sum += i;
}

static void work(void)
{
    for (int i = 0; i < 200; i++)
        spin();
    path_0();
}

static void *helper(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    work();
    return unused;
}

__attribute__((noinline)) static void rest(void)
{
    usleep(30000);
    sum++;
}

static void *keep_busy(void *unused)
{
    for (pthread_barrier_wait(&barrier);;)
        spin();
    return unused;
}

// They are in the middle of their hooks when the filter comes.
static void confine_busy_threads(void)
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, BUSY_THREADS + 1);
    for (int i = 0; i < BUSY_THREADS; i++)
        pthread_create(&thread, NULL, keep_busy, NULL);
    pthread_barrier_wait(&barrier);
    usleep(30000);
    INSTALL(for_all_threads, ALLOW(exit_group), ALLOW(futex), ALLOW(rt_sigprocmask),
            ALLOW(clock_gettime), ALLOW(clock_nanosleep), ALWAYS(KILL));
    usleep(30000);
    _exit(0);
}

static void *work_without_cpu_clock(void *unused)
{
    FORBID(clock_gettime);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    work();
    rest();
    return unused;
}

// Each of two threads forbids itself one of the two ways to learn its CPU time.
static void confine_each_thread(void)
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, work_without_cpu_clock, NULL);
    pthread_barrier_wait(&barrier);
    FORBID(getrusage);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

static void *rest_for_ever(void *unused)
{
    for (pthread_barrier_wait(&barrier);;)
        pause();
    return unused;
}

static void start_thread_without_its_id(void)
{
    pthread_t thread;

    FORBID(gettid);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, rest_for_ever, NULL);
    pthread_barrier_wait(&barrier);
}

static void forbid_both_clocks(void)
{
    FORBID(clock_gettime);
    FORBID(getrusage);
}

static void lock_memory_under_filter(void)
{
    INSTALL(by_prctl, USUAL_CALLS, ALLOW(mlockall), ALWAYS(KILL));
    _exit(mlockall(MCL_CURRENT) != 0);
}

// Its filters have jumps in a tree, and rules on arguments.
static void use_libseccomp(void)
{
    static const int calls[] = {SYS_exit_group, SYS_mmap,          SYS_munmap,
                                SYS_futex,      SYS_clock_gettime, SYS_clock_nanosleep,
                                SYS_brk,        SYS_rt_sigreturn,  SYS_rt_sigprocmask};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);

    seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SYS_write, 1, SCMP_A0(SCMP_CMP_LE, 1));
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SYS_prctl, 1, SCMP_A0(SCMP_CMP_EQ, PR_SET_NAME));
    if (seccomp_load(filter) != 0)
        exit(9);
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): it is all in the macro
static void confine(const char *how)
{
    if (strcmp(how, "kill") == 0)
        INSTALL(by_prctl, USUAL_CALLS, ALWAYS(KILL));
    else if (strcmp(how, "trap") == 0)
        INSTALL(by_prctl, USUAL_CALLS, ALWAYS(SECCOMP_RET_TRAP));
    else if (strcmp(how, "threads") == 0)
        INSTALL(for_all_threads, USUAL_CALLS, ALWAYS(KILL));
    else if (strcmp(how, "busy") == 0)
        confine_busy_threads();
    else if (strcmp(how, "each") == 0)
        confine_each_thread();
    else if (strcmp(how, "id") == 0)
        start_thread_without_its_id();
    else if (strcmp(how, "clocks") == 0)
        forbid_both_clocks();
    else if (strcmp(how, "locking") == 0)
        lock_memory_under_filter();
    else if (strcmp(how, "libseccomp") == 0)
        use_libseccomp();
    else if (strcmp(how, "debugging") == 0)
        INSTALL(by_prctl, ON(perf_event_open, KILL), ON(ptrace, KILL), ALWAYS(SECCOMP_RET_ALLOW));
    else if (strcmp(how, "rejected") == 0 &&
             by_prctl(&(struct sock_fprog){1, &(struct sock_filter){0xffff, 0, 0, 0}}) == 0)
        exit(9);
    else if (strcmp(how, "tight") == 0)
        INSTALL(by_prctl, ALLOW(write), ALLOW(exit), ALWAYS(KILL));
    else if (strcmp(how, "strict") == 0)
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    else if (strcmp(how, "counter") == 0)
        prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

int main(int count, char **arguments)
{
    const char *how = count > 1 ? arguments[1] : "";
    int has_helper = strcmp(how, "threads") == 0;
    pthread_t thread;

    if (has_helper) {
        pthread_barrier_init(&barrier, NULL, 2);
        pthread_create(&thread, NULL, helper, NULL);
        pthread_barrier_wait(&barrier);
    }
    confine(how);
    if (count > 2)
        return execv(arguments[2], arguments + 2);
    if (has_helper)
        pthread_barrier_wait(&barrier);
    work();
    if (has_helper)
        pthread_join(thread, NULL);
    if (write(STDOUT_FILENO, "done\n", 5) != 5 || strcmp(how, "tight") == 0 ||
        strcmp(how, "strict") == 0)
        syscall(SYS_exit, 0);
    rest();
    return 0;
}
