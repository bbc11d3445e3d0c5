// Steps a copy of itself through some calls. Whenever an instruction changes the trace, it saves
// what a kill would leave, as state.0, state.1 and so on, and at the end it prints how many.
#define _GNU_SOURCE
#include <cprof.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa)) static
#define UNSEEN __attribute__((no_instrument_function))

static volatile long sink;

KEPT void leaf(void)
{
    sink++;
}

// The first round is new to the hooks, and the second is not.
KEPT void stepped(void)
{
    leaf();
    raise(SIGSTOP);
    for (volatile int round = 0; round < 2; round++) {
        cprof_region_begin("region");
        leaf();
        cprof_region_end("region");
    }
    raise(SIGSTOP);
}

UNSEEN static void save(const char *bytes, size_t size, int number)
{
    char name[32];

    snprintf(name, sizeof name, "state.%d", number);
    FILE *file = fopen(name, "w");

    if (file == NULL || fwrite(bytes, size, 1, file) != 1 || fclose(file) != 0)
        err(1, "%s", name);
}

UNSEEN static int stop_signal(pid_t child)
{
    int status;

    if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
        errx(1, "the child has not stopped");
    return WSTOPSIG(status);
}

UNSEEN static int step_through(pid_t child)
{
    int file = open("stepped.bin", O_RDONLY), states = 0;
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *trace = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0), *before = calloc(size, 1);

    if (trace == MAP_FAILED || before == NULL)
        err(1, "stepped.bin");
    do {
        if (memcmp(trace, before, size) != 0)
            save(memcpy(before, trace, size), size, states++);
        if (ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) != 0)
            err(1, "ptrace");
    } while (stop_signal(child) != SIGSTOP);
    free(before);
    return states;
}

// A step is several times quicker if it wakes no other processor.
UNSEEN static void stay_on_one_processor(void)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    sched_setaffinity(0, sizeof set, &set);
}

UNSEEN int main(int argc, char **argv)
{
    if (argc > 1) {
        stepped();
        return 0;
    }
    stay_on_one_processor();
    pid_t child = fork();

    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execle(argv[0], argv[0], "stepped", NULL,
               (char *[]){"CPROF_OUTPUT=stepped.bin", "CPROF_TIMELINE=1", NULL});
        _exit(1);
    }
    while (stop_signal(child) != SIGSTOP) {
        ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_EXITKILL);
        ptrace(PTRACE_CONT, child, NULL, NULL);
    }
    printf("%d\n", step_through(child));
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}
