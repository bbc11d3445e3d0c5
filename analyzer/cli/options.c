#include "analyzer/cli/options.h"

#include "typed.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool options_parse(struct options *options, const struct option_group *const *groups,
                   char **arguments, struct error *error)
{
    options->parser = (struct option_parser){.groups = groups, .next = arguments};
    options->export.least_share = -1;
    for (;;) {
        if (!option_parser_read(&options->parser, options, error))
            return false;
        if (!*options->parser.next)
            break;
        array_append(&options->traces, *options->parser.next++);
    }
    if (options->filter_words.bytes.count > 0)
        options->export.filters = writer_text(&options->filter_words);
    return true;
}

void options_imply_trace(struct options *options)
{
    if (options->traces.count == 0)
        array_append(&options->traces, "trace.bin");
}

void options_free(struct options *options)
{
    free(options->settings);
    free(options->implied_trace);
    array_free(&options->traces);
    array_free(&options->symbol_directories);
    array_free(&options->source_rules);
    array_free(&options->parser.given);
    writer_finish(&options->filter_words);
    filter_free(&options->filter);
    pattern_destroy(options->function);
}

bool options_apply_format(struct options *options, struct error *error)
{
    const struct format *format = options->format;

    options->keeps_arguments |= format->keeps_arguments;
    array_each(option, &options->parser.given) {
        if ((*option)->needs & ~format->options)
            return error_set(error, "--%s does not apply to the %s format.", (*option)->name,
                             format->name);
    }
    return true;
}

bool options_parse_limit(const char *option, const char *value, size_t *limit, struct error *error)
{
    uint64_t number;

    if (!typed_whole(value, TYPED_COUNT, 1, &number))
        return error_set(error, "%s needs a whole number, not '%s'.", option, value);
    *limit = number ? number : SIZE_MAX;
    return true;
}

const void *options_choose(const char *option, const char *value, const void *rows, size_t count,
                           size_t size, struct error *error)
{
    const char *nearest;
    const void *row = option_find_row(value, rows, count, size, &nearest);
    struct writer list = {0};

    if (row)
        return row;
    for (size_t index = 0; index < count; index++)
        write_format(&list, "%s%s", index ? ", " : "",
                     *(const char *const *)((const char *)rows + index * size));
    error_set(error, "%s needs one of %s; not '%s'.", option, writer_text(&list), value);
    error_suggest(error, "", nearest);
    writer_finish(&list);
    return NULL;
}

bool options_choose_sort(struct options *options, const char *value, const struct sort_choice *keys,
                         size_t count, struct error *error)
{
    const struct sort_choice *choice =
        options_choose("--sort", value, keys, count, sizeof *keys, error);

    options->export.sort = choice ? choice->key : SORT_DEFAULT;
    return choice;
}

static bool set_output(struct options *options, const char *value, struct error *error)
{
    options->output = strcmp(value, "-") == 0 ? NULL : value;
    return *value != '\0' || error_set(error, "--output needs a file name.");
}

static bool set_limit(struct options *options, const char *value, struct error *error)
{
    return options_parse_limit("--limit", value, &options->export.limit, error);
}

static bool add_symbols(struct options *options, const char *value, struct error *error)
{
    struct stat status;
    int failure = stat(value, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;

    if (failure)
        return error_set(error, "--symbols needs a directory; %s: %s.", value, strerror(failure));
    array_append(&options->symbol_directories, value);
    return true;
}

#define SWITCH_HANDLER(name, field)                                                                \
    static bool name(struct options *options, const char *value UNUSED,                            \
                     struct error *error UNUSED)                                                   \
    {                                                                                              \
        return options->field = true;                                                              \
    }

SWITCH_HANDLER(keep_arguments, keeps_arguments)
SWITCH_HANDLER(ask_help, wants_help)
SWITCH_HANDLER(ask_version, wants_version)
SWITCH_HANDLER(omit_source, export.omits_source)
SWITCH_HANDLER(set_full_names, export.full_names)
SWITCH_HANDLER(show_inlined, filter.shows_inlined)

static bool add_source_rule(struct options *options, const char *value, struct error *error)
{
    array_append(&options->source_rules, value);
    return strchr(value, '=') || error_set(error, "--source-map needs OLD=NEW, not '%s'.", value);
}

static bool set_metric(struct options *options, const char *value, struct error *error UNUSED)
{
    options->metric = value;
    return true;
}

static bool set_colour(struct options *options, const char *value, struct error *error)
{
    static const char *const names[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"};
    bool is_on;

    if (typed_switch(value, &is_on))
        value = names[is_on ? COLOUR_ALWAYS : COLOUR_NEVER];

    const char *const *name =
        options_choose("--color", value, names, COUNT_OF(names), sizeof *names, error);

    options->colour = name ? name - names : COLOUR_AUTO;
    return name;
}

static void note_filter(struct options *options, const char *option, const char *value)
{
    struct writer *words = &options->filter_words;

    write_format(words, "%s%s %s", words->bytes.count ? " " : "", option, value);
}

#define FILTER_HANDLER(name, kind)                                                                 \
    static bool name(struct options *options, const char *value, struct error *error UNUSED)       \
    {                                                                                              \
        array_append(&options->filter.patterns[kind], pattern_create(value));                      \
        note_filter(options, filter_option(kind), value);                                          \
        return true;                                                                               \
    }

FILTER_HANDLER(add_thread, FILTER_THREAD)
FILTER_HANDLER(add_process, FILTER_PROCESS)
FILTER_HANDLER(add_module, FILTER_MODULE)
FILTER_HANDLER(add_focus, FILTER_FOCUS)
FILTER_HANDLER(add_ignore, FILTER_IGNORE)
FILTER_HANDLER(add_hide, FILTER_HIDE)

static bool set_least_share(struct options *options, const char *value, struct error *error)
{
    char *end;
    double percent = strtod(value, &end);

    options->export.least_share = percent / 100;
    note_filter(options, "--min-share", value);
    if (end == value || !(typed_equals(end, "%") || typed_equals(end, "")) ||
        !(percent >= 0 && percent <= 100))
        return error_set(error, "--min-share needs a percentage from 0 to 100, not '%s'.", value);
    return true;
}

static const struct option general_table[] = {
    {"output", 'o', "FILE", set_output, 0, "write to FILE, which replaces only cprof's own output"},
    {"keep-arguments", 0, NULL, keep_arguments, 0,
     "keep the arguments of the program and of watched calls in an export"},
    {"symbols", 0, "DIR", add_symbols, 0, "look in DIR for binaries and debug files; repeatable"},
    {"help", 'h', NULL, ask_help, 0, "show this help"},
    {"version", 0, NULL, ask_version, 0, "show the version"},
};

static const struct option source_table[] = {
    {"source-map", 0, "OLD=NEW", add_source_rule, 0,
     "sources under OLD are now under NEW; repeatable"},
    {"no-source", 0, NULL, omit_source, FORMAT_SOURCE, "leave source text out"},
};

static const struct option display_table[] = {
    {"metric", 0, "METRIC", set_metric, 0,
     "what to measure by, such as cpu, wait, calls or alloc_bytes"},
    {"limit", 0, "N", set_limit, FORMAT_LIMIT, "list the top N; 0 for all"},
    {"inlines", 0, NULL, show_inlined, 0, "show inlined functions as frames"},
    {"full-names", 0, NULL, set_full_names, 0, "never shorten names, and show parameters"},
    {"color", 0, "WHEN", set_colour, 0, "auto, always or never"},
};

static const struct option filter_table[] = {
    {"thread", 0, "PATTERN", add_thread, 0, "keep the threads of this name or tid"},
    {"process", 0, "PATTERN", add_process, 0, "keep the processes of this program or pid"},
    {"module", 0, "PATTERN", add_module, 0, "hide the functions of all other modules"},
    {"focus", 0, "PATTERN", add_focus, 0, "keep the stacks that hold this function"},
    {"ignore", 0, "PATTERN", add_ignore, 0, "drop the stacks that hold this function"},
    {"hide", 0, "PATTERN", add_hide, 0, "count this function as part of its caller"},
    {"min-share", 0, "PERCENT", set_least_share, 0, "hide functions with less of the total"},
};

const struct option_group general_options = OPTION_GROUP("Options", general_table);
const struct option_group source_options = OPTION_GROUP(NULL, source_table);
const struct option_group display_options = OPTION_GROUP(NULL, display_table);
const struct option_group filter_options = OPTION_GROUP(
    "Filters (repeatable; a PATTERN is a whole name, else a regular expression)", filter_table);
