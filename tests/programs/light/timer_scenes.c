// Plays the scenes that its arguments name. Each part of one takes PART_MS of CPU time.
#define _GNU_SOURCE
#include <cprof.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

enum { PART_MS = 100, NAP_MS = 200, DEEP = 100000, MEGABYTE = 1 << 20 };

static char *program, buffer[MEGABYTE];

APART void in_user(void)
{
    burn(PART_MS);
}

APART void in_kernel(void)
{
    int random = open("/dev/urandom", O_RDONLY);

    FOR_CPU_MS(PART_MS)
    {
        if (read(random, buffer, MEGABYTE / 8) < 0)
            abort();
    }
    close(random);
}

APART void in_faults(void)
{
    FOR_CPU_MS(PART_MS)
    {
        char *pages = mmap(NULL, MEGABYTE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        for (int at = 0; at < MEGABYTE; at += 4096)
            pages[at] = 1;
        munmap(pages, MEGABYTE);
    }
}

APART int compare(const void *left, const void *right)
{
    (void)left, (void)right;
    in_user();
    return 0;
}

APART void sort(void)
{
    qsort(buffer, 2, 1, compare);
}

APART void odd(int levels);

APART void even(int levels)
{
    levels > 0 ? odd(levels - 1) : in_user();
}

APART void odd(int levels)
{
    even(levels - 1);
}

APART void *descend(void *unused)
{
    for (int i = 0; i < 3; i++)
        even(DEEP);
    return unused;
}

static void in_thread(void *(*function)(void *), size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    if (pthread_create(&thread, &attributes, function, NULL) != 0)
        abort();
    pthread_join(thread, NULL);
}

APART void deep(void)
{
    in_thread(descend, 64 * MEGABYTE);
}

APART void *work_and_nap(void *unused)
{
    pthread_setname_np(pthread_self(), "napper");
    in_user();
    usleep(NAP_MS * 1000);
    return unused;
}

APART void small_stack(void)
{
    in_thread(work_and_nap, PTHREAD_STACK_MIN);
}

__attribute__((no_instrument_function)) static void *work_unhooked(void *unused)
{
    burn(PART_MS);
    return unused;
}

APART void unhooked(void)
{
    in_thread(work_unhooked, MEGABYTE);
}

APART void handle(int number)
{
    (void)number;
    in_user();
}

APART void signalled(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    raise(SIGUSR1);
}

APART void alternate_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = buffer, .ss_size = MEGABYTE}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

APART void in_fiber(void)
{
    in_user();
}

APART void fiber(void)
{
    static ucontext_t own, other;

    getcontext(&other);
    other.uc_stack = (stack_t){.ss_sp = buffer, .ss_size = MEGABYTE};
    other.uc_link = &own;
    makecontext(&other, in_fiber, 0);
    swapcontext(&own, &other);
}

// The child calls nothing that has hooks.
APART void forked(void)
{
    if (fork() == 0) {
        burn(PART_MS);
        _exit(0);
    }
    wait(NULL);
}

APART void execute(void)
{
    execl(program, program, "sort", NULL);
}

APART void plugins(void)
{
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(i == 0 ? "./first.so" : "./second.so", RTLD_NOW);

        ((void (*)(void))dlsym(plugin, i == 0 ? "first" : "second"))();
        dlclose(plugin);
    }
}

APART void unrecorded(void)
{
    burn(PART_MS);
    usleep(NAP_MS * 1000);
    unhooked();
}

APART void paused(void)
{
    cprof_pause();
    unrecorded();
    cprof_resume();
}

APART void paused_thread(void)
{
    cprof_pause_thread();
    usleep(5 * NAP_MS * 1000);
    cprof_resume_thread();
}

APART void *block(void *unused)
{
    pthread_setname_np(pthread_self(), "blocked");
    in_user();
    pause();
    return unused;
}

APART void killed(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, block, NULL);
    usleep(NAP_MS * 1000);
    in_kernel();
    raise(SIGKILL);
}

// The runtime has to do without these, or be killed.
APART void confined(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_create, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) != 0)
        abort();
}

#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {SCENE(in_user), SCENE(in_kernel), SCENE(in_faults),       SCENE(sort),
              SCENE(deep),    SCENE(unhooked),  SCENE(small_stack),     SCENE(signalled),
              SCENE(fiber),   SCENE(forked),    SCENE(alternate_stack), SCENE(execute),
              SCENE(plugins), SCENE(paused),    SCENE(paused_thread),   SCENE(killed),
              SCENE(confined)};

int main(int count, char **arguments)
{
    program = arguments[0];
    for (int i = 1; i < count; i++) {
        for (size_t scene = 0; scene < sizeof scenes / sizeof *scenes; scene++) {
            if (strcmp(arguments[i], scenes[scene].name) == 0)
                scenes[scene].play();
        }
    }
}
