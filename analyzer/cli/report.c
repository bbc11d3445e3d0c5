// The default command: one profile, in one format.
#include "analyzer/cli/command.h"
#include "analyzer/cli/excerpt_options.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/repetition.h"
#include "analyzer/cli/steps.h"
#include "analyzer/read/file.h"
#include "analyzer/timeline/timeline.h"

#include <string.h>
#include <unistd.h>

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
    const char *nearest;

    options->format = option_find_row(value, formats, format_count, sizeof *formats, &nearest);
    return options->format || fail_listing_formats(error, "there is no format", value) ||
           error_suggest(error, "", nearest);
}

static bool set_per_thread(struct options *options, const char *value UNUSED,
                           struct error *error UNUSED)
{
    return options->export.per_thread = true;
}

static bool set_view(struct options *options, const char *value, struct error *error)
{
    options->export.view = options_choose("--view", value, views, view_count, sizeof *views, error);
    return options->export.view;
}

static bool set_sort(struct options *options, const char *value, struct error *error)
{
    static const struct sort_choice keys[] = {{"self", SORT_SELF},   {"total", SORT_TOTAL},
                                              {"calls", SORT_CALLS}, {"mean", SORT_MEAN},
                                              {"max", SORT_MAX},     {"name", SORT_NAME}};

    return options_choose_sort(options, value, keys, COUNT_OF(keys), error);
}

static bool set_function(struct options *options, const char *value, struct error *error UNUSED)
{
    pattern_destroy(options->function);
    options->function = pattern_create(value);
    return true;
}

static bool set_depth(struct options *options, const char *value, struct error *error)
{
    return options_parse_limit("--depth", value, &options->export.depth, error);
}

static const struct option table[] = {
    {"format", 0, "FORMAT", set_format, 0, "by default, the one with FILE's extension"},
    {"per-thread", 0, NULL, set_per_thread, FORMAT_PER_THREAD, "keep threads apart"},
    {"view", 0, "VIEW", set_view, FORMAT_VIEW, "one of the views below"},
    {"function", 0, "PATTERN", set_function, FORMAT_EXCERPT,
     "the functions that the view is about"},
    {"depth", 0, "N", set_depth, FORMAT_DEPTH, "show N levels of a tree; 0 for all"},
    {"sort", 0, "KEY", set_sort, FORMAT_LIMIT, "by self, total, calls, mean, max or name"},
};

static const struct option_group report_options = OPTION_GROUP(NULL, table);

static bool set_from(struct options *options, const char *value, struct error *error)
{
    options->from = value;
    return *value || error_set(error, "--from needs a snapshot's number, name or path.");
}

static bool set_to(struct options *options, const char *value, struct error *error)
{
    options->to = value;
    return *value || error_set(error, "--to needs a snapshot's number, name or path.");
}

static const struct option span_table[] = {
    {"from", 0, "SNAPSHOT", set_from, 0, "leave out all that came before it"},
    {"to", 0, "SNAPSHOT", set_to, 0, "leave out all that came after it"},
};

static const struct option_group span_options =
    OPTION_GROUP("Spans (a SNAPSHOT is its number, its name or its path)", span_table);

// The name of the trace that a snapshot is beside, or NULL. The caller frees it.
static char *trace_beside(const char *snapshot)
{
    const char *suffix = strstr(file_name_of(snapshot), TRACE_SNAPSHOT_SUFFIX);

    if (!suffix)
        return NULL;

    const char *number = suffix + strlen(TRACE_SNAPSHOT_SUFFIX);

    return memory_format("%.*s%s", (int)(suffix - snapshot), snapshot,
                         number + strspn(number, "0123456789"));
}

// With no operand, a snapshot's path in --from or --to says which trace is meant.
static void imply_trace(struct options *options)
{
    if (options->traces.count > 0)
        return;
    if (options->to && file_has_trace_magic(options->to))
        array_append(&options->traces, options->to);
    else if (options->from && (options->implied_trace = trace_beside(options->from)))
        array_append(&options->traces, options->implied_trace);
}

static bool choose_format(struct options *options, struct error *error)
{
    options->format = options->format ?: format_for_file(formats, format_count, options->output);
    if (!options->format)
        return fail_listing_formats(error, "no format has the extension",
                                    strrchr(options->output, '.'));
    return options_apply_format(options, error);
}

// NULL for a format that has no views.
static const struct view *export_view(const struct options *options)
{
    return options->format->options & FORMAT_VIEW ? options->export.view ?: &views[0] : NULL;
}

static bool check_view_takes(const struct options *options, struct error *error)
{
    const struct export_options *export = &options->export;
    const struct view *view = export_view(options);
    const struct {
        const char *option;
        bool is_given;
        enum view_trait trait;
    } uses[] = {
        {"--function", options->function != NULL, VIEW_TAKES_FUNCTION},
        {"--depth", export->depth != 0 && export->excerpt.call == 0, VIEW_TAKES_DEPTH},
        {"--per-thread", export->per_thread, VIEW_TAKES_PER_THREAD},
        {"--sort mean", export->sort == SORT_MEAN, VIEW_HAS_DURATIONS},
        {"--sort max", export->sort == SORT_MAX, VIEW_HAS_DURATIONS},
    };

    for (size_t index = 0; index < COUNT_OF(uses); index++) {
        if (uses[index].is_given && !(view->traits & uses[index].trait))
            return error_set(error, "%s does not apply to the %s view.", uses[index].option,
                             view->name);
    }
    if (export->filters && view->traits & VIEW_NEEDS_EVERYTHING)
        return error_set(error, "the %s view takes no filters: it must see every function.",
                         view->name);
    return true;
}

static bool check_topic_takes(const struct options *options, struct error *error)
{
    enum topic topic = topic_of(options);
    const char *name = options->export.view ? options->export.view->name : options->format->name;

    if (!topic)
        return true;
    if (topic != TOPIC_TIMELINE && options->export.filters)
        return error_set(error, "%s takes no filters.", name);
    if (options->export.least_share >= 0)
        return error_set(error, "--min-share does not apply to %s.", name);
    if (options->from)
        return error_set(error, "--from does not apply to %s, which cannot be cut at a snapshot.",
                         name);
    return true;
}

// As in: cprof report --view source parse
static bool check_for_bare_function(const struct options *options, struct error *error)
{
    const struct view *view = options->export.view;

    array_each(trace, &options->traces) {
        if (view && view->traits & VIEW_TAKES_FUNCTION && !options->function &&
            !strpbrk(*trace, "-./") && access(*trace, F_OK) != 0)
            return error_set(error, "there is no file '%s'.", *trace) ||
                   error_suggest(error, "--function ", *trace);
    }
    return true;
}

static bool check(struct options *options, struct error *error)
{
    imply_trace(options);
    options_imply_trace(options);
    return check_for_bare_function(options, error) && choose_format(options, error) &&
           check_topic_takes(options, error) &&
           excerpt_options_check(options, export_view(options), error) &&
           (!(options->format->options & FORMAT_VIEW) || check_view_takes(options, error));
}

static enum status run(const struct options *given, struct error *error)
{
    const struct view *view = given->export.view;
    struct timeline timeline = {0};
    struct options copy = *given, *options = &copy;
    struct profile profile, twin = {0};
    struct arena words = {0};

    options->export.repetition = repetition_of(given, &words);
    if (given->format->has_twin)
        options->export.twin = &twin;
    if (given->format->streams_timeline || (view && view->traits & VIEW_STREAMS_TIMELINE))
        options->export.timeline = &timeline;

    bool success =
        load_filtered(&profile, options->traces.items, options->traces.count, options, error) &&
        write_report(&profile, options, error);

    arena_free(&words);
    timeline_free(&timeline);
    profile_free(&twin);
    profile_free(&profile);
    return success ? STATUS_SUCCESS : STATUS_FAILURE;
}

static void write_more_help(struct writer *out)
{
    write_string(out, "\nViews:\n");
    for (size_t index = 0; index < view_count; index++)
        write_format(out, "  %-12s%s%s\n", views[index].name, views[index].summary,
                     index == 0 ? " (the default)" : "");
    write_string(out, "\nFormats:\n");
    for (size_t index = 0; index < format_count; index++)
        write_format(out, "  %-12s%-12s%s%s\n", formats[index].name, formats[index].extension,
                     formats[index].summary, index == 0 ? " (the default)" : "");
    write_string(out, "\nMetrics:\n");
    for (size_t metric = 0; metric < known_metric_count; metric++)
        write_format(out, "  %-20s%s\n", known_metric_label(metric), known_metrics[metric].summary);
}

static const struct option_group *const groups[] = {
    &general_options, &report_options,  &source_options, &display_options,
    &span_options,    &excerpt_options, &filter_options, NULL};

const struct command report_command = {
    .operands = "[TRACE]...",
    .summary = "Report where the time went in a program that ran with cprof.",
    .description = "A TRACE is a file, which brings the rest of its run; a snapshot; a pack; or a "
                   "directory of them.\nIt may be compressed, and - is standard input. Several are "
                   "merged. By default it is trace.bin.\n`cprof report` is the same command, and "
                   "so are `cprof diff`, `cprof pack` and `cprof top`.\n",
    .groups = groups,
    .check = check,
    .run = run,
    .write_more_help = write_more_help,
};
