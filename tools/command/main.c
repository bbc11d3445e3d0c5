// cprof: starts programs under the profiler, controls those that are running, and leads to the
// analyzer.
#include "tools/command/command.h"

#include "nearest_name.h"
#include "tools/command/run_options.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// What needs symbols is the analyzer's work: the one beside this program, or else on PATH.
static int hand_over(const char *name, char **arguments)
{
    char *directory = own_directory(), *beside = memory_format("%s/cprof-analyze", directory);
    char **words = arguments - 1; // in the place of the command's name

    if (strcmp(name, "report") != 0) // which is the analyzer's default
        *words-- = (char *)name;
    words[0] = "cprof-analyze";
    execv(beside, words);
    execvp(words[0], words);
    free(beside);
    free(directory);
    return complain(STATUS_FAILURE, "%s needs cprof-analyze, which cannot be run: %s.", name,
                    strerror(errno));
}

static const struct command {
    const char *name;
    int (*run)(char **arguments); // NULL for one of the analyzer's
    const char *summary;
} commands[] = {
    {"run", command_run, "Run a program, and record its profile."},
    {"attach", command_attach, "Sample a process that is already running."},
    {"report", NULL, "Show where the time went, from trace.bin or another trace."},
    {"diff", NULL, "Show what changed between two profiles."},
    {"pack", NULL, "Save a profile as one small file, to compare with later."},
    {"ctl", command_ctl, "Pause, resume or take a snapshot of a program that is running."},
    {"top", NULL, "Show what a program that is running spends its time on."},
};

static int refuse(const char *word, const char *nearest)
{
    // As other profilers call them.
    static const char *const synonyms[][2] = {{"record", "run"},
                                              {"analyze", "report"},
                                              {"compare", "diff"},
                                              {"annotate", "report --view source"}};
    const char *const *synonym =
        option_find_row(word, synonyms, COUNT_OF(synonyms), sizeof *synonyms, &(const char *){0});
    struct error error = {0};
    struct nearest_name option = nearest_name_to(word + strspn(word, "-"));

    nearest_name_consider(&option, "help");
    nearest_name_consider(&option, "version");
    error_set(&error, "there is no command '%s'.", word);
    if (option.name)
        error_suggest(&error, "cprof --", option.name);
    else if (synonym || nearest)
        error_suggest(&error, "cprof ", synonym ? synonym[1] : nearest);
    else
        error_set(&error, "%s To profile a program: cprof run -- ./app", error.message);
    complain(STATUS_USAGE, "%s", error.message);
    error_free(&error);
    return STATUS_USAGE;
}

static int describe(bool wants_help)
{
    struct writer out = writer_to(STDOUT_FILENO);

    if (!wants_help) {
        write_string(&out, "cprof " CPROF_VERSION "\n");
        return finish_output(&out);
    }
    write_string(
        &out, "Usage: cprof COMMAND [ARGUMENT]...\n"
              "Record the profile of a program, and read it.\n\n"
              "Any program can be sampled; one that is built with cprof-cc has its calls counted\n"
              "too:\n\n"
              "  cprof-cc -O2 app.c -o app\n"
              "  cprof run --light -- ./app\n"
              "  cprof report\n\n"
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

    bool wants_help = asks_for_help(arguments[1]);
    const char *nearest = NULL;
    const struct command *command =
        option_find_row(arguments[1], commands, COUNT_OF(commands), sizeof *commands, &nearest);

    if (wants_help || strcmp(arguments[1], "--version") == 0)
        return describe(wants_help);
    if (!command)
        return refuse(arguments[1], nearest);
    run_options_respell_variables();
    return command->run ? command->run(arguments + 2) : hand_over(command->name, arguments + 2);
}
