#include "tools/command/supervisor.h"

#include "tools/command/command.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAUSE_NS = 50000000 };

int execute(char **program)
{
    execvp(program[0], program);

    int error = errno;
    bool is_here = error == ENOENT && !strchr(program[0], '/') && access(program[0], X_OK) == 0;

    if (is_here)
        return complain(STATUS_NOT_FOUND, "%s is not on PATH. For the one here, say ./%s",
                        program[0], program[0]);
    return complain(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE,
                    "cannot run %s: %s.", program[0], strerror(error));
}

pid_t foreground_group(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (terminal < 0)
        return -1;

    pid_t group = tcgetpgrp(terminal);

    close(terminal);
    return group;
}

void supervisor_prepare(struct supervisor *supervisor)
{
    // These stop this process along with the program, so that a shell sees the job stop.
    static const int kept[] = {SIGTSTP, SIGTTIN, SIGTTOU};

    supervisor->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    sigfillset(&supervisor->passed_on);
    for (size_t index = 0; index < COUNT_OF(kept); index++)
        sigdelset(&supervisor->passed_on, kept[index]);
}

static _Noreturn void become_program(const struct supervisor *supervisor, char **program,
                                     bool makes_trace)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); // the one signal that cannot be passed on
    light_join(&supervisor->sampler, makes_trace ? program : NULL);
    if (supervisor->ignores_children)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &supervisor->mask, NULL);
    _exit(execute(program));
}

// A terminal's signals reach the program by themselves, but for the hang-up of a session's leader.
static bool is_for_program(const siginfo_t *signal, pid_t program)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_code <= SI_USER && signal->si_pid != program;
}

static void pass_on(const siginfo_t *signal, pid_t program)
{
    if (!is_for_program(signal, program))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(program, signal->si_signo, signal->si_value);
    else
        kill(program, signal->si_signo);
}

void supervisor_start(struct supervisor *supervisor, char **program, struct sampling sampling)
{
    sigprocmask(SIG_BLOCK, &supervisor->passed_on, &supervisor->mask);
    supervisor->sampler = (struct light_sampler){0};
    if (sampling.is_outside)
        light_start(&supervisor->sampler);
    supervisor->child = fork();
    if (supervisor->child == 0)
        become_program(supervisor, program, sampling.makes_trace);
    if (supervisor->child < 0)
        complain(STATUS_RUN_FAILED, "cannot start %s: %s.", program[0], strerror(errno));
}

// Returns as waitpid does for the program. As a container's process 1, this inherits orphans too.
static pid_t reap(struct supervisor *supervisor, int *status)
{
    pid_t changed;
    int found;

    while ((changed = waitpid(-1, &found, WNOHANG | WUNTRACED)) > 0 &&
           changed != supervisor->child) {
        if (!WIFSTOPPED(found))
            light_note_reaped(&supervisor->sampler, changed);
    }
    *status = changed > 0 ? found : *status;
    return changed;
}

int supervisor_wait(struct supervisor *supervisor)
{
    int status = W_EXITCODE(STATUS_RUN_FAILED, 0);
    pid_t child = supervisor->child;
    siginfo_t signal;

    while (child > 0) {
        pid_t changed = reap(supervisor, &status);

        if (changed < 0 || (changed > 0 && !WIFSTOPPED(status)))
            break;
        // A pager stops itself so, and the shell must see that to take the terminal back.
        if (changed > 0 && WSTOPSIG(status) == SIGTSTP && foreground_group() == getpgrp())
            raise(SIGTSTP);
        else if (changed == 0 && sigwaitinfo(&supervisor->passed_on, &signal) > 0)
            pass_on(&signal, child);
    }
    light_settle(&supervisor->sampler, status);
    // What ended the program must not end the sending of its trace.
    while (sigtimedwait(&supervisor->passed_on, NULL, &(struct timespec){0}) > 0)
        continue;
    return status;
}

bool supervisor_pause(struct supervisor *supervisor)
{
    reap(supervisor, &(int){0});

    int number =
        sigtimedwait(&supervisor->passed_on, NULL, &(struct timespec){.tv_nsec = PAUSE_NS});

    return number != SIGHUP && number != SIGINT && number != SIGQUIT && number != SIGTERM;
}

void supervisor_release(const struct supervisor *supervisor)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_SETMASK, &supervisor->mask, NULL);
}

int supervisor_end_like(int status)
{
    sigset_t all;

    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0); // a core of this process would replace the program's
    signal(WTERMSIG(status), SIG_DFL);
    sigfillset(&all);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
