// The default command: one profile, in one format.
#include "analyzer/cli/help.h"
#include "analyzer/cli/steps.h"
#include "analyzer/text/view.h"

static bool set_view(struct options *options, const char *value, struct error *error)
{
    size_t index;

    if (!options_choose("--view", value, views, view_count, sizeof *views, &index, error))
        return false;
    options->export.view = &views[index];
    return true;
}

static bool set_sort(struct options *options, const char *value, struct error *error)
{
    static const struct {
        const char *name;
        enum sort_key key;
    } keys[] = {{"self", SORT_SELF}, {"total", SORT_TOTAL}, {"calls", SORT_CALLS},
                {"mean", SORT_MEAN}, {"max", SORT_MAX},     {"name", SORT_NAME}};
    size_t index;

    if (!options_choose("--sort", value, keys, COUNT_OF(keys), sizeof *keys, &index, error))
        return false;
    options->export.sort = keys[index].key;
    return true;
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

static const struct option view_table[] = {
    {"view", 0, "VIEW", set_view, FORMAT_VIEW, "one of the views below"},
    {"function", 0, "PATTERN", set_function, FORMAT_VIEW, "the functions that the view is about"},
    {"depth", 0, "N", set_depth, FORMAT_DEPTH, "show N levels of a tree; 0 for all"},
    {"sort", 0, "KEY", set_sort, FORMAT_LIMIT, "by self, total, calls, mean, max or name"},
};

static const struct option_group view_options = OPTION_GROUP(NULL, view_table);

static bool check_view_takes(const struct options *options, struct error *error)
{
    const struct export_options *export = &options->export;
    const struct view *view = export->view ? export->view : &views[0];
    const struct {
        const char *option;
        bool is_given;
        enum view_trait trait;
    } uses[] = {
        {"--function", options->function != NULL, VIEW_TAKES_FUNCTION},
        {"--depth", export->depth != 0, VIEW_TAKES_DEPTH},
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

static bool check_study_takes(const struct options *options, struct error *error)
{
    const struct study *study = study_of(options);
    const char *name = options->export.view ? options->export.view->name : options->format->name;

    if (!study)
        return true;
    if (!study->filter && options->export.filters)
        return error_set(error, "%s takes no filters.", name);
    if (options->export.least_share >= 0)
        return error_set(error, "--min-share does not apply to %s.", name);
    if (options->from)
        return error_set(error, "--from does not apply to %s, which cannot be cut at a snapshot.",
                         name);
    return true;
}

static bool check(struct options *options, struct error *error)
{
    options_imply_trace(options);
    if (options->traces.count == 0)
        return error_set(error, "name a trace, as in: cprof-analyze trace.bin");
    return options_choose_format(options, error) && check_study_takes(options, error) &&
           (!(options->format->options & FORMAT_VIEW) || check_view_takes(options, error));
}

static enum status run(const struct options *given, struct error *error)
{
    const struct study *study = study_of(given);
    struct options copy = *given, *options = &copy;
    struct profile profile;

    options->export.study_state = study ? memory_allocate(1, study->size) : NULL;

    bool success =
        load_filtered(&profile, options->traces.items, options->traces.count, options, error) &&
        write_report(&profile, options, error);

    if (study && study->free)
        study->free(options->export.study_state);
    free(options->export.study_state);
    profile_free(&profile);
    return success ? STATUS_SUCCESS : STATUS_FAILURE;
}

static void write_more_help(struct writer *out)
{
    write_string(out, "\nViews:\n");
    for (size_t index = 0; index < view_count; index++)
        write_format(out, "  %-12s%s%s\n", views[index].name, views[index].summary,
                     index == 0 ? " (the default)" : "");
    write_format_help(out);
    write_string(out, "\nMetrics:\n");
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        write_format(out, "  %-20s%s\n", metrics[metric].name, metrics[metric].summary);
}

static const struct option_group *const groups[] = {
    &general_options, &format_options, &view_options,   &source_options,
    &display_options, &span_options,   &filter_options, NULL};

const struct command report_command = {
    .operands = "TRACE...",
    .summary = "Report where the time went in a program that ran with cprof.",
    .description = "A TRACE is a file, which brings the rest of its run; a snapshot; a pack; or a "
                   "directory of "
                   "them.\nIt may be compressed, and - is standard input. Several are merged.\n",
    .groups = groups,
    .check = check,
    .run = run,
    .write_more_help = write_more_help,
};
