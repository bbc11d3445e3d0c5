// Makes argv[1] calls, times WORK. END says how the program ends, and CHILD how a child of it does.
#include <cprof.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long steps;

__attribute__((noinline)) static void step(void)
{
    steps++;
}

static void end(const char *how)
{
    if (strcmp(how, "crash") == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        raise(SIGSEGV);
    }
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "_exit") == 0)
        _exit(0);
    if (strcmp(how, "exec") == 0)
        execlp("true", "true", NULL);
    if (strcmp(how, "pause") == 0)
        cprof_pause();
    if (strcmp(how, "snapshot") == 0)
        cprof_snapshot(NULL);
    exit(atoi(how));
}

static const char *setting(const char *name, const char *otherwise)
{
    return getenv(name) ? getenv(name) : otherwise;
}

int main(int argc, char **argv)
{
    for (int left = (argc > 1 ? atoi(argv[1]) : 100) * atoi(setting("WORK", "1")); left > 0; left--)
        step();
    if (getenv("CHILD") && fork() == 0)
        end(getenv("CHILD"));
    wait(NULL);
    end(setting("END", "0"));
}
