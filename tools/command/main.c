// cprof: starts programs under the profiler, and controls and watches those that are running.
#include "tools/command/command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// It needs symbols, so it is the analyzer's work: the one beside this program, or else on PATH.
static int command_top(char **arguments)
{
    char *directory = own_directory(), *beside = memory_format("%s/cprof-analyze", directory);
    char **words = arguments - 2; // this program's name, then "top"

    words[0] = "cprof-analyze";
    execv(beside, words);
    execvp(words[0], words);
    free(beside);
    free(directory);
    return complain(STATUS_FAILURE, "top needs cprof-analyze, which cannot be run: %s.",
                    strerror(errno));
}

static const struct {
    const char *name;
    int (*run)(char **arguments);
    const char *summary;
} commands[] = {
    {"run", command_run, "Run a program, and record its profile."},
    {"attach", command_attach, "Sample a process that is already running."},
    {"ctl", command_ctl, "Pause, resume or take a snapshot of a program that is running."},
    {"top", command_top, "Show what a program that is running spends its time on."},
};

static int describe(bool wants_help)
{
    struct writer out = writer_to(STDOUT_FILENO);

    if (!wants_help) {
        write_string(&out, "cprof " CPROF_VERSION "\n");
        return finish_output(&out);
    }
    write_string(
        &out, "Usage: cprof COMMAND [ARGUMENT]...\n"
              "Record, control and watch the profiles of programs.\n\n"
              "Any program can be sampled; one that is built with cprof-cc has its calls counted\n"
              "too. cprof-analyze reads the trace.\n\n"
              "Commands, each with a --help of its own:\n");
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        write_format(&out, "  %-12s%s\n", commands[index].name, commands[index].summary);
    write_string(&out, "\nOptions:\n"
                       "  -h, --help                show this help\n"
                       "      --version             show the version\n");
    return finish_output(&out);
}

int main(int count, char **arguments)
{
    if (count < 2)
        return complain(STATUS_USAGE, "name a command, as in: cprof run -- ./app");
    if (asks_for_help(arguments[1]) || strcmp(arguments[1], "--version") == 0)
        return describe(asks_for_help(arguments[1]));
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (strcmp(arguments[1], commands[index].name) == 0)
            return commands[index].run(arguments + 2);
    }
    return complain(STATUS_USAGE,
                    "there is no command '%s'. Choose run, attach, ctl or top; cprof-analyze "
                    "reports on a trace.",
                    arguments[1]);
}
