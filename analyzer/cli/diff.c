// cprof-analyze diff: two profiles compared, and the gates that a CI job sets on the result.
#include "analyzer/cli/command.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/origin.h"
#include "analyzer/cli/output.h"
#include "analyzer/cli/steps.h"
#include "analyzer/diff/compare.h"
#include "analyzer/gate/gate.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

struct settings {
    ARRAY(struct gate) gates;
};

static void free_settings(void *settings)
{
    array_free(&((struct settings *)settings)->gates);
}

static bool set_format(struct options *options, const char *value, struct error *error)
{
    options->format = options_choose("--format", value, diff_formats, diff_format_count,
                                     sizeof *diff_formats, error);
    return options->format;
}

static bool set_sort(struct options *options, const char *value, struct error *error)
{
    static const struct sort_choice keys[] = {{"cause", SORT_DEFAULT},
                                              {"self", SORT_SELF},
                                              {"total", SORT_TOTAL},
                                              {"calls", SORT_CALLS},
                                              {"name", SORT_NAME}};

    return options_choose_sort(options, value, keys, COUNT_OF(keys), error);
}

static bool add_gate(struct options *options, const char *value, struct error *error)
{
    struct settings *settings = options->settings;
    struct gate gate;

    if (!gate_parse(&gate, value, error))
        return false;
    array_append(&settings->gates, gate);
    return true;
}

static bool check(struct options *options, struct error *error)
{
    if (options->traces.count != SIDE_COUNT)
        return error_set(error, "name the old side and the new, as in: cprof diff "
                                "before.cprof trace.bin. Give several runs as a directory.");
    options->format =
        options->format ?: format_for_file(diff_formats, diff_format_count, options->output);
    if (!options->format)
        return error_set(error, "no format of diff has the extension '%s'. Choose with --format.",
                         strrchr(options->output, '.'));
    return options_apply_format(options, error);
}

static bool load_side(struct profile *profiles, const struct options *options, enum side side,
                      struct error *error)
{
    const char *path = options->traces.items[side];
    struct options whole = *options;

    // Hiding small functions from each side apart would make some seem to come or go.
    whole.export.least_share = -1;
    whole.keeps_only_hooked = true; // a test's launcher must not pass or fail a gate
    whole.metrics_like = side == SIDE_NEW ? &profiles[SIDE_OLD] : NULL;
    return load_filtered(&profiles[side], &path, 1, &whole, error) ||
           error_set(error, "on the %s side, %s", side == SIDE_OLD ? "old" : "new", error->message);
}

static bool has_inlined_frames(const struct profile *profile)
{
    array_each(function, &profile->functions) {
        if (function->is_inlined)
            return true;
    }
    return false;
}

// A pack of an earlier cprof has no chains. Beside it, every stack through an inlined function
// would seem new, so the other side does without those frames too.
static bool match_inlined_frames(struct profile *profiles, const struct options *options,
                                 struct error *error)
{
    enum side bare = has_inlined_frames(&profiles[SIDE_OLD]) ? SIDE_NEW : SIDE_OLD;
    enum side other = other_side(bare);
    struct options plain = *options;

    if (!options->filter.shows_inlined || !profiles[bare].is_from_pack ||
        has_inlined_frames(&profiles[bare]) || !has_inlined_frames(&profiles[other]))
        return true;
    plain.filter.shows_inlined = false;
    profile_free(&profiles[other]);
    profile_warn(&profiles[bare],
                 "The pack holds no inlined calls, so neither side shows them. If an earlier cprof "
                 "made it, pack the traces again to use --inlines.");
    return load_side(profiles, &plain, other, error);
}

// Stacks with calls and stacks without would differ everywhere.
static bool check_both_light(const struct profile *profiles, const struct options *options,
                             struct error *error)
{
    bool is_old_light = profile_is_light(&profiles[SIDE_OLD]);

    return is_old_light == profile_is_light(&profiles[SIDE_NEW]) ||
           error_set(error,
                     "only %s was recorded in light mode, whose stacks and counts cannot be "
                     "compared with another mode's. Record both sides with cprof run --light, or "
                     "neither.",
                     options->traces.items[is_old_light ? SIDE_OLD : SIDE_NEW]);
}

static bool choose_common_metric(uint32_t *metric, const struct profile *profiles,
                                 const struct options *options, struct error *error)
{
    uint32_t old;

    if (!choose_metric(&old, &profiles[SIDE_OLD], options, error) ||
        !choose_metric(metric, &profiles[SIDE_NEW], options, error))
        return false;
    if (old != *metric && metric_is_time(old) && metric_is_time(*metric)) // one side lacks cpu
        old = *metric = METRIC_TIME;

    // An event may be the first on one side only.
    uint32_t named = profile_named_metric(&profiles[SIDE_NEW], *metric);

    if (event_of_metric(named) && profile_has_metric(&profiles[SIDE_OLD], named) &&
        (options->metric ? strcasecmp(options->metric, "events") != 0
                         : profile_named_metric(&profiles[SIDE_OLD], old) != named))
        old = *metric = named;

    const char *old_label = profile_metric_label(&profiles[SIDE_OLD], old);
    const char *new_label = profile_metric_label(&profiles[SIDE_NEW], *metric);

    return (old == *metric && strcmp(old_label, new_label) == 0) ||
           error_set(error,
                     "the old side measured %s and the new side %s. Record them alike, or compare "
                     "them with --metric calls.",
                     old_label, new_label);
}

static bool write_comparison(const struct comparison *comparison, const struct options *options,
                             struct error *error)
{
    struct output output;

    if (!output_open(&output, options->output, error))
        return false;
    if (!options->format->shows_warnings ||
        !is_same_destination(output.writer.descriptor, STDERR_FILENO)) {
        struct writer messages = writer_to(STDERR_FILENO);

        write_warnings(&messages, comparison->warnings.items, comparison->warnings.count,
                       COMMAND ": warning: ", INT_MAX);
        writer_finish(&messages);
    }

    struct export_options export =
        prepare_export(options, comparison->metric, output.writer.descriptor);

    export.notes = &output.notes;
    export.source_map.trusts_paths =
        options->format->options & FORMAT_SOURCE &&
        has_own_source_paths(comparison->profiles[SIDE_NEW], &options->traces.items[SIDE_NEW], 1,
                             options, true);
    options->format->write_diff(&output.writer, comparison, &export);
    return output_close(&output, error);
}

// A gate that failed is the surer news, and so gives the status.
static enum status judge_gates(const struct comparison *comparison, struct error *error)
{
    bool has_failed = false;

    array_each(result, &comparison->gates) {
        has_failed |= result->outcome == GATE_FAILED;
        if (result->outcome != GATE_PASSED)
            error_set(error, "%s %s", error->message ? error->message : "--fail-if",
                      result->sentence);
    }
    return has_failed ? STATUS_GATE_FAILED : error->message ? STATUS_FAILURE : STATUS_SUCCESS;
}

// A directory without traces gives its packs, so a build that wrote none would be its own baseline.
static void check_for_new_runs(struct comparison *comparison)
{
    const char *const *labels = comparison->labels;
    char *old = realpath(labels[SIDE_OLD], NULL), *new = realpath(labels[SIDE_NEW], NULL);
    bool lies_in_new = old && new &&strncmp(old, new, strlen(new)) == 0 &&
                       file_name_of(old) == old + strlen(new) + 1;

    if (lies_in_new && runs_are_among(&comparison->runs[SIDE_NEW], &comparison->runs[SIDE_OLD]))
        comparison_add_obstacle(comparison,
                                "%s holds no run but those of %s. Did the new build write its "
                                "trace elsewhere?",
                                labels[SIDE_NEW], labels[SIDE_OLD]);
    free(old);
    free(new);
}

static enum status compare(const struct profile *profiles, uint32_t metric,
                           const struct options *options, struct error *error)
{
    const struct settings *settings = options->settings;
    const struct profile *sides[] = {&profiles[SIDE_OLD], &profiles[SIDE_NEW]};
    struct comparison comparison;
    bool success = true;

    comparison_build(&comparison, sides, options->traces.items, metric);
    check_for_new_runs(&comparison);
    comparison_sort(&comparison, options->export.sort);
    array_each(gate, &settings->gates)
        success = success && gate_apply(gate, &comparison, error);

    enum status status = success && write_comparison(&comparison, options, error)
                             ? judge_gates(&comparison, error)
                             : STATUS_FAILURE;

    comparison_free(&comparison);
    return status;
}

static enum status run(const struct options *options, struct error *error)
{
    struct profile profiles[SIDE_COUNT] = {0};
    enum status status = STATUS_FAILURE;
    uint32_t metric;

    if (load_side(profiles, options, SIDE_OLD, error) &&
        load_side(profiles, options, SIDE_NEW, error) &&
        match_inlined_frames(profiles, options, error) &&
        check_both_light(profiles, options, error) &&
        choose_common_metric(&metric, profiles, options, error))
        status = compare(profiles, metric, options, error);
    profile_free(&profiles[SIDE_OLD]);
    profile_free(&profiles[SIDE_NEW]);
    return status;
}

static void write_more_help(struct writer *out)
{
    write_string(out, "\nFormats:\n");
    for (size_t index = 0; index < diff_format_count; index++)
        write_format(out, "  %-12s%-12s%s\n", diff_formats[index].name,
                     diff_formats[index].extension, diff_formats[index].summary);
    write_string(
        out, "\nA CONDITION is [FUNCTION:]FIGURE>LIMIT, where LIMIT is the rise allowed:\n"
             "  'cpu>10%'  'calls>0'  'parse:time>5ms'  'db::scan:self_cpu>20%'\n"
             "It cannot be judged if the sides ended or were recorded unalike, or if noise\n"
             "hides the answer.\n"
             "\nExit status: 0 on success, 1 for bad input or output or a condition that cannot "
             "be judged,\n2 for bad usage, 3 if a condition holds.\n");
}

static const struct option table[] = {
    {"format", 0, "FORMAT", set_format, 0, "by default, the one with FILE's extension"},
    {"sort", 0, "KEY", set_sort, 0, "cause (the default), self, total, calls or name"},
    {"fail-if", 0, "CONDITION", add_gate, 0, "exit with status 3 if it holds; repeatable"},
};

static const struct option_group diff_options = OPTION_GROUP(NULL, table);
static const struct option_group *const groups[] = {
    &general_options, &diff_options, &source_options, &display_options, &filter_options, NULL};

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Show what changed between two profiles, and where the change starts.",
    .description = "Each side is a trace, a pack or a directory. With several runs on a side, "
                   "changes are told\nfrom noise.\n",
    .groups = groups,
    .settings_size = sizeof(struct settings),
    .free_settings = free_settings,
    .check = check,
    .run = run,
    .write_more_help = write_more_help,
};
