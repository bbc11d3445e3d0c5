#include "analyzer/cli/steps.h"

#include "analyzer/base/progress.h"
#include "analyzer/cli/command.h"
#include "analyzer/cli/origin.h"
#include "analyzer/cli/output.h"
#include "analyzer/load/topics.h"
#include "analyzer/model/labels.h"
#include "analyzer/model/rows.h"
#include "analyzer/text/view.h"
#include "analyzer/transform/arguments.h"
#include "analyzer/transform/consistency_checks.h"
#include "analyzer/views/durations.h"
#include "analyzer/views/functions.h"
#include "typed.h"

#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { WIDTH_OF_FILES = 100, LEAST_WIDTH = 30, GREATEST_SIZE = 10000 };
enum { USUAL_SCREEN_WIDTH = 120, USUAL_SCREEN_HEIGHT = 40 };

void print_warnings(const struct profile *profile)
{
    struct writer messages = writer_to(STDERR_FILENO);

    progress_end();
    write_warnings(&messages, profile->warnings.items, profile->warnings.count,
                   COMMAND ": warning: ", INT_MAX);
    writer_finish(&messages);
}

// Its index, whether or not it was measured; or NONE.
static uint32_t find_metric(const struct profile *profile, const char *wanted)
{
    const char *start = typed_after_blanks(wanted);
    uint32_t known = known_metric_named(start, typed_size(start));

    if (known < known_metric_count)
        return profile_usual_metric(profile, known);
    if (strcmp(wanted, profile_metric_label(profile, METRIC_EVENTS)) == 0)
        return METRIC_EVENTS;
    return profile_metric(profile, wanted);
}

bool choose_metric(uint32_t *metric, const struct profile *profile, const struct options *options,
                   struct error *error)
{
    struct metric_list measured = profile_measured_metrics(profile);
    const char *wanted = options->metric;
    uint32_t found = wanted ? find_metric(profile, wanted) : profile_default_metric(profile);
    struct writer list = {0};

    if (wanted && found == METRIC_CALLS && profile_lacks_hooks(profile))
        return error_set(error, "the metric 'calls' " NEEDS_HOOKS);
    *metric = profile_has_metric(profile, found) ? found : NONE;
    array_each(each, &measured)
        write_format(&list, "%s%s", list.bytes.count ? ", " : "",
                     *each == METRIC_EVENTS ? "events" : profile_metric_label(profile, *each));
    if (*metric == NONE && found != NONE)
        error_set(error, "the profile has no metric '%s': %s.%s It has: %s.", wanted,
                  metric_at(profile, found)->advice,
                  metric_is_event(found) ? "" : light_mode_caveat(profile), writer_text(&list));
    else if (*metric == NONE)
        error_set(error, "the profile has no metric '%s'. Choose with --metric: %s.", wanted,
                  writer_text(&list));
    if (wanted && found == NONE)
        error_suggest(error, "", known_metric_nearest(wanted, strlen(wanted)));
    writer_finish(&list);
    return *metric != NONE;
}

enum topic topic_of(const struct options *options)
{
    if (options->export.view)
        return options->export.view->topic;
    return options->format ? options->format->topic : 0;
}

static bool needs_ranks_apart(const struct options *options)
{
    const struct view *view = options->export.view;
    bool shows_subtotals = (view && view->traits & VIEW_NEEDS_SUBTOTALS) ||
                           (options->format && options->format->shows_subtotals);

    return options->export.per_thread || filter_has_ids(&options->filter) ||
           (shows_subtotals && (options->export.filters || options->filter.shows_inlined));
}

bool load_for_output(struct profile *profile, const struct load_request *request,
                     const struct options *options, struct error *error)
{
    if (!profile_load(profile, request, error))
        return false;
    profile_label(profile);

    bool has_values = profile_settle_values(profile, options->keeps_arguments);

    if (profile_settle_arguments(profile, options->keeps_arguments) || has_values)
        output_make_private(mode_of_inputs(request->traces, request->trace_count));
    return true;
}

static bool narrow(struct profile *profile, const struct options *options, struct error *error)
{
    uint32_t metric;

    if (!profile_filter(profile, &options->filter, error) || !profile_check_alike(profile, error) ||
        !choose_metric(&metric, profile, options, error))
        return false;
    if (options->format && options->format->check &&
        !options->format->check(profile, &options->export, error))
        return false;
    profile_check_unseen_time(profile);
    if (options->export.least_share > 0)
        profile_hide_small(profile, metric, options->export.least_share);
    return true;
}

// Filters may name inlined frames, so the twin is made before they apply. Its strings stay in
// `profile`, so that equal ones have equal pointers in both.
static void make_twin(struct profile *twin, struct profile *profile, const struct options *options)
{
    struct options opposite = *options;
    struct error error = {0};

    opposite.filter.shows_inlined = !options->filter.shows_inlined;
    profile_copy_rows(twin, profile);
    twin->strings = profile->strings;

    bool is_left = narrow(twin, &opposite, &error);

    profile->strings = twin->strings;
    twin->strings = (struct string_pool){0};
    if (!is_left)
        array_free(&twin->tallies);
    error_free(&error);
}

bool load_quietly(struct profile *profile, const char *const *traces, size_t count,
                  const struct options *options, struct error *error)
{
    const struct view *view = options->export.view;
    size_t slow_calls = slow_calls_ranked(options->export.limit, options->export.excerpt.call);
    struct load_request request = {
        .traces = traces,
        .trace_count = count,
        .symbol_directories = options->symbol_directories.items,
        .symbol_directory_count = options->symbol_directories.count,
        .metrics_like = options->metrics_like,
        .from = options->from,
        .to = options->to,
        .keeps_ranks_apart = needs_ranks_apart(options),
        .topic = topic_of(options),
        .shows_watches = options->format && options->format->shows_watches && !options->from &&
                         !filter_of_calls(&options->filter),
        .filter = &options->filter,
        .functions = options->function,
        .needs_watches = view && view->traits & VIEW_NEEDS_WATCHES,
        .slow_calls = slow_calls,
        .calls_with_parts = view && view->traits & VIEW_INSPECTS_CALLS ? MOST_CALLS_INSPECTED : 0,
        .excerpt = options->export.excerpt,
        .timeline = options->export.timeline,
    };

    if (!load_for_output(profile, &request, options, error))
        return false;
    if (options->keeps_only_hooked)
        profile_keep_hooked(profile);
    if (options->export.twin && profile->inlinings.count > 0)
        make_twin(options->export.twin, profile, options);
    return narrow(profile, options, error);
}

bool load_filtered(struct profile *profile, const char *const *traces, size_t count,
                   const struct options *options, struct error *error)
{
    bool success = load_quietly(profile, traces, count, options, error);

    if (!success)
        print_warnings(profile);
    return success;
}

// The variable's value, or else the terminal's. 0 if neither tells.
static int64_t screen_size(const char *variable, int of_terminal)
{
    const char *text = getenv(variable);
    long size = text ? strtol(text, NULL, 10) : 0;

    return size > 0 ? amount_min(size, GREATEST_SIZE) : of_terminal;
}

static void measure_screen(struct export_options *export, int descriptor)
{
    struct winsize terminal;

    if (ioctl(descriptor, TIOCGWINSZ, &terminal) != 0)
        terminal = (struct winsize){0};

    int64_t width = screen_size("COLUMNS", terminal.ws_col);
    int64_t height = screen_size("LINES", terminal.ws_row);

    export->width = width ? (int)amount_clamp(width, LEAST_WIDTH, GREATEST_SIZE) : WIDTH_OF_FILES;
    export->screen.width = width ? export->width : USUAL_SCREEN_WIDTH;
    // The next prompt takes a line.
    export->screen.height = height ? (int)height - 1 : USUAL_SCREEN_HEIGHT;
}

static bool takes_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");

    return !(refusal && *refusal) && is_capable_terminal(descriptor);
}

struct export_options prepare_export(const struct options *options, uint32_t metric, int descriptor)
{
    struct export_options export = options->export;

    export.metric = metric;
    measure_screen(&export, descriptor);
    export.colour = options->colour == COLOUR_AUTO ? takes_colour(descriptor)
                                                   : options->colour == COLOUR_ALWAYS;
    export.function = options->function;
    export.keeps_arguments = options->keeps_arguments;
    export.shows_inlined = options->filter.shows_inlined;
    export.source_map = (struct source_map){.rules = options->source_rules.items,
                                            .count = options->source_rules.count};
    return export;
}

static bool check_destination(const struct options *options, struct error *error)
{
    if (options->format->is_binary && !options->output && isatty(STDOUT_FILENO))
        return error_set(error, "the %s format is binary. Name a file with -o.",
                         options->format->name);
    return true;
}

bool write_report(const struct profile *profile, const struct options *options, struct error *error)
{
    const struct view *view = options->export.view;
    bool is_page = options->format->options & FORMAT_SOURCE;
    uint32_t metric;
    struct output output;

    if (!choose_metric(&metric, profile, options, error))
        return false;
    if (!options->metric && !(view && view->traits & VIEW_NEEDS_LINES))
        metric = nonempty_default_metric(profile);

    struct export_options export = prepare_export(options, metric, STDOUT_FILENO);

    if (!view_check(profile, &export, error) || !check_destination(options, error) ||
        !output_open(&output, options->output, error))
        return false;
    if (!options->format->shows_warnings ||
        !is_same_destination(output.writer.descriptor, STDERR_FILENO))
        print_warnings(profile);
    export = prepare_export(options, metric, output.writer.descriptor);
    export.notes = &output.notes;
    export.source_map.trusts_paths = (is_page || (view && view->write == view_source)) &&
                                     has_own_source_paths(profile, options->traces.items,
                                                          options->traces.count, options, is_page);
    options->format->write(&output.writer, profile, &export);
    return output_close(&output, error);
}
