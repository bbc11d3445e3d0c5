#include "tools/command/run_options.h"

#include "runtime/os/clock.h"
#include "runtime/os/event_kinds.h"
#include "runtime/settings/table.h"
#include "trace_unseen.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool run_options_ask_help(struct options *options, const char *value UNUSED,
                          struct error *error UNUSED)
{
    return options->wants_help = true;
}

// Two views of the table of settings, row for row.
static const struct setting settings[] = {
#define SETTING_FIELD(field) NULL
#define SETTING(variable, kind, option, ...) {variable, option, kind},
#include "runtime/settings/table.inc"
#undef SETTING
};

static const struct option table[] = {
#define SETTING(variable, kind, name, letter, value, summary, ...)                                 \
    {name, letter, value, run_options_apply, 0, summary},
#include "runtime/settings/table.inc"
    HELP_OPTION(run_options_ask_help),
};

// A value out of range is left to the runtime, which warns and runs the program all the same.
static const char *describe_values(const struct setting *setting)
{
    return setting->choices                    ? setting_list_choices(setting)
           : setting->dimension == TYPED_BYTES ? "a whole number of megabytes, such as 64 or 2G"
           : setting->kind == IS_NUMBER        ? "a whole number from 1"
           : setting->kind == IS_DURATION      ? "a time such as 10us, 250ms or 5s"
                                               : "a value";
}

// The one spelling of a value, which is all that the rest of this command needs to know. The caller
// frees it.
static char *usual_spelling(const struct setting *setting, const char *text)
{
    uint64_t value;
    bool is_parsed = setting_parse(setting, text, &value);

    if (is_parsed && setting->kind == IS_CHOICE)
        return memory_copy_string(setting->choices[value]);
    if (is_parsed && (setting->kind == IS_NUMBER || setting->kind == IS_SWITCH))
        return memory_format("%" PRIu64, value);
    return memory_format("%.*s", typed_size(text) != 0 ? (int)typed_line_size(text) : 0, text);
}

void run_options_respell_variables(void)
{
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        const char *variable = settings[index].variable, *text = variable ? getenv(variable) : NULL;
        char *usual = text ? usual_spelling(&settings[index], text) : NULL;

        if (usual)
            setenv(variable, usual, true);
        free(usual);
    }
}

void run_options_warn_of_variables(void)
{
    settings_check_names(settings, COUNT_OF(settings));
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        if (settings[index].variable)
            setting_read(&settings[index], &(uint64_t){0});
    }
}

bool run_options_apply(struct options *options, const char *value, struct error *error)
{
    static bool is_given[COUNT_OF(table)];
    const struct option *option = table;

    while (!option->name || strcmp(option->name, array_last(&options->parser.given)->name) != 0)
        option++;

    const struct setting *setting = &settings[option - table];
    bool is_events = strcmp(option->name, "event") == 0;
    struct event_list events;
    uint64_t parsed;

    value = value ? value : "1";
    if (is_events && !event_list_parse(&events, value))
        return error_set(error, "--event needs " PERF_EVENT_NAMES ", not '%s'.", value) ||
               error_suggest(error, "", event_list_nearest(value));
    if (!setting_parse(setting, value, &parsed))
        return error_set(error, "--%s needs %s, not '%s'.", option->name, describe_values(setting),
                         value) ||
               error_suggest(error, "", setting_nearest_choice(setting, value));
    options->heap |= strcmp(option->name, "heap") == 0;
    options->locks |= strcmp(option->name, "locks") == 0;
    if (strcmp(option->name, "compress") == 0)
        options->compressor = setting->choices[parsed];
    if (strcmp(option->name, "light") == 0)
        setenv("CPROF_TIME", "light", true);
    if (!setting->variable)
        return true;

    bool adds = (setting->kind == IS_PATTERNS || is_events) && is_given[option - table];
    char *text =
        memory_format("%s%s%s", adds ? getenv(setting->variable) : "", adds ? "," : "", value);

    setenv(setting->variable, text, true);
    run_options_respell_variables();
    is_given[option - table] = true;
    free(text);
    return true;
}

static void check_against_light(const struct option_parser *parser, struct error *error)
{
    const char *timing = getenv("CPROF_TIME");

    array_each(given, &parser->given) {
        size_t index = (size_t)(*given - table);
        const char *lack =
            index < COUNT_OF(settings) ? setting_lack_in_light(&settings[index]) : NULL;

        if (lack && timing && strcmp(timing, "light") == 0) {
            error_set(error,
                      "light mode cannot serve --%s: %s. Leave that out, or record it in another "
                      "run, with --time cycles.",
                      (*given)->name, lack);
            return;
        }
    }
}

// Events imply samples, unless light mode was asked for.
static void check_watch(struct error *error)
{
    const char *patterns = getenv("CPROF_WATCH") ?: "", *timing = getenv("CPROF_TIME") ?: "";

    if (!*timing && *(getenv("CPROF_EVENT") ?: ""))
        timing = "samples";
    if (*patterns && (strcmp(timing, "samples") == 0 || strcmp(timing, "none") == 0))
        error_set(error,
                  "--watch times calls, which --time %s does not. Use it with --light, "
                  "which takes --event too, or in the default mode.",
                  timing);
}

bool run_options_parse(struct options *options, char **arguments)
{
    static const struct option_group group = OPTION_GROUP(NULL, table);
    static const struct option_group *const groups[] = {&group, NULL};
    struct option_parser *parser = &options->parser;
    struct error error = {0};

    *options = (struct options){.parser = {.command = "run", .groups = groups, .next = arguments}};
    if (option_parser_read(parser, options, &error)) {
        options->program = parser->next;
        if (!*options->program)
            error_set(&error, "name a program, as in: cprof run -- ./app");
        else if (!parser->has_only_operands && strcmp(*options->program, "-") == 0)
            error_set(&error, "run has no option '-'.");
        else
            check_against_light(parser, &error);
        if (!error.message)
            check_watch(&error);
    }

    bool success =
        options->wants_help || !error.message || !complain(STATUS_USAGE, "%s", error.message);

    error_free(&error);
    array_free(&parser->given);
    return success;
}

uint64_t run_options_number(const char *variable, uint64_t usual)
{
    const char *text = getenv(variable);
    const struct setting *setting = settings;
    uint64_t value;

    while (!setting->variable || strcmp(setting->variable, variable) != 0)
        setting++;
    return text && setting_parse(setting, text, &value) && value <= setting->most ? value : usual;
}

void run_options_write_row(struct writer *out, const struct option *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};

    write_format(out, "  %-4s--%s %-*s %s", option->letter ? letter : "", option->name,
                 19 - (int)strlen(option->name), option->value ? option->value : "",
                 option->summary);
}

int run_options_write_help(void)
{
    struct writer out = writer_to(STDOUT_FILENO);

    write_string(&out,
                 "Usage: cprof run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
                 "Run a program, and record its profile.\n\n"
                 "A program that is built with cprof-cc or -finstrument-functions has its calls "
                 "counted and\ntimed. Any other is sampled. It and its children write trace.bin, "
                 "which cprof report reads.\n\nOptions:\n");
    for (size_t index = 0; index < COUNT_OF(table); index++) {
        const struct option *option = &table[index];

        if (!option->name)
            continue;
        run_options_write_row(&out, option);
        if (index < COUNT_OF(settings) && settings[index].kind == IS_CHOICE)
            write_format(&out, ": %s", setting_list_choices(&settings[index]));
        write_character(&out, '\n');
    }
    write_string(&out,
                 "\nExit status: the program's own; or 2 for bad usage, 125 if cprof fails, 126 "
                 "if the program\ncannot be run, 127 if it is not found.\n");
    return finish_output(&out);
}
