#include "analyzer/cli/options.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef bool option_handler(struct options *options, const char *value, struct error *error);

struct option {
    const char *name;
    char letter;       // or 0
    const char *value; // what --help calls it; NULL if it takes none
    option_handler *apply;
    unsigned needs; // of enum format_option
    const char *summary;
};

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
    if (*value == '\0' || value[strspn(value, "0123456789")] != '\0')
        return error_set(error, "--limit needs a whole number, not '%s'.", value);

    size_t limit = strtoul(value, NULL, 10);

    options->export.limit = limit ? limit : SIZE_MAX;
    return true;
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

#define UNUSED __attribute__((unused))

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

static const struct option table[] = {
    {"format", 0, "FORMAT", set_format, 0, "one of the formats below"},
    {"output", 'o', "FILE", set_output, 0, "write to FILE; its extension picks the format"},
    {"limit", 0, "N", set_limit, FORMAT_LIMIT, "list the top N functions; 0 for all"},
    {"per-thread", 0, NULL, set_per_thread, FORMAT_PER_THREAD, "keep threads apart"},
    {"symbols", 0, "DIR", add_symbols, 0, "look in DIR for binaries and debug files; repeatable"},
    {"help", 'h', NULL, ask_help, 0, "show this help"},
    {"version", 0, NULL, ask_version, 0, "show the version"},
};

// Names are never abbreviated, so that a new option cannot break a script.
// Sets `value` if the word holds one: "--limit=5", "-oFILE".
static const struct option *find_option(const char *word, const char **value)
{
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        size_t size = strlen(option->name);

        if (word[1] == option->letter) {
            *value = word[2] != '\0' ? word + 2 : NULL;
            return option;
        }
        if (word[1] == '-' && strcspn(word + 2, "=") == size &&
            strncmp(word + 2, option->name, size) == 0) {
            *value = word[2 + size] == '=' ? word + 3 + size : NULL;
            return option;
        }
    }
    return NULL;
}

// Leaves `*next` at the option's last word. Returns NULL after an error.
static const struct option *take_option(struct options *options, char *const **next,
                                        struct error *error)
{
    const char *word = **next, *value = NULL;
    const struct option *option = find_option(word, &value);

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

static bool choose_format(struct options *options, struct error *error)
{
    const char *extension = options->output ? strrchr(file_name_of(options->output), '.') : NULL;

    if (!options->format)
        options->format = extension ? format_with_extension(extension) : &formats[0];
    return options->format || fail_listing_formats(error, "no format has the extension", extension);
}

static bool check_format_takes(const struct format *format, unsigned needs, struct error *error)
{
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        if (option->needs & needs & ~format->options)
            return error_set(error, "--%s does not apply to the %s format.", option->name,
                             format->name);
    }
    return true;
}

bool options_parse(struct options *options, char *const *arguments, struct error *error)
{
    bool only_traces = false;
    unsigned needs = 0;

    *options = (struct options){0};
    for (char *const *next = arguments; *next; next++) {
        if (only_traces || (*next)[0] != '-' || (*next)[1] == '\0') {
            array_append(&options->traces, *next);
        } else if (strcmp(*next, "--") == 0) {
            only_traces = true;
        } else {
            const struct option *option = take_option(options, &next, error);

            if (!option)
                return false;
            needs |= option->needs;
        }
    }
    if (options->wants_help || options->wants_version)
        return true;
    if (options->traces.count == 0)
        return error_set(error, "name a trace, as in: cprof-analyze trace.bin");
    return choose_format(options, error) && check_format_takes(options->format, needs, error);
}

void options_free(struct options *options)
{
    array_free(&options->traces);
    array_free(&options->symbol_directories);
}

static void write_option_help(struct writer *out, const struct option *option)
{
    char *usage = memory_format("--%s %s", option->name, option->value ? option->value : "");
    const char *separator = " (";

    if (option->letter)
        write_format(out, "  -%c, ", option->letter);
    else
        write_spaces(out, 6);
    write_format(out, "%-17s%s", usage, option->summary);
    for (size_t index = 0; index < format_count; index++) {
        if (formats[index].options & option->needs) {
            write_format(out, "%s%s", separator, formats[index].name);
            separator = ", ";
        }
    }
    write_string(out, option->needs ? ")\n" : "\n");
    free(usage);
}

void options_write_help(struct writer *out)
{
    write_string(out, "Usage: cprof-analyze [OPTION]... TRACE...\n"
                      "Report where the time went in a program that ran with cprof.\n\n"
                      "A TRACE is a file, which brings the rest of its run, or a directory of "
                      "traces.\nSeveral are merged.\n\nOptions:\n");
    for (size_t index = 0; index < COUNT_OF(table); index++)
        write_option_help(out, &table[index]);
    write_string(out, "\nFormats:\n");
    for (size_t index = 0; index < format_count; index++)
        write_format(out, "  %-12s%-9s%s%s\n", formats[index].name, formats[index].extension,
                     formats[index].summary, index == 0 ? " (the default)" : "");
    write_string(out, "\nExit status: 0 on success, 1 for bad input or output, 2 for bad usage.\n");
}
