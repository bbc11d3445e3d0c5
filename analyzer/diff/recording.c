#include "analyzer/diff/recording.h"

#include <string.h>

#include "analyzer/views/summary.h"

const struct function *first_throttled(const struct profile *profile)
{
    array_each(function, &profile->functions) {
        if (function->is_throttled)
            return function;
    }
    return NULL;
}

// The ways of recording that change figures, and so must be on both sides or on neither.
enum { TRAIT_COUNT = 8 };

struct traits {
    struct trait {
        bool holds;
        const char *words;
        bool changes_only_times;
    } items[TRAIT_COUNT];
};

static struct traits traits_of(const struct profile *profile)
{
    return (struct traits){{
        {profile_is_filtered(profile),
         "was recorded with CPROF_INCLUDE, CPROF_EXCLUDE or CPROF_DEPTH", false},
        {summarize(profile).was_paused, "was paused for part of a run", false},
        {profile->span != NULL, "starts or stops at a snapshot", false},
        {profile_has_timing(profile, TIMING_SAMPLES), "has sampled CPU time (CPROF_TIME=samples)",
         true},
        {profile_has_timing(profile, TIMING_CYCLES), "has timed calls (CPROF_TIME=cycles)", true},
        {first_throttled(profile) != NULL, "has throttled functions (CPROF_THROTTLE)", true},
        {profile_has_named_metric(profile, "alloc_count"), "was recorded with --heap", true},
        {profile_has_named_metric(profile, "lock_waits"), "was recorded with --locks", true},
    }};
}

static void check_traits(struct comparison *comparison)
{
    struct traits old = traits_of(comparison->profiles[SIDE_OLD]);
    struct traits new = traits_of(comparison->profiles[SIDE_NEW]);

    for (size_t index = 0; index < TRAIT_COUNT; index++) {
        const struct trait *trait = &old.items[index];

        if (trait->holds == new.items[index].holds)
            continue;

        const char *mismatch = intern_format(
            &comparison->strings,
            "Only %s %s, so the same code gives other figures. Record both sides alike.",
            comparison->labels[trait->holds ? SIDE_OLD : SIDE_NEW], trait->words);

        if (!trait->changes_only_times)
            comparison_add_obstacle(comparison, "%s", mismatch);
        else if (!comparison->time_mismatch)
            comparison->time_mismatch = mismatch;
    }
}

static void check_ranks(struct comparison *comparison)
{
    const struct run **examples = memory_allocate(comparison->command_count, sizeof(void *));
    bool are_equal = true;

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        array_each(run, &comparison->runs[side].list) {
            if (run->command == NONE || !are_equal)
                continue;

            const struct run *example = examples[run->command] ? examples[run->command] : run;

            examples[run->command] = example;
            are_equal = example->ranks == run->ranks || example->ranks + run->ranks == 1;
            if (!are_equal)
                comparison_add_obstacle(
                    comparison,
                    "The job of %s has the traces of %u ranks, and that of %s has %u. "
                    "Compare whole jobs of one size.",
                    example->first->trace, example->ranks, run->first->trace, run->ranks);
        }
    }
    free(examples);
}

// Only code that was patched counts its calls into code without hooks.
static void check_library_calls(struct comparison *comparison)
{
    const struct profile *old = comparison->profiles[SIDE_OLD],
                         *new = comparison->profiles[SIDE_NEW];

    if (!comparison->is_light || old->lacks_some_calls || new->lacks_some_calls)
        return;

    bool old_has_them = summarize(old).partial_calls > 0,
         new_has_them = summarize(new).partial_calls > 0;

    comparison->compares_library_calls = old_has_them && new_has_them;
    if (old_has_them != new_has_them)
        comparison_warn(comparison,
                        "Only %s has counts of calls into code without hooks. The other side may "
                        "have made them too, in a build that does not count them.",
                        comparison->labels[old_has_them ? SIDE_OLD : SIDE_NEW]);
}

void recording_check(struct comparison *comparison)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!comparison->profiles[side]->complete)
            comparison_add_obstacle(
                comparison,
                "The %s side, %s, is incomplete, so its figures may be too low. Mend "
                "what its warnings name, and record it again.",
                side_names[side], comparison->labels[side]);
    }
    check_traits(comparison);
    check_ranks(comparison);
    check_library_calls(comparison);
}

static bool process_measured(const struct comparison *comparison, const struct process *process,
                             uint32_t metric)
{
    if (metric_is_time(metric))
        return process_has_time(process);
    if (metric == METRIC_EVENTS)
        return process->event != NULL;
    return (process->probes & compared_metric(comparison, metric)->probe) ==
           compared_metric(comparison, metric)->probe;
}

// A profile has a metric if any of its processes does.
static const char *unmeasured_run(struct comparison *comparison, enum side side, uint32_t metric)
{
    array_each(run, &comparison->runs[side].list) {
        bool measured = false;

        array_each(process, &run->processes)
            measured |= process_measured(comparison, *process, metric);
        if (!measured)
            return intern_format(&comparison->strings, "The %s run '%s' (%s) has no %s: %s.",
                                 side_names[side], run->first->command, run->first->trace,
                                 compared_metric(comparison, metric)->name,
                                 compared_metric(comparison, metric)->advice);
    }
    return NULL;
}

const char *recording_mismatch(struct comparison *comparison, uint32_t metric)
{
    const char *old = profile_metric_label(comparison->profiles[SIDE_OLD], metric);
    const char *new = profile_metric_label(comparison->profiles[SIDE_NEW], metric);
    bool is_timed = metric_follows_speed(metric) || metric == METRIC_WAIT;

    if (strcmp(old, new) != 0)
        return intern_format(&comparison->strings,
                             "The old side measured %s and the new side %s. Record them alike.",
                             old, new);
    if (is_timed && comparison->time_mismatch)
        return comparison->time_mismatch;
    return unmeasured_run(comparison, SIDE_OLD, metric)
               ?: unmeasured_run(comparison, SIDE_NEW, metric);
}

struct metric_list comparable_metrics(const struct comparison *comparison)
{
    const struct profile *profile = comparison->profiles[SIDE_NEW];
    struct metric_list offered = profile_distinct_metrics(profile);
    struct metric_list metrics = {{comparison->metric}, 1};
    struct comparison scratch = *comparison; // for the sentences, which are not wanted

    scratch.strings = (struct string_pool){0};
    array_each(metric, &offered) {
        if (profile_named_metric(profile, *metric) !=
                profile_named_metric(profile, comparison->metric) &&
            profile_has_metric(comparison->profiles[SIDE_OLD], *metric) &&
            !recording_mismatch(&scratch, *metric))
            metrics.items[metrics.count++] = *metric;
    }
    string_pool_free(&scratch.strings);
    return metrics;
}
