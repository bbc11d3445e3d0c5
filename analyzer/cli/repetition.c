#include "analyzer/cli/repetition.h"

#include "analyzer/encode/shell.h"
#include "analyzer/load/topics.h"

#include <string.h>
#include <sys/stat.h>

// Nothing for a value of NULL.
static void write_option(struct writer *words, const char *option, const char *value)
{
    if (!value)
        return;
    write_format(words, " %s ", option);
    write_shell_word(words, value);
}

static void write_filter(struct writer *words, const struct options *options, enum filter_kind kind)
{
    array_each(pattern, &options->filter.patterns[kind])
        write_option(words, filter_option(kind), (*pattern)->text);
}

static void write_options(struct writer *words, const struct options *options)
{
    for (int kind = 0; kind < FILTER_KIND_COUNT; kind++) {
        if (kind != FILTER_PROCESS)
            write_filter(words, options, kind);
    }
    if (options->export.least_share >= 0)
        write_format(words, " --min-share %.12g", 100 * options->export.least_share);
    write_string(words, options->filter.shows_inlined ? " --inlines" : "");
    write_option(words, "--from", options->from);
    write_option(words, "--to", options->to);
    array_each(directory, &options->symbol_directories)
        write_option(words, "--symbols", *directory);
    array_each(rule, &options->source_rules)
        write_option(words, "--source-map", *rule);
}

// With no trace named, --from and --to may imply another than the usual one.
static bool names_usual_trace(const struct options *options)
{
    const char *first = options->traces.items[0];

    return options->traces.count == 1 && !options->from && !options->to &&
           (strcmp(first, "trace.bin") == 0 || strcmp(first, "./trace.bin") == 0);
}

static void write_traces(struct writer *words, const struct options *options)
{
    bool has_dash = false;

    if (names_usual_trace(options))
        return;
    array_each(trace, &options->traces)
        has_dash |= (*trace)[0] == '-' && (*trace)[1] != '\0';
    write_string(words, has_dash ? " --" : "");
    write_shell_paths(words, options->traces.items, options->traces.count);
}

static bool reads_pipe(const struct options *options)
{
    struct stat status;

    array_each(trace, &options->traces) {
        if (strcmp(*trace, "-") == 0 || (stat(*trace, &status) == 0 && S_ISFIFO(status.st_mode)))
            return true;
    }
    return false;
}

struct repetition repetition_of(const struct options *options, struct arena *arena)
{
    struct repetition repetition = {.filters_calls = filter_of_calls(&options->filter) != NULL,
                                    .reads_pipe = reads_pipe(options)};
    struct writer words = {0};

    write_filter(&words, options, FILTER_PROCESS);
    repetition.processes = arena_copy_string(arena, writer_text(&words));
    writer_cut(&words, 0);
    write_options(&words, options);
    write_traces(&words, options);
    repetition.rest = arena_copy_string(arena, writer_text(&words));
    writer_finish(&words);
    return repetition;
}
