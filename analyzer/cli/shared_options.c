// The options that more than one command takes.
#include "analyzer/cli/options.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool fail_listing_formats(struct error *error, const char *problem, const char *value)
{
    struct writer list = {0};

    for (size_t index = 0; index < format_count; index++)
        write_format(&list, "%s%s (%s)", index ? ", " : "", formats[index].name,
                     formats[index].extension);
    error_set(error, "%s '%s'. Choose with --format: %s.", problem, value, writer_text(&list));
    writer_finish(&list);
    return false;
}

static bool set_format(struct options *options, const char *value, struct error *error)
{
    options->format = format_named(value);
    return options->format || fail_listing_formats(error, "there is no format", value);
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

static bool keep_arguments(struct options *options, const char *value UNUSED,
                           struct error *error UNUSED)
{
    return options->keeps_arguments = true;
}

static bool set_per_thread(struct options *options, const char *value UNUSED,
                           struct error *error UNUSED)
{
    return options->export.per_thread = true;
}

static bool ask_help(struct options *options, const char *value UNUSED, struct error *error UNUSED)
{
    return options->wants_help = true;
}

static bool ask_version(struct options *options, const char *value UNUSED,
                        struct error *error UNUSED)
{
    return options->wants_version = true;
}

static bool add_source_rule(struct options *options, const char *value, struct error *error)
{
    array_append(&options->source_rules, value);
    return strchr(value, '=') || error_set(error, "--source-map needs OLD=NEW, not '%s'.", value);
}

static bool omit_source(struct options *options, const char *value UNUSED,
                        struct error *error UNUSED)
{
    return options->export.omits_source = true;
}

static bool set_metric(struct options *options, const char *value, struct error *error UNUSED)
{
    options->metric = value;
    return true;
}

static bool set_full_names(struct options *options, const char *value UNUSED,
                           struct error *error UNUSED)
{
    return options->export.full_names = true;
}

static bool set_colour(struct options *options, const char *value, struct error *error)
{
    static const char *const names[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"};
    size_t index;
    bool known =
        options_choose("--color", value, names, COUNT_OF(names), sizeof *names, &index, error);

    options->colour = index;
    return known;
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
    if (end == value || strcmp(end, *end ? "%" : "") != 0 || !(percent >= 0 && percent <= 100))
        return error_set(error, "--min-share needs a percentage from 0 to 100, not '%s'.", value);
    return true;
}

static const struct option general_table[] = {
    {"output", 'o', "FILE", set_output, 0, "write to FILE, which replaces only cprof's own output"},
    {"keep-arguments", 0, NULL, keep_arguments, 0,
     "keep the program's arguments, which only text and JSON do unasked"},
    {"symbols", 0, "DIR", add_symbols, 0, "look in DIR for binaries and debug files; repeatable"},
    {"help", 'h', NULL, ask_help, 0, "show this help"},
    {"version", 0, NULL, ask_version, 0, "show the version"},
};

static const struct option format_table[] = {
    {"format", 0, "FORMAT", set_format, 0, "by default, the one with FILE's extension"},
    {"per-thread", 0, NULL, set_per_thread, FORMAT_PER_THREAD, "keep threads apart"},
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
const struct option_group format_options = OPTION_GROUP(NULL, format_table);
const struct option_group source_options = OPTION_GROUP(NULL, source_table);
const struct option_group display_options = OPTION_GROUP(NULL, display_table);
const struct option_group filter_options = OPTION_GROUP(
    "Filters (repeatable; a PATTERN is a whole name, else a regular expression)", filter_table);

bool options_choose_format(struct options *options, struct error *error)
{
    const char *extension = options->output ? strrchr(file_name_of(options->output), '.') : NULL;

    if (!options->format)
        options->format = extension ? format_for_file(file_name_of(options->output)) : &formats[0];
    if (!options->format)
        return fail_listing_formats(error, "no format has the extension", extension);
    options->keeps_arguments |= options->format->keeps_arguments;
    array_each(option, &options->given) {
        if ((*option)->needs & ~options->format->options)
            return error_set(error, "--%s does not apply to the %s format.", (*option)->name,
                             options->format->name);
    }
    return true;
}
