#include "analyzer/cli/options.h"

#include "analyzer/cli/command.h"

#include <string.h>

// Names are never abbreviated, so that a new option cannot break a script.
// Sets `value` if the word holds one: "--limit=5", "-oFILE".
static bool is_spelled(const struct option *option, const char *word, const char **value)
{
    size_t size = strlen(option->name);

    if (word[1] == option->letter) {
        *value = word[2] != '\0' ? word + 2 : NULL;
        return true;
    }
    if (word[1] != '-' || strcspn(word + 2, "=") != size ||
        strncmp(word + 2, option->name, size) != 0)
        return false;
    *value = word[2 + size] == '=' ? word + 3 + size : NULL;
    return true;
}

static const struct option *find_option(const struct command *command, const char *word,
                                        const char **value)
{
    for (const struct option_group *const *group = command->groups; *group; group++) {
        for (size_t index = 0; index < (*group)->count; index++) {
            if (is_spelled(&(*group)->options[index], word, value))
                return &(*group)->options[index];
        }
    }
    return NULL;
}

// Leaves `*next` at the option's last word. Returns NULL after an error.
static const struct option *take_option(struct options *options, char *const **next,
                                        struct error *error)
{
    const char *word = **next, *value = NULL;
    const struct option *option = find_option(options->command, word, &value);

    if (!option)
        error_set(error, "there is no option '%s'.", word);
    else if (!option->value && value)
        error_set(error, "--%s takes no value.", option->name);
    else if (option->value && !value && !(value = *++*next))
        error_set(error, "%s needs a value: %s %s.", word, word, option->value);
    else if (option->apply(options, value, error))
        return option;
    return NULL;
}

static const struct command *find_command(const char *word)
{
    for (const struct command *const *command = commands; word && *command; command++) {
        if ((*command)->name && strcmp((*command)->name, word) == 0)
            return *command;
    }
    return commands[0];
}

bool options_parse(struct options *options, char *const *arguments, struct error *error)
{
    const struct command *command = find_command(arguments[0]);
    bool only_traces = false;

    *options = (struct options){.command = command,
                                .settings = memory_allocate(1, command->settings_size),
                                .export.least_share = -1};
    for (char *const *next = arguments + (command->name != NULL); *next; next++) {
        if (only_traces || (*next)[0] != '-' || (*next)[1] == '\0') {
            array_append(&options->traces, *next);
        } else if (strcmp(*next, "--") == 0) {
            only_traces = true;
        } else {
            const struct option *option = take_option(options, &next, error);

            if (!option)
                return false;
            array_append(&options->given, option);
        }
    }
    if (options->filter_words.bytes.count > 0)
        options->export.filters = writer_text(&options->filter_words);
    return options->wants_help || options->wants_version || command->check(options, error);
}

void options_free(struct options *options)
{
    if (options->command->free_settings)
        options->command->free_settings(options->settings);
    free(options->settings);
    free(options->implied_trace);
    array_free(&options->traces);
    array_free(&options->symbol_directories);
    array_free(&options->source_rules);
    array_free(&options->given);
    writer_finish(&options->filter_words);
    filter_free(&options->filter);
    pattern_destroy(options->function);
}

bool options_parse_limit(const char *option, const char *value, size_t *limit, struct error *error)
{
    if (*value == '\0' || value[strspn(value, "0123456789")] != '\0')
        return error_set(error, "%s needs a whole number, not '%s'.", option, value);
    *limit = strtoul(value, NULL, 10);
    *limit = *limit ? *limit : SIZE_MAX;
    return true;
}

bool options_choose(const char *option, const char *value, const void *rows, size_t count,
                    size_t size, size_t *index, struct error *error)
{
    struct writer list = {0};

    for (*index = 0; *index < count; ++*index) {
        const char *name = *(const char *const *)((const char *)rows + *index * size);

        if (strcmp(name, value) == 0)
            break;
        write_format(&list, "%s%s", *index ? ", " : "", name);
    }
    if (*index == count)
        error_set(error, "%s needs one of %s; not '%s'.", option, writer_text(&list), value);
    writer_finish(&list);
    return *index < count;
}
