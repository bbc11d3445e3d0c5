// cprof-analyze describe-arguments: the server that `cprof run --watch` starts.
#include "analyzer/arguments/server.h"
#include "analyzer/cli/command.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct settings {
    char key[DESCRIBER_KEY_SIZE];
    pid_t program;
};

static int socket_option(int name)
{
    int value = 0;
    socklen_t size = sizeof value;

    return getsockopt(STDIN_FILENO, SOL_SOCKET, name, &value, &size) == 0 ? value : 0;
}

static bool check(struct options *options, struct error *error)
{
    struct settings *settings = options->settings;
    const char *colon = strrchr(getenv(DESCRIBER_VARIABLE) ?: "", ':');
    char *end = NULL;
    long program = options->traces.count == 1 ? strtol(options->traces.items[0], &end, 10) : 0;

    if (program <= 0 || program > INT_MAX || *end || !colon || !colon[1] ||
        socket_option(SO_TYPE) != SOCK_SEQPACKET || !socket_option(SO_ACCEPTCONN))
        return error_set(error, "describe-arguments needs a pid, a key in " DESCRIBER_VARIABLE
                                " and a listening socket. `cprof run --watch` starts it.");
    settings->program = (pid_t)program;
    memcpy(settings->key, colon + 1, strnlen(colon + 1, sizeof settings->key));
    return true;
}

static enum status run(const struct options *options, struct error *error)
{
    const struct settings *settings = options->settings;

    (void)error;
    describer_serve(STDIN_FILENO, settings->key, settings->program);
    return STATUS_SUCCESS;
}

static const struct option_group *const groups[] = {&general_options, NULL};

const struct command describe_arguments_command = {
    .name = "describe-arguments",
    .operands = "PID",
    .summary = "Tell a running program where its functions' arguments are.",
    .description = "`cprof run --watch` starts this, with a listening socket as its input.\n",
    .groups = groups,
    .is_unlisted = true,
    .settings_size = sizeof(struct settings),
    .check = check,
    .run = run,
};
