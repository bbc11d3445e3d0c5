// cprof-analyze. Only this file prints errors and chooses the exit status.
#include "analyzer/base/progress.h"
#include "analyzer/cli/command.h"
#include "analyzer/cli/output.h"
#include "analyzer/cli/status_line.h"
#include "analyzer/encode/escape.h"
#include "nearest_name.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern const struct command report_command, diff_command, pack_command, top_command,
    describe_arguments_command;

// The first is the default.
static const struct command *const commands[] = {
    &report_command, &diff_command, &pack_command, &top_command, &describe_arguments_command, NULL};

static void on_exhaustion(void)
{
    output_abandon();
    fputs(COMMAND ": out of memory\n", stderr);
    _exit(STATUS_FAILURE);
}

static void on_interrupt(int number)
{
    output_abandon(); // NOLINT(bugprone-signal-handler): it only unlinks a file
    signal(number, SIG_DFL);
    raise(number);
}

static void prepare_process(void)
{
    static const int interrupts[] = {SIGHUP, SIGINT, SIGTERM};

    memory_on_exhaustion(on_exhaustion);
    for (size_t index = 0; index < COUNT_OF(interrupts); index++) {
        if (signal(interrupts[index], on_interrupt) == SIG_IGN) // as under nohup
            signal(interrupts[index], SIG_IGN);
    }
    // These two become errors of the write that caused them.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    // Output is UTF-8 in any locale, and this gives its characters their widths.
    setlocale(LC_CTYPE, "C.UTF-8");
    status_line_enable();
}

static void print_error(const struct error *error, enum status status)
{
    struct writer messages = writer_to(STDERR_FILENO);

    write_string(&messages, COMMAND ": ");
    write_visible(&messages, error->message);
    write_string(&messages, status == STATUS_USAGE ? "\nSee " COMMAND " --help.\n" : "\n");
    writer_finish(&messages);
}

static const struct command *find_command(const char *word)
{
    for (const struct command *const *command = commands + 1; word && *command; command++) {
        if (strcmp((*command)->name, word) == 0)
            return *command;
    }
    return commands[0];
}

// A first word that is no command is taken for a trace. If there is no such file, it may have been
// meant as a command.
static bool check_first_word(const char *word, struct error *error)
{
    struct nearest_name nearest = nearest_name_to(word);

    nearest_name_consider(&nearest, "report");
    for (const struct command *const *command = commands + 1; *command; command++)
        nearest_name_consider(&nearest, (*command)->is_unlisted ? NULL : (*command)->name);
    if (!nearest.name || strpbrk(word, "-./_") || access(word, F_OK) == 0)
        return true;
    error_set(error, "there is no file or command '%s'.", word);
    return error_suggest(error, "cprof ", nearest.name);
}

static bool describe_command(const struct command *command, const struct options *options,
                             struct error *error)
{
    struct output output;

    if (!output_open(&output, NULL, error))
        return false;
    if (options->wants_help)
        write_help(&output.writer, command, commands);
    else
        write_string(&output.writer, COMMAND " " CPROF_VERSION "\n");
    return output_close(&output, error);
}

static enum status run(const struct command *command, struct options *options, char **arguments,
                       struct error *error)
{
    if (!command->name && *arguments && !check_first_word(*arguments, error))
        return STATUS_FAILURE;
    if (!options_parse(options, command->groups, arguments + (command->name != NULL), error))
        return STATUS_USAGE;
    if (options->wants_help || options->wants_version)
        return describe_command(command, options, error) ? STATUS_SUCCESS : STATUS_FAILURE;
    if (!command->check(options, error))
        return STATUS_USAGE;
    output_expect(options->format ? options->format->name : NULL, command->writes_packs);
    if (options->output && !output_check(options->output, error))
        return STATUS_USAGE;
    return command->run(options, error);
}

int main(int count, char **arguments)
{
    prepare_process();
    arguments += count > 0;

    const struct command *command = find_command(arguments[0]);
    struct options options = {.settings = memory_allocate(1, command->settings_size)};
    struct error error = {0};
    enum status status = run(command, &options, arguments, &error);

    progress_end();
    if (status != STATUS_SUCCESS && error.message)
        print_error(&error, status);
    error_free(&error);
    if (command->free_settings)
        command->free_settings(options.settings);
    options_free(&options);
    return status;
}
