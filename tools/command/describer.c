#include "tools/command/describer.h"

#include "analyzer/base/memory.h"
#include "runtime/os/system.h"
#include "tools/command/command.h"
#include "trace_arguments.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

// An abstract name leaves no file behind. Anyone can see it, so requests carry a key too.
static int listen_and_set_variable(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int size = sprintf(address.sun_path + 1, "cprof-%016" PRIx64, system_random());
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);

    if (listener < 0 ||
        bind(listener, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + 1 + size) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return -1;

    char *value = memory_format("%s:%016" PRIx64 "%016" PRIx64, address.sun_path + 1,
                                system_random(), system_random());

    setenv(DESCRIBER_VARIABLE, value, true);
    free(value);
    return listener;
}

static void become_describer(const char *analyzer, int listener, pid_t run)
{
    char *pid = memory_format("%d", (int)run);
    char *environment[] = {memory_format(DESCRIBER_VARIABLE "=%s", getenv(DESCRIBER_VARIABLE)),
                           NULL};

    setsid();
    dup2(listener, STDIN_FILENO);
    close_all_but(STDIN_FILENO);
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
        open("/dev/null", O_RDWR);
    if (chdir("/") == 0)
        execle(analyzer, analyzer, "describe-arguments", pid, NULL, environment);
}

void describer_start(void)
{
    char *directory = own_directory(), *analyzer = memory_format("%s/cprof-analyze", directory);
    int listener = access(analyzer, X_OK) == 0 ? listen_and_set_variable() : -1;
    pid_t run = getpid(), child = listener >= 0 ? fork() : -1;

    if (child == 0) {
        if (fork() == 0)
            become_describer(analyzer, listener, run);
        _exit(0);
    }
    if (child < 0)
        complain(STATUS_SUCCESS, "calls are watched without their values: cannot start %s: %s.",
                 analyzer, strerror(errno));
    else
        waitpid(child, NULL, 0);
    if (listener >= 0)
        close(listener);
    free(analyzer);
    free(directory);
}
