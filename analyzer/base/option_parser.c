#include "analyzer/base/option_parser.h"

#include "nearest_name.h"

#include <string.h>

static bool is_option(const char *word)
{
    return word && word[0] == '-' && word[1] != '\0';
}

bool option_is_spelled(const struct option *option, const char *word, const char **value)
{
    if (!option->name || !is_option(word))
        return false;
    if (word[1] == option->letter) {
        *value = word[2] != '\0' ? word + 2 : NULL;
        return true;
    }

    size_t size = strcspn(word + 2, "=");

    *value = word[2 + size] == '=' ? word + 3 + size : NULL;
    return word[1] == '-' && strlen(option->name) == size &&
           strncmp(word + 2, option->name, size) == 0;
}

static const struct option *find_option(const struct option_parser *parser, const char *word,
                                        const char **value)
{
    for (const struct option_group *const *group = parser->groups; *group; group++) {
        for (size_t index = 0; index < (*group)->count; index++) {
            if (option_is_spelled(&(*group)->options[index], word, value))
                return &(*group)->options[index];
        }
    }
    return NULL;
}

static bool refuse_option(const struct option_parser *parser, const char *word, struct error *error)
{
    const char *name = word + strspn(word, "-");
    struct nearest_name nearest = nearest_name_to_part(name, strcspn(name, "="));

    for (const struct option_group *const *group = parser->groups; *group; group++) {
        for (size_t index = 0; index < (*group)->count; index++)
            nearest_name_consider(&nearest, (*group)->options[index].name);
    }
    if (parser->command)
        error_set(error, "%s has no option '%s'.", parser->command, word);
    else
        error_set(error, "there is no option '%s'.", word);
    return error_suggest(error, "--", nearest.name);
}

static bool take_option(struct option_parser *parser, const char *word, struct options *options,
                        struct error *error)
{
    const char *value = NULL;
    const struct option *option = find_option(parser, word, &value);

    if (!option)
        return refuse_option(parser, word, error);
    if (!option->value && value)
        return error_set(error, "--%s takes no value.", option->name);
    if (option->value && !value && !(value = *parser->next++))
        return error_set(error, "%s needs a value: %s %s.", word, word, option->value);
    array_append(&parser->given, option);
    return option->apply(options, value, error);
}

const void *option_find_row(const char *word, const void *rows, size_t count, size_t size,
                            const char **nearest_name)
{
    struct nearest_name nearest = nearest_name_to(word);

    for (size_t index = 0; index < count; index++) {
        const char *const *row = (const void *)((const char *)rows + index * size);

        if (typed_equals(word, *row))
            return row;
        nearest_name_consider(&nearest, *row);
    }
    *nearest_name = nearest.name;
    return NULL;
}

bool option_parser_read(struct option_parser *parser, struct options *options, struct error *error)
{
    while (!parser->has_only_operands && is_option(*parser->next)) {
        const char *word = *parser->next++;

        if (strcmp(word, "--") == 0)
            parser->has_only_operands = true;
        else if (!take_option(parser, word, options, error))
            return false;
    }
    return true;
}
