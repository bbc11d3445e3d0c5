#include "analyzer/cli/command.h"

#include "analyzer/cli/formats.h"
#include "analyzer/encode/layout.h"

#include <string.h>

enum { HELP_WIDTH = 100 };

static void write_option(struct writer *out, const struct option *option, bool lists_formats)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    char *usage = memory_format("--%s %s", option->name, option->value ? option->value : "");
    char *label = memory_format("  %-4s%-21s ", option->letter ? letter : "", usage);
    struct writer summary = {0};
    bool has_formats = false;

    write_string(&summary, option->summary);
    for (size_t index = 0; lists_formats && index < format_count; index++) {
        if (formats[index].options & option->needs) {
            write_format(&summary, "%s%s", has_formats ? ", " : " (", formats[index].name);
            has_formats = true;
        }
    }
    write_string(&summary, has_formats ? ")" : "");
    write_paragraph(out, label, writer_text(&summary), HELP_WIDTH);
    writer_finish(&summary);
    free(label);
    free(usage);
}

static void write_other_commands(struct writer *out, const struct command *const *commands)
{
    write_string(out, "\nCommands, each with a --help of its own:\n");
    for (const struct command *const *command = commands + 1; *command; command++) {
        if (!(*command)->is_unlisted)
            write_format(out, "  %-12s%s\n", (*command)->name, (*command)->summary);
    }
}

static bool is_refused(const struct command *command, const struct option *option)
{
    for (const char *const *name = command->refused; name && *name; name++) {
        if (strcmp(*name, option->name) == 0)
            return true;
    }
    return false;
}

void write_help(struct writer *out, const struct command *command,
                const struct command *const *commands)
{
    write_format(out, "Usage: " COMMAND "%s%s [OPTION]... %s\n%s\n\n%s", command->name ? " " : "",
                 command->name ? command->name : "", command->operands, command->summary,
                 command->description);
    if (!command->name)
        write_other_commands(out, commands);
    for (const struct option_group *const *group = command->groups; *group; group++) {
        if ((*group)->title)
            write_format(out, "\n%s:\n", (*group)->title);
        for (size_t index = 0; index < (*group)->count; index++) {
            if (!is_refused(command, &(*group)->options[index]))
                write_option(out, &(*group)->options[index], !command->name);
        }
    }
    if (command->write_more_help)
        command->write_more_help(out);
    if (!command->name)
        write_string(out,
                     "\nExit status: 0 on success, 1 for bad input or output, 2 for bad usage.\n");
}
