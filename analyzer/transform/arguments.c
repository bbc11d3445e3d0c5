#include "analyzer/transform/arguments.h"

#include "analyzer/base/units.h"
#include "analyzer/base/writer.h"

#include <string.h>
#include <zlib.h>

// An argv[0] with one of these may be more than a name.
#define SEPARATORS " \t\n\v\f\r="

struct command_parts {
    const char *name; // interned
    const char *arguments;
};

// `command` is argv joined by spaces, and `program` is what follows the last slash of argv[0].
// If the two disagree, all of the command is in doubt.
static size_t size_of_first_argument(const struct process *process)
{
    const char *command = process->command;
    size_t size = strlen(process->program);

    for (const char *start = command; start; start = (start = strchr(start, '/')) ? start + 1 : 0) {
        if (strncmp(start, process->program, size) == 0 && (!start[size] || start[size] == ' '))
            return start + size - command;
    }
    return strlen(command);
}

const char *process_arguments(const struct process *process)
{
    return process->command + size_of_first_argument(process);
}

// Only the executable's own name can tell "./my app" from "./app password". It may be NULL.
static struct command_parts split_command(struct profile *profile, const struct process *process,
                                          const char *executable)
{
    const char *command = process->command;
    size_t size = size_of_first_argument(process), word_size = strcspn(command, SEPARATORS);
    const char *first = intern_bytes(&profile->strings, command, size);

    if (size <= word_size)
        return (struct command_parts){first, command + size};
    if (executable && strcmp(file_name_of(first), executable) == 0) {
        bool has_plain_directory = first + word_size >= file_name_of(first);

        return (struct command_parts){has_plain_directory ? first : executable, command + size};
    }

    const char *word = intern_bytes(&profile->strings, command, word_size);
    bool may_be_cut =
        executable && strchr(word, '/') && strcmp(file_name_of(word), executable) != 0;

    return (struct command_parts){may_be_cut ? executable : word, command + word_size};
}

// So few bits that a guessed password cannot be confirmed by them.
static uint32_t key_of(const char *arguments)
{
    return (uint32_t)(1 + crc32_z(0, (const Bytef *)arguments, strlen(arguments)) % UINT16_MAX);
}

bool process_had_arguments(const struct process *process)
{
    return process->arguments_key != key_of("");
}

static const char *replace_word(struct profile *profile, const char *text, const char *old,
                                const char *new)
{
    struct writer result = {0};
    const char *rest = text;

    for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old)) {
        bool is_word = (found == text || strchr(" ('\"", found[-1])) &&
                       strchr(" )'\",.:;", found[strlen(old)]);

        write_bytes(&result, rest, found - rest);
        write_string(&result, is_word ? new : old);
    }
    write_string(&result, rest);
    text = intern(&profile->strings, writer_text(&result));
    writer_finish(&result);
    return text;
}

// The old name may be any word of an argument, as in "db --url=host/password".
static void rename_program(struct profile *profile, struct process *process, const char *program)
{
    array_each(warning, &profile->warnings) {
        if (*process->program && strstr(*warning, process->program))
            *warning = replace_word(profile, *warning, process->program, program);
    }
    process->program = program;
}

static bool settle_process(struct profile *profile, struct process *process, const char *executable,
                           bool keeps)
{
    struct command_parts parts = split_command(profile, process, executable);
    const char *program = intern(&profile->strings, file_name_of(parts.name));
    bool has_arguments = strcmp(parts.name, process->command) != 0;

    // A pack that left its arguments out has the key that they had.
    if (has_arguments || process->arguments_key == 0)
        process->arguments_key = key_of(parts.arguments);
    if (has_arguments && program != process->program)
        rename_program(profile, process, program);
    if (!keeps) {
        process->command = parts.name;
        process->command_spaces = NULL;
    }
    return keeps && has_arguments;
}

bool profile_settle_arguments(struct profile *profile, bool keeps)
{
    const char **executables = memory_allocate(profile->processes.count, sizeof *executables);
    bool any_are_left = false;

    array_each(mapping, &profile->mappings) {
        if (!executables[mapping->process]) // the loader lists it first
            executables[mapping->process] = profile->modules.items[mapping->module].name;
    }
    for (size_t index = 0; index < profile->processes.count; index++)
        any_are_left |=
            settle_process(profile, &profile->processes.items[index], executables[index], keeps);
    free(executables);
    return any_are_left;
}

bool profile_settle_values(struct profile *profile, bool keeps)
{
    if (keeps)
        return profile_is_watching(profile);
    array_each(call, &profile->slow_calls)
        call->arguments = call->result = NULL;
    array_each(watch, &profile->watches)
        watch->lacks_values = watch->lacks_values ?: LACKS_CONSENT;
    array_free(&profile->value_rows);
    array_free(&profile->value_bins);
    return false;
}
